/* pixel.cluster: connected pixels of a module, numbered by their first digi. */
#include "cluster_cpu.kernel.h"
#include "modules.h"

#define HR_SELF struct cluster
static const hr_field fields[] = {
    TOPOLOGY_FIELD,
    HR_PARAM(remove_duplicates, "false", .help = "make every copy of a repeated pixel invalid"),
    HR_INPUT(digis, pixel_digis, "pixel_digis_calibrated"),
    HR_OUTPUT(digis, pixel_digis, "pixel_digis_clustered", .rows_of = "in.digis",
              .shares = "module_id, row, col, adc, raw_id, packed"),
    HR_OUTPUT(clusters, pixel_module_clusters, "pixel_clusters_uncut"),
    BAD_ADDRESS_FIELD,
    HR_PROBLEM(duplicate_digi, "a digi was removed because its pixel is repeated"),
};

static void setup(hr_setup *setup, void *self)
{
    struct cluster *m = self;
    m->extent = extent_of(m->topology);
    if (m->remove_duplicates)
        hr_share(setup, "out.digis", "row, col, adc, packed");
}

static void run(hr_batch *batch, void *self)
{
    struct cluster *m = self;
    const size_t digis = m->in.digis.rows.count;
    const size_t modules = (size_t)m->in.digis.rows.events * m->extent.modules;
    m->table = hr_scratch_filled(batch, 2 * digis, sizeof(uint32_t), 0xff);
    m->is_repeated = hr_scratch_filled(batch, digis, sizeof(uint8_t), 0);
    m->parent = hr_scratch(batch, digis, sizeof(uint32_t));
    m->first_digi = hr_scratch_filled(batch, modules, sizeof(uint32_t), 0xff);
    m->last_digi = hr_scratch_filled(batch, modules, sizeof(uint32_t), 0);
    m->module_rows = hr_scratch(batch, digis + 1, sizeof(uint32_t));

    cluster_index_pixels(batch, digis, m);
    cluster_admit_digis(batch, digis, m);
    cluster_join(batch, digis, m);

    cluster_count_modules(batch, digis, m);
    hr_size_output(batch, &m->out.clusters.rows, m->in.digis.rows, m->module_rows);
    cluster_list_modules(batch, digis, m);

    cluster_number_roots(batch, HR_GROUPS(m->out.clusters.rows.count), m);
    cluster_number_digis(batch, digis, m);
}

static uint32_t *zeroed_counts(hr_batch *batch, size_t count)
{
    return hr_scratch_filled(batch, count, sizeof(uint32_t), 0);
}

/* Returns false, with nothing reported or sized, if the batch needs the portable kernels. */
static bool paint_and_number(hr_batch *batch, struct painting *p)
{
    const size_t digis = p->cluster.in.digis.rows.count, events = p->cluster.in.digis.rows.events;
    const size_t modules = p->cluster.extent.modules;
    struct cluster_survey survey;
    p->survey = hr_scratch(batch, 1, sizeof survey);
    cluster_survey_digis(batch, 1, p);
    hr_fetch(batch, &survey, p->survey, sizeof survey);
    if (survey.gave_up)
        return false;

    p->stride = survey.rows + 1;
    p->grid_cells = (survey.columns + 4) * p->stride + 3;
    p->grid = hr_scratch(batch, p->grid_cells, sizeof *p->grid);
    p->cell_of = hr_scratch(batch, digis + RUN_PADDING, sizeof *p->cell_of);
    p->duplicate_counts = zeroed_counts(batch, events);
    cluster_find_cells(batch, 1, p);
    if (p->cluster.remove_duplicates) {
        p->seen_in = zeroed_counts(batch, modules);
        cluster_remove_duplicates(batch, 1, p);
    }

    p->seen_in = zeroed_counts(batch, modules);
    p->module_counts = zeroed_counts(batch, events + 1);
    p->modules =
        hr_scratch(batch, digis < events * modules ? digis : events * modules, sizeof *p->modules);
    for (int column = LEFT; column <= RIGHT; column++)
        p->around[column] = hr_scratch(batch, LONGEST_RUN, sizeof(cell_pairs));
    p->parent = hr_scratch(batch, LONGEST_RUN + 1, sizeof *p->parent);
    p->is_loose = hr_scratch(batch, LONGEST_RUN + 1, sizeof *p->is_loose);
    cluster_paint_and_number(batch, 1, p);
    hr_fetch(batch, &survey, p->survey, sizeof survey);
    return !survey.gave_up;
}

static void run_cpu(hr_batch *batch, void *self)
{
    struct cluster *m = self;
    struct painting painting = {.cluster = *m};
    if (!paint_and_number(batch, &painting)) {
        run(batch, self);
        return;
    }
    const hr_rows events = {.count = m->in.digis.rows.events, .events = m->in.digis.rows.events};
    hr_size_output(batch, &m->out.clusters.rows, events, painting.module_counts);
    painting.cluster = *m;
    cluster_publish_modules(batch, 1, &painting);
}

const hr_module pixel_cluster_module = {
    .size = sizeof(hr_module),
    .name = "cluster",
    .help = "Joins digis that touch, also at a corner, into clusters",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
    .run_cpu = run_cpu,
};
