/* What the cuda backend does in its own way. */
#include "gpu/gpu.h"

#include <stdio.h>

/* The context stays for the life of the process, as in NVIDIA's own runtime: making one takes the
 * best part of a second, and a program may run many jobs. */
gpu_status vendor_attach(struct gpu *gpu)
{
    return driver.retain_context(&gpu->context, gpu->handle);
}

gpu_status vendor_select(const struct gpu *gpu)
{
    return driver.set_context(gpu->context);
}

void vendor_describe(const struct gpu *gpu, char *text, size_t size)
{
    int major = 0, minor = 0, version = 0;
    driver.get_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu->handle);
    driver.get_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu->handle);
    driver.driver_version(&version);
    snprintf(text, size, "sm_%d%d, driver for CUDA %d.%d", major, minor, version / 1000,
             version % 1000 / 10);
}

const char *vendor_error_name(gpu_status status)
{
    const char *name;
    return driver.error_name(status, &name) == CUDA_SUCCESS ? name : "an unnamed error";
}

void vendor_built_with(char *text, size_t size)
{
    snprintf(text, size, "CUDA %d.%d", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
}
