#include "modules.h"

static const hr_module *const modules[] = {&select_rows_module, &select_column_module,
                                           &select_events_module, &select_lumis_module};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "select",
    .version = PACKAGE_VERSION,
    .help = "Event masks, for the key select",
    .modules = HR_MODULES(modules),
};
