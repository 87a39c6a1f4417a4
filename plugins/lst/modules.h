#ifndef PLUGINS_LST_MODULES_H
#define PLUGINS_LST_MODULES_H

#include <hetreco/module.h>

extern const hr_module lst_geometry_module;
extern const hr_module lst_pixel_segments_module, lst_mini_doublets_module, lst_segments_module;
extern const hr_module lst_triplets_module, lst_quintuplets_module;
extern const hr_module lst_pixel_quintuplets_module, lst_pixel_triplets_module;
extern const hr_module lst_cross_clean_module, lst_candidates_module;
extern const hr_module lst_dedup_t5_after_build_module, lst_dedup_t5_before_tc_module;
extern const hr_module lst_dedup_pls_pass1_module, lst_dedup_pls_pass2_module;
extern const hr_module lst_dedup_pt3_module, lst_dedup_pt5_module;
extern const hr_module lst_generator_module, lst_generated_conditions_module;
extern const hr_module lst_efficiency_module, lst_report_module;

#endif
