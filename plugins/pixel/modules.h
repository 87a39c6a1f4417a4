#ifndef PLUGINS_PIXEL_MODULES_H
#define PLUGINS_PIXEL_MODULES_H

#include <hetreco/module.h>

extern const hr_module pixel_raw_file_module, pixel_check_counts_module;
extern const hr_module pixel_cabling_module, pixel_gains_module, pixel_geometry_module,
    pixel_beam_spot_module, pixel_data_directory_module;
extern const hr_module pixel_unpack_module, pixel_calibrate_module, pixel_cluster_module,
    pixel_charge_cut_module, pixel_rec_hits_module;
extern const hr_module pixel_generated_conditions_module, pixel_generator_module;

#endif
