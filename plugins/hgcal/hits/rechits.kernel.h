#include "../hgcal.h"
#include "time_error.h"

#include <hetreco/math.h>

enum subdetector { SUBDETECTOR_EE, SUBDETECTOR_HEF, SUBDETECTOR_HEB };

enum { MAX_LAYER_WEIGHTS = 64 };

enum geometry { GEOMETRY_V10, GEOMETRY_V16 };

struct __attribute__((aligned(8))) cell_constants {
    float weight;
    float noise; /* GeV; 0 where there is no such cell */
};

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

    struct cell_constants cells[HGCAL_WAFER_TYPES * HGCAL_LAYER_CODES];
    float scale[HGCAL_WAFER_TYPES];

    struct {
        hgcal_uncalib_rechits hits;
    } in;
    struct {
        hgcal_rechits_out hits;
    } out;
    hr_problem unknown_cell, not_finite;
};

/* 255 stands for 32, and halves round up. */
HR_FUNCTION uint32_t encode_signal_over_noise(float ratio)
{
    const float scaled = hr_clamp(ratio, 0, 32) / 32 * 255;
    const int32_t whole = (int32_t)scaled;
    return (uint32_t)(whole + (scaled - (float)whole >= 0.5f));
}

HR_FUNCTION float time_error(const struct rechits *m, float ratio)
{
    return time_error_at(ratio, m->time_noise_term, m->time_const_term, m->time_min_son,
                         m->time_max_son);
}

HR_FUNCTION float wafer_scale(const struct rechits *m, uint32_t type)
{
    const float s0 = m->scale[0], s1 = m->scale[1], s2 = m->scale[2], s3 = m->scale[3];
    const float even = type & 2 ? s2 : s0, odd = type & 2 ? s3 : s1;
    return type & 1 ? odd : even;
}

HR_FUNCTION uint32_t cell_kind(uint32_t id, bool is_silicon)
{
    if (!is_silicon)
        return id >> HGCAL_SCINTILLATOR_LAYER_SHIFT & (HGCAL_LAYER_CODES - 1);
    return (id >> HGCAL_WAFER_TYPE_SHIFT & (HGCAL_WAFER_TYPES - 1)) * HGCAL_LAYER_CODES +
           (id >> HGCAL_SILICON_LAYER_SHIFT & (HGCAL_LAYER_CODES - 1));
}

HR_FUNCTION void make_tile(const struct rechits *m, const struct cell_constants *table,
                           hr_span tile, bool is_silicon)
{
    const hgcal_uncalib_rechits *in = &m->in.hits;
    const hgcal_rechits_out *out = &m->out.hits;
    const uint32_t detector = HGCAL_DETECTOR_EE + (uint32_t)m->subdetector;
    uint32_t kinds[HR_TILE];
    float ratios[HR_TILE];
    struct cell_constants cells[HR_TILE];
    HR_EACH_LANE (i, k, tile)
        kinds[k] = cell_kind(in->detid[i], is_silicon);
    HR_EACH_LOOK_UP (k, tile)
        cells[k] = table[kinds[k]];

    /* Each loop has one slow division, so that a CPU can overlap several passes of it. */
    uint32_t unknown_cells = 0, not_finite = 0;
    HR_EACH_LANE (i, k, tile) {
        const float mev = in->amplitude[i] * cells[k].weight, jitter = in->jitter[i];
        const float energy = (mev * 0.001f) * wafer_scale(m, kinds[k] / HGCAL_LAYER_CODES);
        ratios[k] = energy / cells[k].noise;
        out->energy[i] = energy;
        out->flags[i] = HGCAL_RECHIT_GOOD;
        unknown_cells += (cells[k].noise == 0) | (in->detid[i] >> HGCAL_DETECTOR_SHIFT != detector);
        not_finite += !(hr_is_finite(energy) && hr_is_finite(jitter));
    }
    HR_EACH_LANE (i, k, tile) {
        const float error = time_error(m, ratios[k]);
        out->time_error[i] = is_silicon && in->jitter[i] >= 0 ? error : -1;
        out->signal_over_noise[i] = (uint8_t)encode_signal_over_noise(ratios[k]);
    }
    hr_report(m->unknown_cell, tile.event, unknown_cells);
    hr_report(m->not_finite, tile.event, not_finite);
}

/* A GPU reads its argument one address at a time, so look-ups there would take turns. */
HR_FUNCTION void make_hits(const struct rechits *m, bool is_silicon)
{
    HR_SHARED struct cell_constants table[HR_COUNT(m->cells)];
    HR_EACH (kind, hr_range(0, HR_COUNT(table)))
        table[kind] = m->cells[kind];
    hr_barrier();
    HR_EACH_EVENT (span, m->in.hits.rows)
        HR_EACH_TILE (tile, span)
            make_tile(m, table, tile, is_silicon);
}

HR_KERNEL(rechits_silicon, struct rechits, m)
{
    make_hits(m, true);
}

HR_KERNEL(rechits_scintillator, struct rechits, m)
{
    make_hits(m, false);
}
