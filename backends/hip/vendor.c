/* What the hip backend does in its own way. */
#include "gpu/gpu.h"

#include <stdio.h>

gpu_status vendor_attach(struct gpu *gpu)
{
    gpu->context = (int)gpu->number;
    return hipSuccess;
}

gpu_status vendor_select(const struct gpu *gpu)
{
    return driver.set_device(gpu->context);
}

/* The architecture's name is only in hipDeviceProp_t, whose layout differs between versions. */
void vendor_describe(const struct gpu *gpu, char *text, size_t size)
{
    int lanes = 0, version = 0;
    driver.get_attribute(&lanes, hipDeviceAttributeWarpSize, gpu->handle);
    driver.runtime_version(&version);
    snprintf(text, size, "%d lanes, HIP %d.%d", lanes, version / 10000000, version / 100000 % 100);
}

const char *vendor_error_name(gpu_status status)
{
    return driver.error_name(status);
}

void vendor_built_with(char *text, size_t size)
{
    snprintf(text, size, "HIP %d.%d", HIP_VERSION_MAJOR, HIP_VERSION_MINOR);
}
