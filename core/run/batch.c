#include "run/batch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hr_batch *batch_create(struct plan *plan, const struct device *devices, const hr_batch *conditions)
{
    hr_batch *batch = calloc(1, sizeof *batch);
    if (!batch) {
        log_failure(&plan->log, "out of memory");
        return NULL;
    }
    batch->plan = plan;
    batch->devices = devices;
    batch->conditions = conditions ? conditions : batch;
    batch->step_seconds = calloc(plan->step_count, sizeof *batch->step_seconds);
    bool ready = batch->step_seconds;
    for (enum place place = 0; ready && place < PLACES; place++) {
        const struct backend *backend = devices[place].backend;
        if (!backend)
            continue;
        batch->arenas[place].memory = (struct memory){devices[place].self, backend->allocate,
                                                      backend->release, place == ON_HOST};
        batch->queues[place] = backend->create_queue(devices[place].self);
        ready = batch->queues[place];
    }
    if (!ready) {
        log_failure(&plan->log, "out of memory");
        batch_destroy(batch);
        return NULL;
    }
    return batch;
}

void batch_destroy(hr_batch *batch)
{
    if (!batch)
        return;
    for (int place = PLACES - 1; place >= 0; place--) {
        if (!batch->queues[place])
            continue;
        batch_wait(batch, (enum place)place);
        batch->devices[place].backend->destroy_queue(batch->queues[place]);
        arena_destroy(&batch->arenas[place]);
    }
    free(batch->step_seconds);
    free(batch);
}

void batch_reset(hr_batch *batch)
{
    if (batch->queues[ON_DEVICE])
        batch_wait(batch, ON_DEVICE);
    for (enum place place = 0; place < PLACES; place++)
        arena_reset(&batch->arenas[place]);
    batch->status = BATCH_OK;
    batch->memory_limit = batch->memory_peak = 0;
    batch->events = (hr_events){0};
    batch->call = (struct call){0};
}

bool batch_begin(hr_batch *batch, hr_events events)
{
    const struct plan *plan = batch->plan;
    batch->events = events;
    batch->products = batch_zeroed(batch, plan->product_count, sizeof(struct product *));
    batch->rejected = batch_zeroed(batch, plan->product_count, sizeof *batch->rejected);
    batch->uncounted = batch_zeroed(batch, plan->step_count, sizeof(struct buffer *));
    batch->problems =
        batch_zeroed(batch, (size_t)plan->problem_count * events.count, sizeof *batch->problems);
    batch->bad = NULL;
    batch->skipped_count = 0;
    return batch->status == BATCH_OK;
}

hr_events hr_batch_events(const hr_batch *batch)
{
    return batch->events;
}

HR_PRINTF(3, 0)
static void give_up(hr_batch *batch, enum batch_status status, const char *format,
                    va_list arguments)
{
    if (batch->status != BATCH_OK)
        return;
    batch->status = status;
    vsnprintf(batch->message, sizeof batch->message, format, arguments);
}

void hr_fail(hr_batch *batch, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    give_up(batch, BATCH_FAILED, format, arguments);
    va_end(arguments);
}

void batch_out_of_memory(hr_batch *batch, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    give_up(batch, BATCH_OUT_OF_MEMORY, format, arguments);
    va_end(arguments);
}

bool hr_failed(const hr_batch *batch)
{
    return batch->status != BATCH_OK;
}

void hr_warn(hr_batch *batch, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_message(&batch->plan->log, HR_OK, NOWHERE, format, arguments);
    va_end(arguments);
}

bool batch_wait(hr_batch *batch, enum place place)
{
    const struct backend *backend = batch->devices[place].backend;
    const char *error = backend->wait(batch->queues[place]);
    if (error)
        hr_fail(batch, "the %s backend failed: %s", backend->name, error);
    if (place == ON_DEVICE)
        batch->is_uploading = false;
    return batch->status == BATCH_OK;
}

void *batch_take(hr_batch *batch, enum place place, size_t bytes)
{
    if (batch->status != BATCH_OK)
        return NULL;
    const size_t used = batch->arenas[ON_HOST].used + batch->arenas[ON_DEVICE].used;
    const bool is_allowed = batch->memory_limit == 0 || used + bytes <= batch->memory_limit;
    void *memory = is_allowed ? arena_take(&batch->arenas[place], bytes) : NULL;
    if (!memory)
        batch_out_of_memory(batch, "out of memory: %s needs %zu bytes more than the %zu in use",
                            batch->call.node ? batch->call.node->name : "the job", bytes, used);
    else if (used + bytes > batch->memory_peak)
        batch->memory_peak = used + bytes;
    return memory;
}

void batch_give(hr_batch *batch, enum place place, void *memory, size_t bytes)
{
    if (memory)
        arena_give(&batch->arenas[place], memory, bytes);
}

void *batch_zeroed(hr_batch *batch, size_t count, size_t item_size)
{
    void *memory = batch_take(batch, ON_HOST, count * item_size);
    return memory ? memset(memory, 0, count * item_size) : NULL;
}
