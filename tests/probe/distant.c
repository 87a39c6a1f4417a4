/* A backend with memory of its own, for testing the core's transfers without a GPU. It runs the
 * generic CPU images, and what it copies to the host arrives only at the next wait. */
#include "plugin/library.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct settings {
    uint32_t devices;
    uint64_t memory;
};

#define HR_SELF struct settings
static const hr_field fields[] = {
    HR_PARAM(devices, "1"),
    HR_PARAM(memory, "4G", .unit = "bytes"),
};

struct distant {
    _Atomic int64_t free_bytes;
};

struct download {
    struct download *next;
    void *to;
    size_t bytes;
    char data[];
};

struct queue {
    struct download *downloads;
    const char *error;
};

static uint32_t start(void *self, struct refusal *refusal)
{
    const struct settings *settings = self;
    if (settings->devices == 0)
        *refusal = (struct refusal){REFUSAL_ABSENT, "it is pretending to be absent"};
    return settings->devices;
}

static void *open_distant(void *self, uint32_t index, struct device_info *info)
{
    const struct settings *settings = self;
    struct distant *distant = malloc(sizeof *distant);
    if (distant)
        distant->free_bytes = (int64_t)settings->memory;
    snprintf(info->description, sizeof info->description, "%s",
             distant ? "a pretended device" : "out of memory");
    info->number = index;
    info->batch_bytes = (size_t)1 << 20;
    info->batch_events = 64;
    info->queues = 2;
    return distant;
}

static void *allocate_pinned(void *device, size_t bytes)
{
    (void)device;
    void *block = aligned_alloc(4096, bytes);
    return block ? memset(block, 0x5a, bytes) : NULL;
}

static void release_pinned(void *device, void *block, size_t bytes)
{
    (void)device, (void)bytes;
    free(block);
}

static void release(void *device, void *block, size_t bytes)
{
    struct distant *distant = device;
    distant->free_bytes += (int64_t)bytes;
    free(block);
}

static void *allocate(void *device, size_t bytes)
{
    struct distant *distant = device;
    const bool fits = atomic_fetch_sub(&distant->free_bytes, (int64_t)bytes) >= (int64_t)bytes;
    void *block = fits ? allocate_pinned(device, bytes) : NULL;
    if (!block)
        release(device, NULL, bytes);
    return block;
}

static void *load_image(void *device, const char *folder, char error[BACKEND_TEXT_SIZE])
{
    char path[PATH_MAX];
    (void)device;
    snprintf(path, sizeof path, "%s/cpu-generic.so", folder);
    return library_open(path, error);
}

static void *create_queue(void *device, char error[BACKEND_TEXT_SIZE])
{
    (void)device;
    snprintf(error, BACKEND_TEXT_SIZE, "out of memory");
    return calloc(1, sizeof(struct queue));
}

static void fill(void *queue, void *memory, uint8_t byte, size_t bytes)
{
    (void)queue;
    memset(memory, byte, bytes);
}

static void copy(void *handle, void *to, const void *from, size_t bytes,
                 enum copy_direction direction)
{
    struct queue *queue = handle;
    if (direction != COPY_TO_HOST) {
        memcpy(to, from, bytes);
        return;
    }
    struct download *download = malloc(sizeof *download + bytes);
    if (!download) {
        queue->error = "out of memory";
        return;
    }
    *download = (struct download){queue->downloads, to, bytes};
    memcpy(download->data, from, bytes);
    memset(to, 0x5a, bytes);
    queue->downloads = download;
}

static void launch(void *queue, const struct launch *launch)
{
    (void)queue;
    void (*entry)(const void *self);
    memcpy(&entry, &launch->kernel, sizeof entry);
    entry(launch->self);
}

static void charge_time(void *queue, double *seconds)
{
    (void)queue, (void)seconds;
}

static const char *wait_for(void *handle)
{
    struct queue *queue = handle;
    while (queue->downloads) {
        struct download *download = queue->downloads;
        queue->downloads = download->next;
        memcpy(download->to, download->data, download->bytes);
        free(download);
    }
    return queue->error;
}

const struct backend hetreco_backend = {
    .version = PACKAGE_VERSION,
    .name = "distant",
    .fields = HR_FIELDS(fields),
    .start = start,
    .open = open_distant,
    .close = free,
    .allocate = allocate,
    .release = release,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .load_image = load_image,
    .unload_image = library_unload_image,
    .find_kernel = library_find_kernel,
    .create_queue = create_queue,
    .destroy_queue = free,
    .fill = fill,
    .copy = copy,
    .launch = launch,
    .charge_time = charge_time,
    .wait = wait_for,
};
