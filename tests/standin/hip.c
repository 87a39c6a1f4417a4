/* libamdhip64.so.7, as far as the hip backend uses it. It runs clang's IR for AMD GPUs. */
#include "standin.h"

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

#include <stdio.h>
#include <string.h>

#define NAMED(code) \
    {               \
        code, #code \
    }
static const struct {
    hipError_t code;
    const char *name;
} results[STATUSES] = {
    [SUCCESS] = NAMED(hipSuccess),
    [INVALID_VALUE] = NAMED(hipErrorInvalidValue),
    [OUT_OF_MEMORY] = NAMED(hipErrorOutOfMemory),
    [NO_DEVICE] = NAMED(hipErrorNoDevice),
    [INVALID_DEVICE] = NAMED(hipErrorInvalidDevice),
    [INVALID_IMAGE] = NAMED(hipErrorInvalidImage),
    [NO_BINARY] = NAMED(hipErrorNoBinaryForGpu),
    [NOT_FOUND] = NAMED(hipErrorNotFound),
    [INVALID_CONTEXT] = NAMED(hipErrorInvalidContext),
    [NOT_READY] = NAMED(hipErrorNotReady),
    [ILLEGAL_ADDRESS] = NAMED(hipErrorIllegalAddress),
    [INJECTED] = NAMED(hipErrorUnknown),
};

#define CALL(work) results[STANDIN_CALL(work)].code

struct bundle_entry {
    uint64_t offset, size, name_length;
};

/* Like ROCm 7, it calls a bundle invalid that lacks the architecture. */
static enum status choose_twin(const char *image, const char *architecture, const char **twin)
{
    char wanted[64];
    snprintf(wanted, sizeof wanted, "hipv4-amdgcn-amd-amdhsa--%s", architecture);
    *twin = architecture;
    uint64_t count;
    const char *next = image + strlen("__CLANG_OFFLOAD_BUNDLE__");
    memcpy(&count, next, sizeof count);
    next += sizeof count;
    for (struct bundle_entry entry; count-- > 0; next += entry.name_length) {
        memcpy(&entry, next, sizeof entry);
        next += sizeof entry;
        if (entry.name_length == strlen(wanted) && memcmp(next, wanted, strlen(wanted)) == 0)
            return SUCCESS;
    }
    return INVALID_IMAGE;
}

static uint32_t lanes_of(const char *architecture)
{
    return strncmp(architecture, "gfx9", strlen("gfx9")) == 0 ? 64 : 32;
}

const struct vendor vendor = {"gfx942,gfx1100", "HIP_VISIBLE_DEVICES", "hip.bundle", lanes_of,
                              choose_twin};

static enum status get_attribute(int *value, hipDeviceAttribute_t attribute, int number)
{
    const struct device *device = machine_device(number);
    if (!device)
        return INVALID_DEVICE;
    if (attribute == hipDeviceAttributeMultiprocessorCount)
        *value = (int)device->multiprocessors;
    else if (attribute == hipDeviceAttributeWarpSize)
        *value = (int)device->lanes;
    else
        return INVALID_VALUE;
    return SUCCESS;
}

const char *hipGetErrorName(hipError_t hip_error)
{
    for (enum status status = 0; status < STATUSES; status++)
        if (results[status].code == hip_error)
            return results[status].name;
    return results[INJECTED].name;
}

hipError_t hipRuntimeGetVersion(int *runtimeVersion)
{
    *runtimeVersion = 70000000;
    return hipSuccess;
}

hipError_t hipInit(unsigned flags)
{
    return CALL(flags == 0 ? machine_init() : INVALID_VALUE);
}

hipError_t hipGetDeviceCount(int *count)
{
    return CALL(machine_count_devices(count));
}

hipError_t hipDeviceGet(hipDevice_t *device, int ordinal)
{
    *device = ordinal;
    return CALL(machine_device(ordinal) ? SUCCESS : INVALID_DEVICE);
}

hipError_t hipDeviceGetName(char *name, int len, hipDevice_t device)
{
    return CALL(machine_device_name(device, name, len));
}

hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId)
{
    return CALL(get_attribute(pi, attr, deviceId));
}

/* Unlike the real one, a new thread has no device, so that forgetting this call shows. */
hipError_t hipSetDevice(int deviceId)
{
    current_device = machine_device(deviceId);
    return current_device ? hipSuccess : hipErrorInvalidDevice;
}

static enum status set_flags(unsigned flags)
{
    if (!current_device)
        return INVALID_CONTEXT;
    current_device->may_sleep = flags == hipDeviceScheduleBlockingSync;
    return SUCCESS;
}

