#ifndef PLUGINS_HGCAL_MODULES_H
#define PLUGINS_HGCAL_MODULES_H

#include <hetreco/module.h>

extern const hr_module hgcal_layout_module, hgcal_calibration_module;
extern const hr_module hgcal_calibrate_module, hgcal_rechits_module;
extern const hr_module hgcal_generated_conditions_module, hgcal_generator_module,
    hgcal_uncalib_generator_module;

#endif
