/* The interface of backend-NAME.so. It is internal: a backend must match the core's version.
 *
 * Queued work runs in order. Only `wait` promises that it is done, and reports its errors. */
#ifndef CORE_PLUGIN_BACKEND_H
#define CORE_PLUGIN_BACKEND_H

#include <hetreco/io.h>

enum { BACKEND_TEXT_SIZE = 4608 };

/* What `open` tells the core. */
struct device_info {
    char description[BACKEND_TEXT_SIZE]; /* of the device; or, on failure, of the cause */
    size_t batch_bytes;                  /* of input, in a batch that suits the device */
    uint32_t batch_events;               /* at most */
    bool allows_run_cpu;
};

enum copy_direction { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE };

struct backend {
    const char *version; /* PACKAGE_VERSION; first, so that any core can read it */
    const char *name;
    hr_fields fields; /* the keys of [backend NAME]; its `self` is the `device` below */

    bool (*open)(void *device, struct device_info *info);
    void (*close)(void *device); /* optional */

    /* A whole number of pages, aligned to one; NULL if there is none left. */
    void *(*allocate)(void *device, size_t bytes);
    void (*release)(void *device, void *block, size_t bytes);

    /* Loads the image that suits the device from a plugin's folder; or explains in `error`. */
    void *(*load_image)(void *device, const char *folder, char error[BACKEND_TEXT_SIZE]);
    void (*unload_image)(void *device, void *image);
    void *(*find_kernel)(void *image, const char *entry);

    /* One thread at a time uses a queue. */
    void *(*create_queue)(void *device);
    void (*destroy_queue)(void *queue);
    void (*fill)(void *queue, void *memory, uint8_t byte, size_t bytes);
    void (*copy)(void *queue, void *to, const void *from, size_t bytes,
                 enum copy_direction direction);
    void (*launch)(void *queue, void *kernel, size_t items, const void *self);
    /* NULL, or the first error since the last wait. */
    const char *(*wait)(void *queue);
};

HR_API extern const struct backend hetreco_backend;

/* Opens a shared library; or explains in `error`, naming the file. */
HR_API void *hr_internal_open_library(const char *path, char error[BACKEND_TEXT_SIZE]);

#endif
