/* AMD's HIP runtime, under the names that backends/gpu uses. It keeps to the calls, types and
 * numbers that ROCm 5, 6 and 7 have in common, so one build serves all three. */
#ifndef BACKENDS_HIP_VENDOR_H
#define BACKENDS_HIP_VENDOR_H

#include <hip/hip_runtime_api.h>

#define VENDOR_BACKEND "hip"
#define VENDOR_IMAGE "hip.bundle"
#define VENDOR_VISIBILITY "HIP_VISIBLE_DEVICES"
#define VENDOR_DRIVER "libamdhip64.so.7, .6 or .5"
#define VENDOR_LIBRARIES \
    "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so"

typedef hipError_t gpu_status;
typedef hipDevice_t gpu_handle;
typedef int gpu_context;
typedef hipDeviceptr_t gpu_address;
typedef hipModule_t gpu_module;
typedef hipFunction_t gpu_function;
typedef hipStream_t gpu_stream;
typedef hipEvent_t gpu_event;

#define GPU_SUCCESS hipSuccess
#define GPU_OUT_OF_MEMORY hipErrorOutOfMemory
#define GPU_NOT_FOUND hipErrorNotFound
#define GPU_MULTIPROCESSORS hipDeviceAttributeMultiprocessorCount
#define GPU_PINNED_FOR_ALL (hipHostMallocPortable | hipHostMallocMapped)
#define GPU_STREAM_INDEPENDENT hipStreamNonBlocking
#define GPU_EVENT_TIMED hipEventDefault
#define GPU_EVENT_SLEEPING hipEventBlockingSync /* with any other flag, the runtime ignores it */
#define GPU_ARGUMENT_POINTER HIP_LAUNCH_PARAM_BUFFER_POINTER
#define GPU_ARGUMENT_SIZE HIP_LAUNCH_PARAM_BUFFER_SIZE
#define GPU_ARGUMENT_END HIP_LAUNCH_PARAM_END

/* Those from runtime_version on are for vendor.c alone. */
#define VENDOR_CALLS(X)                                                    \
    X(init, hipInit)                                                       \
    X(count_devices, hipGetDeviceCount)                                    \
    X(get_device, hipDeviceGet)                                            \
    X(get_name, hipDeviceGetName)                                          \
    X(get_attribute, hipDeviceGetAttribute)                                \
    X(get_memory, hipMemGetInfo)                                           \
    X(allocate, hipMalloc)                                                 \
    X(release, hipFree)                                                    \
    X(allocate_pinned, hipHostMalloc)                                      \
    X(release_pinned, hipHostFree)                                         \
    X(load_module, hipModuleLoadData)                                      \
    X(unload_module, hipModuleUnload)                                      \
    X(get_function, hipModuleGetFunction)                                  \
    X(get_variable, hipModuleGetGlobal)                                    \
    X(resident_blocks, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor) \
    X(create_stream, hipStreamCreateWithFlags)                             \
    X(destroy_stream, hipStreamDestroy)                                    \
    X(create_event, hipEventCreateWithFlags)                               \
    X(destroy_event, hipEventDestroy)                                      \
    X(record_event, hipEventRecord)                                        \
    X(wait_for_event, hipEventSynchronize)                                 \
    X(time_between, hipEventElapsedTime)                                   \
    X(fill_bytes, hipMemsetD8Async)                                        \
    X(upload, hipMemcpyHtoDAsync)                                          \
    X(download, hipMemcpyDtoHAsync)                                        \
    X(copy, hipMemcpyDtoDAsync)                                            \
    X(launch, hipModuleLaunchKernel)                                       \
    X(runtime_version, hipRuntimeGetVersion)                               \
    X(set_device, hipSetDevice)                                            \
    X(set_device_flags, hipSetDeviceFlags)                                 \
    X(store_word, hipStreamWriteValue32)                                   \
    X(error_name, hipGetErrorName)

#endif
