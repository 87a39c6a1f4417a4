/* The devices of a job: the CPU, and the GPUs of one backend. */
#ifndef CORE_BATCH_DEVICE_H
#define CORE_BATCH_DEVICE_H

#include "job/plan.h"

enum place { ON_HOST, ON_DEVICE, PLACES };

/* A plugin has kernels if its folder has this. */
#define REFERENCE_IMAGE "cpu-generic.so"

struct device {
    const struct backend *backend;
    void *self; /* NULL unless it is open */
    struct device_info info;
    void *core_image;
    void **images; /* by step */
};

struct devices {
    struct device host;
    struct device *gpus;
    uint32_t gpu_count;
    const char *description; /* of the GPUs, or else of the CPU */
};

/* Opens a device of a started backend, with the images of the plan's steps. If that fails,
 * device->info.description says why. */
bool device_open(struct device *device, struct plan *plan, const struct node *backend,
                 uint32_t index);
void device_close(struct device *device, const struct plan *plan);

/* The CPU as the job has it; or with the portable kernels of the generic images. These log why
 * they fail. */
bool device_open_host(struct device *host, struct plan *plan);
bool device_open_reference(struct device *reference, struct plan *plan);

/* Starts the backends that the plan asks for, and opens their devices. */
bool devices_open(struct devices *devices, struct plan *plan);
void devices_close(struct devices *devices, const struct plan *plan);

/* The first GPU, or else the CPU. */
const struct device *main_device(const struct devices *devices);

#endif
