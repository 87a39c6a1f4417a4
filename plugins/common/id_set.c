#include "id_set.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Lists that were copied from Python have quotes, and those from a web page no-break spaces. */
static const char BLANKS[] = " \t'\"\xc2\xa0";

static int compare_ids(const uint64_t *a, const uint64_t *b)
{
    for (size_t part = 0; part < ID_PARTS; part++)
        if (a[part] != b[part])
            return a[part] < b[part] ? -1 : 1;
    return 0;
}

bool id_set_add(struct id_set *set, struct id_range range)
{
    if (set->count == set->capacity) {
        const size_t capacity = 2 * set->capacity + 16;
        struct id_range *grown = reallocarray(set->ranges, capacity, sizeof *grown);
        set->lacks_memory = !grown;
        if (!grown)
            return false;
        set->ranges = grown;
        set->capacity = capacity;
    }
    set->ranges[set->count++] = range;
    set->forms |= 1u << range.ignored;
    return true;
}

/* Each take_* function moves *text past what it takes. */
static bool take_sign(const char **text, char sign)
{
    *text += strspn(*text, BLANKS);
    const bool is_there = **text == sign;
    *text += is_there && sign != '\0';
    return is_there;
}

static bool take_part(const char **text, size_t part, uint64_t *id, unsigned *ignored)
{
    if (take_sign(text, '*')) {
        *ignored |= 1u << part;
        return true;
    }
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    id[part] = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0 && (part == ID_EVENT || id[part] <= UINT32_MAX);
}

static bool take_id(const char **text, uint64_t *id, unsigned *ignored)
{
    const bool has_run = (*text)[strcspn(*text, ":,-")] == ':';
    *ignored = has_run ? 0 : 1u << ID_RUN | 1u << ID_LUMI;
    for (size_t part = ID_RUN; has_run && part < ID_EVENT; part++)
        if (!take_part(text, part, id, ignored) || !take_sign(text, ':'))
            return false;
    return take_part(text, ID_EVENT, id, ignored);
}

static bool take_range(const char **text, struct id_range *range)
{
    *range = (struct id_range){0};
    if (!take_id(text, range->first, &range->ignored))
        return false;
    if (!take_sign(text, '-')) {
        memcpy(range->last, range->first, sizeof range->last);
        return true;
    }
    unsigned ignored;
    return take_id(text, range->last, &ignored) && ignored == range->ignored &&
           compare_ids(range->first, range->last) <= 0;
}

const char *id_set_add_list(struct id_set *set, const char *list)
{
    while (!take_sign(&list, '\0')) {
        const char *item = list;
        struct id_range range;
        if (!take_range(&list, &range) || !(take_sign(&list, ',') || take_sign(&list, '\0')) ||
            !id_set_add(set, range))
            return item;
    }
    return NULL;
}

static int by_start(const void *a, const void *b)
{
    const struct id_range *ours = a, *theirs = b;
    if (ours->ignored != theirs->ignored)
        return ours->ignored < theirs->ignored ? -1 : 1;
    return compare_ids(ours->first, theirs->first);
}

/* Joins the ranges that overlap, so that only one can hold an id. */
void id_set_sort(struct id_set *set)
{
    if (set->count == 0)
        return;
    qsort(set->ranges, set->count, sizeof *set->ranges, by_start);
    struct id_range *kept = set->ranges;
    for (const struct id_range *range = kept + 1; range < set->ranges + set->count; range++) {
        if (range->ignored != kept->ignored || compare_ids(range->first, kept->last) > 0)
            *++kept = *range;
        else if (compare_ids(range->last, kept->last) > 0)
            memcpy(kept->last, range->last, sizeof kept->last);
    }
    set->count = (size_t)(kept - set->ranges) + 1;
}

static int by_place(const void *key, const void *member)
{
    const struct id_range *sought = key, *range = member;
    const int order = by_start(sought, range);
    if (order > 0 && sought->ignored == range->ignored)
        return compare_ids(sought->first, range->last) > 0;
    return order;
}

bool id_set_has(const struct id_set *set, hr_event_id id)
{
    const uint64_t parts[ID_PARTS] = {id.run, id.lumi, id.event};
    for (unsigned ignored = 0; ignored < 1u << ID_PARTS; ignored++) {
        if (!(set->forms >> ignored & 1))
            continue;
        struct id_range sought = {.ignored = ignored};
        for (size_t part = 0; part < ID_PARTS; part++)
            sought.first[part] = ignored >> part & 1 ? 0 : parts[part];
        if (bsearch(&sought, set->ranges, set->count, sizeof *set->ranges, by_place))
            return true;
    }
    return false;
}

void id_set_free(struct id_set *set)
{
    free(set->ranges);
    *set = (struct id_set){0};
}
