/* hgcal.rechits: uncalibrated rec hits in MIP to rec hits in GeV. */
#include "../modules.h"
#include "rechits_cpu.kernel.h"
#include "simulation_constants.h"

#define HR_SELF struct rechits
static const hr_field fields[] = {
    HR_PARAM(subdetector, "ee", .choices = "ee, hef, heb", .help = "the section of the hits"),
    HR_PARAM(constants, "v10", .choices = "v10, v16",
             .help = "the geometry whose values are the defaults of the next three keys"),
    HR_PARAM(layer_offset, "", .range = "0..63", .help = "added to the layer in HEF and HEB"),
    HR_LIST(layer_weights, weight_count, "", .unit = "MeV/MIP", .range = "0..1e6",
            .help = "from layer 0"),
    HR_LIST(thickness_correction, thickness_count, "", .range = POSITIVE,
            .help = "by wafer type; one value in HEB"),
    HR_LIST(fc_per_mip, fc_per_mip_count, FC_PER_MIP, .unit = "fC", .range = POSITIVE,
            .help = "by wafer type"),
    HR_LIST(cce, cce_count, "1, 1, 1", .range = POSITIVE,
            .help = "charge collection efficiency, by wafer type"),
    HR_LIST(noise_fc, noise_count, NOISE_FC, .unit = "fC", .range = POSITIVE,
            .help = "by wafer type"),
    HR_PARAM(noise_mip, "0.01", .unit = "MIP", .range = POSITIVE, .help = "in HEB"),
    TIME_ERROR_FIELDS,
    HR_PARAM(apply_corrections, "false", .help = "use thickness_correction and cce outside EE too"),
    HR_INPUT(hits, hgcal_uncalib_rechits, "hgcal_uncalib_rechits"),
    HR_OUTPUT(hits, hgcal_rechits, "hgcal_rechits", .rows_of = "in.hits",
              .shares = "detid, time=jitter"),
    HR_PROBLEM(unknown_cell, "a hit's detector, layer or wafer type has no constants",
               .rejects = true),
    HR_PROBLEM(not_finite, "a hit's energy or time is NaN or infinite", .rejects = true),
};

static const struct geometry_defaults {
    const char *layer_offset, *layer_weights;
    const char *thickness_correction[3]; /* by subdetector */
} defaults[] = {
    [GEOMETRY_V10] =
        {
            .layer_offset = "28",
            .layer_weights =
                "0, 8.894541, 10.937907, 10.937907, 10.937907, 10.937907, 10.937907, 10.937907, "
                "10.937907, 10.937907, 10.932882, 10.932882, 10.937907, 10.937907, 10.938169, "
                "10.938169, 10.938169, 10.938169, 10.938169, 10.938169, 10.938169, 10.938169, "
                "10.938169, 10.938169, 10.938169, 10.938169, 10.938169, 10.938169, 32.332097, "
                "51.574301, 51.444192, 51.444192, 51.444192, 51.444192, 51.444192, 51.444192, "
                "51.444192, 51.444192, 51.444192, 51.444192, 69.513118, 87.582044, 87.582044, "
                "87.582044, 87.582044, 87.582044, 87.214571, 86.888309, 86.92952, 86.92952, "
                "86.92952",
            .thickness_correction = {"0.77, 0.77, 0.77", "0.84, 0.84, 0.84", "0.90"},
        },
    [GEOMETRY_V16] =
        {
            .layer_offset = "26",
            .layer_weights = V16_LAYER_WEIGHTS,
            .thickness_correction = {V16_EE_THICKNESS_CORRECTION, V16_HEF_THICKNESS_CORRECTION,
                                     "0.69"},
        },
};

static void check_length(hr_setup *setup, const char *key, uint32_t length, uint32_t wafer_types)
{
    if (length != wafer_types)
        hr_refuse(setup, key, "needs %u values, one for each wafer type, but has %u", wafer_types,
                  length);
}

static void check_parameters(hr_setup *setup, const struct rechits *m)
{
    const bool is_silicon = m->subdetector != SUBDETECTOR_HEB;
    const uint32_t longest = hr_max(hr_max(m->fc_per_mip_count, m->cce_count), m->noise_count);
    const uint32_t wafer_types = hr_max(3, hr_max(longest, is_silicon ? m->thickness_count : 0));
    check_length(setup, "fc_per_mip", m->fc_per_mip_count, wafer_types);
    check_length(setup, "cce", m->cce_count, wafer_types);
    check_length(setup, "noise_fc", m->noise_count, wafer_types);
    if (is_silicon)
        check_length(setup, "thickness_correction", m->thickness_count, wafer_types);
    else if (m->thickness_count != 1)
        hr_refuse(setup, "thickness_correction", "needs 1 value in HEB, but has %u",
                  m->thickness_count);
    if (m->time_min_son > m->time_max_son)
        hr_refuse(setup, "time_min_son", "is above time_max_son");
}

/* The precision of each operation is CMSSW's. */
static void tabulate_wafer_type(struct rechits *m, size_t type)
{
    const bool corrects = m->subdetector == SUBDETECTOR_EE || m->apply_corrections;
    const bool is_silicon = m->subdetector != SUBDETECTOR_HEB;
    const float thickness = corrects ? 1 / m->thickness_correction[type] : 1;
    const float efficiency = corrects && is_silicon ? m->cce[type] : 1;
    const float silicon_noise = m->noise_fc[type] / m->fc_per_mip[type];
    m->scale[type] = thickness / efficiency;
    const size_t offset = m->subdetector == SUBDETECTOR_EE ? 0 : m->layer_offset;
    for (size_t layer = 0; layer < HGCAL_LAYER_CODES && layer + offset < m->weight_count; layer++) {
        const float weight = m->layer_weights[layer + offset];
        const double noise = is_silicon ? 0.001 * weight * thickness * silicon_noise
                                        : 0.001 * m->noise_mip * weight * thickness;
        m->cells.weight[type * HGCAL_LAYER_CODES + layer] = weight;
        m->cells.noise[type * HGCAL_LAYER_CODES + layer] = (float)noise;
    }
}

static void setup(hr_setup *setup, void *self)
{
    struct rechits *m = self;
    const struct geometry_defaults *geometry = &defaults[m->constants];
    hr_default(setup, "layer_offset", geometry->layer_offset);
    hr_default(setup, "layer_weights", geometry->layer_weights);
    hr_default(setup, "thickness_correction", geometry->thickness_correction[m->subdetector]);
    check_parameters(setup, m);
    for (size_t type = 0; type < m->thickness_count; type++)
        tabulate_wafer_type(m, type);
}

static void run(hr_batch *batch, void *self)
{
    const struct rechits *m = self;
    rechits_make(batch, m->in.hits.rows.count, m);
}

static void run_cpu(hr_batch *batch, void *self)
{
    const struct rechits *m = self;
    rechits_make_cpu(batch, m->in.hits.rows.count, m);
}

const hr_module hgcal_rechits_module = {
    .size = sizeof(hr_module),
    .name = "rechits",
    .help = "Uncalibrated rec hits to energy in GeV, signal over noise, and time error",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
    .run_cpu = run_cpu,
};
