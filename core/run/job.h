/* A job at work. One event's way leads through these files, in this order:
 *
 *     feed.c        the sources fill a batch of input (or replay.c lends one from memory)
 *     process.c     a second batch borrows from it, and goes through the algorithms (step.c)
 *     retry.c       what did not fit in memory is processed again
 *     deliver.c     in the order of input, the outputs receive it
 *
 * scheduler.c has threads do this side by side. */
#ifndef CORE_RUN_JOB_H
#define CORE_RUN_JOB_H

#include "run/batch.h"

#include <inttypes.h>
#include <stdatomic.h>

/* What the sources made of some events. It stays the batch's that holds it. */
struct input {
    hr_events events;
    struct product *const *products; /* by label */
    const uint32_t *problems;        /* as in a batch; may be NULL */
};

/* How far the sources have come. Only the thread that holds the scheduler's feed lock uses it. */
struct feed {
    uint64_t next_index;
    bool has_ended;
    hr_event_id *ids; /* of the batch being planned */
};

/* Events in memory, cut into batches. */
struct replay {
    hr_batch *memory;
    struct input *inputs;
    size_t count, next;
    double deadline;
    size_t batches_owed; /* it does not end before these */
};

/* Room for one batch on its way. */
struct slot {
    struct crew *crew;
    hr_batch *sources, *work;
    struct input input;
    uint64_t sequence;
    enum { SLOT_UNUSED, SLOT_FREE, SLOT_BUSY, SLOT_DONE } state;
};

/* The threads of one GPU, or of the CPU in a job that has none, and what only they use. */
struct crew {
    const struct device *gpu; /* or NULL */
    hr_batch *conditions;     /* as the GPU has them */
    struct slot *slots;
    size_t slot_count;
    /* Held for reading by each batch that is processed, and for writing by one that needs all of
     * the GPU's memory. */
    pthread_rwlock_t gpu_memory;
};

struct hr_job {
    struct plan plan;
    struct devices devices;
    hr_batch *conditions;
    struct crew *crews;
    uint32_t crew_count;
    struct slot *slots; /* crew by crew */
    size_t slot_count;

    uint32_t threads; /* of all crews */
    uint32_t most_batch_events;
    size_t batch_bytes;  /* of input */
    size_t batch_memory; /* a batch's share of memory_limit, or 0 */
    _Atomic uint32_t batch_events;
    _Atomic uint64_t measured_event_bytes, expected_events;
    atomic_bool is_stopping;

    struct feed feed;
    struct replay *replay;  /* replaces the sources and the outputs */
    hr_checksum *checksums; /* replace the outputs */
    size_t checksum_count;

    bool was_run, warned_of_memory, warned_of_full_gpu;
    hr_summary summary;
    hr_step_summary *step_totals;
    hr_problem_summary *problem_totals;
};

/* conditions.c */
bool conditions_load(hr_job *job);
/* Gives a crew the conditions that its GPU needs. */
void conditions_upload(hr_job *job, struct crew *crew);

/* feed.c */
/* Plans the next batch, and runs the sources that must take turns. False at the end. */
bool feed_next(hr_job *job, hr_batch *sources);
/* Runs the other sources. Any thread may, side by side. */
struct input feed_finish(hr_job *job, hr_batch *sources);
/* Whether a batch with so many events and bytes of input should take no more. */
bool feed_batch_is_full(const hr_job *job, uint32_t events, uint64_t bytes);

/* replay.c */
bool replay_record(hr_job *job, struct replay *replay, uint64_t working_set_bytes);
bool replay_next(struct replay *replay, struct input *input);
void replay_destroy(struct replay *replay);

/* process.c: computes the kept products of some of the input's events, on the host. */
void process_events(hr_batch *work, const struct input *input, uint32_t first, uint32_t count,
                    size_t memory_limit);

/* retry.c: delivers a processed slot. Events that did not fit are first run again, in smaller
 * batches or elsewhere. */
bool retry_and_deliver(hr_job *job, struct slot *slot);

/* deliver.c */
#define EVENT_FORMAT "run %" PRIu32 ", lumi %" PRIu32 ", event %" PRIu64
/* Hands a processed batch to the outputs, or logs why it failed. */
bool deliver_batch(hr_job *job, hr_batch *work);
/* After a failure: logs the undelivered batches that were on a GPU when it failed. */
void deliver_gpu_failures(hr_job *job);

/* checksum.c */
bool checksums_create(hr_job *job);
void checksums_add(hr_job *job, const hr_batch *work);
/* After the last batch. */
void checksums_add_sums(hr_job *job);

/* scheduler.c: until the input ends, a batch fails or the job is stopped. */
void scheduler_run(hr_job *job);

#endif
