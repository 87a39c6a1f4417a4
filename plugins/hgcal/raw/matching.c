#include "matching.h"

#include "format.h"

#include <inttypes.h>

struct matching *matching_create(hr_setup *setup, struct run_files files)
{
    const size_t link_count = (size_t)__builtin_popcountll(files.links);
    struct matching *matching = hr_setup_memory(setup, 1, sizeof *matching);
    uint64_t(*room)[MAX_RECORD_WORDS] =
        hr_setup_memory(setup, LINK_WINDOW * link_count, sizeof *room);
    if (!matching || !room)
        return NULL;
    matching->files = files;
    matching->link_count = link_count;
    for (size_t i = 0; i < link_count; i++) {
        for (int place = 0; place < LINK_WINDOW; place++)
            matching->links[i].window[place].words = *room++;
    }
    return matching;
}

void matching_close(struct matching *matching)
{
    for (size_t i = 0; i < matching->link_count; i++)
        link_close(&matching->links[i]);
}

static bool has_counters(const struct record *record)
{
    return record->length >= SLINK_LEAST_WORDS;
}

static struct counters counters_of(const struct record *record)
{
    const uint64_t *trailer = record->words + record->length - SLINK_TRAILER_WORDS;
    return (struct counters){field_of(record->words[1], SLINK_L1A),
                             field_of(trailer[0], SLINK_ORBIT), field_of(trailer[1], SLINK_BX)};
}

static bool is_before(struct counters a, struct counters b)
{
    if (a.l1a != b.l1a)
        return a.l1a < b.l1a;
    return a.orbit != b.orbit ? a.orbit < b.orbit : a.bx < b.bx;
}

/* A few damaged counters must not send the other links to the end of the run in search of them.
 * They show when the link comes back to where it might have been. */
static bool has_jumped_ahead(const struct link *link, struct counters last_event)
{
    const struct counters current = counters_of(link->window);
    for (const struct record *later = link->window + 1; later < link->window + LINK_WINDOW; later++)
        if (has_counters(later) && is_before(last_event, counters_of(later)) &&
            is_before(counters_of(later), current))
            return true;
    return false;
}

static void describe_link(char *text, size_t size, const struct link *link)
{
    const uint32_t length = link->window->length;
    if (length == 0) {
        snprintf(text, size, "link %u has ended", link->number);
    } else if (!has_counters(link->window)) {
        snprintf(text, size, "link %u has a fragment of %u words", link->number, length);
    } else {
        const struct counters at = counters_of(link->window);
        snprintf(text, size, "link %u has l1a %" PRIu64 ", orbit %" PRIu64 " and bx %" PRIu64,
                 link->number, at.l1a, at.orbit, at.bx);
    }
}

/* Leaves out the current fragment of `stray`, since `other` does not have its event. */
static void pass_over(hr_batch *batch, struct matching *matching, struct link *stray,
                      const struct link *other)
{
    if (matching->passed_over++ == 0) {
        char ours[100], theirs[100];
        describe_link(ours, sizeof ours, stray);
        describe_link(theirs, sizeof theirs, other);
        snprintf(matching->disagreement, sizeof matching->disagreement, "%s, but %s", ours, theirs);
    }
    link_advance(batch, stray);
}

/* Returns whether they agree; or else passes over one fragment. No link may have ended. */
static bool compare_links(hr_batch *batch, struct matching *matching)
{
    struct link *const links = matching->links, *const end = links + matching->link_count;
    struct link *earliest = links, *latest = links;
    for (struct link *link = links; link < end; link++) {
        if (!has_counters(link->window)) {
            pass_over(batch, matching, link, link == links ? end - 1 : links);
            return false;
        }
        if (is_before(counters_of(link->window), counters_of(earliest->window)))
            earliest = link;
        if (is_before(counters_of(latest->window), counters_of(link->window)))
            latest = link;
    }
    if (earliest == latest)
        return true;
    if (has_jumped_ahead(latest, matching->event))
        pass_over(batch, matching, latest, earliest);
    else
        pass_over(batch, matching, earliest, latest);
    return false;
}

static const struct link *find_ended(const struct matching *matching)
{
    for (size_t i = 0; i < matching->link_count; i++)
        if (matching->links[i].window->length == 0)
            return &matching->links[i];
    return NULL;
}

static void start_run(hr_batch *batch, struct matching *matching)
{
    const struct run_files *files = &matching->files;
    matching->run = files->items[matching->next_file].run;
    matching->run_had_event = false;
    matching->event = (struct counters){0};
    matching->passed_over = 0;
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

/* A run without an event could record its loss nowhere, so it counts as an unreadable file. */
static void finish_run(hr_batch *batch, struct matching *matching, const struct link *ended)
{
    for (size_t i = 0; i < matching->link_count; i++)
        while (matching->links[i].window->length > 0)
            pass_over(batch, matching, &matching->links[i], ended);
    if (matching->passed_over == 0 || hr_failed(batch))
        return;
    const char *path = ended->end_of_files[-1].path;
    char cause[sizeof matching->disagreement + 200];
    snprintf(cause, sizeof cause,
             "run %u %s %" PRIu64 " fragments on which its links do not agree: at the first, %s",
             matching->run, matching->run_had_event ? "ends with" : "has no event, only",
             matching->passed_over, matching->disagreement);
    if (matching->run_had_event)
        hr_warn(batch, "%s: %s", path, cause);
    else
        hr_give_up_file(batch, path, "%s", cause);
}

uint64_t matching_advance(hr_batch *batch, struct matching *matching)
{
    for (size_t i = 0; matching->has_event && i < matching->link_count; i++)
        link_advance(batch, &matching->links[i]);
    matching->has_event = false;
    matching->passed_over = 0;
    uint64_t after_last_event = 0;
    while (!matching->has_event && !hr_failed(batch)) {
        const struct link *ended = find_ended(matching);
        if (!ended) {
            matching->has_event = compare_links(batch, matching);
            continue;
        }
        finish_run(batch, matching, ended);
        if (matching->run_had_event)
            after_last_event = matching->passed_over;
        if (matching->next_file == matching->files.count)
            break;
        start_run(batch, matching);
    }
    if (matching->has_event) {
        matching->run_had_event = true;
        matching->event = counters_of(matching->links->window);
    }
    return after_last_event;
}
