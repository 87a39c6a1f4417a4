#ifndef PLUGINS_HGCAL_MODULES_H
#define PLUGINS_HGCAL_MODULES_H

#include <hetreco/module.h>

extern const hr_module hgcal_layout_module, hgcal_readout_module, hgcal_calibration_module,
    hgcal_energy_loss_module, hgcal_planes_module;
extern const hr_module hgcal_raw_file_module, hgcal_pedestals_module;
extern const hr_module hgcal_unpack_module, hgcal_calibrate_module, hgcal_hits_module,
    hgcal_rechits_module, hgcal_place_hits_module, hgcal_place_rechits_module;
extern const hr_module hgcal_generated_conditions_module, hgcal_generator_module,
    hgcal_raw_generator_module, hgcal_uncalib_generator_module;

#endif
