#include "batch/batch.h"

#include "base/clock.h"
#include "batch/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_place(hr_batch *batch, enum place place, const struct device *device)
{
    const struct backend *backend = device->backend;
    char error[BACKEND_TEXT_SIZE];
    batch->queues[place] = backend->create_queue(device->self, error);
    if (!batch->queues[place]) {
        log_failure(&batch->plan->log, "the %s backend failed: %s", backend->name, error);
        return;
    }
    batch->devices[place] = device;
    batch->arenas[place].memory = (struct memory){
        .owner = device->self,
        .allocate = backend->allocate,
        .release = backend->release,
        .is_host = place == ON_HOST,
        .is_unpooled = device->info.is_unpooled,
    };
}

hr_batch *batch_create(struct plan *plan, const struct device *host)
{
    hr_batch *batch = calloc(1, sizeof *batch);
    if (batch)
        batch->step_seconds = calloc(plan->step_count + 1, sizeof *batch->step_seconds);
    if (!batch || !batch->step_seconds) {
        log_failure(&plan->log, "out of memory");
        free(batch);
        return NULL;
    }
    batch->plan = plan;
    batch->poison = 0xa5;
    if (host)
        add_place(batch, ON_HOST, host);
    return batch;
}

void batch_pin(hr_batch *batch, const struct device *gpu)
{
    if (!batch || !gpu)
        return;
    struct memory *memory = &batch->arenas[ON_HOST].memory;
    memory->owner = gpu->self;
    memory->allocate = gpu->backend->allocate_pinned;
    memory->release = gpu->backend->release_pinned;
}

void batch_attach(hr_batch *batch, const struct device *gpu)
{
    if (batch && gpu)
        add_place(batch, ON_DEVICE, gpu);
}

void batch_destroy(hr_batch *batch)
{
    if (!batch)
        return;
    for (enum place place = 0; place < PLACES; place++) {
        if (batch->queues[place])
            batch->devices[place]->backend->destroy_queue(batch->queues[place]);
        arena_destroy(&batch->arenas[place]);
    }
    free(batch->step_seconds);
    free(batch);
}

void batch_reset(hr_batch *batch)
{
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
    batch->uncounted = batch_zeroed(batch, plan->step_count, sizeof *batch->uncounted);
    batch->tallies = batch_zeroed(batch, plan->step_count, sizeof *batch->tallies);
    batch->problems =
        batch_zeroed(batch, (size_t)plan->problem_count * events.count, sizeof *batch->problems);
    batch->bad = NULL;
    return batch->status == BATCH_OK;
}

hr_events hr_batch_events(const hr_batch *batch)
{
    const struct call *call = &batch->call;
    return call->ids ? (hr_events){.count = call->events, .ids = call->ids} : batch->events;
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

void batch_blame(hr_batch *batch, enum batch_status status, hr_event_id id, const char *format, ...)
{
    if (batch->status != BATCH_OK)
        return;
    batch->status = status;
    char *message = batch->message;
    const int used = snprintf(message, MESSAGE_SIZE, EVENT_FORMAT ": ", id.run, id.lumi, id.event);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, MESSAGE_SIZE - (size_t)used, format, arguments);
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

bool batch_wait(hr_batch *batch)
{
    const struct device *gpu = batch->devices[ON_DEVICE];
    if (!gpu)
        return batch->status == BATCH_OK;
    const double start = clock_seconds();
    trace_before_wait(batch);
    const char *error = gpu->backend->wait(batch->queues[ON_DEVICE]);
    trace_after_wait(batch, start);
    batch->is_downloading = false;
    /* This replaces any other failure, which it may well have caused. */
    if (error) {
        batch->status = BATCH_GPU_FAILED;
        snprintf(batch->message, sizeof batch->message, "%s device %u failed: %s",
                 gpu->backend->name, gpu->info.number, error);
    }
    return batch->status == BATCH_OK;
}

bool batch_wait_for_downloads(hr_batch *batch)
{
    return batch->is_downloading ? batch_wait(batch) : batch->status == BATCH_OK;
}

void batch_copy(hr_batch *batch, void *to, enum place to_place, const void *from,
                enum place from_place, size_t bytes)
{
    static const char *const copy_names[] = {[COPY_TO_DEVICE] = "copy to the GPU",
                                             [COPY_TO_HOST] = "copy to the host",
                                             [COPY_ON_DEVICE] = "copy within the GPU"};
    if (bytes == 0)
        return;
    const enum place place = to_place == from_place ? to_place : ON_DEVICE;
    enum copy_direction direction = COPY_ON_DEVICE;
    if (to_place != from_place) {
        direction = to_place == ON_DEVICE ? COPY_TO_DEVICE : COPY_TO_HOST;
        batch->bytes_copied_to[to_place] += bytes;
    }
    if (place == ON_DEVICE && batch->on_gpu && !batch->call.is_running)
        trace_gpu(batch, copy_names[direction], NULL);
    batch->is_downloading |= direction == COPY_TO_HOST;
    batch->devices[place]->backend->copy(batch->queues[place], to, from, bytes, direction);
}

void *batch_take(hr_batch *batch, enum place place, size_t bytes)
{
    if (batch->status != BATCH_OK)
        return NULL;
    const size_t used = batch->arenas[ON_HOST].used + batch->arenas[ON_DEVICE].used;
    const bool is_allowed = batch->memory_limit == 0 || used + bytes <= batch->memory_limit;
    void *memory = is_allowed ? arena_take(&batch->arenas[place], bytes) : NULL;
    if (memory) {
        batch->memory_peak = used + bytes > batch->memory_peak ? used + bytes : batch->memory_peak;
        return memory;
    }
    const bool gpu_is_full = is_allowed && place == ON_DEVICE;
    batch_out_of_memory(batch, "out of %smemory: %s needs %zu bytes more than the %zu in use",
                        gpu_is_full ? "device " : "",
                        batch->call.node ? batch->call.node->name : "the job", bytes,
                        gpu_is_full ? batch->arenas[ON_DEVICE].used : used);
    if (gpu_is_full)
        batch->status = BATCH_GPU_IS_FULL;
    return NULL;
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

bool batch_did_not_fit(const hr_batch *batch)
{
    return batch->status == BATCH_OUT_OF_MEMORY || batch->status == BATCH_GPU_IS_FULL;
}
