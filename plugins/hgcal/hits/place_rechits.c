/* hgcal.place_rechits: the simulation's silicon rec hits to those that clustering takes. */
#include "../modules.h"
#include "place_rechits.kernel.h"
#include "simulation_constants.h"

#define HR_SELF struct place_rechits
static const hr_field fields[] = {
    HR_PARAM(ecut, "3", .range = "0..1e6", .help = "least energy, in units of the noise"),
    HR_PARAM(layer_offset, "26", .range = "1..31",
             .help = "the layers of EE, as for hgcal.rechits. All defaults here are V16's"),
    HR_PARAM(layer_weights, V16_LAYER_WEIGHTS, .unit = "MeV/MIP", .range = "0..1e6",
             .help = "for the noise, as are the next four; from layer 0"),
    HR_LIST(noise_fc, noise_count, NOISE_FC, .unit = "fC", .range = POSITIVE,
            .help = "by wafer type"),
    HR_LIST(fc_per_mip, fc_per_mip_count, FC_PER_MIP, .unit = "fC", .range = POSITIVE,
            .help = "by wafer type"),
    HR_LIST(ee_thickness_correction, ee_count, V16_EE_THICKNESS_CORRECTION, .range = POSITIVE,
            .help = "by wafer type"),
    HR_LIST(hef_thickness_correction, hef_count, V16_HEF_THICKNESS_CORRECTION, .range = POSITIVE,
            .help = "by wafer type"),
    HR_CONDITIONS(planes, hgcal_planes),
    HR_INPUT(ee, hgcal_rechits, "hgcal_ee_rechits"),
    HR_INPUT(hef, hgcal_rechits, "hgcal_hef_rechits"),
    HR_OUTPUT(hits, hgcal_clue_hits, "clue_hits"),
    HR_PROBLEM(no_position,
               "a hit was left out: it is in no silicon cell of the planes and wafer types given"),
    HR_PROBLEM(not_finite, "a hit was left out: it has a NaN or an infinity"),
};

static void check_length(hr_setup *setup, const struct place_rechits *m, const char *key,
                         uint32_t length)
{
    if (length != m->noise_count)
        hr_refuse(setup, key, "has %u values, but noise_fc has %u", length, m->noise_count);
}

static float noise_of(const struct place_rechits *m, size_t plane, size_t type)
{
    if (plane == 0 || type >= m->noise_count)
        return -1;
    const float *corrections =
        plane <= m->layer_offset ? m->ee_thickness_correction : m->hef_thickness_correction;
    return (float)(0.001 * m->noise_fc[type] * m->layer_weights[plane] /
                   (m->fc_per_mip[type] * corrections[type]));
}

static void setup(hr_setup *setup, void *self)
{
    struct place_rechits *m = self;
    check_length(setup, m, "fc_per_mip", m->fc_per_mip_count);
    check_length(setup, m, "ee_thickness_correction", m->ee_count);
    check_length(setup, m, "hef_thickness_correction", m->hef_count);
    for (size_t plane = 0; plane < NOISE_PLANES; plane++)
        for (size_t type = 0; type < HGCAL_WAFER_TYPES; type++)
            m->sigma_noise[plane][type] = noise_of(m, plane, type);
}

static void run(hr_batch *batch, void *self)
{
    struct place_rechits *m = self;
    const uint32_t events = m->in.ee.rows.events,
                   count = m->in.ee.rows.count + m->in.hef.rows.count;
    HR_SCRATCH(batch, m->joint_offsets, events + 1);
    HR_SCRATCH(batch, m->starts, count + 1);
    place_rechits_join(batch, events + 1, m);
    place_rechits_count(batch, count, m);
    hr_size_output(batch, &m->out.hits.rows, (hr_rows){count, events, m->joint_offsets}, m->starts);
    place_rechits_fill(batch, count, m);
}

const hr_module hgcal_place_rechits_module = {
    .size = sizeof(hr_module),
    .name = "place_rechits",
    .help = "Gives silicon rec hits their positions and noise, and applies CLUE's energy cut",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
};
