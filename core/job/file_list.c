/* Lists of files with shell patterns. */
#include "base/file.h"
#include "base/path.h"
#include "job/plan.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char PATTERN_CHARACTERS[] = "*?[\\";

struct expansion {
    struct plan *plan;
    struct region *region;
    const struct setting *setting;
    bool may_be_missing;
    struct text_list files;
    /* The last shard among the matches of the pattern in hand: */
    const char *shard;
    uint32_t shard_index, shard_count;
};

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

/* The length of what the shards of one output have in common. */
static int stem_length(const char *shard)
{
    return (int)(strrchr(shard, '.') - shard);
}

static void warn_of_gap(const struct expansion *e, uint32_t first_missing, uint32_t next)
{
    if (first_missing < next)
        log_warning(e->region->log, "%.*s.%s is not among the inputs%s", stem_length(e->shard),
                    e->shard, shard_name(first_missing, e->shard_count).text,
                    next - first_missing > 1 ? ", nor are some after it" : "");
}

static void end_shards(struct expansion *e)
{
    if (e->shard)
        warn_of_gap(e, e->shard_index + 1, e->shard_count);
    e->shard = NULL;
}

/* A pattern that takes in shards should have all of them, and from one division. */
static void follow_shards(struct expansion *e, const char *folder, uint32_t index, uint32_t count)
{
    const bool is_sibling = e->shard && stem_length(e->shard) == stem_length(folder) &&
                            strncmp(e->shard, folder, (size_t)stem_length(folder)) == 0;
    if (is_sibling && count != e->shard_count)
        log_mistake(e->region->log, e->setting->origin,
                    "%s and %s are of different divisions, so events would be read twice", e->shard,
                    folder);
    else if (!is_sibling)
        end_shards(e);
    e->shard = folder;
    e->shard_count = count;
    warn_of_gap(e, is_sibling ? e->shard_index + 1 : 0, index);
    e->shard_index = index;
}

static void add_parts(struct expansion *e, const char *folder)
{
    const struct part_list parts = part_list_read(folder);
    if (parts.count < 0)
        log_mistake(e->region->log, e->setting->origin, "%s: %s", folder, strerror(errno));
    else if (!part_list_is_whole(parts))
        log_mistake(e->region->log, e->setting->origin,
                    "the shard %s is unfinished, or has lost a part; to read what it has, name the "
                    "parts themselves",
                    folder);
    for (int i = 0; i < parts.count; i++)
        text_list_add(e->region, &e->files,
                      path_under(e->region, folder, slice_of(parts.entries[i]->d_name)));
    part_list_free(parts);
}

static void add_file(struct expansion *e, const char *path, bool is_match)
{
    uint32_t index, count;
    struct stat status;
    if (!path || !shard_name_parse(path, &index, &count) ||
        (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))) {
        text_list_add(e->region, &e->files, path);
        return;
    }
    if (is_match)
        follow_shards(e, path, index, count);
    add_parts(e, path);
}

/* Else a folder that happens to be unreadable would pass for an empty one. */
static int stops_search(const char *folder, int error)
{
    (void)folder;
    return !file_is_out_of_reach(error);
}

static void add_matches(struct expansion *e, struct slice item, const char *literal)
{
    const char *folder = escape(e->region, e->setting->folder);
    const char *pattern = folder ? path_under(e->region, folder, item) : NULL;
    glob_t matches = {0};
    const int result = pattern ? glob(pattern, 0, stops_search, &matches) : 0;
    if (result == GLOB_NOMATCH)
        log_mistake(e->region->log, e->setting->origin, "no file matches %s", literal);
    else if (result != 0)
        log_failure(e->region->log, "cannot look for %s: %s", literal, strerror(errno));
    for (size_t i = 0; i < matches.gl_pathc; i++)
        add_file(e, slice_keep(e->region, slice_of(matches.gl_pathv[i])), true);
    end_shards(e);
    globfree(&matches);
}

static void add_item(struct expansion *e, struct slice item)
{
    struct diagnostics *log = e->region->log;
    const char *literal = setting_path(e->region, e->setting, item);
    if (!literal)
        return;
    const bool is_pattern = strpbrk(literal + strlen(literal) - item.length, PATTERN_CHARACTERS);
    if (item.length == 0)
        log_mistake(log, e->setting->origin, "the list of files has an empty item");
    else if (e->plan->site.sandbox)
        add_file(e, file_in_sandbox(e->plan, literal), false);
    else if (access(literal, F_OK) == 0 || (e->may_be_missing && !is_pattern))
        add_file(e, literal, false);
    else if (is_pattern)
        add_matches(e, item, literal);
    else
        log_mistake(log, e->setting->origin, "%s: %s%s", literal, strerror(errno),
                    memchr(item.text, ',', (size_t)item.length)
                        ? "; in a list, quote each file alone"
                        : "");
}

/* Patterns that overlap would count events twice. */
static void warn_of_repeats(struct region *region, const struct text_list *files)
{
    struct text_list sorted = {0};
    for (size_t i = 0; i < files->count; i++)
        text_list_add(region, &sorted, files->items[i]);
    text_list_sort(&sorted);
    for (size_t i = 1; i < sorted.count; i++) {
        if (strcmp(sorted.items[i - 1], sorted.items[i]) == 0) {
            log_warning(region->log, "%s is listed more than once, and is read each time",
                        sorted.items[i]);
            return;
        }
    }
}

hr_files file_list_expand(struct plan *plan, const struct setting *setting, bool may_be_missing)
{
    struct region *region = &plan->region;
    struct expansion e = {
        .plan = plan, .region = region, .setting = setting, .may_be_missing = may_be_missing};
    const unsigned earlier_errors = region->log->errors;
    struct slice item;
    for (const char *rest = setting->text; list_next(&rest, &item);)
        add_item(&e, item);
    warn_of_repeats(region, &e.files);
    const size_t count = region->log->errors == earlier_errors ? e.files.count : 0;
    return (hr_files){.paths = e.files.items, .count = count, .end = count};
}
