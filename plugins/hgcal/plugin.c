#include "clustering/modules.h"
#include "hgcal.h"
#include "modules.h"
#include "raw/readout.h"

static bool has_all_bytes(const void *view, uint32_t begin, uint32_t end)
{
    (void)view;
    return end - begin == UINT8_MAX + 1;
}

static const hr_owned_type types[] = {
    {.type = &hgcal_raw_fragments_type},
    {.type = &hgcal_raw_words_type},
    {.type = &hgcal_trigger_type},
    {.type = &hgcal_econd_info_type},
    {.type = &hgcal_fed_info_type},
    {.type = &hgcal_digis_type},
    {.type = &hgcal_channel_hits_type},
    {.type = &hgcal_hits_type},
    {.type = &hgcal_uncalib_rechits_type},
    {.type = &hgcal_rechits_type},
    {.type = &hgcal_clue_hits_type, .check = hgcal_check_clue_hits, .rule = HGCAL_CLUE_HITS_RULE},
    {.type = &hgcal_clue_points_type,
     .check = hgcal_check_clue_points,
     .rule = HGCAL_CLUE_POINTS_RULE},
    {.type = &hgcal_layer_clusters_type},
    {.type = &hgcal_truth_type},
    {.type = &hgcal_modules_type},
    {.type = &hgcal_cells_type},
    {.type = &hgcal_feds_type},
    {.type = &hgcal_econds_type},
    {.type = &hgcal_crc_table_type, .check = has_all_bytes, .rule = "there must be 256 rows"},
    {.type = &hgcal_calibration_type},
    {.type = &hgcal_time_calibration_type},
    {.type = &hgcal_energy_scales_type},
    {.type = &hgcal_planes_type},
};

static const hr_module *const modules[] = {
    &hgcal_raw_file_module,
    &hgcal_layout_module,
    &hgcal_readout_module,
    &hgcal_calibration_module,
    &hgcal_energy_loss_module,
    &hgcal_planes_module,
    &hgcal_unpack_module,
    &hgcal_calibrate_module,
    &hgcal_hits_module,
    &hgcal_rechits_module,
    &hgcal_place_hits_module,
    &hgcal_place_rechits_module,
    &hgcal_clue_module,
    &hgcal_layer_clusters_module,
    &hgcal_pedestals_module,
    &hgcal_generated_conditions_module,
    &hgcal_generator_module,
    &hgcal_raw_generator_module,
    &hgcal_uncalib_generator_module,
};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "hgcal",
    .version = PACKAGE_VERSION,
    .help = "The High Granularity Calorimeter",
    .types = HR_OWNED_TYPES(types),
    .modules = HR_MODULES(modules),
};
