#include "array.h"
#include "library.h"

static const hr_module *const modules[] = {&hdf5_reader_module, &hdf5_writer_module};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "hdf5",
    .version = PACKAGE_VERSION,
    .help = "Event files",
    .modules = HR_MODULES(modules),
    .read_arrays = hdf5_read_arrays,
};
