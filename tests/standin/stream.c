/* Streams and events. Work is done as late as the rules allow, so a missing wait always shows. */
#include "standin.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

struct work {
    struct work *next;
    enum { WORK_FILL, WORK_COPY, WORK_LAUNCH, WORK_EVENT } kind;
    char *to;
    const char *from;
    size_t size;
    char *snapshot; /* of an upload's source, or of a launch's argument */

    uint32_t value;
    size_t width;
    const struct function *function;
    uint32_t blocks;
    struct event *event;
};

struct stream {
    struct stream *next;
    struct device *device;
    struct work *first, *last;
    bool has_launched;
};

struct event {
    struct device *device;
    bool is_timed, sleeps;
    struct stream *stream; /* in which it was last recorded */
    unsigned pending;
    double seconds;
};

static struct stream *streams;

static bool is_planted_fault(const struct function *function)
{
    static uint64_t launches;
    const char *name = getenv("STANDIN_FAULT_KERNEL");
    return name && strcmp(name, function->name) == 0 &&
           ++launches > setting("STANDIN_FAULT_AFTER", 0);
}

static bool perform_copy(const struct work *work)
{
    const bool is_pinned_upload = work->snapshot && work->from;
    if (is_pinned_upload && memcmp(work->snapshot, work->from, work->size) != 0) {
        complain(ILLEGAL_ADDRESS, "the host changed memory while it was being uploaded");
        return false;
    }
    memcpy(work->to, work->snapshot ? work->snapshot : work->from, work->size);
    return true;
}

static bool perform(const struct work *work)
{
    struct timespec now;
    switch (work->kind) {
    case WORK_FILL:
        for (size_t i = 0; i < work->size; i++)
            work->to[i] = (char)(work->value >> 8 * (i % work->width));
        return true;
    case WORK_COPY:
        return perform_copy(work);
    case WORK_LAUNCH:
        return !is_planted_fault(work->function) &&
               simt_run(work->function, work->blocks, work->snapshot);
    case WORK_EVENT:
        clock_gettime(CLOCK_MONOTONIC, &now);
        work->event->seconds = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
        work->event->pending--;
        return true;
    }
    return false;
}

/* Up to that event, or with NULL to the end. */
static enum status advance(struct stream *stream, const struct event *until)
{
    struct device *device = stream->device;
    while (stream->first && (!until || until->pending > 0)) {
        struct work *work = stream->first;
        stream->first = work->next;
        if (!device->has_faulted)
            device->has_faulted = !perform(work);
        free(work->snapshot);
        free(work);
    }
    return device->has_faulted ? ILLEGAL_ADDRESS : SUCCESS;
}

void streams_finish(const struct device *device)
{
    for (struct stream *stream = streams; stream; stream = stream->next)
        if (stream->device == device)
            advance(stream, NULL);
}

static enum status enqueue(struct stream *stream, struct work work)
{
    if (stream->device != current_device) {
        free(work.snapshot);
        return complain(INVALID_CONTEXT, "the stream is not the current device's");
    }
    struct work *queued = host_memory(sizeof *queued);
    *queued = work;
    if (stream->first)
        stream->last->next = queued;
    else
        stream->first = queued;
    stream->last = queued;
    return SUCCESS;
}

enum status stream_create(struct stream **stream)
{
    if (!current_device)
        return INVALID_CONTEXT;
    *stream = host_memory(sizeof **stream);
    **stream = (struct stream){.next = streams, .device = current_device};
    streams = *stream;
    live_objects++;
    return SUCCESS;
}

enum status stream_destroy(struct stream *stream)
{
    advance(stream, NULL);
    struct stream **link = &streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    free(stream);
    live_objects--;
    return SUCCESS;
}

static char *device_bytes(const struct stream *stream, uint64_t address, size_t size)
{
    const struct allocation *allocation = memory_find(stream->device, address, size);
    if (!allocation)
        complain(INVALID_VALUE, "%zu bytes are not within one allocation of this device", size);
    return allocation ? allocation->bytes + memory_offset(address) : NULL;
}

static char *snapshot_of(const void *bytes, size_t size)
{
    return memcpy(host_memory(size), bytes, size);
}

enum status stream_fill(struct stream *stream, uint64_t to, uint32_t value, size_t width,
                        size_t count)
{
    struct work work = {.kind = WORK_FILL, .size = width * count, .value = value, .width = width};
    memcpy(&work.to, &to, sizeof work.to);
    if (!memory_is_pinned(work.to, work.size))
        work.to = device_bytes(stream, to, work.size);
    return work.to && to % width == 0 ? enqueue(stream, work) : INVALID_VALUE;
}

