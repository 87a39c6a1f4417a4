#include "run_files.h"

#include <stdlib.h>
#include <string.h>

/* Reads a word and the number after it. Returns what follows; or NULL, as it does for NULL. */
static const char *read_part(const char *text, const char *word, uint32_t *number)
{
    if (!text || strncmp(text, word, strlen(word)) != 0)
        return NULL;
    text += strlen(word);
    const size_t digits = strspn(text, "0123456789");
    const unsigned long long value = strtoull(text, NULL, 10);
    *number = (uint32_t)value;
    return digits > 0 && value <= UINT32_MAX ? text + digits : NULL;
}

static bool read_name(struct run_file *file)
{
    const char *rest = read_part(basename(file->path), "Run", &file->run);
    rest = read_part(rest, "_Link", &file->link);
    rest = read_part(rest, "_File", &file->number);
    return rest && strcmp(rest, ".bin") == 0 && file->link < MAX_LINKS;
}

static int in_order(const void *a, const void *b)
{
    const struct run_file *ours = a, *theirs = b;
    if (ours->run != theirs->run)
        return ours->run < theirs->run ? -1 : 1;
    if (ours->link != theirs->link)
        return ours->link < theirs->link ? -1 : 1;
    return (ours->number > theirs->number) - (ours->number < theirs->number);
}

static void check_runs(hr_setup *setup, const struct run_files *files)
{
    const struct run_file *end = files->items + files->count;
    uint64_t missing = files->links;
    for (const struct run_file *file = files->items; file < end; file++) {
        missing &= ~(UINT64_C(1) << file->link);
        const struct run_file *next = file + 1 < end && file[1].run == file->run ? file + 1 : NULL;
        if (next && in_order(file, next) == 0)
            hr_refuse(setup, "files", "%s repeats %s", next->path, file->path);
        if (next && next->link == file->link && next->number - file->number > 1)
            hr_setup_warn(setup, "the file after %s is missing: the next is number %u", file->path,
                          next->number);
        if (!next && missing)
            hr_refuse(setup, "files", "run %u has no file of link %d, but another run has",
                      file->run, __builtin_ctzll(missing));
        if (!next)
            missing = files->links;
    }
}

struct run_files run_files_sort(hr_setup *setup, hr_files files)
{
    struct run_file *items = hr_setup_memory(setup, files.count, sizeof *items);
    struct run_files sorted = {.items = items};
    if (!items)
        return sorted;
    for (size_t i = 0; i < files.count; i++) {
        items[i].path = files.paths[i];
        if (!read_name(&items[i])) {
            hr_refuse(setup, "files",
                      "%s is not named as Run123_Link1_File0000000000.bin is, with a link "
                      "below %d",
                      files.paths[i], MAX_LINKS);
            return (struct run_files){0};
        }
        sorted.links |= UINT64_C(1) << items[i].link;
    }
    sorted.count = files.count;
    qsort(items, sorted.count, sizeof *items, in_order);
    check_runs(setup, &sorted);
    return sorted;
}
