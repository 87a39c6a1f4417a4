/* hgcal.uncalib_generator: synthetic uncalibrated rec hits, as showers along straight lines. */
#include "hgcal.h"
#include "modules.h"

#include <hetreco/generator.h>

enum { CELLS_A_SIDE = 8, SHOWER_REACH = 2, SHOWER_SIDE = 2 * SHOWER_REACH + 1, PHI_STEPS = 288 };

static const float THRESHOLD_MIP = 0.5f, TIMED_ABOVE_MIP = 12;

struct uncalib_generator {
    hr_generator generator;
    uint32_t showers;
    struct {
        hgcal_uncalib_rechits_out ee, hef, heb;
    } out;
};

#define HR_SELF struct uncalib_generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(showers, "200", .range = "0..100000", .help = "in each event, of about 400 hits"),
    HR_OUTPUT(ee, hgcal_uncalib_rechits, "hgcal_ee_uncalib_rechits"),
    HR_OUTPUT(hef, hgcal_uncalib_rechits, "hgcal_hef_uncalib_rechits"),
    HR_OUTPUT(heb, hgcal_uncalib_rechits, "hgcal_heb_uncalib_rechits"),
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
    float peak_mip, peak_depth;
    uint32_t side, wafer_type, wafer_u, wafer_v, ring, phi;
};

static struct shower draw_shower(hr_random *random)
{
    struct shower shower;
    shower.peak_mip = 5 + hr_random_exponential(random, 60);
    shower.peak_depth = hr_random_between(random, 6, 40);
    shower.side = hr_random_below(random, 2);
    shower.wafer_type = hr_random_below(random, 3);
    shower.wafer_u = hr_random_below(random, 13);
    shower.wafer_v = hr_random_below(random, 13);
    shower.ring = 1 + hr_random_below(random, 36);
    shower.phi = hr_random_below(random, PHI_STEPS);
    return shower;
}

/* The cell at (u, v) in a square of SHOWER_SIDE cells around the shower's axis. */
static uint32_t cell_id(const struct section *section, const struct shower *shower, uint32_t layer,
                        uint32_t u, uint32_t v)
{
    const uint32_t common = section->detector << HGCAL_DETECTOR_SHIFT | shower->side << 25;
    if (section->detector == HGCAL_DETECTOR_EE + 2)
        return common | layer << HGCAL_SCINTILLATOR_LAYER_SHIFT | (shower->ring + u) << 9 |
               ((shower->phi + v) % PHI_STEPS + 1);
    const uint32_t corner = CELLS_A_SIDE - SHOWER_REACH;
    return common | shower->wafer_type << HGCAL_WAFER_TYPE_SHIFT |
           layer << HGCAL_SILICON_LAYER_SHIFT | shower->wafer_v << 15 | shower->wafer_u << 10 |
           (corner + v) << 5 | (corner + u);
}

struct filling {
    hr_batch *batch;
    uint32_t event;
    hr_random random;
};

static void add_layer(struct filling *filling, hgcal_uncalib_rechits_out *hits,
                      const struct section *section, const struct shower *shower, uint32_t layer)
{
    const float depth = section->depth + (float)(layer - section->first_layer);
    const float past_peak = (depth - shower->peak_depth) / 6;
    const float on_axis = shower->peak_mip / (1 + past_peak * past_peak);
    for (uint32_t cell = 0; cell < SHOWER_SIDE * SHOWER_SIDE; cell++) {
        const uint32_t u = cell % SHOWER_SIDE, v = cell / SHOWER_SIDE;
        const float du = (float)u - (float)SHOWER_REACH, dv = (float)v - (float)SHOWER_REACH;
        const float spread = 1 + du * du + dv * dv;
        const float mip = hr_random_exponential(&filling->random, on_axis / (spread * spread));
        const uint32_t row = hits->rows.count;
        if (mip < THRESHOLD_MIP || !hr_add_rows(filling->batch, &hits->rows, filling->event, 1))
            continue;
        hits->detid[row] = cell_id(section, shower, layer, u, v);
        hits->amplitude[row] = mip;
        hits->jitter[row] = mip > TIMED_ABOVE_MIP ? 5 + hr_random_bell(&filling->random, 0.1f) : -1;
    }
}

static void run(hr_batch *batch, void *self)
{
    struct uncalib_generator *m = self;
    hgcal_uncalib_rechits_out *outputs[] = {&m->out.ee, &m->out.hef, &m->out.heb};
    for (uint32_t event = 0; event < hr_batch_events(batch).count; event++) {
        struct filling filling = {batch, event, hr_generator_stream(&m->generator, batch, event)};
        for (uint32_t count = 0; count < m->showers; count++) {
            const struct shower shower = draw_shower(&filling.random);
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
