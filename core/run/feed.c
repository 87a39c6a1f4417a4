/* Reads the sources side by side, and cuts their events into batches. */
#include "base/clock.h"
#include "run/job.h"

#include <inttypes.h>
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
static bool next_event(hr_job *job, hr_batch *batch, hr_event *event)
{
    const struct plan *plan = &job->plan;
    const uint64_t index = job->feed.next_index;
    const struct node *leader = NULL;
    bool exists = false;
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct node *source = plan->steps[i];
        if (!is_source(source))
            continue;
        hr_event own = {.index = index, .skipped = index < plan->settings.skip_events};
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
    job->feed.has_ended = !exists || hr_failed(batch);
    return !job->feed.has_ended;
}

static void update_expectation(hr_job *job, uint64_t in_sources)
{
    const struct job_settings *settings = &job->plan.settings;
    uint64_t expected = in_sources > settings->skip_events ? in_sources - settings->skip_events : 0;
    if (expected > settings->max_events || (in_sources == 0 && settings->max_events < UINT64_MAX))
        expected = settings->max_events;
    job->expected_events = expected;
}

static uint32_t plan_batch(hr_job *job, hr_batch *batch)
{
    struct feed *feed = &job->feed;
    const struct job_settings *settings = &job->plan.settings;
    hr_event event = {0};
    while (!feed->has_ended && !job->is_stopping && feed->next_index < settings->skip_events)
        next_event(job, batch, &event);

    const uint64_t usual_bytes = job->measured_event_bytes;
    uint32_t count = 0;
    uint64_t bytes = 0;
    while (!feed->has_ended && !job->is_stopping && !feed_batch_is_full(job, count, bytes)) {
        feed->has_ended = feed->next_index - settings->skip_events == settings->max_events;
        if (feed->has_ended || !next_event(job, batch, &event))
            break;
        feed->ids[count++] = event.id;
        bytes += event.bytes > 0 ? event.bytes : usual_bytes;
        const bool size_is_unknown = bytes == 0;
        if (event.ends_batch || size_is_unknown)
            break;
    }
    if (count > 0)
        update_expectation(job, event.expected_events);
    return count;
}

static void run_sources(hr_batch *batch, bool concurrent)
{
    const struct plan *plan = batch->plan;
    for (size_t i = 0; i < plan->step_count; i++)
        if (is_source(plan->steps[i]) && plan->steps[i]->module.concurrent == concurrent)
            step_run(batch, plan->steps[i]);
}

bool feed_next(hr_job *job, hr_batch *sources)
{
    const double start = clock_seconds();
    const uint32_t count = plan_batch(job, sources);
    if (sources->call.node)
        sources->step_seconds[sources->call.node->step] += clock_seconds() - start;
    if (count == 0)
        return hr_failed(sources);

    hr_event_id *ids = batch_take(sources, ON_HOST, count * sizeof *ids);
    if (ids && batch_begin(sources, (hr_events){job->feed.next_index - count, count, ids})) {
        memcpy(ids, job->feed.ids, count * sizeof *ids);
        run_sources(sources, false);
    }
    job->feed.has_ended |= hr_failed(sources);
    return true;
}

struct input feed_finish(hr_job *job, hr_batch *sources)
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
        return (struct input){0};
    job->measured_event_bytes = bytes / sources->events.count + sizeof(hr_event_id);
    return (struct input){sources->events, sources->products, sources->problems};
}
