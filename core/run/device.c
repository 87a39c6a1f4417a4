#include "run/device.h"

#include <string.h>
#include <unistd.h>

static const char HOST_BACKEND[] = "cpu";

const struct device *main_device(const struct device devices[PLACES])
{
    return &devices[devices[ON_DEVICE].backend ? ON_DEVICE : ON_HOST];
}

enum place place_of(const struct device devices[PLACES], const struct node *node)
{
    return devices[ON_DEVICE].backend && !node->stays_on_cpu ? ON_DEVICE : ON_HOST;
}

/* If the backend cannot start, device->info.description says why. */
static bool start(struct device *device, struct plan *plan, const char *name)
{
    const struct node *node = plan_backend(plan, name, node_origin(plan->job, "backend"));
    if (!node || !node->backend->open(node->self, &device->info))
        return false;
    device->backend = node->backend;
    device->self = node->self;
    return true;
}

static void start_named(struct device *device, struct plan *plan, const char *name)
{
    if (!start(device, plan, name) && plan->log.status == HR_OK)
        log_failure(&plan->log, "the %s backend cannot start: %s", name, device->info.description);
}

static void start_any_gpu(struct device *device, struct plan *plan, bool required)
{
    struct slice item;
    for (const char *rest = loader_backend_names(&plan->loader); list_next(&rest, &item);) {
        const char *name = slice_keep(&plan->region, item);
        if (!name || strcmp(name, HOST_BACKEND) == 0)
            continue;
        if (start(device, plan, name) || plan->log.status != HR_OK)
            return;
        if (required)
            log_warning(&plan->log, "the %s backend cannot start: %s", name,
                        device->info.description);
    }
    if (required)
        log_failure(&plan->log, "backend = gpu, but no GPU backend is installed that can start");
}

static void *load_image(const struct device *device, struct plan *plan, const char *folder)
{
    char error[BACKEND_TEXT_SIZE] = "out of memory";
    void *image = folder ? device->backend->load_image(device->self, folder, error) : NULL;
    if (!image)
        log_mistake(&plan->log, NOWHERE, "cannot load the %s kernels of %s: %s",
                    device->backend->name, folder ? folder : "a plugin", error);
    return image;
}

static void load_images(struct device devices[PLACES], enum place place, struct plan *plan)
{
    struct device *device = &devices[place];
    const char *core =
        region_format(&plan->region, "%s/core", loader_install_folder(&plan->loader));
    device->core_image = load_image(device, plan, core);
    device->images = region_alloc(&plan->region, plan->step_count, sizeof *device->images);
    for (size_t i = 0; i < plan->step_count && plan->log.status == HR_OK; i++) {
        const struct node *step = plan->steps[i];
        const bool has_folder = step->plugin->folder && access(step->plugin->folder, F_OK) == 0;
        if (step->section->kind == SECTION_MODULE && has_folder && place_of(devices, step) == place)
            device->images[i] = load_image(device, plan, step->plugin->folder);
    }
}

bool devices_open(struct device devices[PLACES], struct plan *plan)
{
    const char *wanted = plan->settings.backend;
    start_named(&devices[ON_HOST], plan, HOST_BACKEND);
    if (strcmp(wanted, "auto") == 0 || strcmp(wanted, "gpu") == 0)
        start_any_gpu(&devices[ON_DEVICE], plan, strcmp(wanted, "gpu") == 0);
    else if (strcmp(wanted, HOST_BACKEND) != 0)
        start_named(&devices[ON_DEVICE], plan, wanted);

    for (enum place place = 0; place < PLACES && plan->log.status == HR_OK; place++)
        if (devices[place].backend)
            load_images(devices, place, plan);
    if (plan->log.status != HR_OK)
        return false;
    provenance_add(plan, "backend", main_device(devices)->backend->name);
    provenance_add(plan, "device", main_device(devices)->info.description);
    provenance_add(plan, "processor", devices[ON_HOST].info.description);
    return true;
}

void devices_close(struct device devices[PLACES], const struct plan *plan)
{
    for (enum place place = 0; place < PLACES; place++) {
        const struct device *device = &devices[place];
        if (!device->backend)
            continue;
        for (size_t i = 0; device->images && i < plan->step_count; i++)
            if (device->images[i])
                device->backend->unload_image(device->self, device->images[i]);
        if (device->core_image)
            device->backend->unload_image(device->self, device->core_image);
        if (device->backend->close)
            device->backend->close(device->self);
    }
}
