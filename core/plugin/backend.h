/* The interface of backend-NAME.so. It is internal: a backend must match the core's version.
 *
 * Queued work runs in order. Only `wait` promises that it is done, and reports its errors. */
#ifndef CORE_PLUGIN_BACKEND_H
#define CORE_PLUGIN_BACKEND_H

#include <hetreco/io.h>

enum { BACKEND_TEXT_SIZE = 4608 };

/* Why a backend has no device for a job. */
struct refusal {
    enum refusal_kind {
        REFUSAL_ABSENT,     /* as on any machine without such a GPU */
        REFUSAL_BROKEN,     /* there seems to be one, so the user should hear of it */
        REFUSAL_IMPOSSIBLE, /* the job's keys ask for what is not there */
    } kind;
    char text[BACKEND_TEXT_SIZE];
};

/* What `open` tells the core. */
struct device_info {
    char description[BACKEND_TEXT_SIZE]; /* of the device; or, on failure, of the cause */
    uint32_t number;                     /* by which users choose it */
    bool is_required;                    /* the job names it, so it may not be passed over */
    size_t batch_bytes;                  /* of input, in a batch that suits the device */
    uint32_t batch_events;               /* at most */
    uint32_t queues;                     /* batches that a GPU should work on at once */
    bool allows_run_cpu;
    bool is_unpooled; /* every buffer is to be a block of its own */
};

enum copy_direction { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE };

/* The two symbols that HR_KERNEL puts into an image. */
#define KERNEL_ENTRY "hr_kernel_%s"
#define KERNEL_SIZEOF "hr_sizeof_%s"
enum { KERNEL_SYMBOL_SIZE = 256 };

struct kernel {
    void *entry; /* NULL if the image lacks it */
    size_t argument_size;
};

struct launch {
    void *kernel;
    const char *module, *name; /* for messages; they last as long as the job */
    size_t items;
    const void *self; /* is copied at once */
    size_t self_size;
};

struct backend {
    const char *version; /* PACKAGE_VERSION; first, so that any core can read it */
    const char *name;
    hr_fields fields; /* the keys of [backend NAME]; its `self` is the `settings` below */

    /* Returns the number of devices that the job may open; or 0, and says why. */
    uint32_t (*start)(void *settings, struct refusal *refusal);
    void *(*open)(void *settings, uint32_t index, struct device_info *info);
    void (*close)(void *device); /* optional */

    /* NULL if there is no more. If that has another cause, the device's next `wait` reports it. */
    void *(*allocate)(void *device, size_t bytes);
    void (*release)(void *device, void *block, size_t bytes);
    /* GPUs only: host memory that any of the backend's devices can copy while the host goes on. */
    void *(*allocate_pinned)(void *device, size_t bytes);
    void (*release_pinned)(void *device, void *block, size_t bytes);

    /* Loads the image that suits the device from a plugin's folder; or explains in `error`. */
    void *(*load_image)(void *device, const char *folder, char error[BACKEND_TEXT_SIZE]);
    void (*unload_image)(void *device, void *image);
    /* Looks up KERNEL_ENTRY and KERNEL_SIZEOF for this name. */
    struct kernel (*find_kernel)(void *device, void *image, const char *name);

    /* One thread at a time uses a queue. */
    void *(*create_queue)(void *device, char error[BACKEND_TEXT_SIZE]);
    void (*destroy_queue)(void *queue);
    void (*fill)(void *queue, void *memory, uint8_t byte, size_t bytes);
    void (*copy)(void *queue, void *to, const void *from, size_t bytes,
                 enum copy_direction direction);
    void (*launch)(void *queue, const struct launch *launch);
    /* GPUs only: the time that the queue takes from here to the next such call is added to
     * *seconds, unless that is NULL, by the next wait. */
    void (*charge_time)(void *queue, double *seconds);
    /* NULL, or what has failed. A queue that has failed does no more work. */
    const char *(*wait)(void *queue);
};

HR_API extern const struct backend hetreco_backend;

#endif
