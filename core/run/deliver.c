/* The end of a batch's way. One thread at a time is here, and batches come in the order of input,
 * so the error that a job reports is always that of its earliest event. */
#include "run/job.h"

#include <inttypes.h>

#define EVENT_FORMAT "run %" PRIu32 ", lumi %" PRIu32 ", event %" PRIu64

static uint32_t problem_count(const hr_batch *work, uint32_t code, uint32_t event)
{
    return work->problems[(size_t)code * work->events.count + event];
}

static void stop_at_bad_event(hr_job *job, const hr_batch *work)
{
    struct plan *plan = &job->plan;
    for (uint32_t event = 0; event < work->events.count; event++) {
        for (uint32_t code = 0; code < plan->problem_count; code++) {
            if (!plan->problems[code].rejects || problem_count(work, code, event) == 0)
                continue;
            const hr_event_id id = work->events.ids[event];
            log_failure(&plan->log, EVENT_FORMAT " is bad, and on_bad_event = stop: %s (%s)",
                        id.run, id.lumi, id.event, plan->problems[code].name,
                        plan->problems[code].help);
            return;
        }
    }
}

static void add_to_summary(hr_job *job, const hr_batch *work)
{
    job->summary.events += work->events.count;
    for (uint32_t event = 0; work->bad && event < work->events.count; event++)
        job->summary.bad_events += work->bad[event];
    for (uint32_t code = 0; code < job->plan.problem_count; code++) {
        uint64_t cases = 0, events = 0;
        for (uint32_t event = 0; event < work->events.count; event++) {
            cases += problem_count(work, code, event);
            events += problem_count(work, code, event) > 0;
        }
        job->problem_totals[code].count += cases;
        job->problem_totals[code].events += events;
    }
}

/* The products have already lost the bad events; this moves their ids to batch->skipped. */
static void skip_bad_ids(hr_batch *work)
{
    const uint32_t events = work->events.count, codes = work->plan->problem_count;
    hr_event_id *ids = batch_take(work, ON_HOST, events * sizeof *ids);
    work->skipped = batch_take(work, ON_HOST, (size_t)events * codes * sizeof *work->skipped);
    if (!work->skipped)
        return;
    uint32_t kept = 0;
    for (uint32_t event = 0; event < events; event++) {
        const hr_event_id id = work->events.ids[event];
        if (!work->bad[event])
            ids[kept++] = id;
        for (uint32_t code = 0; work->bad[event] && code < codes; code++)
            if (problem_count(work, code, event) > 0)
                work->skipped[work->skipped_count++] =
                    (hr_skipped_problem){id, code, problem_count(work, code, event)};
    }
    work->events.ids = ids;
    work->events.count = kept;
}

static bool write_batch(hr_job *job, hr_batch *work)
{
    struct plan *plan = &job->plan;
    if (work->bad && plan->settings.on_bad_event == BAD_EVENT_STOP) {
        stop_at_bad_event(job, work);
        return false;
    }
    add_to_summary(job, work);
    if (job->replay)
        return true;

    work->memory_limit = 0;
    if (work->bad && plan->settings.on_bad_event == BAD_EVENT_SKIP)
        skip_bad_ids(work);
    for (size_t i = 0; i < plan->step_count && !hr_failed(work); i++)
        if (plan->steps[i]->section->kind == SECTION_OUTPUT)
            step_write(work, plan->steps[i]);
    if (hr_failed(work)) {
        log_failure(&plan->log, "%s", work->message);
        return false;
    }
    log_progress(&plan->log, job->summary.events, job->expected_events);
    return true;
}

/* Results must not depend on the limit, so one event may exceed it. */
static void process_past_limit(hr_job *job, struct slot *slot, uint32_t event)
{
    process_events(slot->work, &slot->input, event, 1, 0);
    if (hr_failed(slot->work) || job->warned_of_memory)
        return;
    const hr_event_id id = slot->input.events.ids[event];
    log_warning(&job->plan.log,
                EVENT_FORMAT " needs %zu bytes, more than a batch's share of memory_limit, %zu; "
                             "such events run all the same, one at a time",
                id.run, id.lumi, id.event, slot->work->memory_peak, job->batch_memory);
    job->warned_of_memory = true;
}

/* These events of the slot have been processed. If they did not fit, each half is tried again. */
static bool deliver_events(hr_job *job, struct slot *slot, uint32_t first, uint32_t count)
{
    hr_batch *work = slot->work;
    if (work->status == BATCH_OUT_OF_MEMORY && count > 1) {
        const uint32_t half = count / 2;
        if (half < job->batch_events)
            job->batch_events = half;
        process_events(work, &slot->input, first, half, job->batch_memory);
        if (!deliver_events(job, slot, first, half))
            return false;
        process_events(work, &slot->input, first + half, count - half, job->batch_memory);
        return deliver_events(job, slot, first + half, count - half);
    }
    if (work->status == BATCH_OUT_OF_MEMORY && job->batch_memory > 0)
        process_past_limit(job, slot, first);
    if (!hr_failed(work))
        return write_batch(job, work);

    const hr_event_id id = slot->input.events.ids[first];
    log_failure(&job->plan.log, "%s" EVENT_FORMAT ": %s", count > 1 ? "in the batch from " : "",
                id.run, id.lumi, id.event, work->message);
    return false;
}

bool deliver_slot(hr_job *job, struct slot *slot)
{
    /* Batches that a split made smaller grow back slowly. */
    const uint32_t larger = job->batch_events + job->batch_events / 16 + 1;
    job->batch_events = larger < job->most_batch_events ? larger : job->most_batch_events;
    if (!hr_failed(slot->sources))
        return deliver_events(job, slot, 0, slot->input.events.count);
    log_failure(&job->plan.log, "%s", slot->sources->message);
    return false;
}
