/* Conditions are products of one event. Each edition has a batch of its own, and one for each GPU,
 * so that its memory can go when its last event has passed. */
#include "base/clock.h"
#include "run/run.h"

#include <stdlib.h>
#include <string.h>

static hr_batch *begin_batch(hr_job *job, const struct device *gpu)
{
    static const hr_event_id no_event;
    hr_batch *batch = batch_create(&job->plan, &job->devices.host);
    batch_attach(batch, gpu);
    if (batch)
        batch_begin(batch, (hr_events){.count = 1, .ids = &no_event});
    return batch;
}

static hr_batch *load(hr_job *job, struct node *node, struct product **inputs)
{
    const double start = clock_seconds();
    hr_batch *batch = begin_batch(job, NULL);
    if (!batch)
        return NULL;
    batch->conditions = inputs;
    batch->trace = job->trace;
    step_run(batch, node);
    check_conditions(batch, node);
    if (batch->status == BATCH_OK) {
        node->summary.events++;
        node->summary.seconds += clock_seconds() - start;
        node->summary.output_bytes += batch->tallies[node->step].output_bytes;
        return batch;
    }
    if (batch->status == BATCH_FAILED)
        log_mistake(&job->plan.log, node->section->origin, "[conditions %s]: %s", node->name,
                    batch->message);
    else
        log_failure(&job->plan.log, "[conditions %s]: %s", node->name, batch->message);
    batch_destroy(batch);
    return NULL;
}

static uint64_t bytes_of(const struct edition *edition)
{
    return edition->host ? edition->host->tallies[edition->node->step].output_bytes : 0;
}

struct edition *edition_acquire(hr_job *job, struct node *node, struct interval valid,
                                struct product **inputs)
{
    struct conditions_store *store = &job->conditions;
    struct edition *edition = store->editions;
    while (edition && (edition->node != node || edition->valid.first != valid.first))
        edition = edition->next;
    if (edition) {
        edition->users++;
        return edition;
    }
    edition = calloc(1, sizeof *edition + job->crew_count * sizeof(hr_batch *));
    if (!edition) {
        log_failure(&job->plan.log, "out of memory");
        return NULL;
    }
    *edition = (struct edition){store->editions, node, valid, 1, load(job, node, inputs)};
    store->editions = edition;
    store->bytes += bytes_of(edition);
    if (store->bytes > job->summary.peak_conditions_bytes)
        job->summary.peak_conditions_bytes = store->bytes;
    return edition;
}

static void destroy(hr_job *job, struct edition *edition)
{
    struct edition **link = &job->conditions.editions;
    while (*link != edition)
        link = &(*link)->next;
    *link = edition->next;
    job->conditions.bytes -= bytes_of(edition);
    for (uint32_t crew = 0; crew < job->crew_count; crew++)
        batch_destroy(edition->uploads[crew]);
    batch_destroy(edition->host);
    free(edition);
}

/* One that failed stays, so that its error is logged once. */
void edition_release(hr_job *job, struct edition *edition)
{
    if (edition && --edition->users == 0 && edition->host)
        destroy(job, edition);
}

void editions_destroy(hr_job *job)
{
    while (job->conditions.editions)
        destroy(job, job->conditions.editions);
}

static void upload_product(hr_batch *batch, const hr_label *label, const struct product *on_host)
{
    struct product *product = product_borrow(batch, on_host, 0, 1);
    if (!product)
        return;
    batch->products[label->index] = product;
    if (!label->is_read_on_gpu)
        return;
    buffer_at(batch, product->offsets, ON_DEVICE);
    for (uint32_t c = 0; c < product->type->column_count; c++)
        buffer_at(batch, product->columns[c], ON_DEVICE);
}

enum batch_status edition_upload(hr_job *job, struct edition *edition, const struct crew *crew,
                                 char message[MESSAGE_SIZE])
{
    hr_batch **upload = &edition->uploads[crew - job->crews];
    if (*upload)
        return BATCH_OK;
    hr_batch *batch = begin_batch(job, crew->gpu);
    if (!batch || !batch->devices[ON_DEVICE]) {
        snprintf(message, MESSAGE_SIZE, "there is no queue for them");
        batch_destroy(batch);
        return BATCH_FAILED;
    }
    for (size_t i = 0; i < edition->node->binding_count; i++) {
        const struct binding *binding = &edition->node->bindings[i];
        if (binding->field.kind == HR_FIELD_OUTPUT)
            upload_product(batch, binding->label, edition->host->products[binding->label->index]);
    }
    if (batch_wait(batch)) {
        *upload = batch;
        return BATCH_OK;
    }
    const enum batch_status status = batch->status;
    memcpy(message, batch->message, MESSAGE_SIZE);
    batch_destroy(batch);
    return status;
}
