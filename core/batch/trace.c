/* Names need no escaping: job files allow only plain ones. */
#include "batch/trace.h"

#include "base/clock.h"

enum { MAX_SPANS = 1000000, FIRST_QUEUE_TRACK = 10000, MAX_MARKS = 64 };

struct trace {
    FILE *out;
    double start;
    uint32_t queues;
    _Atomic uint64_t spans;
};

/* The backend fills in `seconds`, up to the next mark, when the queue is next waited for. */
struct mark {
    const char *name;
    double seconds, *total;
};

struct queue_trace {
    uint32_t track;
    double end;        /* of its last span */
    size_t done, next; /* these count marks, and wrap round the array */
    struct mark marks[MAX_MARKS];
};

static _Thread_local uint32_t thread_track;

/* In nanoseconds. */
static uint64_t time_stamp(const struct trace *trace, double seconds)
{
    return seconds > trace->start ? (uint64_t)(1e9 * (seconds - trace->start)) : 0;
}

static void add_span(const hr_batch *batch, uint32_t track, const char *name, double start,
                     double end)
{
    struct trace *trace = batch->trace;
    if (trace->spans++ >= MAX_SPANS)
        return;
    const uint64_t at = time_stamp(trace, start), length = time_stamp(trace, end) - at;
    fprintf(trace->out,
            ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"name\":\"%s\",\"ts\":%" PRIu64 ".%03u,"
            "\"dur\":%" PRIu64 ".%03u,\"args\":{\"first_index\":%" PRIu64 ",\"events\":%u}}",
            track, name, at / 1000, (unsigned)(at % 1000), length / 1000, (unsigned)(length % 1000),
            batch->events.first_index, batch->events.count);
}

static void name_track(const struct trace *trace, uint32_t track, const char *kind, uint32_t number)
{
    fprintf(trace->out,
            ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\","
            "\"args\":{\"name\":\"%s %u\"}}",
            track, kind, number);
}

void trace_thread(const struct trace *trace, uint32_t number)
{
    thread_track = number + 1;
    if (trace)
        name_track(trace, thread_track, "thread", number);
}

void trace_host(const hr_batch *batch, const char *name, double start)
{
    if (batch->trace)
        add_span(batch, thread_track, name, start, clock_seconds());
}

static struct mark *mark_at(struct queue_trace *queue, size_t count)
{
    return &queue->marks[count % MAX_MARKS];
}

static void add_mark(hr_batch *batch, const char *name, double *total)
{
    struct mark *mark = mark_at(batch->on_gpu, batch->on_gpu->next++);
    *mark = (struct mark){.name = name, .total = total};
    batch->devices[ON_DEVICE]->backend->charge_time(batch->queues[ON_DEVICE], &mark->seconds);
}

void trace_gpu(hr_batch *batch, const char *name, double *seconds)
{
    struct queue_trace *queue = batch->on_gpu;
    if (!queue) {
        batch->devices[ON_DEVICE]->backend->charge_time(batch->queues[ON_DEVICE], seconds);
        return;
    }
    if (queue->next - queue->done == MAX_MARKS - 1)
        batch_wait(batch);
    if (mark_at(queue, queue->next - 1)->name != name)
        add_mark(batch, name, seconds);
}

/* A GPU has a clock of its own. This mark is reached as the wait ends, which ties the two. */
void trace_before_wait(hr_batch *batch)
{
    if (!batch->on_gpu)
        return;
    const struct mark *last = mark_at(batch->on_gpu, batch->on_gpu->next - 1);
    add_mark(batch, last->total ? last->name : NULL, last->total);
}

void trace_after_wait(hr_batch *batch, double start)
{
    struct queue_trace *queue = batch->on_gpu;
    if (!queue)
        return;
    double time = clock_seconds();
    add_span(batch, thread_track, "wait for the GPU", start, time);
    for (size_t i = queue->done; i + 1 < queue->next; i++)
        time -= mark_at(queue, i)->seconds;
    for (; queue->done + 1 < queue->next; queue->done++) {
        const struct mark *mark = mark_at(queue, queue->done);
        const double begin = time > queue->end ? time : queue->end;
        time += mark->seconds;
        if (mark->total)
            *mark->total += mark->seconds;
        if (!mark->name || time < begin)
            continue;
        add_span(batch, queue->track, mark->name, begin, time);
        queue->end = time;
    }
}

void trace_queue(hr_batch *batch, uint32_t number)
{
    const struct device *gpu = batch->devices[ON_DEVICE];
    if (!batch->trace || !gpu)
        return;
    struct region *region = &batch->plan->region;
    const char *kind = region_format(region, "%s %u queue", gpu->backend->name, gpu->info.number);
    batch->on_gpu = kind ? region_alloc(region, 1, sizeof *batch->on_gpu) : NULL;
    if (!batch->on_gpu)
        return;
    batch->on_gpu->track = FIRST_QUEUE_TRACK + batch->trace->queues++;
    name_track(batch->trace, batch->on_gpu->track, kind, number);
}

struct trace *trace_begin(struct region *region, FILE *out)
{
    struct trace *trace = region_alloc(region, 1, sizeof *trace);
    if (!trace)
        return NULL;
    trace->out = out;
    trace->start = clock_seconds();
    fputs("{\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"hetreco\"}}",
          out);
    return trace;
}

void trace_end(struct trace *trace, struct diagnostics *log)
{
    if (!trace)
        return;
    fputs("\n]}\n", trace->out);
    if (trace->spans > MAX_SPANS)
        log_warning(log, "the trace has only the first %d of %" PRIu64 " spans", MAX_SPANS,
                    (uint64_t)trace->spans);
}
