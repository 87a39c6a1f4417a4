/* Lists of files with shell patterns. */
#include "plugin/params.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char PATTERN_CHARACTERS[] = "*?[\\";

/* The job file's own folder is a name, never a pattern. */
static const char *escape(struct region *region, const char *name)
{
    char *escaped = region_alloc(region, 2 * strlen(name) + 1, 1);
    for (char *end = escaped; end && *name; name++) {
        if (strchr(PATTERN_CHARACTERS, *name))
            *end++ = '\\';
        *end++ = *name;
    }
    return escaped;
}

static bool add_matches(struct region *region, const struct setting *setting, struct slice item,
                        glob_t *matches)
{
    const char *literal = path_under(region, setting->folder, item);
    const char *folder = escape(region, setting->folder);
    if (!literal || !folder)
        return false;
    if (item.length == 0) {
        log_mistake(region->log, setting->origin, "the list of files has an empty item");
        return false;
    }
    const bool exists = access(literal, F_OK) == 0;
    const int error = errno;
    const char *pattern = exists ? escape(region, literal) : path_under(region, folder, item);
    if (!pattern)
        return false;
    if (glob(pattern, matches->gl_pathc > 0 ? GLOB_APPEND : 0, NULL, matches) == 0)
        return true;
    if (strpbrk(literal + strlen(literal) - item.length, PATTERN_CHARACTERS))
        log_mistake(region->log, setting->origin, "no file matches %s", literal);
    else
        log_mistake(region->log, setting->origin, "%s: %s%s", literal, strerror(error),
                    memchr(item.text, ',', (size_t)item.length)
                        ? "; in a list, quote each file alone"
                        : "");
    return false;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Patterns that overlap would count events twice. This leaves the matches sorted. */
static void warn_of_repeats(struct region *region, glob_t *matches)
{
    char **paths = matches->gl_pathv;
    if (matches->gl_pathc > 1)
        qsort(paths, matches->gl_pathc, sizeof *paths, by_text);
    for (size_t i = 1; i < matches->gl_pathc; i++) {
        if (strcmp(paths[i - 1], paths[i]) == 0) {
            log_warning(region->log, "%s is listed more than once, and is read each time",
                        paths[i]);
            return;
        }
    }
}

hr_files files_expand(struct region *region, const struct setting *setting)
{
    glob_t matches = {0};
    struct slice item;
    bool complete = true;
    for (const char *rest = setting->text; list_next(&rest, &item);)
        complete &= add_matches(region, setting, item, &matches);

    const char **paths = complete ? region_alloc(region, matches.gl_pathc, sizeof *paths) : NULL;
    size_t count = 0;
    while (paths && count < matches.gl_pathc &&
           (paths[count] = slice_keep(region, slice_of(matches.gl_pathv[count]))))
        count++;
    warn_of_repeats(region, &matches);
    globfree(&matches);
    return (hr_files){paths, count};
}
