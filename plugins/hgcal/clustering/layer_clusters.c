/* hgcal.layer_clusters: the energy, position and time of the clusters that CLUE found. */
#include "layer_clusters.kernel.h"
#include "modules.h"

#define HR_SELF struct layer_clusters
static const hr_field fields[] = {
    HR_PARAM(threshold_w0, "2.9", .range = "0..1000",
             .help = "a hit's weight in the position is this plus ln(its share of the energy)"),
    HR_PARAM(position_delta_rho2, "1.69", .unit = "cm^2", .range = "0..",
             .help = "hits further from the most energetic do not move the position"),
    HR_PARAM(min_hits_time, "3", .range = "1..", .help = "with fewer timed hits there is no time"),
    HR_PARAM(time_window, "0.21", .unit = "ns", .range = "0..",
             .help = "the time comes from around the fullest window of this width"),
    HR_INPUT(hits, hgcal_clue_hits, "clue_hits"),
    HR_INPUT(points, hgcal_clue_points, "clue_points", .rows_of = "in.hits"),
    HR_OUTPUT(clusters, hgcal_layer_clusters, "layer_clusters"),
    HR_PROBLEM(unusable_hit, CLUE_UNUSABLE_HIT_HELP),
    HR_PROBLEM(unusable_time, "a hit's time_error is 0, or it or the time is out of all range"),
    HR_PROBLEM(no_seed, "a cluster does not have exactly one usable seed", .rejects = true),
};

static void run(hr_batch *batch, void *self)
{
    struct layer_clusters *m = self;
    const size_t hits = m->in.hits.rows.count;
    const hr_rows events = hr_even_rows(m->in.hits.rows.events, 1);
    HR_ZEROS(batch, m->seed_counts, events.count + 1);
    layer_clusters_count_seeds(batch, hits, m);
    hr_size_output(batch, &m->out.clusters.rows, events, m->seed_counts);

    const size_t clusters = m->out.clusters.rows.count;
    HR_SCRATCH(batch, m->cluster_of, hits);
    layer_clusters_admit_hits(batch, hits, m);
    m->members = hr_fill_bins(batch, hits, m->cluster_of, clusters);
    HR_SCRATCH(batch, m->keys, hits);
    layer_clusters_describe(batch, clusters, m);
    HR_SCRATCH(batch, m->weights, hits);
    layer_clusters_weigh_hits(batch, clusters > 0 ? hits : 0, m);
    layer_clusters_locate(batch, clusters, m);
}

const hr_module hgcal_layer_clusters_module = {
    .size = sizeof(hr_module),
    .name = "layer_clusters",
    .help = "Gives each of CLUE's clusters an energy, a position and a time",
    .fields = HR_FIELDS(fields),
    .run = run,
};
