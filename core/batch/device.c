#include "batch/device.h"

#include <string.h>
#include <unistd.h>

static const char HOST_BACKEND[] = "cpu";
static const char CANNOT_START[] = "the %s backend cannot start: %s";
static const char UNUSABLE[] = "%s device %u cannot be used: %s";

const struct device *main_device(const struct devices *devices)
{
    return devices->gpu_count > 0 ? &devices->gpus[0] : &devices->host;
}

static void *load_image(struct device *device, const char *folder)
{
    char error[BACKEND_TEXT_SIZE] = "out of memory";
    void *image = folder ? device->backend->load_image(device->self, folder, error) : NULL;
    if (!image)
        memcpy(device->info.description, error, sizeof error);
    return image;
}

/* The CPU loads every module's, since it takes the events that do not fit on a GPU. */
static bool needs_image(const struct device *device, const struct node *step)
{
    const bool is_host = strcmp(device->backend->name, HOST_BACKEND) == 0;
    if (step->section->kind != SECTION_MODULE || (step->stays_on_cpu && !is_host))
        return false;
    const char *reference =
        region_format(&step->setup.plan->region, "%s/" REFERENCE_IMAGE, step->plugin->folder);
    return reference && access(reference, F_OK) == 0;
}

static bool load_images(struct device *device, struct plan *plan)
{
    const char *install = loader_install_folder(&plan->loader);
    device->images = region_alloc(&plan->region, plan->step_count, sizeof *device->images);
    device->core_image = load_image(device, region_format(&plan->region, "%s/core", install));
    if (!device->images || !device->core_image)
        return false;
    for (size_t i = 0; i < plan->step_count; i++)
        if (needs_image(device, plan->steps[i]) &&
            !(device->images[i] = load_image(device, plan->steps[i]->plugin->folder)))
            return false;
    return true;
}

bool device_open(struct device *device, struct plan *plan, const struct node *backend,
                 uint32_t index)
{
    *device = (struct device){.backend = backend->backend};
    device->self = device->backend->open(backend->self, index, &device->info);
    if (device->self && !load_images(device, plan))
        device_close(device, plan);
    return device->self;
}

void device_close(struct device *device, const struct plan *plan)
{
    if (!device->self)
        return;
    for (size_t i = 0; device->images && i < plan->step_count; i++)
        if (device->images[i])
            device->backend->unload_image(device->self, device->images[i]);
    if (device->core_image)
        device->backend->unload_image(device->self, device->core_image);
    if (device->backend->close)
        device->backend->close(device->self);
    device->self = NULL;
}

static bool open_cpu(struct device *cpu, struct plan *plan, const struct node *node)
{
    struct refusal refusal;
    if (node && node->backend->start(node->self, &refusal) == 0)
        log_failure(&plan->log, CANNOT_START, HOST_BACKEND, refusal.text);
    else if (node && !device_open(cpu, plan, node, 0))
        log_mistake(&plan->log, NOWHERE, "cannot load the %s kernels: %s", HOST_BACKEND,
                    cpu->info.description);
    return cpu->self;
}

bool device_open_host(struct device *host, struct plan *plan)
{
    return open_cpu(host, plan,
                    plan_backend(plan, HOST_BACKEND, node_origin(plan->job, "backend")));
}

bool device_open_reference(struct device *reference, struct plan *plan)
{
    struct entry kernels = {.key = "kernels", .setting = {.text = "portable"}};
    struct entry isa = {.next = &kernels, .key = "isa", .setting = {.text = "generic"}};
    const struct section section = {.kind = SECTION_BACKEND, .name = HOST_BACKEND, .entries = &isa};
    const struct node *node = node_parse(plan, &section);
    return node && !node->is_broken && open_cpu(reference, plan, node);
}

static void open_gpu(struct devices *devices, struct plan *plan, const struct node *backend,
                     uint32_t index)
{
    struct device *gpu = &devices->gpus[devices->gpu_count];
    if (device_open(gpu, plan, backend, index))
        devices->gpu_count++;
    else if (gpu->info.is_required)
        log_failure(&plan->log, UNUSABLE, backend->name, gpu->info.number, gpu->info.description);
    else
        log_warning(&plan->log, UNUSABLE, backend->name, gpu->info.number, gpu->info.description);
}

