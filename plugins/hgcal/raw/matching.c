#include "matching.h"

#include "format.h"

#include <inttypes.h>

struct matching *matching_create(hr_setup *setup, struct run_files files)
{
    const size_t link_count = (size_t)__builtin_popcountll(files.links);
    struct matching *matching = hr_setup_memory(setup, 1, sizeof *matching);
    uint64_t(*room)[MAX_RECORD_WORDS] = hr_setup_memory(setup, 2 * link_count, sizeof *room);
    if (!matching || !room)
        return NULL;
    matching->files = files;
    matching->link_count = link_count;
    for (size_t i = 0; i < link_count; i++)
        matching->links[i] = (struct link){
            .setup = setup, .current.words = room[2 * i], .following.words = room[2 * i + 1]};
    return matching;
}

void matching_close(struct matching *matching)
{
    for (size_t i = 0; i < matching->link_count; i++)
        link_close(&matching->links[i]);
}

static uint64_t l1a_of(const struct record *record)
{
    return field_of(record->words[1], SLINK_L1A);
}

static uint64_t clock_of(const struct record *record)
{
    const uint64_t *trailer = record->words + record->length - SLINK_TRAILER_WORDS;
    return field_of(trailer[0], SLINK_ORBIT) << 32 | field_of(trailer[1], SLINK_BX);
}

static bool is_before(const struct record *a, const struct record *b)
{
    return l1a_of(a) != l1a_of(b) ? l1a_of(a) < l1a_of(b) : clock_of(a) < clock_of(b);
}

/* One damaged counter must not send the other links to the end of the run in search of it. */
static bool has_jumped_ahead(const struct link *link, const struct record *earliest)
{
    const struct record *following = &link->following;
    return following->length >= SLINK_LEAST_WORDS && is_before(following, &link->current) &&
           is_before(earliest, &link->current) && !is_before(following, earliest);
}

/* The link whose fragment belongs to no event; or NULL if they agree. All must have one. */
static struct link *find_stray(struct matching *matching)
{
    struct link *const links = matching->links, *const end = links + matching->link_count;
    struct link *earliest = links, *latest = links;
    for (struct link *link = links; link < end; link++) {
        if (link->current.length < SLINK_LEAST_WORDS)
            return link;
        earliest = is_before(&link->current, &earliest->current) ? link : earliest;
        latest = is_before(&latest->current, &link->current) ? link : latest;
    }
    if (earliest == latest)
        return NULL;
    return has_jumped_ahead(latest, &earliest->current) ? latest : earliest;
}

static bool any_has_ended(const struct matching *matching)
{
    for (size_t i = 0; i < matching->link_count; i++)
        if (matching->links[i].current.length == 0)
            return true;
    return false;
}

static void start_run(hr_batch *batch, struct matching *matching)
{
    const struct run_files *files = &matching->files;
    matching->run = files->items[matching->next_file].run;
    for (size_t i = 0; i < matching->link_count; i++) {
        const struct run_file *first = &files->items[matching->next_file];
        size_t count = 0;
        while (matching->next_file + count < files->count && first[count].run == first->run &&
               first[count].link == first->link)
            count++;
        link_start(batch, &matching->links[i], first, count);
        matching->next_file += count;
    }
}

/* No event is left to record these with. */
static void finish_run(hr_batch *batch, struct matching *matching, uint64_t unmatched)
{
    for (size_t i = 0; i < matching->link_count; i++)
        for (; matching->links[i].current.length > 0; unmatched++)
            link_advance(batch, &matching->links[i]);
    if (unmatched > 0 && !hr_failed(batch))
        hr_warn(batch,
                "run %u ends with %" PRIu64 " fragments of events that not every link has; they "
                "are left out",
                matching->run, unmatched);
}

bool matching_next(hr_batch *batch, struct matching *matching, uint64_t *unmatched)
{
    for (size_t i = 0; matching->has_event && i < matching->link_count; i++)
        link_advance(batch, &matching->links[i]);
    matching->has_event = false;
    *unmatched = 0;
    while (!hr_failed(batch)) {
        if (any_has_ended(matching)) {
            finish_run(batch, matching, *unmatched);
            *unmatched = 0;
            if (matching->next_file == matching->files.count)
                return false;
            start_run(batch, matching);
            continue;
        }
        struct link *stray = find_stray(matching);
        if (!stray)
            return matching->has_event = true;
        link_advance(batch, stray);
        ++*unmatched;
    }
    return false;
}