hipError_t hipSetDeviceFlags(unsigned flags)
{
    return CALL(set_flags(flags));
}

hipError_t hipMemGetInfo(size_t *free, size_t *total)
{
    return CALL(memory_query(free, total));
}

hipError_t hipMalloc(void **ptr, size_t size)
{
    uint64_t address = 0;
    const hipError_t result = CALL(memory_allocate(&address, size));
    memcpy(ptr, &address, sizeof *ptr);
    return result;
}

hipError_t hipFree(void *ptr)
{
    return CALL(memory_release((uintptr_t)ptr));
}

hipError_t hipHostMalloc(void **ptr, size_t size, unsigned flags)
{
    return CALL(flags & hipHostMallocPortable ? memory_allocate_pinned(ptr, size) : INVALID_VALUE);
}

hipError_t hipHostFree(void *ptr)
{
    return CALL(memory_release_pinned(ptr));
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
    return CALL(module_load((struct module **)module, image));
}

hipError_t hipModuleUnload(hipModule_t module)
{
    return CALL(module_unload((struct module *)module));
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *kname)
{
    return CALL(module_function((struct function **)function, (struct module *)module, kname));
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *dptr, size_t *bytes, hipModule_t hmod,
                              const char *name)
{
    *dptr = NULL;
    return CALL(module_variable_size(bytes, (struct module *)hmod, name));
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, hipFunction_t f,
                                                              int blockSize,
                                                              size_t dynSharedMemPerBlk)
{
    *numBlocks = RESIDENT_BLOCKS;
    return CALL(f && blockSize == BLOCK_THREADS && dynSharedMemPerBlk == 0 ? SUCCESS
                                                                           : INVALID_VALUE);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
    return CALL(flags == hipStreamNonBlocking ? stream_create((struct stream **)stream)
                                              : INVALID_VALUE);
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    return CALL(stream_destroy((struct stream *)stream));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags)
{
    return CALL(
        event_create((struct event **)event, !(flags & hipEventDisableTiming),
                     flags == hipEventBlockingSync && current_device && current_device->may_sleep));
}

hipError_t hipEventDestroy(hipEvent_t event)
{
    return CALL(event_destroy((struct event *)event));
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
    return CALL(event_record((struct event *)event, (struct stream *)stream));
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
    return CALL(event_wait((struct event *)event));
}

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop)
{
    return CALL(event_interval(ms, (struct event *)start, (struct event *)stop));
}

hipError_t hipMemsetD8Async(hipDeviceptr_t dest, unsigned char value, size_t count,
                            hipStream_t stream)
{
    return CALL(stream_fill((struct stream *)stream, (uintptr_t)dest, value, sizeof value, count));
}

hipError_t hipStreamWriteValue32(hipStream_t stream, void *ptr, uint32_t value, unsigned flags)
{
    return CALL(flags == 0
                    ? stream_fill((struct stream *)stream, (uintptr_t)ptr, value, sizeof value, 1)
                    : INVALID_VALUE);
}

/* ROCm 7 made the source const. */
#if HIP_VERSION_MAJOR >= 7
typedef const void *upload_source;
#else
typedef void *upload_source;
#endif

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t dst, upload_source src, size_t sizeBytes,
                              hipStream_t stream)
{
    return CALL(stream_upload((struct stream *)stream, (uintptr_t)dst, src, sizeBytes));
}

hipError_t hipMemcpyDtoHAsync(void *dst, hipDeviceptr_t src, size_t sizeBytes, hipStream_t stream)
{
    return CALL(stream_download((struct stream *)stream, dst, (uintptr_t)src, sizeBytes));
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t dst, hipDeviceptr_t src, size_t sizeBytes,
                              hipStream_t stream)
{
    return CALL(stream_copy((struct stream *)stream, (uintptr_t)dst, (uintptr_t)src, sizeBytes));
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY,
                                 unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                                 unsigned blockDimZ, unsigned sharedMemBytes, hipStream_t stream,
                                 void **kernelParams, void **extra)
{
    struct launch launch = {
        .function = (struct function *)f,
        .grid = {gridDimX, gridDimY, gridDimZ},
        .block = {blockDimX, blockDimY, blockDimZ},
    };
    /* The runtime takes these in no other order. */
    if (extra && extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER &&
        extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == HIP_LAUNCH_PARAM_END) {
        launch.argument = extra[1];
        launch.argument_size = *(const size_t *)extra[3];
    }
    return CALL(sharedMemBytes == 0 && !kernelParams
                    ? stream_launch((struct stream *)stream, &launch)
                    : INVALID_VALUE);
}
