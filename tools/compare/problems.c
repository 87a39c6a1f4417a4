#include "compare.h"

#include <stdlib.h>
#include <string.h>

struct problem {
    const char *name;
    uint64_t counts[2]; /* in the event in hand, by file */
    /* The events in which those differ, and the first of them: */
    uint64_t events, first_counts[2];
    hr_event_id id;
};

struct problem_pairs {
    struct event_file *files[2];
    struct problem *by_code[2][MAX_PROBLEM_CODES];
    struct problem problems[2 * MAX_PROBLEM_CODES];
    size_t count;
};

static struct problem *problem_named(struct problem_pairs *pairs, const char *name)
{
    struct problem *problem = pairs->problems;
    while (problem->name && strcmp(problem->name, name) != 0)
        problem++;
    pairs->count += !problem->name;
    problem->name = name;
    return problem;
}

struct problem_pairs *problems_begin(const struct comparison *c)
{
    struct problem_pairs *pairs = allocate(1, sizeof *pairs);
    pairs->files[0] = c->a;
    pairs->files[1] = c->b;
    for (size_t side = 0; side < 2; side++)
        for (size_t code = 0; code < pairs->files[side]->problem_name_count; code++)
            pairs->by_code[side][code] =
                problem_named(pairs, pairs->files[side]->problem_names[code]);
    return pairs;
}

static void add_count(struct problem_pairs *pairs, size_t side, struct cursor *codes,
                      struct cursor *counts, uint64_t row)
{
    struct problem *problem = pairs->by_code[side][event_file_code(pairs->files[side], codes, row)];
    if (problem)
        problem->counts[side] += cursor_u32(counts, row);
}

/* Compares the counts that were added for this event, and forgets them. */
static void settle_event(struct problem_pairs *pairs, hr_event_id id)
{
    for (size_t i = 0; i < pairs->count; i++) {
        struct problem *problem = &pairs->problems[i];
        if (problem->counts[0] != problem->counts[1] && problem->events++ == 0) {
            problem->id = id;
            memcpy(problem->first_counts, problem->counts, sizeof problem->counts);
        }
        memset(problem->counts, 0, sizeof problem->counts);
    }
}

/* Returns whether the event has any in this file. */
static bool add_event(struct problem_pairs *pairs, size_t side, uint64_t event)
{
    const struct product *problems = pairs->files[side]->problems;
    if (!problems)
        return false;
    const uint64_t *offsets = &problems->input.window[event];
    for (uint64_t row = offsets[0]; row < offsets[1]; row++)
        add_count(pairs, side, &problems->cursors[PROBLEM_CODE], &problems->cursors[PROBLEM_COUNT],
                  row);
    return offsets[0] < offsets[1];
}

void problems_take_window(struct comparison *c, struct problem_pairs *pairs)
{
    for (uint64_t event = 0; event < c->events; event++) {
        bool has_any = add_event(pairs, 0, event);
        has_any |= add_event(pairs, 1, event);
        if (has_any)
            settle_event(pairs, event_file_id(c->a, event));
    }
}

/* Takes the rows of that event from *row on. Returns whether there are any. */
static bool add_skipped(struct problem_pairs *pairs, size_t side, hr_event_id id, uint64_t *row)
{
    struct event_file *file = pairs->files[side];
    const uint64_t first = *row;
    for (; *row < file->skipped_rows; ++*row) {
        const hr_event_id its = event_file_skipped_id(file, *row);
        if (memcmp(&its, &id, sizeof id) != 0)
            break;
        add_count(pairs, side, &file->skipped[COLUMN_CODE], &file->skipped[COLUMN_COUNT], *row);
    }
    return *row > first;
}

static void compare_skipped(struct comparison *c, struct problem_pairs *pairs)
{
    uint64_t a = 0, b = 0;
    while ((a < c->a->skipped_rows || b < c->b->skipped_rows) && !comparison_failed(c)) {
        const hr_event_id id = a < c->a->skipped_rows ? event_file_skipped_id(c->a, a)
                                                      : event_file_skipped_id(c->b, b);
        if (!add_skipped(pairs, 0, id, &a) || !add_skipped(pairs, 1, id, &b)) {
            differ(c, "the skipped events differ, first at " ID_FORMAT, id.run, id.lumi, id.event);
            return;
        }
        settle_event(pairs, id);
    }
}

void problems_report(struct comparison *c, struct problem_pairs *pairs)
{
    compare_skipped(c, pairs);
    for (size_t i = 0; i < pairs->count && !comparison_failed(c); i++) {
        const struct problem *problem = &pairs->problems[i];
        if (problem->events > 0)
            differ(c,
                   "problem %s: the count differs in %" PRIu64 " event%s; first in event " ID_FORMAT
                   ": %" PRIu64 " and %" PRIu64,
                   problem->name, problem->events, plural(problem->events), problem->id.run,
                   problem->id.lumi, problem->id.event, problem->first_counts[0],
                   problem->first_counts[1]);
    }
    free(pairs);
}
