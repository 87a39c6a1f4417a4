/* An algorithm in plain C. It keeps the ids of its input, and beside them lists a column in rising
 * order, times the scale. */
#include "modules.h"
#include "pick.kernel.h"

#include <hetreco/io.h>
#include <hetreco/sort.h>

struct rank {
    const char *column, *greeting;
    uint32_t most_rows, rejected_value;
    veteran_scale scale;
    struct {
        hr_any values;
        veteran_picks picks, spare;
    } in;
    struct {
        veteran_picks_out picks;
    } out;
    hr_problem unlucky;
    uint64_t *keys;
    uint32_t *bin_of, *counts;
};

#define HR_SELF struct rank
static const hr_field fields[] = {
    HR_PARAM(column, NULL),
    HR_PATH(greeting, NULL),
    HR_PARAM(most_rows, ""),
    HR_PARAM(rejected_value, ""),
    HR_CONDITIONS(scale, veteran_scale),
    HR_INPUT(values, hr_any, "stored"),
    HR_INPUT(picks, veteran_picks, "stored"),
    HR_INPUT(spare, veteran_picks, "absent"),
    HR_OUTPUT(picks, veteran_picks, NULL, .rows_of = "in.picks"),
    HR_PROBLEM(unlucky, "has the rejected value", .rejects = true),
};

static void set_up(hr_setup *setup, void *self)
{
    (void)self;
    if (hr_is_given(setup, "most_rows"))
        hr_refuse(setup, "most_rows", "is not for %s", "version 1");
    hr_default(setup, "rejected_value", "7");
    hr_disable(setup, "in.spare");
    hr_pick_column(setup, "in.values", "column");
    hr_share(setup, "out.picks", "id");
}

static void open_rank(hr_setup *setup, void *self)
{
    (void)self;
    size_t size;
    const char *greeting = hr_setup_file(setup, "greeting", &size);
    if (greeting)
        hr_setup_warn(setup, "greeted with %.*s", (int)size - 1, greeting);
}

/* Warns of the number of odd values, which it counts in two ways. */
static void count_odd(hr_batch *batch, struct rank *m, uint32_t rows)
{
    const hr_bins bins = hr_fill_bins(batch, rows, m->bin_of, 2);
    if (!HR_ZEROS(batch, m->counts, 3))
        return;
    m->counts[1] = bins.starts[2] - bins.starts[1];
    hr_scan(batch, m->counts, 2);
    uint32_t fetched;
    hr_fetch(batch, &fetched, &m->counts[2], sizeof fetched);
    hr_warn(batch, "%u and %u are odd", fetched, hr_scan_total(batch, m->bin_of, rows));
}

/* For batches of one event. */
static void run(hr_batch *batch, void *self)
{
    struct rank *m = self;
    const hr_rows rows = m->in.values.rows;
    if (!HR_SCRATCH(batch, m->keys, rows.count) || !HR_SCRATCH(batch, m->bin_of, rows.count + 1))
        return;
    for (uint32_t i = 0; i < rows.count; i++) {
        m->keys[i] = (uint64_t)hr_number_at(m->in.values.values, m->in.values.element, i);
        m->bin_of[i] = m->keys[i] % 2;
        hr_report(m->unlucky, 0, m->keys[i] == m->rejected_value);
    }
    const uint32_t *order = hr_sort(batch, rows, m->keys);
    for (uint32_t i = 0; order && i < rows.count; i++)
        m->out.picks.energy[i] = m->scale.factor[0] * (float)m->keys[order[i]];
    count_odd(batch, m, rows.count);
}

const hr_module rank = {
    .size = sizeof(hr_module),
    .name = "rank",
    .fields = HR_FIELDS(fields),
    .setup = set_up,
    .open = open_rank,
    .run = run,
    .on_host = true,
};
