/* What the plugin offers. List each new product type and module here. */
#include "myplugin.h"

#include <hetreco/module.h>

extern const hr_module generator_module, calibrate_module;

static const hr_module *const modules[] = {&generator_module, &calibrate_module};

static const hr_owned_type types[] = {
    {.type = &myplugin_digis_type},
    {.type = &myplugin_hits_type},
};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "myplugin",
    .version = "0.1",
    .help = "Digis to hits",
    .types = HR_OWNED_TYPES(types),
    .modules = HR_MODULES(modules),
};
