/* Gives hits their positions, and keeps those that clustering should see. */
#ifndef PLUGINS_HGCAL_PLACE_KERNEL_H
#define PLUGINS_HGCAL_PLACE_KERNEL_H

#include "lattice.h"

/* A hit of either kind. */
struct unplaced_hit {
    uint32_t detid;
    float energy, sigma_noise, time, time_error;
};

/* What both modules' `self` has. */
struct placing {
    float ecut;
    hgcal_planes planes;
    hgcal_clue_hits_out hits;
    hr_problem no_position, not_finite;
};

/* Returns 1 or 0. A hit below the cut is no loss, so it is no problem either. */
HR_FUNCTION uint32_t passes(const struct placing *placing, uint32_t event, struct unplaced_hit hit)
{
    if ((hit.energy < placing->ecut * hit.sigma_noise) | (hit.energy < 0))
        return 0;
    const struct wafer wafer = wafer_of(hit.detid);
    const bool has_position = (wafer.plane - 1 < placing->planes.rows.count) &
                              (hit.sigma_noise >= 0) &
                              cell_exists(wafer.type, cell_coordinate(hit.detid, CELL_U_SHIFT),
                                          cell_coordinate(hit.detid, CELL_V_SHIFT));
    const bool is_finite = hr_is_finite(hit.energy) && hr_is_finite(hit.sigma_noise) &&
                           hr_is_finite(hit.time) && hr_is_finite(hit.time_error);
    hr_report(placing->not_finite, event, !is_finite);
    hr_report(placing->no_position, event, is_finite & !has_position);
    return has_position & is_finite;
}

HR_FUNCTION void store_placed(const struct placing *placing, size_t row, struct unplaced_hit hit)
{
    const hgcal_planes *planes = &placing->planes;
    const hgcal_clue_hits_out *hits = &placing->hits;
    const struct wafer wafer = wafer_of(hit.detid);
    const size_t plane = wafer.plane - 1;
    const struct point point =
        point_on_wafer(wafer, (float)cell_coordinate(hit.detid, CELL_U_SHIFT),
                       (float)cell_coordinate(hit.detid, CELL_V_SHIFT), planes->wafer_size[plane],
                       planes->wafer_pitch[plane]);
    hits->z[row] = (float)wafer.side * planes->z[plane];
    hits->x[row] = point.x;
    hits->y[row] = point.y;
    hits->det_id[row] = hit.detid;
    hits->layer[row] = clue_layer_of(wafer);
    hits->energy[row] = hit.energy;
    hits->sigma_noise[row] = hit.sigma_noise;
    hits->time[row] = hit.time;
    hits->time_error[row] = hit.time_error;
}

/* From hgcal.hits ------------------------------------------------------------------------------ */

struct place_hits {
    float ecut, time_noise_term, time_const_term;
    hgcal_planes planes;
    struct {
        hgcal_hits hits;
    } in;
    struct {
        hgcal_clue_hits_out hits;
    } out;
    hr_problem no_position, not_finite;
    uint32_t *starts; /* by hit: 1 if it is kept, and then its row */
};

HR_FUNCTION struct placing placing_of_hits(const struct place_hits *m)
{
    const struct placing placing = {m->ecut, m->planes, m->out.hits, m->no_position, m->not_finite};
    return placing;
}

HR_FUNCTION struct unplaced_hit unplaced_detector_hit(const struct place_hits *m, size_t i)
{
    const hgcal_hits *hits = &m->in.hits;
    const struct unplaced_hit hit = {hits->detid[i], hits->energy[i], hits->sigma_noise[i],
                                     hits->time[i] / 1000, -1};
    return hit;
}

HR_FUNCTION float estimated_time_error(const struct place_hits *m, struct unplaced_hit hit)
{
    const float noise = m->time_noise_term * hr_clamp(hit.sigma_noise / hit.energy, 0, 1);
    return hr_sqrt(noise * noise + m->time_const_term * m->time_const_term);
}

