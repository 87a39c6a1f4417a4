/* A plugin for testing the core, with no physics in it. */
#include "probe.kernel.h"

#include <hetreco/generator.h>

struct counter {
    hr_generator generator;
    struct {
        probe_numbers_out numbers;
    } out;
};

#define HR_SELF struct counter
static const hr_field counter_fields[] = {
    HR_GENERATOR_FIELDS,
    HR_OUTPUT(numbers, probe_numbers, "numbers"),
};

/* Event n, from 0, has the one number n modulo 5. */
static void run_counter(hr_batch *batch, void *self)
{
    struct counter *m = self;
    const hr_events events = hr_batch_events(batch);
    for (uint32_t e = 0; e < events.count && hr_add_rows(batch, &m->out.numbers.rows, e, 1); e++)
        m->out.numbers.value[e] = (uint32_t)((events.first_index + e) % 5);
}

static const hr_module counter = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "counter",
    .fields = HR_FIELDS(counter_fields),
    .next = hr_generator_next,
    .run = run_counter,
    .concurrent = true,
};

#undef HR_SELF
#define HR_SELF struct repeat
static const hr_field repeat_fields[] = {
    HR_PARAM(rejected_value, "1000"),
    HR_PARAM(noted_value, "1000"),
    HR_INPUT(numbers, probe_numbers, "numbers"),
    HR_OUTPUT(numbers, probe_numbers, "repeated"),
    HR_PROBLEM(rejected, "has the rejected value", .rejects = true),
    HR_PROBLEM(noted, "has the noted value"),
};

/* Repeats each number as many times as it says. */
static void run_repeat(hr_batch *batch, void *self)
{
    struct repeat *m = self;
    const size_t rows = m->in.numbers.rows.count;
    HR_SCRATCH(batch, m->starts, rows + 1);
    repeat_count(batch, rows, m);
    hr_size_output(batch, &m->out.numbers.rows, m->in.numbers.rows, m->starts);
    repeat_fill(batch, rows, m);
}

static const hr_module repeat = {
    .size = sizeof(hr_module),
    .name = "repeat",
    .fields = HR_FIELDS(repeat_fields),
    .run = run_repeat,
};

static void do_nothing(hr_batch *batch, void *self)
{
    (void)batch, (void)self;
}

static const hr_module forgetful = {
    .size = sizeof(hr_module),
    .name = "forgetful",
    .fields = HR_FIELDS(repeat_fields),
    .run = do_nothing,
};

static const hr_field nothing_fields[] = {
    HR_INPUT(numbers, probe_numbers, "numbers"),
    HR_OUTPUT(numbers, probe_numbers, "same", .rows_of = "in.numbers", .shares = "value"),
};

static const hr_module nothing = {
    .size = sizeof(hr_module),
    .name = "nothing",
    .fields = HR_FIELDS(nothing_fields),
    .run = do_nothing,
};

#undef HR_SELF
#define HR_SELF struct mirror
static const hr_field mirror_fields[] = {
    HR_PARAM(
        fault, "none",
        .choices =
            "none, missing_barrier, partial_barrier, overrun, lost_update, host_read, torn_word"),
    HR_INPUT(numbers, probe_numbers, "numbers"),
    HR_OUTPUT(numbers, probe_numbers, "mirrored", .rows_of = "in.numbers"),
    HR_PROBLEM(seen, "is counted without an atomic"),
};

static void run_mirror(hr_batch *batch, void *self)
{
    const struct mirror *m = self;
    if (m->fault == FAULT_HOST_READ)
        hr_warn(batch, "the first number is %u", m->in.numbers.value[0]);
    mirror_numbers(batch, m->in.numbers.rows.count, m);
}

static const hr_module mirror = {
    .size = sizeof(hr_module),
    .name = "mirror",
    .fields = HR_FIELDS(mirror_fields),
    .run = run_mirror,
};

