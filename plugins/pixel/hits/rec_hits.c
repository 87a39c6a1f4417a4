/* pixel.rec_hits: a position, with errors, for each cluster. */
#include "../modules.h"
#include "rec_hits_cpu.kernel.h"

#define HR_SELF struct rec_hits
static const hr_field fields[] = {
    HR_CONDITIONS(geometry, pixel_geometry),
    HR_CONDITIONS(beam_spot, pixel_beam_spot),
    HR_INPUT(digis, pixel_digis, "pixel_digis"),
    HR_INPUT(clusters, pixel_module_clusters, "pixel_clusters"),
    HR_OUTPUT(hits, pixel_rec_hits, "pixel_rec_hits"),
    HR_PROBLEM(unknown_pixel, "a module, row or column is not in the geometry", .rejects = true),
    HR_PROBLEM(inconsistent, "a digi's cluster is not listed, or a listed one has no digi",
               .rejects = true),
};

static void size_hits(hr_batch *batch, struct rec_hits *m)
{
    const uint32_t events = m->in.digis.rows.events;
    const size_t modules = (size_t)events * PIXEL_MODULES;
    HR_ZEROS(batch, m->first_hit, modules + 1);
    hits_count(batch, HR_GROUPS(events), m);
    hr_size_output(batch, &m->out.hits.rows, hr_even_rows(events, PIXEL_MODULES), m->first_hit);
}

static void fill_hits(hr_batch *batch, struct rec_hits *m)
{
    const size_t digis = m->in.digis.rows.count, hits = m->out.hits.rows.count;
    HR_ZEROS(batch, m->outlines, hits);
    hits_find_sides(batch, digis, m);
    hits_sum_charges(batch, digis, m);
    hits_estimate(batch, hits, m);
}

static void run(hr_batch *batch, void *self)
{
    size_hits(batch, self);
    fill_hits(batch, self);
}

static void run_cpu(hr_batch *batch, void *self)
{
    struct rec_hits *m = self;
    size_hits(batch, m);
    const struct packed_hits packed = {
        .hits = *m,
        .outlines =
            hr_scratch_filled(batch, m->out.hits.rows.count + 1, sizeof(uint32_t[WORDS]), 0),
        .gave_up = hr_scratch(batch, 1, sizeof(bool)),
    };
    bool gave_up;
    hits_pack_outlines(batch, 1, &packed);
    hits_estimate_packed(batch, 1, &packed);
    hr_fetch(batch, &gave_up, packed.gave_up, sizeof gave_up);
    if (gave_up)
        fill_hits(batch, m);
}

const hr_module pixel_rec_hits_module = {
    .size = sizeof(hr_module),
    .name = "rec_hits",
    .help = "Phase-1 clusters to hits, by CMSSW's generic position estimator",
    .fields = HR_FIELDS(fields),
    .run = run,
    .run_cpu = run_cpu,
};
