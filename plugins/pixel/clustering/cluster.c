/* pixel.cluster: connected pixels of a module, numbered by their first digi. */
#include "../modules.h"
#include "cluster_grid.kernel.h"
#include "cluster_sweep.kernel.h"

#define HR_SELF struct cluster
static const hr_field fields[] = {
    TOPOLOGY_FIELD,
    HR_PARAM(remove_duplicates, "false", .help = "make every copy of a repeated pixel invalid"),
    HR_INPUT(digis, pixel_digis, "pixel_digis_calibrated"),
    HR_OUTPUT(digis, pixel_digis, "pixel_digis_clustered", .rows_of = "in.digis",
              .shares = "module_id, row, col, adc, raw_id, packed"),
    HR_OUTPUT(clusters, pixel_module_clusters, "pixel_clusters_uncut"),
    UNKNOWN_PIXEL_FIELD,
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
    HR_ZEROS(batch, m->is_repeated, digis);
    m->parent = hr_scratch(batch, digis, sizeof(uint32_t));
    m->first_digi = hr_scratch_filled(batch, modules, sizeof(uint32_t), 0xff);
    HR_ZEROS(batch, m->last_digi, modules);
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

static struct cluster_survey fetch_survey(hr_batch *batch, const struct runs *runs)
{
    struct cluster_survey survey;
    hr_fetch(batch, &survey, runs->survey, sizeof survey);
    return survey;
}

/* Each pass over the runs starts afresh, since an earlier one may have given up half-way. */
static void begin_pass(hr_batch *batch, struct runs *runs)
{
    runs->seen_in = zeroed_counts(batch, runs->cluster.extent.modules);
    runs->module_counts = zeroed_counts(batch, runs->cluster.in.digis.rows.events + 1);
    cluster_begin_pass(batch, 1, runs);
}

static struct painting prepare_grid(hr_batch *batch, struct runs *runs,
                                    struct cluster_survey survey)
{
    begin_pass(batch, runs);
    struct painting p = {.runs = *runs, .stride = survey.rows + 1};
    p.grid_cells = (survey.columns + 4) * p.stride + 3;
    p.grid = hr_scratch(batch, p.grid_cells, sizeof *p.grid);
    p.cell_of =
        hr_scratch(batch, runs->cluster.in.digis.rows.count + RUN_PADDING, sizeof *p.cell_of);
    cluster_find_cells(batch, 1, &p);
    return p;
}

static bool remove_duplicates(hr_batch *batch, struct runs *runs, struct cluster_survey survey)
{
    const struct painting p = prepare_grid(batch, runs, survey);
    cluster_remove_duplicates(batch, 1, &p);
    runs->module_id = runs->cluster.out.digis.module_id;
    return !fetch_survey(batch, runs).gave_up;
}

static bool sweep(hr_batch *batch, struct runs *runs, struct cluster_survey survey)
{
    if (survey.rows > SWEEP_ROWS)
        return false;
    begin_pass(batch, runs);
    const size_t digis = runs->cluster.in.digis.rows.count;
    const struct sweep s = {
        .runs = *runs,
        .rows = hr_scratch(batch, FARTHEST_BACK + digis, 1),
        .steps = hr_scratch(batch, FARTHEST_BACK + digis, 1),
        .back = hr_scratch(batch, digis, 1),
        .touched = hr_scratch(batch, digis, 1),
        .merged = hr_scratch(batch, LONGEST_RUN, sizeof *s.merged),
    };
    cluster_sweep_columns(batch, 1, &s);
    return !fetch_survey(batch, runs).gave_up;
}

static bool paint(hr_batch *batch, struct runs *runs, struct cluster_survey survey)
{
    struct painting p = prepare_grid(batch, runs, survey);
    for (int column = LEFT; column <= RIGHT; column++)
        p.around[column] = hr_scratch(batch, LONGEST_RUN, sizeof(cell_pairs));
    p.parent = hr_scratch(batch, LONGEST_RUN + 1, sizeof *p.parent);
    p.is_loose = hr_scratch(batch, LONGEST_RUN + 1, sizeof *p.is_loose);
    cluster_paint_and_number(batch, 1, &p);
    return !fetch_survey(batch, runs).gave_up;
}

/* Tries the fastest way first. None reports or sizes anything before it is sure to finish. */
static void run_cpu(hr_batch *batch, void *self)
{
    struct cluster *m = self;
    const hr_rows digis = m->in.digis.rows, events = hr_even_rows(digis.events, 1);
    const size_t most_modules = (size_t)digis.events * m->extent.modules;
    struct runs runs = {
        .cluster = *m,
        .survey = hr_scratch(batch, 1, sizeof *runs.survey),
        .module_id = m->in.digis.module_id,
        .modules = hr_scratch(batch, digis.count < most_modules ? digis.count : most_modules,
                              sizeof *runs.modules),
        .duplicate_counts = zeroed_counts(batch, digis.events),
    };
    cluster_survey_digis(batch, 1, &runs);
    const struct cluster_survey survey = fetch_survey(batch, &runs);
    const bool is_done = !survey.gave_up &&
                         (!m->remove_duplicates || remove_duplicates(batch, &runs, survey)) &&
                         (sweep(batch, &runs, survey) || paint(batch, &runs, survey));
    if (!is_done) {
        run(batch, self);
        return;
    }
    hr_size_output(batch, &m->out.clusters.rows, events, runs.module_counts);
    runs.cluster = *m;
    cluster_publish_modules(batch, 1, &runs);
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
