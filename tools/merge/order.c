/* Whether some parts are the whole output of one job, each once. Every fault is named. */
#include "base/shard_name.h"
#include "merge.h"

#include <stdlib.h>
#include <string.h>

static bool are_of_one_job(const struct part *a, const struct part *b)
{
    return places_are_of_one_job(&a->place, &b->place);
}

/* One of the job that has most of the parts, if any job does: each odd one cancels a vote. */
static const struct part *find_typical(const struct parts *parts)
{
    const struct part *typical = parts->items;
    size_t lead = 0;
    for (const struct part *part = parts->items; part < parts->items + parts->count; part++) {
        if (lead == 0)
            typical = part;
        lead = are_of_one_job(typical, part) ? lead + 1 : lead - 1;
    }
    return typical;
}

static bool check_origins(const struct parts *parts)
{
    const struct part *typical = find_typical(parts);
    bool are_ours = true;
    for (const struct part *part = parts->items; part < parts->items + parts->count; part++) {
        if (part->place.shard_count != typical->place.shard_count)
            console_error("%s is foreign: it is from one of %u shards, and %s from one of %u",
                          part->path, part->place.shard_count, typical->path,
                          typical->place.shard_count);
        else if (strcmp(part->place.recipe, typical->place.recipe) != 0)
            console_error("%s is foreign: its job, inputs, conditions or version are not those of "
                          "%s; 'hetreco inspect' shows them",
                          part->path, typical->path);
        else if (!are_of_one_job(typical, part))
            console_error("%s is foreign: it is from the output '%s', and %s from '%s'", part->path,
                          part->place.output, typical->path, typical->place.output);
        are_ours &= are_of_one_job(typical, part);
    }
    return are_ours;
}

static int by_place(const void *first, const void *second)
{
    const struct part *a = first, *b = second;
    if (a->place.shard != b->place.shard)
        return a->place.shard < b->place.shard ? -1 : 1;
    if (a->place.number != b->place.number)
        return a->place.number < b->place.number ? -1 : 1;
    return strcmp(a->path, b->path);
}

/* These return false if they have complained. */
static bool check_none_between(uint32_t first, uint32_t end, uint32_t count)
{
    if (end == first + 1)
        console_error("%s is missing", shard_name(first, count).text);
    else if (end > first)
        console_error("%s to %s are missing", shard_name(first, count).text,
                      shard_name(end - 1, count).text);
    return end <= first;
}

static bool check_finished(const struct part *part)
{
    if (!part->place.is_last)
        console_error("%s is unfinished: nothing follows %s; run it again with --resume",
                      shard_name(part->place.shard, part->place.shard_count).text, part->path);
    return part->place.is_last;
}

static bool check_number(const struct part *part, uint32_t expected)
{
    const struct shard_name name = shard_name(part->place.shard, part->place.shard_count);
    if (part->place.number != expected)
        console_error("part %u of %s is missing, before %s", expected, name.text, part->path);
    return part->place.number == expected;
}

static bool check_succession(const struct part *before, const struct part *part)
{
    if (part->place.shard == before->place.shard && part->place.number == before->place.number) {
        console_error("%s is repeated: %s and %s are both its part %u",
                      shard_name(part->place.shard, part->place.shard_count).text, before->path,
                      part->path, part->place.number);
        return false;
    }
    const bool is_same_shard = part->place.shard == before->place.shard;
    bool is_next = is_same_shard || check_finished(before);
    is_next &=
        check_none_between(before->place.shard + 1, part->place.shard, part->place.shard_count);
    is_next &= check_number(part, is_same_shard ? before->place.number + 1 : 0);
    if (!is_next || (strcmp(before->place.ends, part->place.begins) == 0 &&
                     !(is_same_shard && before->place.is_last)))
        return is_next;
    console_error(
        "%s is foreign: it begins at %s, but %s ends at %s; they are from different runs, "
        "or the inputs changed in between",
        part->path, part->place.begins, before->path, before->place.ends);
    return false;
}

/* Names of inputs count from the job's folder, so those of another data set may be the same. */
static void warn_of_other_folders(const struct parts *parts)
{
    const struct part *first = parts->items;
    for (const struct part *part = first; part < first + parts->count; part++) {
        if (strcmp(part->job_folder, first->job_folder) != 0) {
            console_warning("%s is from a job in %s, but %s from one in %s; their inputs have the "
                            "same names, but make sure that they are the same files",
                            part->path, part->job_folder, first->path, first->job_folder);
            return;
        }
    }
}

bool parts_order(struct parts *parts)
{
    qsort(parts->items, parts->count, sizeof *parts->items, by_place);
    if (!check_origins(parts))
        return false;
    warn_of_other_folders(parts);
    const struct part *first = parts->items, *last = &parts->items[parts->count - 1];
    bool is_whole = check_none_between(0, first->place.shard, first->place.shard_count);
    is_whole &= check_number(first, 0);
    for (const struct part *part = first; part < last; part++)
        is_whole &= check_succession(part, part + 1);
    is_whole &= check_finished(last);
    is_whole &=
        check_none_between(last->place.shard + 1, last->place.shard_count, last->place.shard_count);
    if (is_whole && parts->conflict)
        console_error("%s", parts->conflict);
    return is_whole && !parts->conflict;
}
