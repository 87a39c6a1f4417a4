/* A plugin's kernels on a device. */
#include "base/file.h"
#include "gpu/gpu.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const size_t MAX_IMAGE_BYTES = (size_t)1 << 30;

/* It is loaded from memory, because ROCm 6 aborts if a file lacks the device's architecture. */
struct image {
    char *bytes; /* a driver may read them again when a kernel is first used */
    gpu_module module;
};

static bool read_image(struct image *image, const char *path, char error[BACKEND_TEXT_SIZE])
{
    size_t size;
    image->bytes = file_read(path, MAX_IMAGE_BYTES, &size);
    if (!image->bytes)
        snprintf(error, BACKEND_TEXT_SIZE, "no image: %s: %s", path, strerror(errno));
    else if (!vendor_image_is_whole(image->bytes, size))
        snprintf(error, BACKEND_TEXT_SIZE, "%s is truncated, or is no kernel image", path);
    else
        return true;
    return false;
}

static bool load_module(const struct gpu *gpu, struct image *image, const char *path,
                        char error[BACKEND_TEXT_SIZE])
{
    gpu_status status = vendor_select(gpu);
    if (status == GPU_SUCCESS)
        status = driver.load_module(&image->module, image->bytes);
    if (status == GPU_SUCCESS)
        return true;
    const char *fault = vendor_lacks_architecture(status) ? "has no image for the architecture of"
                                                          : "does not load on";
    snprintf(error, BACKEND_TEXT_SIZE, "%.2000s %s %s: %s%s", path, fault, gpu->description,
             vendor_error_name(status), vendor_remedy(status));
    return false;
}

void *image_load(void *device, const char *folder, char error[BACKEND_TEXT_SIZE])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, VENDOR_IMAGE);
    struct image *image = calloc(1, sizeof *image);
    if (!image) {
        snprintf(error, BACKEND_TEXT_SIZE, "out of memory");
        return NULL;
    }
    if (read_image(image, path, error) && load_module(device, image, path, error))
        return image;
    free(image->bytes);
    free(image);
    return NULL;
}

void image_unload(void *device, void *handle)
{
    struct image *image = handle;
    if (vendor_select(device) == GPU_SUCCESS)
        driver.unload_module(image->module);
    free(image->bytes);
    free(image);
}

struct kernel image_find_kernel(void *device, void *handle, const char *name)
{
    struct gpu *gpu = device;
    const struct image *image = handle;
    char entry[KERNEL_SYMBOL_SIZE], variable[KERNEL_SYMBOL_SIZE];
    snprintf(entry, sizeof entry, KERNEL_ENTRY, name);
    snprintf(variable, sizeof variable, KERNEL_SIZEOF, name);

    gpu_function function;
    gpu_address address;
    size_t size;
    gpu_status status = vendor_select(gpu);
    if (status == GPU_SUCCESS)
        status = driver.get_function(&function, image->module, entry);
    if (status == GPU_SUCCESS)
        status = driver.get_variable(&address, &size, image->module, variable);
    if (status != GPU_SUCCESS && status != GPU_NOT_FOUND)
        gpu->failure = status;
    return status == GPU_SUCCESS ? (struct kernel){function, size} : (struct kernel){0};
}
