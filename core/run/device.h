/* The devices of a job: the CPU, and the one that its algorithms run on if that is another. */
#ifndef CORE_RUN_DEVICE_H
#define CORE_RUN_DEVICE_H

#include "job/plan.h"

enum place { ON_HOST, ON_DEVICE, PLACES };

struct device {
    const struct backend *backend; /* NULL if the place is not in use */
    void *self;
    struct device_info info;
    void *core_image;
    void **images; /* by step */
};

/* Starts the backends that the plan asks for, and loads its steps' kernel images. */
bool devices_open(struct device devices[PLACES], struct plan *plan);
void devices_close(struct device devices[PLACES], const struct plan *plan);

/* The device that the job is said to run on. */
const struct device *main_device(const struct device devices[PLACES]);
enum place place_of(const struct device devices[PLACES], const struct node *node);

#endif