/* Pageable memory is staged at once, so only pinned memory must stay as it is. */
enum status stream_upload(struct stream *stream, uint64_t to, const void *from, size_t size)
{
    struct work work = {.kind = WORK_COPY, .to = device_bytes(stream, to, size), .size = size};
    if (!work.to)
        return INVALID_VALUE;
    work.snapshot = snapshot_of(from, size);
    if (memory_is_pinned(from, size))
        work.from = from;
    else
        stream->device->pageable_bytes += size;
    return enqueue(stream, work);
}

enum status stream_download(struct stream *stream, void *to, uint64_t from, size_t size)
{
    const struct work work = {
        .kind = WORK_COPY, .to = to, .from = device_bytes(stream, from, size), .size = size};
    if (!work.from)
        return INVALID_VALUE;
    memset(to, GARBAGE, size);
    const enum status status = enqueue(stream, work);
    if (status != SUCCESS || memory_is_pinned(to, size))
        return status;
    stream->device->pageable_bytes += size;
    return advance(stream, NULL);
}

enum status stream_copy(struct stream *stream, uint64_t to, uint64_t from, size_t size)
{
    const struct work work = {
        .kind = WORK_COPY,
        .to = device_bytes(stream, to, size),
        .from = device_bytes(stream, from, size),
        .size = size,
    };
    return work.to && work.from ? enqueue(stream, work) : INVALID_VALUE;
}

enum status stream_launch(struct stream *stream, const struct launch *launch)
{
    const struct function *function = launch->function;
    const uint32_t *grid = launch->grid, *block = launch->block;
    if (function->device != stream->device)
        return complain(INVALID_CONTEXT, "%s is another device's", function->name);
    if (grid[0] == 0 || grid[1] != 1 || grid[2] != 1 || block[0] != BLOCK_THREADS ||
        block[1] != 1 || block[2] != 1)
        return complain(INVALID_VALUE, "%s is launched in a shape it does not have",
                        function->name);
    if (!launch->argument || launch->argument_size != function->argument_size)
        return complain(INVALID_VALUE, "%s gets an argument of the wrong size", function->name);

    stream->device->launches++;
    stream->device->streams_used += !stream->has_launched;
    stream->has_launched = true;
    const struct work work = {
        .kind = WORK_LAUNCH,
        .function = function,
        .blocks = grid[0],
        .snapshot = snapshot_of(launch->argument, launch->argument_size),
    };
    return enqueue(stream, work);
}

enum status event_create(struct event **event, bool is_timed, bool sleeps)
{
    if (!current_device)
        return INVALID_CONTEXT;
    *event = host_memory(sizeof **event);
    **event = (struct event){.device = current_device, .is_timed = is_timed, .sleeps = sleeps};
    live_objects++;
    return SUCCESS;
}

enum status event_destroy(struct event *event)
{
    if (event->pending > 0)
        advance(event->stream, event);
    free(event);
    live_objects--;
    return SUCCESS;
}

enum status event_record(struct event *event, struct stream *stream)
{
    if (event->device != stream->device)
        return complain(INVALID_CONTEXT, "the event is another device's");
    const enum status status = enqueue(stream, (struct work){.kind = WORK_EVENT, .event = event});
    event->stream = stream;
    event->pending += status == SUCCESS;
    return status;
}

static uint64_t wait_to_skip(void)
{
    return setting("STANDIN_SKIP_WAIT", 0);
}

enum status event_wait(struct event *event)
{
    if (!event->sleeps)
        return complain(INVALID_VALUE, "this wait would spin on a core");
    const bool is_skipped = ++event->device->waits == wait_to_skip();
    return event->stream && !is_skipped ? advance(event->stream, event) : SUCCESS;
}

/* A skipped wait is to be found by its effect on the data, not by this. */
enum status event_interval(float *milliseconds, const struct event *start, const struct event *end)
{
    if (!start->is_timed || !end->is_timed || !start->stream || !end->stream)
        return complain(INVALID_VALUE, "an event has no time");
    *milliseconds = (float)(1e3 * (end->seconds - start->seconds));
    return start->pending + end->pending > 0 && wait_to_skip() == 0 ? NOT_READY : SUCCESS;
}
