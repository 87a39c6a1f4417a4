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

/* driver.c */
/* Opens and starts the vendor's library, once. */
bool driver_start(struct refusal *cause);
void refuse(struct refusal *cause, enum refusal_kind kind, const char *format, ...) HR_PRINTF(3, 4);

/* vendor.c */
/* By its version, if that can be told: the driver may lack calls, and not have started. */
bool vendor_refuses_driver(struct refusal *cause);
gpu_status vendor_attach(struct gpu *gpu);
/* Each thread must do this before it asks anything of the device. */
gpu_status vendor_select(const struct gpu *gpu);
void vendor_describe(const struct gpu *gpu, char *text, size_t size);
/* Whether the driver may read this, trusting the sizes that it states. */
bool vendor_image_is_whole(const char *image, size_t size);
/* Queues a store to pinned memory. */
gpu_status vendor_store(gpu_stream stream, uint32_t *word, uint32_t value);
const char *vendor_error_name(gpu_status status);
bool vendor_has_no_device(gpu_status of_init);
bool vendor_lacks_architecture(gpu_status of_load);
/* What might mend that; or "". */
const char *vendor_remedy(gpu_status of_load);

/* The rest are the members of struct backend. */

/* image.c */
void *image_load(void *device, const char *folder, char error[BACKEND_TEXT_SIZE]);
void image_unload(void *device, void *handle);
struct kernel image_find_kernel(void *device, void *handle, const char *name);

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
