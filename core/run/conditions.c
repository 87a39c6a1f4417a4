/* Conditions are products of one event, made before the first batch and shared by all. */
#include "run/job.h"

static bool has_its_inputs(const hr_batch *batch, const struct node *node)
{
    for (size_t i = 0; i < node->binding_count; i++)
        if (binding_is_read(&node->bindings[i]) && !batch->products[node->bindings[i].label->index])
            return false;
    return true;
}

/* Logs a failure and carries on, so that all bad files are reported in one go. */
static void load(hr_batch *batch, const struct node *node)
{
    struct diagnostics *log = &batch->plan->log;
    if (has_its_inputs(batch, node))
        step_run(batch, node);
    if (batch->status == BATCH_FAILED)
        log_mistake(log, node->section->origin, "[conditions %s]: %s", node->name, batch->message);
    else if (batch->status == BATCH_OUT_OF_MEMORY)
        log_failure(log, "[conditions %s]: %s", node->name, batch->message);
    batch->status = BATCH_OK;
}

bool conditions_load(hr_job *job)
{
    static const hr_event_id no_event;
    struct plan *plan = &job->plan;
    hr_batch *batch = job->conditions = batch_create(plan, &job->devices.host, NULL);
    if (!batch)
        return false;
    if (batch_begin(batch, (hr_events){.count = 1, .ids = &no_event}))
        for (size_t i = 0; i < plan->step_count; i++)
            if (plan->steps[i]->section->kind == SECTION_CONDITIONS)
                load(batch, plan->steps[i]);
    if (hr_failed(batch))
        log_failure(&plan->log, "conditions: %s", batch->message);
    return plan->log.status == HR_OK;
}

static void upload_for(hr_batch *batch, const struct node *node)
{
    for (size_t i = 0; i < node->binding_count && !hr_failed(batch); i++) {
        const struct binding *binding = &node->bindings[i];
        if (!binding_is_read(binding) || !binding->label->is_conditions)
            continue;
        const struct product *product = batch->products[binding->label->index];
        buffer_at(batch, product->offsets, ON_DEVICE);
        for (uint32_t c = 0; c < product->type->column_count; c++)
            buffer_at(batch, product->columns[c], ON_DEVICE);
    }
}

void conditions_upload(hr_job *job, struct crew *crew)
{
    struct plan *plan = &job->plan;
    const hr_batch *loaded = job->conditions;
    hr_batch *batch = crew->conditions = batch_create(plan, &job->devices.host, NULL);
    batch_attach(batch, crew->gpu);
    if (plan->log.status != HR_OK)
        return;
    batch_begin(batch, loaded->events);
    for (size_t i = 0; i < plan->product_count && !hr_failed(batch); i++)
        if (loaded->products[i])
            batch->products[i] = product_borrow(batch, loaded->products[i], 0, 1);
    for (size_t i = 0; i < plan->step_count; i++)
        if (!plan->steps[i]->stays_on_cpu)
            upload_for(batch, plan->steps[i]);
    if (!batch_wait(batch))
        log_failure(&plan->log, "conditions for %s device %u: %s", crew->gpu->backend->name,
                    crew->gpu->info.number, batch->message);
}
