#ifndef PLUGINS_ECAL_MODULES_H
#define PLUGINS_ECAL_MODULES_H

#include <hetreco/module.h>

extern const hr_module ecal_calibration_module, ecal_pulse_model_module;
extern const hr_module ecal_weights_module, ecal_rechits_module, ecal_multifit_module;
extern const hr_module ecal_generator_module, ecal_generated_conditions_module;

#endif
