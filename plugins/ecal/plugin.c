#include "ecal.h"
#include "modules.h"

static const hr_product *const products[] = {
    &(const hr_product){.type = &ecal_digis_type},
    &(const hr_product){.type = &ecal_uncalib_rechits_type},
    NULL,
};

static const hr_module *const modules[] = {&ecal_generator_module, &ecal_weights_module, NULL};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "ecal",
    .version = PACKAGE_VERSION,
    .help = "The Phase-2 ECAL barrel",
    .products = products,
    .modules = modules,
};
