/* Each thread takes a free slot of its crew, fills it from the sources, and processes it. So of
 * several GPUs, each gets as much work as it can do. Slots are delivered in the order in which they
 * were filled, by whichever thread finds the next one done; the others do not wait for that. There
 * are only so many slots, which bounds the memory. */
#include "run/run.h"

#include <stdlib.h>
#include <string.h>

struct scheduler {
    hr_job *job;

    pthread_mutex_t feed_lock;
    uint64_t next_to_fill;

    pthread_mutex_t lock; /* guards the rest, and each slot's state */
    pthread_cond_t slot_freed;
    uint64_t next_to_deliver;
    bool is_delivering, has_failed;
    uint32_t threads_started;
};

/* Unused slots come first, so that a job reaches its full memory at once and a short trial tells
 * what a long run needs. After that a thread prefers its own, which is still in its cache. */
static struct slot *find_free_slot(const struct crew *crew, struct slot *own)
{
    struct slot *found = own && own->state == SLOT_FREE ? own : NULL;
    for (struct slot *slot = crew->slots; slot < crew->slots + crew->slot_count; slot++) {
        if (slot->state == SLOT_UNUSED)
            return slot;
        if (slot->state == SLOT_FREE && !found)
            found = slot;
    }
    return found;
}

static struct slot *take_slot(struct scheduler *scheduler, const struct crew *crew,
                              struct slot *own)
{
    struct slot *slot = NULL;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->has_failed && !(slot = find_free_slot(crew, own)))
        pthread_cond_wait(&scheduler->slot_freed, &scheduler->lock);
    if (slot)
        slot->state = SLOT_BUSY;
    pthread_mutex_unlock(&scheduler->lock);
    return slot;
}

static void lend_conditions(hr_job *job, struct slot *slot)
{
    slot->work->conditions = conditions_for_crew(job, slot->input.conditions, slot->crew);
    if (slot->work->conditions)
        return;
    hr_fail(slot->sources, "the job cannot go on without those conditions");
    job->is_stopping = true;
}

static bool fill_slot(struct scheduler *scheduler, struct slot *slot)
{
    hr_job *job = scheduler->job;
    batch_reset(slot->sources);
    pthread_mutex_lock(&scheduler->feed_lock);
    struct input *input = &slot->input;
    const bool filled = job->replay ? !job->is_stopping && replay_next(job->replay, input)
                                    : feed_next(job, slot->sources, input);
    if (filled)
        slot->sequence = scheduler->next_to_fill++;
    if (filled && !hr_failed(slot->sources))
        lend_conditions(job, slot);
    pthread_mutex_unlock(&scheduler->feed_lock);
    if (filled && !job->replay)
        feed_finish(job, slot->sources, input);
    return filled;
}

static struct slot *next_to_deliver(const struct scheduler *scheduler)
{
    const hr_job *job = scheduler->job;
    for (struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++)
        if (slot->state == SLOT_DONE && slot->sequence == scheduler->next_to_deliver)
            return slot;
    return NULL;
}

/* Called, and returns, with the lock held. */
static void deliver_done_slots(struct scheduler *scheduler)
{
    scheduler->is_delivering = true;
    for (struct slot *slot; !scheduler->has_failed && (slot = next_to_deliver(scheduler));) {
        pthread_mutex_unlock(&scheduler->lock);
        const bool delivered = deliver_slot(scheduler->job, slot);
        if (!scheduler->job->replay)
            conditions_release(slot->input.conditions);
        pthread_mutex_lock(&scheduler->lock);
        scheduler->has_failed |= !delivered;
        scheduler->next_to_deliver++;
        slot->state = SLOT_FREE;
        pthread_cond_broadcast(&scheduler->slot_freed);
    }
    scheduler->is_delivering = false;
}

static void return_slot(struct scheduler *scheduler, struct slot *slot, bool was_filled)
{
    pthread_mutex_lock(&scheduler->lock);
    slot->state = was_filled ? SLOT_DONE : SLOT_FREE;
    if (!was_filled)
        pthread_cond_broadcast(&scheduler->slot_freed);
    else if (!scheduler->is_delivering)
        deliver_done_slots(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
}

static struct crew *join_crew(struct scheduler *scheduler)
{
    const hr_job *job = scheduler->job;
    pthread_mutex_lock(&scheduler->lock);
    const uint32_t number = scheduler->threads_started++;
    pthread_mutex_unlock(&scheduler->lock);
    trace_thread(job->trace, number);
    return &job->crews[number % job->crew_count];
}

static void process_slot(const hr_job *job, struct slot *slot)
{
    pthread_rwlock_rdlock(&slot->crew->gpu_memory);
    const uint32_t events = slot->input.events.count;
    process_events(slot->work, &slot->input, 0, events, crews_batch_memory(job, events));
    pthread_rwlock_unlock(&slot->crew->gpu_memory);
}

static void *work(void *context)
{
    struct scheduler *scheduler = context;
    const struct crew *crew = join_crew(scheduler);
    struct slot *slot = NULL;
    bool filled = true;
    while (filled && (slot = take_slot(scheduler, crew, slot))) {
        filled = fill_slot(scheduler, slot);
        if (filled && !hr_failed(slot->sources))
            process_slot(scheduler->job, slot);
        return_slot(scheduler, slot, filled);
    }
    return NULL;
}

static void *start_helper(void *context)
{
    const struct scheduler *scheduler = context;
    uselocale(scheduler->job->locale);
    return work(context);
}

void scheduler_run(hr_job *job)
{
    struct scheduler scheduler = {
        .job = job,
        .feed_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .slot_freed = PTHREAD_COND_INITIALIZER,
    };
    pthread_t *helpers = calloc(job->threads, sizeof *helpers);
    uint32_t started = 0;
    while (helpers && started + 1 < job->threads &&
           pthread_create(&helpers[started], NULL, start_helper, &scheduler) == 0)
        started++;
    if (started + 1 < job->threads) {
        log_warning(&job->plan.log, "only %u of %u threads could start", started + 1, job->threads);
        job->summary.threads = started + 1;
    }
    work(&scheduler);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    deliver_gpu_failures(job);
    pthread_cond_destroy(&scheduler.slot_freed);
    pthread_mutex_destroy(&scheduler.lock);
    pthread_mutex_destroy(&scheduler.feed_lock);
}
