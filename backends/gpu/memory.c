/* Blocks of device memory and of pinned host memory. The core pools them. */
#include "gpu/gpu.h"

static bool succeeded(struct gpu *gpu, gpu_status status)
{
    if (status != GPU_SUCCESS && status != GPU_OUT_OF_MEMORY)
        gpu->failure = status;
    return status == GPU_SUCCESS;
}

void *gpu_allocate(void *device, size_t bytes)
{
    struct gpu *gpu = device;
    size_t free_bytes, total_bytes;
    gpu_address block;
    if (!succeeded(gpu, vendor_select(gpu)) ||
        !succeeded(gpu, driver.get_memory(&free_bytes, &total_bytes)) ||
        bytes + gpu->spare_bytes > free_bytes || !succeeded(gpu, driver.allocate(&block, bytes)))
        return NULL;
    return (void *)block; /* NOLINT(performance-no-int-to-ptr): CUDA's addresses are integers */
}

void gpu_release(void *device, void *block, size_t bytes)
{
    (void)bytes;
    if (succeeded(device, vendor_select(device)))
        succeeded(device, driver.release((gpu_address)block));
}

void *gpu_allocate_pinned(void *device, size_t bytes)
{
    void *block;
    if (!succeeded(device, vendor_select(device)) ||
        !succeeded(device, driver.allocate_pinned(&block, bytes, GPU_PINNED_FOR_ALL)))
        return NULL;
    return block;
}

void gpu_release_pinned(void *device, void *block, size_t bytes)
{
    (void)bytes;
    if (succeeded(device, vendor_select(device)))
        succeeded(device, driver.release_pinned(block));
}
