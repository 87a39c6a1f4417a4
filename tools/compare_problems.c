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

/* Returns whether the event has any in this file. */
static bool add_counts(struct problem_pairs *pairs, size_t side, uint64_t event)
{
    struct event_file *file = pairs->files[side];
    if (!file->problems)
        return false;
    const uint64_t *offsets = &file->problems->input.window[event];
    struct cursor *cursors = file->problems->cursors;
    for (uint64_t row = offsets[0]; row < offsets[1]; row++) {
        const uint32_t code = event_file_code(file, &cursors[PROBLEM_CODE], row);
        if (event_file_failed(file))
            break;
        pairs->by_code[side][code]->counts[side] += cursor_u32(&cursors[PROBLEM_COUNT], row);
    }
    return offsets[0] < offsets[1];
}

void problems_take_window(struct comparison *c, struct problem_pairs *pairs)
{
    for (uint64_t event = 0; event < c->events; event++) {
        bool has_any = add_counts(pairs, 0, event);
        has_any |= add_counts(pairs, 1, event);
        for (size_t i = 0; has_any && i < pairs->count; i++) {
            struct problem *problem = &pairs->problems[i];
            if (problem->counts[0] != problem->counts[1] && problem->events++ == 0) {
                problem->id = event_file_id(c->a, event);
                memcpy(problem->first_counts, problem->counts, sizeof problem->counts);
            }
            memset(problem->counts, 0, sizeof problem->counts);
        }
    }
}

static bool skipped_rows_agree(const struct problem_pairs *pairs, uint64_t row)
{
    struct event_file *a = pairs->files[0], *b = pairs->files[1];
    const hr_event_id ours = event_file_skipped_id(a, row), theirs = event_file_skipped_id(b, row);
    return memcmp(&ours, &theirs, sizeof ours) == 0 &&
           pairs->by_code[0][event_file_code(a, &a->skipped[SKIPPED_CODE], row)] ==
               pairs->by_code[1][event_file_code(b, &b->skipped[SKIPPED_CODE], row)] &&
           cursor_u32(&a->skipped[SKIPPED_COUNT], row) ==
               cursor_u32(&b->skipped[SKIPPED_COUNT], row);
}

static void compare_skipped(struct comparison *c, const struct problem_pairs *pairs)
{
    uint64_t row = 0;
    while (row < c->a->skipped_rows && row < c->b->skipped_rows && skipped_rows_agree(pairs, row))
        row++;
    if (row == c->a->skipped_rows && row == c->b->skipped_rows)
        return;
    const hr_event_id id = event_file_skipped_id(row < c->a->skipped_rows ? c->a : c->b, row);
    differ(c, "the skipped events differ, first at " ID_FORMAT, id.run, id.lumi, id.event);
}

void problems_report(struct comparison *c, struct problem_pairs *pairs)
{
    for (size_t i = 0; i < pairs->count && !comparison_failed(c); i++) {
        const struct problem *problem = &pairs->problems[i];
        if (problem->events > 0)
            differ(c,
                   "problem %s: the count differs in %" PRIu64 " events; first in event " ID_FORMAT
                   ": %" PRIu64 " and %" PRIu64,
                   problem->name, problem->events, problem->id.run, problem->id.lumi,
                   problem->id.event, problem->first_counts[0], problem->first_counts[1]);
    }
    if (!comparison_failed(c))
        compare_skipped(c, pairs);
    free(pairs);
}