#undef HR_SELF
#define HR_SELF struct tally
static const hr_field tally_fields[] = {
    HR_PARAM(shift, "0"),
    HR_PARAM(axis.bins, "4"),
    HR_PARAM(axis.low, "1"),
    HR_PARAM(axis.high, "9"),
    HR_INPUT(numbers, probe_numbers, "numbers"),
    HR_SUMS(spectrum, "spectrum", .help = "of the numbers"),
    HR_SUMS(signed_total, "signed_total"),
};

static void set_up_tally(hr_setup *setup, void *self)
{
    const struct tally *m = self;
    hr_add_axis(setup, "out.spectrum", "parity", (hr_axis){2, 0, 2});
    hr_add_axis(setup, "out.spectrum", "value", m->axis);
}

static void run_tally(hr_batch *batch, void *self)
{
    const struct tally *m = self;
    tally_numbers(batch, m->in.numbers.rows.count, m);
}

static const hr_module tally = {
    .size = sizeof(hr_module),
    .name = "tally",
    .fields = HR_FIELDS(tally_fields),
    .setup = set_up_tally,
    .run = run_tally,
};

#undef HR_SELF
#define HR_SELF struct functions
static const hr_field functions_fields[] = {
    HR_INPUT(points, probe_points, "points"),
    HR_OUTPUT(results, probe_results, "results", .rows_of = "in.points"),
};

static void run_functions(hr_batch *batch, void *self)
{
    const struct functions *m = self;
    apply_functions(batch, m->in.points.rows.count, m);
}

static const hr_module functions = {
    .size = sizeof(hr_module),
    .name = "functions",
    .fields = HR_FIELDS(functions_fields),
    .run = run_functions,
};

#undef HR_SELF
#define HR_SELF struct order
static const hr_field sort_fields[] = {
    HR_INPUT(low, probe_numbers, "numbers"),
    HR_INPUT(high, probe_numbers, "high", .rows_of = "in.low"),
    HR_OUTPUT(rows, probe_numbers, "sorted", .rows_of = "in.low"),
};

static void run_sort(hr_batch *batch, void *self)
{
    struct order *m = self;
    const hr_rows rows = m->in.low.rows;
    HR_SCRATCH(batch, m->keys, rows.count);
    order_make_keys(batch, rows.count, m);
    m->sorted = hr_sort(batch, rows, m->keys);
    order_list_sorted(batch, rows.count, m);
}

static const hr_module sort = {
    .size = sizeof(hr_module),
    .name = "sort",
    .fields = HR_FIELDS(sort_fields),
    .run = run_sort,
};

static const hr_field bin_fields[] = {
    HR_PARAM(bins_per_event, NULL),
    HR_INPUT(low, probe_numbers, "numbers"),
    HR_OUTPUT(rows, probe_numbers, "binned"),
};

static void run_bin(hr_batch *batch, void *self)
{
    struct order *m = self;
    const hr_rows rows = m->in.low.rows;
    const hr_rows bins = {.count = rows.events * m->bins_per_event, .events = rows.events};
    HR_SCRATCH(batch, m->bin_of, rows.count);
    HR_SCRATCH(batch, m->counts, bins.count + 1);
    order_choose_bins(batch, rows.count, m);
    m->bins = hr_fill_bins(batch, rows.count, m->bin_of, bins.count);
    order_measure_bins(batch, bins.count, m);
    hr_size_output(batch, &m->out.rows.rows, bins, m->counts);
    order_list_bins(batch, bins.count, m);
}

static const hr_module bin = {
    .size = sizeof(hr_module),
    .name = "bin",
    .fields = HR_FIELDS(bin_fields),
    .run = run_bin,
};

#undef HR_SELF
#define HR_SELF struct repeat
static const hr_field stamp_fields[] = {
    HR_INPUT(numbers, probe_numbers, "numbers"),
    HR_OUTPUT(numbers, probe_numbers, "stamped"),
};

