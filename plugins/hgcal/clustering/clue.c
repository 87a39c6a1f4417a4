/* hgcal.clue: groups the hits of each layer around the peaks of energy density. */
#include "clue.kernel.h"
#include "clue_cpu.kernel.h"
#include "modules.h"

#include <hetreco/sort.h>

#define HR_SELF struct clue
static const hr_field fields[] = {
    HR_PARAM(dc, "1.3", .unit = "cm", .range = "0.001..1000",
             .help = "radius of the density; a seed has no higher hit within it"),
    HR_PARAM(kappa, "9", .range = "0..", .help = "a seed's least density, in units of its noise"),
    HR_PARAM(outlier_factor, "2", .range = "1..1000", .help = "the longest link, in units of dc"),
    HR_PARAM(reject_above_pairs, "4e9", .range = "1..",
             .help = "the most pairs of hits that an event's search may meet"),
    HR_INPUT(hits, hgcal_clue_hits, "clue_hits"),
    HR_OUTPUT(points, hgcal_clue_points, "clue_points", .rows_of = "in.hits"),
    HR_PROBLEM(unusable_hit, CLUE_UNUSABLE_HIT_HELP),
    HR_PROBLEM(too_crowded, "the event may have more candidate pairs than reject_above_pairs",
               .rejects = true),
};

/* A search around each hit, over n tiles, meets at most n times the pairs that share a tile. */
static void setup(hr_setup *setup, void *self)
{
    struct clue *m = self;
    (void)setup;
    m->dc2 = m->dc * m->dc;
    m->dm = m->outlier_factor * m->dc;
    m->density_reach = 1.001f * m->dc;
    m->link_reach = 1.001f * m->dm;
    const uint64_t side = 2 * clue_tiles_within(m->link_reach) + 1;
    m->max_pairs_in_tiles = m->reject_above_pairs / (side * side);
}

static void sort_by_id(hr_batch *batch, struct clue *m)
{
    const hr_rows rows = m->in.hits.rows;
    HR_SCRATCH(batch, m->keys, rows.count);
    clue_key_by_id(batch, rows.count, m);
    m->by_id = hr_sort(batch, rows, m->keys);
}

static void run(hr_batch *batch, void *self)
{
    struct clue *m = self;
    const hr_rows rows = m->in.hits.rows;
    const size_t hits = rows.count;
    sort_by_id(batch, m);
    clue_key_by_tile(batch, hits, m);

    struct clue_search s = {.clue = *m, .rank = hr_sort(batch, rows, m->keys)};
    HR_ZEROS(batch, s.pairs_in_tiles, rows.events);
    HR_SCRATCH(batch, s.address, hits);
    HR_SCRATCH(batch, s.x, hits);
    HR_SCRATCH(batch, s.y, hits);
    HR_SCRATCH(batch, s.energy, hits);
    HR_SCRATCH(batch, s.rho, hits);
    HR_SCRATCH(batch, s.leader, hits);
    HR_SCRATCH(batch, s.seeds, hits + 1);

    clue_arrange_hits(batch, hits, &s);
    clue_count_pairs(batch, hits, &s);
    clue_find_densities(batch, hits, &s);
    clue_link_hits(batch, hits, &s);
    hr_scan(batch, s.seeds, hits);
    clue_assign_hits(batch, hits, &s);
}

static struct clue_layer allocate_layer(hr_batch *batch, size_t most_hits)
{
    const size_t places = most_hits + CLUE_PADDING;
    return (struct clue_layer){
        .starts = hr_scratch(batch, CLUE_NO_TILE + 2, sizeof(uint32_t)),
        .rank = hr_scratch(batch, places, sizeof(uint32_t)),
        .x = hr_scratch(batch, places, sizeof(float)),
        .y = hr_scratch(batch, places, sizeof(float)),
        .energy = hr_scratch(batch, places, sizeof(float)),
        .rho = hr_scratch(batch, places, sizeof(float)),
        .delta = hr_scratch(batch, places, sizeof(float)),
        .higher = hr_scratch(batch, places, sizeof(uint32_t)),
        .candidates = hr_scratch(batch, CLUE_KEPT_CANDIDATES + 2 * places, sizeof(uint32_t)),
        .bit_lists = hr_scratch(batch, 1, sizeof(struct clue_bit_lists)),
    };
}

static void run_on_layers(hr_batch *batch, const struct clue *m, size_t most_hits)
{
    const struct clue_layers s = {
        .clue = *m,
        .layer = allocate_layer(batch, most_hits),
        .place_of = hr_scratch(batch, most_hits, sizeof(uint32_t)),
        .leader = hr_scratch(batch, most_hits, sizeof(uint32_t)),
        .pending = hr_scratch(batch, most_hits, sizeof(uint32_t)),
    };
    clue_layer_by_layer(batch, most_hits, &s);
}

static void run_on_sorted_copy(hr_batch *batch, struct clue *m, size_t most_hits)
{
    const size_t hits = m->in.hits.rows.count;
    sort_by_id(batch, m);
    const struct clue_copy copy = {
        .clue = *m,
        .hits.layer = hr_scratch(batch, hits, sizeof(uint16_t)),
        .hits.x = hr_scratch(batch, hits, sizeof(float)),
        .hits.y = hr_scratch(batch, hits, sizeof(float)),
        .hits.energy = hr_scratch(batch, hits, sizeof(float)),
        .hits.sigma_noise = hr_scratch(batch, hits, sizeof(float)),
        .points.rho = hr_scratch(batch, hits, sizeof(float)),
        .points.delta = hr_scratch(batch, hits, sizeof(float)),
        .points.nearest_higher = hr_scratch(batch, hits, sizeof(int32_t)),
        .points.is_seed = hr_scratch(batch, hits, sizeof(uint8_t)),
        .points.cluster_index = hr_scratch(batch, hits, sizeof(int32_t)),
    };
    clue_copy_hits(batch, hits, &copy);
    m->in.hits.layer = copy.hits.layer;
    m->in.hits.x = copy.hits.x;
    m->in.hits.y = copy.hits.y;
    m->in.hits.energy = copy.hits.energy;
    m->in.hits.sigma_noise = copy.hits.sigma_noise;
    m->out.points = copy.points;
    run_on_layers(batch, m, most_hits);
    clue_copy_points_back(batch, hits, &copy);
}

static void run_cpu(hr_batch *batch, void *self)
{
    struct clue m = *(const struct clue *)self;
    struct clue_survey survey;
    const struct clue_layers s = {.clue = m,
                                  .survey = hr_scratch_filled(batch, 1, sizeof survey, 0)};
    clue_survey_hits(batch, 1, &s);
    hr_fetch(batch, &survey, s.survey, sizeof survey);
    if (survey.needs_sort)
        run_on_sorted_copy(batch, &m, survey.most_hits);
    else
        run_on_layers(batch, &m, survey.most_hits);
}

const hr_module hgcal_clue_module = {
    .size = sizeof(hr_module),
    .name = "clue",
    .help = "Groups the hits of each layer around the peaks of energy density",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
    .run_cpu = run_cpu,
};
