/* hgcal.uncalib_generator: synthetic uncalibrated rec hits, as showers along straight lines. */
#include "../hits/lattice.h"
#include "../modules.h"

#include <hetreco/generator.h>

#include <stdlib.h>

enum { SHOWER_REACH = 2, SHOWER_SIDE = 2 * SHOWER_REACH + 1, PHI_STEPS = 288 };

/* Each shower has a patch of cells to itself, so that no DetId repeats: two on each wafer. */
enum { WAFER_REACH = 12, WAFERS_A_ROW = 2 * WAFER_REACH + 1 };
enum { PATCHES = 2 * 2 * WAFERS_A_ROW * WAFERS_A_ROW, PATCH_STRIDE = 1021 /* a prime */ };

static const float THRESHOLD_MIP = 0.5f, TIMED_ABOVE_MIP = 12, JITTER_NS = 0.1f;

struct uncalib_generator {
    hr_generator generator;
    uint32_t showers;
    struct {
        hgcal_uncalib_rechits_out ee, hef, heb;
        hgcal_truth_out truth;
    } out;
};

#define HR_SELF struct uncalib_generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(showers, "200", .range = "0..2500", .help = "in each event, of about 400 hits"),
    HR_OUTPUT(ee, hgcal_uncalib_rechits, "hgcal_ee_uncalib_rechits"),
    HR_OUTPUT(hef, hgcal_uncalib_rechits, "hgcal_hef_uncalib_rechits"),
    HR_OUTPUT(heb, hgcal_uncalib_rechits, "hgcal_heb_uncalib_rechits"),
    HR_OUTPUT(truth, hgcal_truth, "hgcal_uncalib_truth"),
};

/* Layers that both the V10 and the V16 geometry have. */
static const struct section {
    uint32_t detector, first_layer, last_layer;
    float depth; /* of its first layer */
} sections[] = {
    {HGCAL_DETECTOR_EE, 1, 26, 0},
    {HGCAL_DETECTOR_EE + 1, 1, 21, 26},
    {HGCAL_DETECTOR_EE + 2, 9, 21, 34},
};

struct shower {
    float peak_mip, peak_depth, time_ns;
    struct wafer wafer;
    int32_t axis_cell; /* both its u and its v */
    uint32_t ring, phi;
};

static struct shower draw_shower(hr_random *random, uint32_t patch)
{
    const uint32_t on_side = patch / 2, tile_patches_a_ring = PHI_STEPS / SHOWER_SIDE;
    struct shower shower = {
        .wafer.side = patch % 2 ? -1 : 1,
        .wafer.u = (int32_t)(on_side / 2 % WAFERS_A_ROW) - WAFER_REACH,
        .wafer.v = (int32_t)(on_side / 2 / WAFERS_A_ROW) - WAFER_REACH,
        .axis_cell = on_side % 2 ? 4 : 11,
        .ring = 1 + on_side / tile_patches_a_ring * SHOWER_SIDE,
        .phi = 1 + on_side % tile_patches_a_ring * SHOWER_SIDE,
    };
    const int32_t from_beam = hr_max(abs(shower.wafer.u), abs(shower.wafer.v));
    shower.wafer.type = (uint32_t)hr_min(from_beam / 4, (int32_t)WAFER_SPARSE_300);
    shower.peak_mip = 5 + hr_random_exponential(random, 60);
    shower.peak_depth = hr_random_between(random, 6, 40);
    shower.time_ns = hr_random_between(random, 4, 6);
    return shower;
}

static bool is_silicon(const struct section *section)
{
    return section->detector < HGCAL_DETECTOR_EE + 2;
}

static struct wafer wafer_in_layer(const struct section *section, const struct shower *shower,
                                   uint32_t layer)
{
    struct wafer wafer = shower->wafer;
    wafer.plane = layer + (section->detector == HGCAL_DETECTOR_EE ? 0 : HGCAL_EE_PLANES);
    return wafer;
}

