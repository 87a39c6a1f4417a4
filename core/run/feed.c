/* Reads the sources side by side, and cuts their events into batches. */
#include "base/clock.h"
#include "run/job.h"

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

/* For all the shards that go through these sources together. */
static uint64_t expected_events(const hr_job *job)
{
    const struct job_settings *settings = &job->plan.settings;
    const uint64_t in_sources = job->feed.expected;
    if (in_sources == 0)
        return settings->max_events < UINT64_MAX ? settings->max_events : 0;
    const uint64_t rest =
        in_sources > settings->skip_events ? in_sources - settings->skip_events : 0;
    return rest < settings->max_events ? rest : settings->max_events;
}

static bool is_divided_by_events(const struct plan *plan)
{
    return plan->shard.count > 1 && plan->division.file_count == 0;
}

static void update_expectation(hr_job *job)
{
    const struct shard *shard = &job->plan.shard;
    const struct feed *feed = &job->feed;
    const uint64_t ours =
        expected_events(job) / (is_divided_by_events(&job->plan) ? shard->count : 1);
    const uint64_t done = shard->resume_at.events > feed->beginning.events
                              ? shard->resume_at.events - feed->beginning.events
                              : 0;
    job->expected_events = ours > done ? ours - done : 0;
}

/* Whether the next event belongs to that shard or a later one. The sources' estimate need not be
 * right: every shard hears the same, so each ends where the next begins. */
static bool has_come_to(const hr_job *job, uint32_t shard)
{
    const uint64_t rank = job->feed.next_index - job->plan.settings.skip_events;
    const uint32_t count = job->plan.shard.count;
    return shard == 0 || (shard < count && rank > 0 &&
                          (double)rank * count >= (double)shard * (double)expected_events(job));
}

/* Notes where this process's events begin and end. */
static void watch_borders(hr_job *job, hr_batch *batch)
{
    const struct plan *plan = &job->plan;
    struct feed *feed = &job->feed;
    if (!feed->has_begun)
        feed->beginning = feed->passed;
    if (feed->next_index < plan->settings.skip_events)
        return;
    feed->has_ended = feed->next_index - plan->settings.skip_events == plan->settings.max_events;
    if (!is_divided_by_events(plan)) {
        feed->has_begun = true;
        return;
    }
    if (feed->next_index > 0 && feed->expected == 0 && plan->settings.max_events == UINT64_MAX)
        hr_fail(batch, "the source does not say how many events it has, so they cannot be divided "
                       "among shards; give their number as job.max_events");
    feed->has_begun |= has_come_to(job, plan->shard.index);
    feed->has_ended |= has_come_to(job, plan->shard.index + 1) || hr_failed(batch);
}

static void pass_event(struct feed *feed)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    const hr_event_id id = feed->waiting.id;
    const uint64_t mixed = (feed->passed.ids + moment_of(id)) * odd + id.event;
    feed->passed = (struct position){feed->passed.events + 1, (mixed ^ mixed >> 32) * odd};
    feed->is_waiting = false;
}

/* A file may have been skipped in one attempt and not in the other. */
static void check_resumption(hr_job *job, hr_batch *batch)
{
    const struct shard *shard = &job->plan.shard;
    const struct feed *feed = &job->feed;
    const bool is_there = feed->passed.events == shard->resume_at.events;
    if (is_there ? feed->passed.ids != shard->resume_at.ids
                 : feed->has_ended && feed->passed.events < shard->resume_at.events)
        hr_fail(batch,
                "cannot resume %s: its inputs do not give the events that they gave before; delete "
                "the shard to begin it again",
                shard->outputs[0].folder);
}

/* Brings the next event of the job to feed->waiting, unless it is there. False if there is none. */
static bool peek(hr_job *job, hr_batch *batch)
{
    struct feed *feed = &job->feed;
    while (!feed->is_waiting && !feed->has_ended && !job->is_stopping && !hr_failed(batch)) {
        watch_borders(job, batch);
        const bool is_done = feed->next_index < job->plan.shard.resume_at.events;
        const bool is_skipped = is_done || !feed->has_begun;
        feed->is_waiting = !feed->has_ended && next_event(job, batch, is_skipped, &feed->waiting);
        if (feed->is_waiting && is_skipped)
            pass_event(feed);
        if (is_done)
            check_resumption(job, batch);
    }
    return feed->is_waiting && !job->is_stopping;
}

/* How many more events the part in hand may take. It always takes one. */
static uint64_t room_in_part(hr_job *job)
{
    struct part_limits *part = &job->part;
    if (!part->is_set)
        return UINT64_MAX;
    const uint64_t most = part->most_events;
    part->is_reached |= part->fed > 0 && (part->fed >= most || clock_seconds() > part->deadline);
    if (part->is_reached)
        return 0;
    return most > part->fed ? most - part->fed : 1;
}

/* Takes the waiting event, and those after it that fit and have its conditions. */
static uint32_t plan_batch(hr_job *job, hr_batch *batch, struct interval span, uint64_t room)
{
    struct feed *feed = &job->feed;
    const hr_event *event = &feed->waiting;
    const uint64_t usual_bytes = job->measured_event_bytes;
    uint32_t count = 0;
    uint64_t bytes = 0;
    update_expectation(job);
    do {
        pass_event(feed);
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
    const uint64_t room = peek(job, sources) ? room_in_part(job) : 0;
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