/* The ranks of a node are dealt its GPUs in turn. If they are more, the GPUs are dealt ranks. */
static bool is_for_this_rank(const hr_site *site, uint32_t index, uint32_t count)
{
    if (site->local_ranks < 2 || site->has_own_gpus)
        return true;
    const uint32_t turns = site->local_ranks < count ? site->local_ranks : count;
    return index % turns == site->local_rank % turns;
}

/* Returns true if the job has to look further, and then `refusal` says why. */
static bool try_backend(struct devices *devices, struct plan *plan, const char *name,
                        struct refusal *refusal)
{
    const struct node *node = plan_backend(plan, name, node_origin(plan->job, "backend"));
    *refusal = (struct refusal){REFUSAL_ABSENT, "none of its devices is usable"};
    const uint32_t count = node ? node->backend->start(node->self, refusal) : 0;
    devices->gpus = region_alloc(&plan->region, count, sizeof *devices->gpus);
    for (uint32_t index = 0; index < count && plan->log.status == HR_OK; index++)
        if (is_for_this_rank(&plan->site, index, count))
            open_gpu(devices, plan, node, index);
    return devices->gpu_count == 0 && plan->log.status == HR_OK;
}

static void open_named_gpus(struct devices *devices, struct plan *plan, const char *name)
{
    struct refusal refusal;
    if (try_backend(devices, plan, name, &refusal))
        log_failure(&plan->log, CANNOT_START, name, refusal.text);
}

static void open_any_gpus(struct devices *devices, struct plan *plan, bool is_required)
{
    const char *causes = "";
    const char *rest = loader_backend_names(&plan->loader);
    for (struct slice item; plan->log.status == HR_OK && list_next(&rest, &item);) {
        const char *name = slice_keep(&plan->region, item);
        struct refusal refusal;
        if (!name || strcmp(name, HOST_BACKEND) == 0)
            continue;
        if (!try_backend(devices, plan, name, &refusal))
            return;
        if (refusal.kind == REFUSAL_IMPOSSIBLE)
            log_failure(&plan->log, CANNOT_START, name, refusal.text);
        else if (refusal.kind == REFUSAL_BROKEN)
            log_warning(&plan->log, CANNOT_START, name, refusal.text);
        causes = region_format(&plan->region, "%s; %s: %s", causes, name, refusal.text);
    }
    if (is_required && plan->log.status == HR_OK)
        log_failure(&plan->log, "backend = gpu, but no GPU backend is installed that can start%s",
                    causes);
}

static const char *describe(const struct devices *devices, struct region *region)
{
    const char *text = main_device(devices)->info.description;
    for (uint32_t i = 1; text && i < devices->gpu_count; i++)
        text = region_format(region, "%s; %s", text, devices->gpus[i].info.description);
    return text;
}

bool devices_open(struct devices *devices, struct plan *plan)
{
    const char *wanted = plan->settings.backend;
    device_open_host(&devices->host, plan);
    if (strcmp(wanted, "auto") == 0 || strcmp(wanted, "gpu") == 0)
        open_any_gpus(devices, plan, strcmp(wanted, "gpu") == 0);
    else if (strcmp(wanted, HOST_BACKEND) != 0)
        open_named_gpus(devices, plan, wanted);
    if (plan->log.status != HR_OK)
        return false;

    devices->description = describe(devices, &plan->region);
    provenance_add(plan, "backend", main_device(devices)->backend->name);
    provenance_add(plan, "device", devices->description);
    provenance_add(plan, "processor", devices->host.info.description);
    return plan->log.status == HR_OK;
}

void devices_close(struct devices *devices, const struct plan *plan)
{
    for (uint32_t i = 0; i < devices->gpu_count; i++)
        device_close(&devices->gpus[i], plan);
    device_close(&devices->host, plan);
}
