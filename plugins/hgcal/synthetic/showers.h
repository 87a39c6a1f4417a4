/* Synthetic digis for any layout, by undoing its calibration. */
#ifndef PLUGINS_HGCAL_SYNTHETIC_SHOWERS_H
#define PLUGINS_HGCAL_SYNTHETIC_SHOWERS_H

#include "../hgcal.h"

#include <hetreco/generator.h>

struct showers {
    hr_batch *batch;
    uint32_t event;
    hr_random random;
    float fraction; /* of modules that a shower crosses */
    const hgcal_modules *modules;
    const hgcal_cells *cells;
    const hgcal_calibration *constants;
    const hgcal_digis_out *digis;
    hgcal_truth_out *truth;
};

/* Fills the event's digis, and adds its rows to the truth. */
void showers_make(struct showers *showers);

#endif