/* An event that has numbers gets one: 100 times the event's, plus its first. */
static void run_stamp(hr_batch *batch, void *self)
{
    struct repeat *m = self;
    const hr_events events = hr_batch_events(batch);
    const uint32_t *offsets = m->in.numbers.rows.offsets;
    for (uint32_t e = 0; e < events.count; e++)
        if (offsets[e] < offsets[e + 1] && hr_add_rows(batch, &m->out.numbers.rows, e, 1))
            m->out.numbers.value[m->out.numbers.rows.count - 1] =
                100 * (uint32_t)events.ids[e].event + m->in.numbers.value[offsets[e]];
}

static const hr_module stamp = {
    .size = sizeof(hr_module),
    .name = "stamp",
    .fields = HR_FIELDS(stamp_fields),
    .run = run_stamp,
    .on_host = true,
};

static const hr_field measure_fields[] = {
    HR_INPUT(numbers, probe_numbers, "numbers"),
    HR_OUTPUT(numbers, probe_numbers, "measured", .rows_per_event = 2),
};

static void run_measure(hr_batch *batch, void *self)
{
    const struct repeat *m = self;
    measure_events(batch, m->in.numbers.rows.events, m);
}

static const hr_module measure = {
    .size = sizeof(hr_module),
    .name = "measure",
    .fields = HR_FIELDS(measure_fields),
    .run = run_measure,
};

static const hr_field pairs_fields[] = {
    HR_INPUT(numbers, probe_numbers, "numbers", .rows_per_event = 2),
    HR_OUTPUT(numbers, probe_numbers, "pairs", .rows_of = "in.numbers", .shares = "value"),
};

static const hr_module pairs = {
    .size = sizeof(hr_module),
    .name = "pairs",
    .fields = HR_FIELDS(pairs_fields),
    .run = do_nothing,
};

/* On a CPU these three do something else, for `validate` to find. */
static void run_repeat_wrongly(hr_batch *batch, void *self)
{
    struct repeat *m = self;
    m->noted_value = 3;
    m->rejected_value = 4;
    run_repeat(batch, m);
}

static void run_mirror_wrongly(hr_batch *batch, void *self)
{
    const struct mirror *m = self;
    run_mirror(batch, self);
    for (uint32_t row = 0; row < m->out.numbers.rows.count; row++)
        m->out.numbers.value[row] += m->out.numbers.value[row] == 7;
}

static void run_tally_wrongly(hr_batch *batch, void *self)
{
    struct tally *m = self;
    m->axis.low -= 2;
    run_tally(batch, m);
}

static const hr_module fickle_repeat = {
    .size = sizeof(hr_module),
    .name = "fickle_repeat",
    .fields = HR_FIELDS(repeat_fields),
    .run = run_repeat,
    .run_cpu = run_repeat_wrongly,
};

#undef HR_SELF
#define HR_SELF struct mirror
static const hr_module fickle_mirror = {
    .size = sizeof(hr_module),
    .name = "fickle_mirror",
    .fields = HR_FIELDS(mirror_fields),
    .run = run_mirror,
    .run_cpu = run_mirror_wrongly,
};

#undef HR_SELF
#define HR_SELF struct tally
static const hr_module fickle_tally = {
    .size = sizeof(hr_module),
    .name = "fickle_tally",
    .fields = HR_FIELDS(tally_fields),
    .setup = set_up_tally,
    .run = run_tally,
    .run_cpu = run_tally_wrongly,
};

extern const hr_owned_type probe_types[1];
extern const hr_module probe_table_module, probe_show_table_module, probe_letter_module,
    probe_peek_module, probe_careless_module;

static const hr_module *const modules[] = {
    &counter,
    &repeat,
    &forgetful,
    &nothing,
    &mirror,
    &tally,
    &functions,
    &stamp,
    &measure,
    &pairs,
    &sort,
    &bin,
    &fickle_repeat,
    &fickle_mirror,
    &fickle_tally,
    &probe_table_module,
    &probe_show_table_module,
    &probe_letter_module,
    &probe_peek_module,
    &probe_careless_module,
};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "probe",
    .version = "1",
    .types = HR_OWNED_TYPES(probe_types),
    .modules = HR_MODULES(modules),
};
