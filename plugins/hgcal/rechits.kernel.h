#include "hgcal.h"

#include <hetreco/math.h>

enum subdetector { SUBDETECTOR_EE, SUBDETECTOR_HEF, SUBDETECTOR_HEB };

enum { MAX_LAYER_WEIGHTS = 64 };

enum geometry { GEOMETRY_V10, GEOMETRY_V16 };

struct rechits {
    enum subdetector subdetector;
    enum geometry constants;
    uint32_t layer_offset;
    float layer_weights[MAX_LAYER_WEIGHTS];
    float thickness_correction[HGCAL_WAFER_TYPES];
    float fc_per_mip[HGCAL_WAFER_TYPES], cce[HGCAL_WAFER_TYPES], noise_fc[HGCAL_WAFER_TYPES];
    uint32_t weight_count, thickness_count, fc_per_mip_count, cce_count, noise_count;
    float noise_mip;
    float time_noise_term, time_const_term, time_min_son, time_max_son;
    bool apply_corrections;

    float weight[HGCAL_LAYER_CODES];
    float scale[HGCAL_WAFER_TYPES];
    float noise[HGCAL_WAFER_TYPES * HGCAL_LAYER_CODES]; /* GeV; 0 where there is no such cell */

    struct {
        hgcal_uncalib_rechits hits;
    } in;
    struct {
        hgcal_rechits_out hits;
    } out;
    hr_problem unknown_cell, not_finite;
};

/* 255 stands for 32, and halves round up. */
HR_FUNCTION uint8_t encode_signal_over_noise(float ratio)
{
    const float scaled = hr_clamp(ratio, 0, 32) / 32 * 255;
    const int32_t whole = (int32_t)scaled;
    return (uint8_t)(whole + (scaled - (float)whole >= 0.5f));
}

HR_FUNCTION float time_error(const struct rechits *m, float ratio)
{
    const float noise = m->time_noise_term / hr_clamp(ratio, m->time_min_son, m->time_max_son);
    return hr_sqrt(noise * noise + m->time_const_term * m->time_const_term);
}

HR_FUNCTION float wafer_scale(const struct rechits *m, uint32_t type)
{
    const float s0 = m->scale[0], s1 = m->scale[1], s2 = m->scale[2], s3 = m->scale[3];
    const float even = type & 2 ? s2 : s0, odd = type & 2 ? s3 : s1;
    return type & 1 ? odd : even;
}

HR_FUNCTION void make_rechits(const struct rechits *m, bool is_silicon)
{
    const int layer_shift = is_silicon ? HGCAL_SILICON_LAYER_SHIFT : HGCAL_SCINTILLATOR_LAYER_SHIFT;
    const uint32_t detector = HGCAL_DETECTOR_EE + (uint32_t)m->subdetector;
    HR_EACH_EVENT (span, m->in.hits.rows) {
        uint32_t unknown_cells = 0, not_finite = 0;
        HR_EACH_SIMD (i, span) {
            const uint32_t id = m->in.hits.detid[i];
            const uint32_t layer = id >> layer_shift & (HGCAL_LAYER_CODES - 1);
            const uint32_t type =
                is_silicon ? id >> HGCAL_WAFER_TYPE_SHIFT & (HGCAL_WAFER_TYPES - 1) : 0;
            const float noise = m->noise[(int32_t)(type * HGCAL_LAYER_CODES + layer)];
            const float mev = m->in.hits.amplitude[i] * m->weight[(int32_t)layer];
            const float energy = (mev * 0.001f) * wafer_scale(m, type);
            const float ratio = energy / noise, jitter = m->in.hits.jitter[i];
            const float error = time_error(m, ratio);

            m->out.hits.energy[i] = energy;
            m->out.hits.time_error[i] = is_silicon && jitter >= 0 ? error : -1;
            m->out.hits.flags[i] = HGCAL_RECHIT_GOOD;
            m->out.hits.signal_over_noise[i] = encode_signal_over_noise(ratio);
            unknown_cells += (noise == 0) | (id >> HGCAL_DETECTOR_SHIFT != detector);
            not_finite += !(hr_is_finite(energy) & hr_is_finite(jitter));
        }
        hr_report(m->unknown_cell, span.event, unknown_cells);
        hr_report(m->not_finite, span.event, not_finite);
    }
}

HR_KERNEL(rechits_silicon, struct rechits, m)
{
    make_rechits(m, true);
}

HR_KERNEL(rechits_scintillator, struct rechits, m)
{
    make_rechits(m, false);
}
