/* What the cuda and hip backends share. This folder is compiled twice, each time with one vendor's
 * folder on the include path. */
#ifndef BACKENDS_GPU_GPU_H
#define BACKENDS_GPU_GPU_H

#include "plugin/backend.h"
#include "vendor.h"

#include <stdatomic.h>

/* The vendor's entry points, with the types that its own header gives them. */
#define DECLARE_CALL(ours, theirs) __typeof__(&theirs) ours;
extern struct driver {
    VENDOR_CALLS(DECLARE_CALL)
} driver;

struct gpu {
    uint32_t number;
    gpu_handle handle;
    gpu_context context;
    int multiprocessors;
    size_t spare_bytes; /* are left to the driver, which loads code when it is first used */
    char description[512];
    _Atomic(gpu_status) failure; /* outside the queues, which report it */
};

/* driver.c: opens and starts the vendor's library, once. Returns NULL, or why that failed. */
const char *driver_start(void);

/* vendor.c */
gpu_status vendor_attach(struct gpu *gpu);
/* Each thread must do this before it asks anything of the device. */
gpu_status vendor_select(const struct gpu *gpu);
void vendor_describe(const struct gpu *gpu, char *text, size_t size);
const char *vendor_error_name(gpu_status status);
void vendor_built_with(char *text, size_t size);

/* The rest are the members of struct backend. */

/* memory.c */
void *gpu_allocate(void *device, size_t bytes);
void gpu_release(void *device, void *block, size_t bytes);
void *gpu_allocate_pinned(void *device, size_t bytes);
void gpu_release_pinned(void *device, void *block, size_t bytes);

/* queue.c */
void *queue_create(void *device, char error[BACKEND_TEXT_SIZE]);
void queue_destroy(void *handle);
void queue_fill(void *handle, void *memory, uint8_t byte, size_t bytes);
void queue_copy(void *handle, void *to, const void *from, size_t bytes,
                enum copy_direction direction);
void queue_launch(void *handle, const struct launch *launch);
void queue_charge_time(void *handle, double *seconds);
const char *queue_wait(void *handle);

#endif
