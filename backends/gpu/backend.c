/* A GPU backend: its keys and its devices. */
#include "gpu/gpu.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_DEVICES = 64 };

struct settings {
    uint32_t devices[MAX_DEVICES], device_count;
    uint32_t queues;
    bool pool;
};

#define HR_SELF struct settings
static const hr_field fields[] = {
    HR_LIST(devices, device_count, "", .help = "numbers among the visible GPUs; default: all"),
    HR_PARAM(queues, "4", .range = "1..64", .help = "batches at work on each GPU"),
    HR_PARAM(pool, "true", .help = "false allocates each buffer alone, for memory checkers"),
};

static bool check_list(const struct settings *settings, uint32_t visible, struct refusal *refusal)
{
    for (uint32_t i = 0; i < settings->device_count; i++) {
        const uint32_t number = settings->devices[i];
        if (number >= visible) {
            refuse(refusal, REFUSAL_IMPOSSIBLE, "no device %u: the visible ones count from 0 to %u",
                   number, visible - 1);
            return false;
        }
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (settings->devices[earlier] == number) {
                refuse(refusal, REFUSAL_IMPOSSIBLE, "'devices' lists %u twice", number);
                return false;
            }
        }
    }
    return true;
}

/* The vendor's library applies CUDA_VISIBLE_DEVICES and its like. */
static uint32_t start(void *self, struct refusal *refusal)
{
    const struct settings *settings = self;
    if (!driver_start(refusal))
        return 0;
    int visible = 0;
    const gpu_status status = driver.count_devices(&visible);
    if (status != GPU_SUCCESS && !vendor_has_no_device(status))
        refuse(refusal, REFUSAL_BROKEN, "counting the devices: %s", vendor_error_name(status));
    else if (visible < 1)
        refuse(refusal, REFUSAL_ABSENT, "no device");
    if (status != GPU_SUCCESS || visible < 1 || !check_list(settings, (uint32_t)visible, refusal))
        return 0;
    return settings->device_count > 0 ? settings->device_count : (uint32_t)visible;
}

static size_t at_most(size_t value, size_t limit)
{
    return value < limit ? value : limit;
}

static gpu_status attach(struct gpu *gpu, struct device_info *info)
{
    char name[256] = "", details[128];
    size_t free_bytes, total_bytes;
    gpu_status status = driver.get_device(&gpu->handle, (int)gpu->number);
    if (status == GPU_SUCCESS)
        status = driver.get_name(name, sizeof name - 1, gpu->handle);
    if (status == GPU_SUCCESS)
        status = driver.get_attribute(&gpu->multiprocessors, GPU_MULTIPROCESSORS, gpu->handle);
    if (status == GPU_SUCCESS)
        status = vendor_attach(gpu);
    if (status == GPU_SUCCESS)
        status = vendor_select(gpu);
    if (status == GPU_SUCCESS)
        status = driver.get_memory(&free_bytes, &total_bytes);
    if (status != GPU_SUCCESS)
        return status;

    vendor_describe(gpu, details, sizeof details);
    snprintf(gpu->description, sizeof gpu->description, "%s (%.3g GiB, %s)", name,
             (double)total_bytes / (1 << 30), details);
    gpu->spare_bytes = at_most(total_bytes / 32, (size_t)256 << 20);
    /* Large enough to hide the cost of launches and waits. A chain may need twenty times its input
     * on the device, in each of several slots. */
    info->batch_bytes = at_most(total_bytes / 256, (size_t)16 << 20);
    info->batch_events = 4096;
    return GPU_SUCCESS;
}

static void *open_gpu(void *self, uint32_t index, struct device_info *info)
{
    const struct settings *settings = self;
    info->is_required = settings->device_count > 0;
    info->number = info->is_required ? settings->devices[index] : index;
    info->queues = settings->queues;
    info->is_unpooled = !settings->pool;

    struct gpu *gpu = calloc(1, sizeof *gpu);
    if (gpu)
        gpu->number = info->number;
    const gpu_status status = gpu ? attach(gpu, info) : GPU_OUT_OF_MEMORY;
    if (status != GPU_SUCCESS) {
        snprintf(info->description, sizeof info->description, "it does not open: %s",
                 vendor_error_name(status));
        free(gpu);
        return NULL;
    }
    snprintf(info->description, sizeof info->description, "%s", gpu->description);
    return gpu;
}

const struct backend hetreco_backend = {
    .version = PACKAGE_VERSION,
    .name = VENDOR_BACKEND,
    .fields = HR_FIELDS(fields),
    .start = start,
    .open = open_gpu,
    .close = free,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .allocate_pinned = gpu_allocate_pinned,
    .release_pinned = gpu_release_pinned,
    .load_image = image_load,
    .unload_image = image_unload,
    .find_kernel = image_find_kernel,
    .create_queue = queue_create,
    .destroy_queue = queue_destroy,
    .fill = queue_fill,
    .copy = queue_copy,
    .launch = queue_launch,
    .charge_time = queue_charge_time,
    .wait = queue_wait,
};
