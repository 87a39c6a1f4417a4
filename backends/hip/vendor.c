/* What the hip backend does in its own way. */
#include "gpu/gpu.h"

#include <stdio.h>
#include <string.h>

static const char BUNDLE_MAGIC[] = "__CLANG_OFFLOAD_BUNDLE__";

/* A bundle is the magic, a count of 64 bits, and so many of these, each followed by its name. */
struct bundle_entry {
    uint64_t offset, size, name_length;
};

bool vendor_refuses_driver(struct refusal *cause)
{
    (void)cause;
    return false;
}

/* Up to ROCm 6, only this flag of the device keeps a wait from spinning. */
gpu_status vendor_attach(struct gpu *gpu)
{
    gpu->context = (int)gpu->number;
    const gpu_status status = vendor_select(gpu);
    return status == hipSuccess ? driver.set_device_flags(hipDeviceScheduleBlockingSync) : status;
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

static bool is_within(uint64_t offset, uint64_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

bool vendor_image_is_whole(const char *image, size_t size)
{
    uint64_t count;
    size_t at = strlen(BUNDLE_MAGIC);
    if (!is_within(at, sizeof count, size) || memcmp(image, BUNDLE_MAGIC, at) != 0)
        return false;
    memcpy(&count, image + at, sizeof count);
    for (at += sizeof count; count > 0; count--) {
        struct bundle_entry entry;
        if (!is_within(at, sizeof entry, size))
            return false;
        memcpy(&entry, image + at, sizeof entry);
        at += sizeof entry;
        if (!is_within(at, entry.name_length, size) || !is_within(entry.offset, entry.size, size))
            return false;
        at += entry.name_length;
    }
    return true;
}

/* Up to ROCm 6, a fill of host memory would wait for the stream. */
gpu_status vendor_store(gpu_stream stream, uint32_t *word, uint32_t value)
{
    return driver.store_word(stream, word, value, 0);
}

const char *vendor_error_name(gpu_status status)
{
    return driver.error_name(status);
}

/* The first is what ROCm 5 says. */
bool vendor_has_no_device(gpu_status of_init)
{
    return of_init == hipErrorInvalidDevice || of_init == hipErrorNoDevice;
}

/* The second is what ROCm 7 says. */
bool vendor_lacks_architecture(gpu_status of_load)
{
    return of_load == hipErrorNoBinaryForGpu || of_load == hipErrorInvalidImage;
}

const char *vendor_remedy(gpu_status of_load)
{
    return vendor_lacks_architecture(of_load) ? "; add it to --with-hip-architectures" : "";
}
