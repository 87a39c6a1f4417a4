/* A source and an output outside hetreco's tree, on the products of the installed ecal plugin. */
#include <hetreco/module.h>

extern const hr_module pulses_module, csv_module;

static const hr_module *const modules[] = {&pulses_module, &csv_module};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "teststand",
    .version = "1",
    .help = "Text files for a test stand with one ECAL crystal",
    .modules = HR_MODULES(modules),
};
