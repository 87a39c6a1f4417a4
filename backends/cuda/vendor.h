/* NVIDIA's driver API, under the names that backends/gpu uses. */
#ifndef BACKENDS_CUDA_VENDOR_H
#define BACKENDS_CUDA_VENDOR_H

#include <cuda.h>

#define VENDOR_BACKEND "cuda"
#define VENDOR_IMAGE "cuda.fatbin"
#define VENDOR_VISIBILITY "CUDA_VISIBLE_DEVICES"
#define VENDOR_DRIVER "libcuda.so.1"
#define VENDOR_LIBRARIES VENDOR_DRIVER

typedef CUresult gpu_status;
typedef CUdevice gpu_handle;
typedef CUcontext gpu_context;
typedef CUdeviceptr gpu_address;
typedef CUmodule gpu_module;
typedef CUfunction gpu_function;
typedef CUstream gpu_stream;
typedef CUevent gpu_event;

#define GPU_SUCCESS CUDA_SUCCESS
#define GPU_OUT_OF_MEMORY CUDA_ERROR_OUT_OF_MEMORY
#define GPU_NOT_FOUND CUDA_ERROR_NOT_FOUND
#define GPU_MULTIPROCESSORS CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
#define GPU_PINNED_FOR_ALL (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)
#define GPU_STREAM_INDEPENDENT CU_STREAM_NON_BLOCKING
#define GPU_EVENT_TIMED CU_EVENT_DEFAULT
#define GPU_EVENT_SLEEPING (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING)
#define GPU_ARGUMENT_POINTER CU_LAUNCH_PARAM_BUFFER_POINTER
#define GPU_ARGUMENT_SIZE CU_LAUNCH_PARAM_BUFFER_SIZE
#define GPU_ARGUMENT_END CU_LAUNCH_PARAM_END

/* The first, which explains why another is missing, and those from fill_words on are for vendor.c
 * alone. */
#define VENDOR_CALLS(X)                                             \
    X(driver_version, cuDriverGetVersion)                           \
    X(init, cuInit)                                                 \
    X(count_devices, cuDeviceGetCount)                              \
    X(get_device, cuDeviceGet)                                      \
    X(get_name, cuDeviceGetName)                                    \
    X(get_attribute, cuDeviceGetAttribute)                          \
    X(get_memory, cuMemGetInfo)                                     \
    X(allocate, cuMemAlloc)                                         \
    X(release, cuMemFree)                                           \
    X(allocate_pinned, cuMemHostAlloc)                              \
    X(release_pinned, cuMemFreeHost)                                \
    X(load_module, cuModuleLoadData)                                \
    X(unload_module, cuModuleUnload)                                \
    X(get_function, cuModuleGetFunction)                            \
    X(get_variable, cuModuleGetGlobal)                              \
    X(resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor) \
    X(create_stream, cuStreamCreate)                                \
    X(destroy_stream, cuStreamDestroy)                              \
    X(create_event, cuEventCreate)                                  \
    X(destroy_event, cuEventDestroy)                                \
    X(record_event, cuEventRecord)                                  \
    X(wait_for_event, cuEventSynchronize)                           \
    X(time_between, cuEventElapsedTime)                             \
    X(fill_bytes, cuMemsetD8Async)                                  \
    X(upload, cuMemcpyHtoDAsync)                                    \
    X(download, cuMemcpyDtoHAsync)                                  \
    X(copy, cuMemcpyDtoDAsync)                                      \
    X(launch, cuLaunchKernel)                                       \
    X(fill_words, cuMemsetD32Async)                                 \
    X(retain_context, cuDevicePrimaryCtxRetain)                     \
    X(set_context, cuCtxSetCurrent)                                 \
    X(error_name, cuGetErrorName)

#endif
