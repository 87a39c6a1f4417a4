/* hr_list_devices: what each backend finds on this machine. */
#include "base/clock.h"
#include "batch/batch.h"

enum { TRIAL_BYTES = 128 << 20, TRIAL_COPIES = 10 };

typedef void show_device(void *context, const hr_device *device);

static double time_copies(hr_batch *batch, void *to, enum place to_place, const void *from,
                          enum place from_place)
{
    batch_copy(batch, to, to_place, from, from_place, TRIAL_BYTES);
    batch_wait(batch);
    const double start = clock_seconds();
    for (int i = 0; i < TRIAL_COPIES; i++)
        batch_copy(batch, to, to_place, from, from_place, TRIAL_BYTES);
    return batch_wait(batch)
               ? (double)TRIAL_BYTES * (double)TRIAL_COPIES / (clock_seconds() - start)
               : 0;
}

static void measure_rates(struct plan *plan, const struct device *gpu, hr_device *shown)
{
    hr_batch *batch = batch_create(plan, NULL);
    batch_pin(batch, gpu);
    batch_attach(batch, gpu);
    if (batch && batch->queues[ON_DEVICE]) {
        void *host = batch_zeroed(batch, TRIAL_BYTES, 1);
        void *first = batch_take(batch, ON_DEVICE, TRIAL_BYTES);
        void *second = batch_take(batch, ON_DEVICE, TRIAL_BYTES);
        if (second) {
            shown->upload_rate = time_copies(batch, first, ON_DEVICE, host, ON_HOST);
            shown->copy_rate = 2 * time_copies(batch, second, ON_DEVICE, first, ON_DEVICE);
            shown->download_rate = time_copies(batch, host, ON_HOST, second, ON_DEVICE);
        }
        if (hr_failed(batch))
            log_failure(&plan->log, "cannot measure the copy rates: %s", batch->message);
    }
    batch_destroy(batch);
}

static void list_backend(struct plan *plan, const struct node *node, bool measure_copies,
                         show_device *show)
{
    void *context = plan->log.context;
    struct refusal refusal;
    const uint32_t count = node->backend->start(node->self, &refusal);
    if (count == 0)
        show(context,
             &(hr_device){.backend = node->name, .number = -1, .description = refusal.text});
    for (uint32_t index = 0; index < count; index++) {
        struct device device;
        hr_device shown = {.backend = node->name, .description = device.info.description};
        shown.is_usable = device_open(&device, plan, node, index);
        shown.number = (int32_t)device.info.number;
        if (shown.is_usable && measure_copies && node->backend->allocate_pinned)
            measure_rates(plan, &device, &shown);
        show(context, &shown);
        device_close(&device, plan);
    }
}

hr_status hr_list_devices(const hr_job_options *options, bool measure_copies, show_device *show)
{
    struct plan plan = {0};
    plan_init(&plan, options);
    if (!loader_set_path(&plan.loader, NULL, 0))
        return plan_destroy(&plan);
    const char *rest = loader_backend_names(&plan.loader);
    for (struct slice item; list_next(&rest, &item);) {
        const char *name = slice_keep(&plan.region, item);
        const struct node *node = name ? plan_backend(&plan, name, NOWHERE) : NULL;
        if (node)
            list_backend(&plan, node, measure_copies, show);
    }
    return plan_destroy(&plan);
}
