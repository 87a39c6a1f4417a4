/* A backend with memory of its own, for testing the core's transfers without a GPU. It runs the
 * generic CPU images, and what it copies to the host arrives only at the next wait. */
#include "plugin/backend.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct distant {
    bool is_present;
};

#define HR_SELF struct distant
static const hr_field fields[] = {HR_PARAM(is_present, "true")};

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

static bool open_distant(void *device, struct device_info *info)
{
    const struct distant *distant = device;
    snprintf(info->description, sizeof info->description, "%s",
             distant->is_present ? "a pretended device" : "it is pretending to be absent");
    info->batch_bytes = (size_t)1 << 20;
    info->batch_events = 64;
    return distant->is_present;
}

static void *allocate(void *device, size_t bytes)
{
    (void)device;
    void *block = aligned_alloc(4096, bytes);
    return block ? memset(block, 0x5a, bytes) : NULL;
}

static void release(void *device, void *block, size_t bytes)
{
    (void)device, (void)bytes;
    free(block);
}

static void *load_image(void *device, const char *folder, char error[BACKEND_TEXT_SIZE])
{
    char path[PATH_MAX];
    (void)device;
    snprintf(path, sizeof path, "%s/cpu-generic.so", folder);
    return hr_internal_open_library(path, error);
}

static void unload_image(void *device, void *image)
{
    (void)device;
    dlclose(image);
}

static void *find_kernel(void *image, const char *entry)
{
    return dlsym(image, entry);
}

static void *create_queue(void *device)
{
    (void)device;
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

static void launch(void *queue, void *kernel, size_t items, const void *self)
{
    (void)queue, (void)items;
    void (*entry)(const void *self);
    memcpy(&entry, &kernel, sizeof entry);
    entry(self);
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
    .open = open_distant,
    .allocate = allocate,
    .release = release,
    .load_image = load_image,
    .unload_image = unload_image,
    .find_kernel = find_kernel,
    .create_queue = create_queue,
    .destroy_queue = free,
    .fill = fill,
    .copy = copy,
    .launch = launch,
    .wait = wait_for,
};
