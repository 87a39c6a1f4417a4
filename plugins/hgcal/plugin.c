#include "hgcal.h"
#include "modules.h"

static const hr_product *const products[] = {
    &(const hr_product){.type = &hgcal_digis_type},
    &(const hr_product){.type = &hgcal_channel_hits_type},
    &(const hr_product){.type = &hgcal_uncalib_rechits_type},
    &(const hr_product){.type = &hgcal_rechits_type},
    &(const hr_product){.type = &hgcal_modules_type},
    &(const hr_product){.type = &hgcal_cells_type},
    &(const hr_product){.type = &hgcal_calibration_type},
    &(const hr_product){.type = &hgcal_time_calibration_type},
    NULL,
};

static const hr_module *const modules[] = {
    &hgcal_layout_module,
    &hgcal_calibration_module,
    &hgcal_calibrate_module,
    &hgcal_rechits_module,
    &hgcal_generated_conditions_module,
    &hgcal_generator_module,
    &hgcal_uncalib_generator_module,
    NULL,
};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "hgcal",
    .version = PACKAGE_VERSION,
    .help = "The High Granularity Calorimeter",
    .products = products,
    .modules = modules,
};
