/* What the cuda backend does in its own way. */
#include "gpu/gpu.h"

#include <stdio.h>
#include <string.h>

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t content_size;
};

/* Machine code from one major version of the toolkit needs a driver for at least that one. */
bool vendor_refuses_driver(struct refusal *cause)
{
    int version = 0;
    if (!driver.driver_version || driver.driver_version(&version) != CUDA_SUCCESS ||
        version / 1000 >= CUDA_VERSION / 1000)
        return false;
    refuse(cause, REFUSAL_BROKEN,
           "the driver is too old: it is for CUDA %d.%d, and hetreco was built with CUDA %d",
           version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    return true;
}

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

bool vendor_image_is_whole(const char *image, size_t size)
{
    struct fatbin_header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, image, sizeof header);
    return header.magic == 0xba55ed50 && header.header_size <= size &&
           header.content_size <= size - header.header_size;
}

gpu_status vendor_store(gpu_stream stream, uint32_t *word, uint32_t value)
{
    return driver.fill_words((gpu_address)word, value, 1, stream);
}

const char *vendor_error_name(gpu_status status)
{
    const char *name;
    return driver.error_name(status, &name) == CUDA_SUCCESS ? name : "an unnamed error";
}

bool vendor_has_no_device(gpu_status of_init)
{
    return of_init == CUDA_ERROR_NO_DEVICE || of_init == CUDA_ERROR_STUB_LIBRARY;
}

/* Without machine code for a GPU, the driver must compile the PTX, so it needs the toolkit's minor
 * version too. */
static bool cannot_compile_ptx(gpu_status of_load)
{
    return of_load == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
           of_load == CUDA_ERROR_JIT_COMPILER_NOT_FOUND ||
           of_load == CUDA_ERROR_JIT_COMPILATION_DISABLED;
}

bool vendor_lacks_architecture(gpu_status of_load)
{
    return of_load == CUDA_ERROR_NO_BINARY_FOR_GPU || cannot_compile_ptx(of_load);
}

const char *vendor_remedy(gpu_status of_load)
{
    if (of_load == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        return "; add it to --with-cuda-architectures, or update the driver";
    return vendor_lacks_architecture(of_load) ? "; add it to --with-cuda-architectures" : "";
}
