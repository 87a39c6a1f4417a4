/* libcuda.so.1, as far as the cuda backend uses it. It runs nvcc's PTX. */
#include "standin.h"

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <stdlib.h>
#include <string.h>

#define NAMED(code) \
    {               \
        code, #code \
    }
static const struct {
    CUresult code;
    const char *name;
} results[STATUSES] = {
    [SUCCESS] = NAMED(CUDA_SUCCESS),
    [INVALID_VALUE] = NAMED(CUDA_ERROR_INVALID_VALUE),
    [OUT_OF_MEMORY] = NAMED(CUDA_ERROR_OUT_OF_MEMORY),
    [NO_DEVICE] = NAMED(CUDA_ERROR_NO_DEVICE),
    [INVALID_DEVICE] = NAMED(CUDA_ERROR_INVALID_DEVICE),
    [INVALID_IMAGE] = NAMED(CUDA_ERROR_INVALID_IMAGE),
    [NO_BINARY] = NAMED(CUDA_ERROR_NO_BINARY_FOR_GPU),
    [PTX_TOO_NEW] = NAMED(CUDA_ERROR_UNSUPPORTED_PTX_VERSION),
    [NOT_FOUND] = NAMED(CUDA_ERROR_NOT_FOUND),
    [INVALID_CONTEXT] = NAMED(CUDA_ERROR_INVALID_CONTEXT),
    [NOT_READY] = NAMED(CUDA_ERROR_NOT_READY),
    [ILLEGAL_ADDRESS] = NAMED(CUDA_ERROR_ILLEGAL_ADDRESS),
    [INJECTED] = NAMED(CUDA_ERROR_UNKNOWN),
};

#define CALL(work) results[STANDIN_CALL(work)].code

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unknown[3], capability;
};

static uint32_t capability_of(const char *architecture)
{
    return (uint32_t)strtoul(architecture + strlen("sm_"), NULL, 10);
}

/* Machine code serves the GPUs of its generation; PTX, every later one. */
static enum status choose_twin(const char *image, const char *architecture, const char **twin)
{
    enum { KIND_PTX = 1 };
    const uint32_t capability = capability_of(architecture);
    struct fatbin_header header;
    struct fatbin_entry entry;
    memcpy(&header, image, sizeof header);
    const size_t size = header.header_size + header.size;
    enum status otherwise = NO_BINARY;
    *twin = "ptx";
    for (size_t at = header.header_size; at + sizeof entry <= size;
         at += entry.header_size + entry.size) {
        memcpy(&entry, image + at, sizeof entry);
        if (entry.capability > capability)
            continue;
        if (entry.kind == KIND_PTX)
            otherwise = setting("STANDIN_REFUSE_PTX", 0) ? PTX_TOO_NEW : SUCCESS;
        else if (entry.capability / 10 == capability / 10)
            return SUCCESS;
    }
    return otherwise;
}

static uint32_t lanes_of(const char *architecture)
{
    (void)architecture;
    return 32;
}

const struct vendor vendor = {"sm_90,sm_80", "CUDA_VISIBLE_DEVICES", "cuda.fatbin", lanes_of,
                              choose_twin};

static enum status get_attribute(int *value, CUdevice_attribute attribute, CUdevice number)
{
    const struct device *device = machine_device(number);
    if (!device)
        return INVALID_DEVICE;
    if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        *value = (int)device->multiprocessors;
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *value = (int)capability_of(device->architecture) / 10;
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        *value = (int)capability_of(device->architecture) % 10;
    else
        return INVALID_VALUE;
    return SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    for (enum status status = 0; status < STATUSES; status++) {
        *pStr = results[status].name;
        if (results[status].code == error)
            return CUDA_SUCCESS;
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = (int)setting("STANDIN_CUDA_VERSION", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned Flags)
{
    return CALL(Flags == 0 ? machine_init() : INVALID_VALUE);
}

CUresult cuDeviceGetCount(int *count)
{
    return CALL(machine_count_devices(count));
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return CALL(machine_device(ordinal) ? SUCCESS : INVALID_DEVICE);
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    return CALL(machine_device_name(dev, name, len));
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    return CALL(get_attribute(pi, attrib, dev));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    *pctx = (CUcontext)machine_device(dev);
    return CALL(*pctx ? SUCCESS : INVALID_DEVICE);
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    current_device = (struct device *)ctx;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    return CALL(memory_query(free, total));
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    uint64_t address = 0;
    const CUresult result = CALL(memory_allocate(&address, bytesize));
    *dptr = address;
    return result;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    return CALL(memory_release(dptr));
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    return CALL(Flags & CU_MEMHOSTALLOC_PORTABLE ? memory_allocate_pinned(pp, bytesize)
                                                 : INVALID_VALUE);
}

CUresult cuMemFreeHost(void *p)
{
    return CALL(memory_release_pinned(p));
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return CALL(module_load((struct module **)module, image));
}

CUresult cuModuleUnload(CUmodule hmod)
{
    return CALL(module_unload((struct module *)hmod));
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    return CALL(module_function((struct function **)hfunc, (struct module *)hmod, name));
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name)
{
    *dptr = 0;
    return CALL(module_variable_size(bytes, (struct module *)hmod, name));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize)
{
    *numBlocks = RESIDENT_BLOCKS;
    return CALL(func && blockSize == BLOCK_THREADS && dynamicSMemSize == 0 ? SUCCESS
                                                                           : INVALID_VALUE);
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    return CALL(Flags == CU_STREAM_NON_BLOCKING ? stream_create((struct stream **)phStream)
                                                : INVALID_VALUE);
}

CUresult cuStreamDestroy(CUstream hStream)
{
    return CALL(stream_destroy((struct stream *)hStream));
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    return CALL(event_create((struct event **)phEvent, !(Flags & CU_EVENT_DISABLE_TIMING),
                             Flags & CU_EVENT_BLOCKING_SYNC));
}

CUresult cuEventDestroy(CUevent hEvent)
{
    return CALL(event_destroy((struct event *)hEvent));
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    return CALL(event_record((struct event *)hEvent, (struct stream *)hStream));
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    return CALL(event_wait((struct event *)hEvent));
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    return CALL(event_interval(pMilliseconds, (struct event *)hStart, (struct event *)hEnd));
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    return CALL(stream_fill((struct stream *)hStream, dstDevice, uc, sizeof uc, N));
}

CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned ui, size_t N, CUstream hStream)
{
    return CALL(stream_fill((struct stream *)hStream, dstDevice, ui, sizeof ui, N));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    return CALL(stream_upload((struct stream *)hStream, dstDevice, srcHost, ByteCount));
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    return CALL(stream_download((struct stream *)hStream, dstHost, srcDevice, ByteCount));
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream)
{
    return CALL(stream_copy((struct stream *)hStream, dstDevice, srcDevice, ByteCount));
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    struct launch launch = {
        .function = (struct function *)f,
        .grid = {gridDimX, gridDimY, gridDimZ},
        .block = {blockDimX, blockDimY, blockDimZ},
    };
    for (void **key = extra; key && *key != CU_LAUNCH_PARAM_END; key += 2) {
        if (*key == CU_LAUNCH_PARAM_BUFFER_POINTER)
            launch.argument = key[1];
        if (*key == CU_LAUNCH_PARAM_BUFFER_SIZE)
            launch.argument_size = *(const size_t *)key[1];
    }
    return CALL(sharedMemBytes == 0 && !kernelParams
                    ? stream_launch((struct stream *)hStream, &launch)
                    : INVALID_VALUE);
}
