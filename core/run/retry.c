/* What becomes of a batch that did not fit in memory. Only the thread that delivers is here. */
#include "run/run.h"

struct retry {
    hr_job *job;
    struct slot *slot;
    bool has_whole_gpu;
};

/* A processed batch is all on the host, so what they hold on the GPU is only their pools. */
void retry_empty_pools(struct crew *crew)
{
    for (size_t i = 0; i < crew->slot_count; i++)
        arena_destroy(&crew->slots[i].work->arenas[ON_DEVICE]);
}

static void take_whole_gpu(struct retry *retry)
{
    struct crew *crew = retry->slot->crew;
    if (!retry->has_whole_gpu) {
        pthread_rwlock_unlock(&crew->gpu_memory);
        pthread_rwlock_wrlock(&crew->gpu_memory);
    }
    retry->has_whole_gpu = true;
    retry_empty_pools(crew);
}

static void process_again(struct retry *retry, uint32_t first, uint32_t count, size_t memory_limit)
{
    struct slot *slot = retry->slot;
    if (slot->work->status == BATCH_GPU_IS_FULL)
        take_whole_gpu(retry);
    process_events(slot->work, &slot->input, first, count, memory_limit);
}

static void process_on_cpu(struct retry *retry, uint32_t event)
{
    hr_job *job = retry->job;
    hr_batch *work = retry->slot->work;
    const struct device *gpu = work->devices[ON_DEVICE];
    const hr_event_id id = work->events.ids[0];
    if (!job->warned_of_full_gpu)
        log_warning(&job->plan.log,
                    EVENT_FORMAT " does not fit on %s device %u (%s); such events run on the CPU",
                    id.run, id.lumi, id.event, gpu->backend->name, gpu->info.number, work->message);
    job->warned_of_full_gpu = true;
    work->avoids_gpu = true;
    process_again(retry, event, 1, 0);
    work->avoids_gpu = false;
}

static void warn_of_memory_limit(hr_job *job, const hr_batch *work)
{
    if (job->batch_memory == 0 || work->memory_peak <= job->batch_memory || job->warned_of_memory)
        return;
    const hr_event_id id = work->events.ids[0];
    log_warning(&job->plan.log,
                EVENT_FORMAT " needs %zu bytes, more than a batch's share of memory_limit, %zu; "
                             "such events run all the same, one at a time",
                id.run, id.lumi, id.event, work->memory_peak, job->batch_memory);
    job->warned_of_memory = true;
}

/* Results must not depend on the memory, so one event gets all there is: past memory_limit, then
 * with the GPU to itself, and then on the CPU. */
static void process_single_event(struct retry *retry, uint32_t event)
{
    const hr_batch *work = retry->slot->work;
    if (work->status == BATCH_OUT_OF_MEMORY && retry->job->batch_memory > 0)
        process_again(retry, event, 1, 0);
    if (work->status == BATCH_GPU_IS_FULL)
        process_again(retry, event, 1, 0);
    if (work->status == BATCH_GPU_IS_FULL)
        process_on_cpu(retry, event);
    if (!hr_failed(work))
        warn_of_memory_limit(retry->job, work);
}

/* These events of the slot have been processed. If they did not fit, each half is tried again. */
static bool deliver_events(struct retry *retry, uint32_t first, uint32_t count)
{
    hr_job *job = retry->job;
    hr_batch *work = retry->slot->work;
    if (batch_did_not_fit(work) && count > 1) {
        const uint32_t half = count / 2;
        if (half < job->batch_events)
            job->batch_events = half;
        process_again(retry, first, half, crews_batch_memory(job, half));
        if (!deliver_events(retry, first, half))
            return false;
        process_again(retry, first + half, count - half, crews_batch_memory(job, count - half));
        return deliver_events(retry, first + half, count - half);
    }
    if (batch_did_not_fit(work))
        process_single_event(retry, first);
    return deliver_batch(job, work);
}

bool retry_slot(hr_job *job, struct slot *slot)
{
    struct retry retry = {.job = job, .slot = slot};
    return deliver_events(&retry, 0, slot->input.events.count);
}