/* The cell at (u, v) in a square of SHOWER_SIDE cells around the shower's axis. */
static uint32_t cell_id(const struct section *section, const struct shower *shower, uint32_t layer,
                        uint32_t u, uint32_t v)
{
    const int32_t corner = shower->axis_cell - SHOWER_REACH;
    if (is_silicon(section))
        return detid_of_cell(wafer_in_layer(section, shower, layer), corner + (int32_t)u,
                             corner + (int32_t)v);
    return section->detector << HGCAL_DETECTOR_SHIFT |
           (uint32_t)(shower->wafer.side < 0) << HGCAL_SIDE_SHIFT |
           layer << HGCAL_SCINTILLATOR_LAYER_SHIFT | (shower->ring + u) << 9 | (shower->phi + v);
}

struct filling {
    hr_batch *batch;
    uint32_t event;
    hr_random random;
    hgcal_truth_out *truth;
};

static void add_truth(const struct filling *filling, const struct shower *shower,
                      struct wafer wafer, float mip)
{
    hgcal_truth_out *truth = filling->truth;
    const size_t row = truth->rows.count;
    if (!hr_add_rows(filling->batch, &truth->rows, filling->event, 1))
        return;
    const float axis = (float)shower->axis_cell;
    const struct point point =
        point_on_wafer(wafer, axis, axis, USUAL_WAFER_SIZE, USUAL_WAFER_SIZE);
    truth->layer[row] = clue_layer_of(wafer);
    truth->x[row] = point.x;
    truth->y[row] = point.y;
    truth->mip_energy[row] = mip;
    truth->time[row] = shower->time_ns;
}

static void add_layer(struct filling *filling, hgcal_uncalib_rechits_out *hits,
                      const struct section *section, const struct shower *shower, uint32_t layer)
{
    const float depth = section->depth + (float)(layer - section->first_layer);
    const float past_peak = (depth - shower->peak_depth) / 6;
    const float on_axis = shower->peak_mip / (1 + past_peak * past_peak);
    float total = 0;
    for (uint32_t cell = 0; cell < SHOWER_SIDE * SHOWER_SIDE; cell++) {
        const uint32_t u = cell % SHOWER_SIDE, v = cell / SHOWER_SIDE;
        const float du = (float)u - (float)SHOWER_REACH, dv = (float)v - (float)SHOWER_REACH;
        const float spread = 1 + du * du + dv * dv - du * dv;
        const float mip = hr_random_exponential(&filling->random, on_axis / (spread * spread));
        const uint32_t row = hits->rows.count;
        total += mip;
        if (mip < THRESHOLD_MIP || !hr_add_rows(filling->batch, &hits->rows, filling->event, 1))
            continue;
        const float time = shower->time_ns + hr_random_bell(&filling->random, JITTER_NS);
        hits->detid[row] = cell_id(section, shower, layer, u, v);
        hits->amplitude[row] = mip;
        hits->jitter[row] = mip > TIMED_ABOVE_MIP ? time : -1;
    }
    if (is_silicon(section))
        add_truth(filling, shower, wafer_in_layer(section, shower, layer), total);
}

static void run(hr_batch *batch, void *self)
{
    struct uncalib_generator *m = self;
    hgcal_uncalib_rechits_out *outputs[] = {&m->out.ee, &m->out.hef, &m->out.heb};
    for (uint32_t event = 0; event < hr_batch_events(batch).count; event++) {
        struct filling filling = {batch, event, hr_generator_stream(&m->generator, batch, event),
                                  &m->out.truth};
        const uint32_t first_patch = hr_random_below(&filling.random, PATCHES);
        for (uint32_t count = 0; count < m->showers; count++) {
            const uint32_t patch = (first_patch + count * PATCH_STRIDE) % PATCHES;
            const struct shower shower = draw_shower(&filling.random, patch);
            for (size_t s = 0; s < HR_COUNT(sections); s++)
                for (uint32_t layer = sections[s].first_layer; layer <= sections[s].last_layer;
                     layer++)
                    add_layer(&filling, outputs[s], &sections[s], &shower, layer);
        }
    }
}

const hr_module hgcal_uncalib_generator_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "uncalib_generator",
    .help = "Synthetic uncalibrated rec hits in EE, HEF and HEB",
    .fields = HR_FIELDS(fields),
    .next = hr_generator_next,
    .run = run,
    .concurrent = true,
};