HR_KERNEL(place_hits_count, struct place_hits, m)
{
    const struct placing placing = placing_of_hits(m);
    HR_EACH_EVENT (span, m->in.hits.rows)
        HR_EACH (i, span)
            m->starts[i] = passes(&placing, span.event, unplaced_detector_hit(m, i));
}

HR_KERNEL(place_hits_fill, struct place_hits, m)
{
    const struct placing placing = placing_of_hits(m);
    HR_EACH (i, hr_block_share(m->in.hits.rows.count)) {
        if (m->starts[i] == m->starts[i + 1])
            continue;
        struct unplaced_hit hit = unplaced_detector_hit(m, i);
        if (hit.time > 0)
            hit.time_error = estimated_time_error(m, hit);
        store_placed(&placing, m->starts[i], hit);
    }
}

/* From hgcal.rechits, of two sections ---------------------------------------------------------- */

enum { NOISE_PLANES = 1 + HGCAL_MAX_PLANES };

struct place_rechits {
    float ecut;
    float layer_weights[NOISE_PLANES];
    float noise_fc[HGCAL_WAFER_TYPES], fc_per_mip[HGCAL_WAFER_TYPES];
    float ee_thickness_correction[HGCAL_WAFER_TYPES], hef_thickness_correction[HGCAL_WAFER_TYPES];
    uint32_t noise_count, fc_per_mip_count, ee_count, hef_count;
    float sigma_noise[NOISE_PLANES][HGCAL_WAFER_TYPES]; /* -1 where there is no such cell */

    hgcal_planes planes;
    struct {
        hgcal_rechits ee, hef;
    } in;
    struct {
        hgcal_clue_hits_out hits;
    } out;
    hr_problem no_position, not_finite;

    /* The rows of both inputs are numbered together: by event, and in each, EE first. */
    uint32_t *joint_offsets, *starts;
};

HR_KERNEL(place_rechits_join, struct place_rechits, m)
{
    HR_EACH (event, hr_block_share(m->in.ee.rows.events + 1))
        m->joint_offsets[event] = m->in.ee.rows.offsets[event] + m->in.hef.rows.offsets[event];
}

HR_FUNCTION struct unplaced_hit unplaced_rechit(const struct place_rechits *m,
                                                const hgcal_rechits *hits, size_t i)
{
    const struct wafer wafer = wafer_of(hits->detid[i]);
    const struct unplaced_hit hit = {hits->detid[i], hits->energy[i],
                                     m->sigma_noise[wafer.plane][wafer.type], hits->time[i],
                                     hits->time_error[i]};
    return hit;
}

/* `others_before[e]` rows of the other input come before this one's in event e. */
HR_FUNCTION void place_section(const struct place_rechits *m, const hgcal_rechits *hits,
                               const uint32_t *others_before, bool fills)
{
    const struct placing placing = {m->ecut, m->planes, m->out.hits, m->no_position, m->not_finite};
    HR_EACH_EVENT (span, hits->rows) {
        uint32_t *starts = m->starts + others_before[span.event];
        HR_EACH (i, span) {
            if (!fills)
                starts[i] = passes(&placing, span.event, unplaced_rechit(m, hits, i));
            else if (starts[i] < starts[i + 1])
                store_placed(&placing, starts[i], unplaced_rechit(m, hits, i));
        }
    }
}

HR_KERNEL(place_rechits_count, struct place_rechits, m)
{
    place_section(m, &m->in.ee, m->in.hef.rows.offsets, false);
    place_section(m, &m->in.hef, m->in.ee.rows.offsets + 1, false);
}

HR_KERNEL(place_rechits_fill, struct place_rechits, m)
{
    place_section(m, &m->in.ee, m->in.hef.rows.offsets, true);
    place_section(m, &m->in.hef, m->in.ee.rows.offsets + 1, true);
}

#endif
