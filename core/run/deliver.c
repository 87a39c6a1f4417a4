/* The end of a batch's way. One thread at a time is here, and batches come in the order of input,
 * so the error that a job reports is always that of its earliest event. */
#include "run/run.h"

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

static bool write_batch(hr_job *job, hr_batch *work)
{
    struct plan *plan = &job->plan;
    work->memory_limit = 0;
    for (size_t i = 0; i < plan->step_count && !hr_failed(work); i++)
        if (plan->steps[i]->section->kind == SECTION_OUTPUT)
            step_write(work, plan->steps[i]);
    if (hr_failed(work))
        deliver_failure(job, work);
    else if (plan->shard.count > 0)
        parts_add_batch(job, work);
    return !hr_failed(work);
}

static bool accept_batch(hr_job *job, hr_batch *work)
{
    if (work->bad && job->plan.settings.on_bad_event == BAD_EVENT_STOP) {
        stop_at_bad_event(job, work);
        return false;
    }
    summary_add_problems(job, work);
    sums_deliver(work);
    if (job->checksums)
        checksums_add(job, work);
    else if (!job->replay && !job->is_validating && !write_batch(job, work))
        return false;
    summary_add_steps(job, work);
    if (!job->replay)
        log_progress(&job->plan.log, job->summary.events, job->expected_events);
    return true;
}

void deliver_failure(hr_job *job, const hr_batch *batch)
{
    if (batch->status == BATCH_DIFFERS)
        job->difference = batch->message;
    else if (batch->status == BATCH_LACKS_CONDITIONS)
        log_mistake(&job->plan.log, NOWHERE, "%s", batch->message);
    else
        log_failure(&job->plan.log, "%s", batch->message);
}

static void log_failed_batch(hr_job *job, const hr_batch *work)
{
    struct diagnostics *log = &job->plan.log;
    const hr_event_id first = work->events.ids[0], last = work->events.ids[work->events.count - 1];
    if (work->status == BATCH_LACKS_CONDITIONS || work->status == BATCH_DIFFERS)
        deliver_failure(job, work);
    else if (work->events.count == 1)
        log_failure(log, EVENT_FORMAT ": %s", first.run, first.lumi, first.event, work->message);
    else
        log_failure(log, "in the batch from " EVENT_FORMAT " to " EVENT_FORMAT ": %s", first.run,
                    first.lumi, first.event, last.run, last.lumi, last.event, work->message);
}

bool deliver_batch(hr_job *job, hr_batch *work)
{
    if (!hr_failed(work))
        return accept_batch(job, work);
    log_failed_batch(job, work);
    return false;
}

bool deliver_slot(hr_job *job, struct slot *slot)
{
    /* Batches that a split made smaller grow back slowly. */
    const uint32_t larger = job->batch_events + job->batch_events / 16 + 1;
    job->batch_events = larger < job->most_batch_events ? larger : job->most_batch_events;
    if (hr_failed(slot->sources)) {
        /* A GPU that has failed gives the sources no pinned memory. */
        batch_wait(slot->work);
        deliver_failure(job, slot->work->status == BATCH_GPU_FAILED ? slot->work : slot->sources);
        return false;
    }
    if (!job->replay)
        summary_add_steps(job, slot->sources);
    pthread_rwlock_rdlock(&slot->crew->gpu_memory);
    const bool is_delivered =
        batch_did_not_fit(slot->work) ? retry_slot(job, slot) : deliver_batch(job, slot->work);
    pthread_rwlock_unlock(&slot->crew->gpu_memory);
    return is_delivered;
}

void deliver_gpu_failures(hr_job *job)
{
    bool has_any = false;
    for (const struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++) {
        if (slot->state == SLOT_DONE && slot->work->status == BATCH_GPU_FAILED) {
            log_failed_batch(job, slot->work);
            has_any = true;
        }
    }
    if (has_any)
        log_warning(&job->plan.log, "a fault in one batch stops all that are on its GPU; with "
                                    "queues = 1, the first to be named is the one at fault");
}
