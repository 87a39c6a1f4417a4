/* A plugin from a later hetreco. */
#include <hetreco/module.h>

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION + 1,
    .size = sizeof(hr_plugin),
    .name = "future",
};
