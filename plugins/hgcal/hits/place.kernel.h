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
    uint32_t ee_planes;
    hgcal_planes planes;
    hgcal_clue_hits_out hits;
    hr_problem no_position, not_finite;
};

/* Returns 1 or 0. A hit below the cut is no loss, so it is no problem either. */
HR_FUNCTION uint32_t passes(const struct placing *placing, uint32_t event, struct unplaced_hit hit)
{
    if ((hit.energy < placing->ecut * hit.sigma_noise) | (hit.energy < 0))
        return 0;
    const struct wafer wafer = wafer_of(hit.detid, placing->ee_planes);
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
    const struct wafer wafer = wafer_of(hit.detid, placing->ee_planes);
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

#endif
