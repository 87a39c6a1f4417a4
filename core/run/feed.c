/* Reads the sources side by side, and cuts their events into batches. */
#include "base/clock.h"
#include "run/run.h"

#include <string.h>

bool feed_batch_is_full(const hr_job *job, uint32_t events, uint64_t bytes)
{
    return events >= job->batch_events || bytes >= job->batch_bytes;
}

static bool is_source(const struct node *node)
{
    return node->section->kind == SECTION_SOURCE;
}

static void check_agreement(hr_batch *batch, const struct node *leader, const hr_event *theirs,
                            const struct node *source, const hr_event *ours)
{
    if (!theirs != !ours) {
        hr_fail(batch, "the source '%s' ends after %" PRIu64 " events, but '%s' has more",
                (ours ? leader : source)->name, (ours ? ours : theirs)->index,
                (ours ? source : leader)->name);
    } else if (ours && memcmp(&ours->id, &theirs->id, sizeof ours->id) != 0) {
        hr_fail(batch,
                "the sources disagree on event index %" PRIu64 ": '%s' has %u:%u:%" PRIu64
                ", and '%s' has %u:%u:%" PRIu64,
                ours->index, leader->name, theirs->id.run, theirs->id.lumi, theirs->id.event,
                source->name, ours->id.run, ours->id.lumi, ours->id.event);
    }
}

/* Asks every source for its next event, and combines their answers. */
static bool next_event(hr_job *job, hr_batch *batch, bool is_skipped, hr_event *event)
{
    const struct plan *plan = &job->plan;
    const uint64_t index = job->feed.next_index;
    const struct node *leader = NULL;
    bool exists = false;
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct node *source = plan->steps[i];
        if (!is_source(source))
            continue;
        hr_event own = {.index = index, .skipped = is_skipped};
        batch->call.node = source;
        const bool has_event = source->module.next(batch, source->self, &own);
        if (!leader) {
            leader = source;
            exists = has_event;
            *event = own;
            continue;
        }
        check_agreement(batch, leader, exists ? event : NULL, source, has_event ? &own : NULL);
        event->bytes = event->bytes > 0 && own.bytes > 0 ? event->bytes + own.bytes : 0;
        event->ends_batch |= own.ends_batch;
    }
    job->feed.next_index += exists;
    job->feed.expected = event->expected_events;
    job->feed.has_ended = !exists || hr_failed(batch);
    return !job->feed.has_ended;
}

/* Brings the next event of the job to feed->waiting, unless it is there. False if there is none. */
static bool peek(hr_job *job, hr_batch *batch)
{
    struct feed *feed = &job->feed;
    while (!feed->is_waiting && !feed->has_ended && !job->is_stopping && !hr_failed(batch)) {
        event_range_watch_borders(job, batch);
        const bool is_done = feed->next_index < job->plan.shard.resume_at.events;
        const bool is_skipped = is_done || !feed->has_begun;
        feed->is_waiting = !feed->has_ended && next_event(job, batch, is_skipped, &feed->waiting);
        if (feed->is_waiting && is_skipped)
            event_range_pass_event(feed);
        if (is_done)
            event_range_check_resumption(job, batch);
    }
    return feed->is_waiting && !job->is_stopping;
}

/* Takes the waiting event, and those after it that fit and have its conditions. */
static uint32_t plan_batch(hr_job *job, hr_batch *batch, struct interval span, uint64_t room)
{
    struct feed *feed = &job->feed;
    const hr_event *event = &feed->waiting;
    const uint64_t usual_bytes = job->measured_event_bytes;
    uint32_t count = 0;
    uint64_t bytes = 0;
    event_range_update_expectation(job);
    do {
        event_range_pass_event(feed);
        feed->ids[count++] = event->id;
        bytes += event->bytes > 0 ? event->bytes : usual_bytes;
        const bool size_is_unknown = bytes == 0;
        if (event->ends_batch || size_is_unknown || count == room ||
            feed_batch_is_full(job, count, bytes))
            break;
    } while (peek(job, batch) && interval_has(span, moment_of(event->id)));
    job->part.fed += count;
    return count;
}

static void run_sources(hr_batch *batch, bool concurrent)
{
    const struct plan *plan = batch->plan;
    for (size_t i = 0; i < plan->step_count; i++)
        if (is_source(plan->steps[i]) && plan->steps[i]->module.concurrent == concurrent)
            step_run(batch, plan->steps[i]);
}

/* Asking for events counts as the time of the last source. */
static void charge_sources(hr_batch *batch, double start)
{
    const struct node *source = batch->call.node;
    if (!source)
        return;
    batch->step_seconds[source->step] += clock_seconds() - start;
    trace_host(batch, source->name, start);
}

static void fill_batch(hr_job *job, hr_batch *sources, struct input *input, uint64_t room)
{
    const hr_event first = job->feed.waiting;
    input->conditions = conditions_acquire(job, moment_of(first.id));
    if (!input->conditions) {
        hr_fail(sources, "the conditions for " EVENT_FORMAT " cannot be loaded", first.id.run,
                first.id.lumi, first.id.event);
        return;
    }
    sources->conditions = input->conditions->products;
    const double start = clock_seconds();
    const uint32_t count = plan_batch(job, sources, input->conditions->span, room);
    charge_sources(sources, start);

    hr_event_id *ids = batch_take(sources, ON_HOST, count * sizeof *ids);
    if (ids && batch_begin(sources, (hr_events){first.index, count, ids})) {
        memcpy(ids, job->feed.ids, count * sizeof *ids);
        run_sources(sources, false);
    }
}

bool feed_next(hr_job *job, hr_batch *sources, struct input *input)
{
    *input = (struct input){0};
    const double start = clock_seconds();
    const uint64_t room = peek(job, sources) ? parts_room(job) : 0;
    charge_sources(sources, start);
    if (room > 0)
        fill_batch(job, sources, input, room);
    if (hr_failed(sources))
        job->feed = (struct feed){.has_ended = true};
    return room > 0 || hr_failed(sources);
}

void feed_finish(hr_job *job, hr_batch *sources, struct input *input)
{
    run_sources(sources, true);
    uint64_t bytes = 0;
    for (const hr_label *label = job->plan.labels; label && !hr_failed(sources);
         label = label->next) {
        if (label->index == NOT_NEEDED || !is_source(label->producer))
            continue;
        if (sources->products[label->index])
            bytes += product_bytes(sources->products[label->index]);
        else
            hr_fail(sources, "%s did not provide %s", label->producer->type, label->name);
    }
    if (hr_failed(sources))
        return;
    job->measured_event_bytes = bytes / sources->events.count + sizeof(hr_event_id);
    input->events = sources->events;
    input->products = sources->products;
    input->problems = sources->problems;
}
