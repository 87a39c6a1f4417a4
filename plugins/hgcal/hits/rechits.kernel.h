#ifndef PLUGINS_HGCAL_HITS_RECHITS_KERNEL_H
#define PLUGINS_HGCAL_HITS_RECHITS_KERNEL_H

#include "../hgcal.h"
#include "time_error.h"

#include <hetreco/math.h>

enum subdetector { SUBDETECTOR_EE, SUBDETECTOR_HEF, SUBDETECTOR_HEB };

enum { MAX_LAYER_WEIGHTS = 64 };

enum geometry { GEOMETRY_V10, GEOMETRY_V16 };

/* A cell's kind is its wafer type and then its layer. A vector may be read from any kind on. */
enum { CELL_KINDS = HGCAL_WAFER_TYPES * HGCAL_LAYER_CODES, SPARE_KINDS = 8 };

struct cell_tables {
    float weight[CELL_KINDS + SPARE_KINDS];
    float noise[CELL_KINDS + SPARE_KINDS]; /* GeV; 0 where there is no such cell */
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

    struct cell_tables cells;
    float scale[HGCAL_WAFER_TYPES];

    struct {
        hgcal_uncalib_rechits hits;
    } in;
    struct {
        hgcal_rechits_out hits;
    } out;
    hr_problem unknown_cell, not_finite;
};

/* The column of signal over noise has 255 for 32. Halves round up, and nothing less does. */
#define MOST_SON 32.0f
#define SON_STEPS (255 / MOST_SON)
#define NEARLY_HALF 0x1.fffffep-2f

HR_FUNCTION uint32_t detector_code(const struct rechits *m)
{
    return HGCAL_DETECTOR_EE + (uint32_t)m->subdetector;
}

/* For an id, or a vector of them. */
#define SILICON_KIND(id)                                                        \
    (((id) >> HGCAL_WAFER_TYPE_SHIFT) % HGCAL_WAFER_TYPES * HGCAL_LAYER_CODES + \
     ((id) >> HGCAL_SILICON_LAYER_SHIFT) % HGCAL_LAYER_CODES)
#define SCINTILLATOR_KIND(id) (((id) >> HGCAL_SCINTILLATOR_LAYER_SHIFT) % HGCAL_LAYER_CODES)

HR_FUNCTION uint32_t cell_kind(uint32_t id, bool is_silicon)
{
    return is_silicon ? SILICON_KIND(id) : SCINTILLATOR_KIND(id);
}

HR_FUNCTION float wafer_scale(const struct rechits *m, uint32_t type)
{
    const float s0 = m->scale[0], s1 = m->scale[1], s2 = m->scale[2], s3 = m->scale[3];
    const float even = type & 2 ? s2 : s0, odd = type & 2 ? s3 : s1;
    return type & 1 ? odd : even;
}

HR_FUNCTION void make_tile(const struct rechits *m, const struct cell_tables *cells, hr_span tile)
{
    const hgcal_uncalib_rechits *in = &m->in.hits;
    const hgcal_rechits_out *out = &m->out.hits;
    const bool is_silicon = m->subdetector != SUBDETECTOR_HEB;
    uint32_t kinds[HR_TILE];
    float weights[HR_TILE], noises[HR_TILE];
    HR_EACH_LANE (i, k, tile)
        kinds[k] = cell_kind(in->detid[i], is_silicon);
    HR_EACH_LOOK_UP (k, tile) {
        weights[k] = cells->weight[kinds[k]];
        noises[k] = cells->noise[kinds[k]];
    }
    uint32_t unknown_cells = 0, not_finite = 0;
    HR_EACH_LANE (i, k, tile) {
        const float mev = in->amplitude[i] * weights[k], jitter = in->jitter[i];
        const float energy = mev * 0.001f * wafer_scale(m, kinds[k] / HGCAL_LAYER_CODES);
        const float ratio = energy / noises[k];
        const float steps = hr_clamp(ratio, 0, MOST_SON) * SON_STEPS + NEARLY_HALF;
        const float error = time_error_at(ratio, m->time_noise_term, m->time_const_term,
                                          m->time_min_son, m->time_max_son);
        out->energy[i] = energy;
        out->flags[i] = HGCAL_RECHIT_GOOD;
        out->signal_over_noise[i] = (uint8_t)(int32_t)steps;
        out->time_error[i] = is_silicon && jitter >= 0 ? error : -1;
        unknown_cells +=
            (noises[k] == 0) | (in->detid[i] >> HGCAL_DETECTOR_SHIFT != detector_code(m));
        not_finite += !(hr_is_finite(energy) && hr_is_finite(jitter));
    }
    hr_report(m->unknown_cell, tile.event, unknown_cells);
    hr_report(m->not_finite, tile.event, not_finite);
}

HR_KERNEL(rechits_make, struct rechits, m)
{
    /* A GPU reads its argument one address at a time, so look-ups there would take turns. */
    HR_SHARED struct cell_tables cells;
    HR_EACH (kind, hr_range(0, CELL_KINDS)) {
        cells.weight[kind] = m->cells.weight[kind];
        cells.noise[kind] = m->cells.noise[kind];
    }
    hr_barrier();
    HR_EACH_EVENT (span, m->in.hits.rows)
        HR_EACH_TILE (tile, span)
            make_tile(m, &cells, tile);
}

#endif
