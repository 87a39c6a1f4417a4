/* A plugin for version 1 of the ABI, with a module of each kind. With tests/program.c, it calls
 * every function. */
#include "modules.h"
#include "pick.kernel.h"

#include <hetreco/array.h>
#include <hetreco/format.h>
#include <hetreco/generator.h>

#include <inttypes.h>
#include <stdio.h>

struct steps {
    hr_generator generator;
    struct {
        ecal_digis_out digis;
    } out;
};

#define HR_SELF struct steps
static const hr_field steps_fields[] = {
    HR_GENERATOR_FIELDS,
    HR_OUTPUT(digis, ecal_digis, "ecal_digis"),
};

/* Event n has the crystals 1 to n, and sample 0 of each is its number. */
static void run_steps(hr_batch *batch, void *self)
{
    struct steps *m = self;
    const hr_events events = hr_batch_events(batch);
    for (uint32_t e = 0; e < events.count; e++) {
        for (uint16_t crystal = 1; crystal <= events.ids[e].event; crystal++) {
            const uint32_t row = m->out.digis.rows.count;
            if (!hr_add_rows(batch, &m->out.digis.rows, e, 1))
                return;
            m->out.digis.id[row] = m->out.digis.samples[row][0] = crystal;
        }
    }
}

static const hr_module steps = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "steps",
    .fields = HR_FIELDS(steps_fields),
    .next = hr_generator_next,
    .run = run_steps,
    .concurrent = true,
};

struct scale {
    double factor;
    const char *file;
    struct {
        veteran_scale_out scale;
    } out;
};

#undef HR_SELF
#define HR_SELF struct scale
static const hr_field scale_fields[] = {
    HR_PARAM(factor, NULL, .range = "0..10"),
    HR_PATH(file, "", .help = "replaces the factor"),
    HR_OUTPUT(scale, veteran_scale, ""),
};

static void run_scale(hr_batch *batch, void *self)
{
    struct scale *m = self;
    if (!hr_add_rows(batch, &m->out.scale.rows, 0, 1))
        return;
    m->out.scale.factor[0] = (float)m->factor;
    hr_array factor = {
        .name = "factor", .rows = 1, .width = 1, .element = HR_F32, .values = m->out.scale.factor};
    if (m->file)
        hr_read_arrays(batch, "veteran", m->file, "/", &factor, 1);
}

static const hr_module scale = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "scale",
    .fields = HR_FIELDS(scale_fields),
    .run = run_scale,
};

#undef HR_SELF
#define HR_SELF struct pick
static const hr_field pick_fields[] = {
    HR_PARAM(limits, "15, 35"),
    HR_CONDITIONS(scale, veteran_scale),
    HR_INPUT(hits, ecal_uncalib_rechits, "ecal_uncalib"),
    HR_OUTPUT(picks, veteran_picks, "picks"),
    HR_SUMS(spectrum, "spectrum"),
    HR_PROBLEM(too_high, "above the second limit"),
};

static void set_up_pick(hr_setup *setup, void *self)
{
    struct pick *m = self;
    m->axis = (hr_axis){.bins = 3, .low = 10, .high = 25};
    hr_add_axis(setup, "out.spectrum", "energy", m->axis);
}

static void run_pick(hr_batch *batch, void *self)
{
    struct pick *m = self;
    const hr_rows hits = m->in.hits.rows;
    m->slot = hr_scratch(batch, hits.count + 1, sizeof *m->slot);
    pick_count(batch, hits.count, m);
    hr_size_output(batch, &m->out.picks.rows, hits, m->slot);
    pick_fill(batch, hits.count, m);
}

static const hr_module pick = {
    .size = sizeof(hr_module),
    .name = "pick",
    .fields = HR_FIELDS(pick_fields),
    .setup = set_up_pick,
    .run = run_pick,
};

struct listing {
    const char *file;
    const hr_contents *contents;
    FILE *stream;
};

#undef HR_SELF
#define HR_SELF struct listing
static const hr_field listing_fields[] = {HR_OUTPUT_PATH(file, NULL)};

static void open_listing(hr_setup *setup, void *self)
{
    struct listing *m = self;
    const char *staged = hr_stage_file(setup, "file");
    m->contents = hr_output_contents(setup);
    if (staged && !(m->stream = fopen(staged, "w")))
        hr_setup_fail(setup, "cannot write %s", m->file);
}

/* The event, the label, and the first two columns, which have 32 bits in every kept product. */
static void run_listing(hr_batch *batch, void *self)
{
    const struct listing *m = self;
    const hr_events events = hr_batch_events(batch);
    size_t count;
    const hr_skipped_problem *skipped = hr_skipped_problems(batch, &count);
    for (size_t i = 0; i < count; i++)
        fprintf(m->stream, "%" PRIu64 " skipped: %s\n", skipped[i].id.event,
                m->contents->problem_names[skipped[i].code]);
    for (size_t t = 0; t < m->contents->table_count; t++) {
        const hr_table *table = m->contents->tables[t];
        const hr_rows rows = hr_table_rows(batch, t);
        const uint32_t *first = hr_table_column(batch, t, 0);
        const void *second = hr_table_column(batch, t, 1);
        const bool is_float = table->type->columns[1].element == HR_F32;
        for (uint32_t i = 0; i < rows.count; i++)
            fprintf(m->stream, "%" PRIu64 " %s %u %g\n", events.ids[hr_event_of(rows, i)].event,
                    table->label, first[i],
                    is_float ? ((const float *)second)[i] : (float)((const uint32_t *)second)[i]);
    }
}

static void finish_listing(hr_setup *setup, void *self, bool complete)
{
    const struct listing *m = self;
    for (size_t s = 0; s < m->contents->sums_count; s++) {
        const hr_kept_sums *sums = m->contents->sums[s];
        fprintf(m->stream, "%s by %s:", sums->label, sums->axis_names[0]);
        for (size_t i = 0; i < sums->count; i++)
            fprintf(m->stream, " %" PRId64, sums->values[i]);
        fputc('\n', m->stream);
    }
    for (size_t c = 0; c < m->contents->conditions_count; c++) {
        const hr_kept_conditions *kept = m->contents->conditions[c];
        fprintf(m->stream, "%s: %g\n", kept->type->name, *(const float *)kept->columns[0]);
    }
    fprintf(m->stream, "%s, complete = %d\n", m->contents->problem_names[0], complete);
    if (fflush(m->stream) != 0)
        hr_setup_fail(setup, "cannot write %s", m->file);
}

static void destroy_listing(void *self)
{
    const struct listing *m = self;
    if (m->stream)
        fclose(m->stream);
}

static const hr_module listing = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_OUTPUT,
    .name = "listing",
    .fields = HR_FIELDS(listing_fields),
    .open = open_listing,
    .run = run_listing,
    .finish = finish_listing,
    .destroy = destroy_listing,
};

static const hr_module *const modules[] = {&steps, &archive, &scale, &pick, &rank, &listing};
static const hr_owned_type types[] = {{.type = &veteran_scale_type}, {.type = &veteran_picks_type}};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "veteran",
    .version = "1",
    .types = HR_OWNED_TYPES(types),
    .modules = HR_MODULES(modules),
    .read_arrays = read_arrays,
};
