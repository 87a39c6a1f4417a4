/* A job at work. One event's way leads through these files, in this order:
 *
 *     feed.c        the sources fill a batch of input (or bench.c lends one from memory),
 *                   and conditions.c finds its conditions
 *     process.c     a second batch borrows from it, and goes through the algorithms (batch/step.c)
 *     deliver.c     in the order of input, the outputs receive it; but first, retry.c processes
 *                   again what did not fit in memory
 *
 * scheduler.c has threads do this side by side. */
#ifndef CORE_RUN_RUN_H
#define CORE_RUN_RUN_H

#include "batch/batch.h"
#include "batch/trace.h"

#include <locale.h>
#include <stdatomic.h>

/* All the conditions for a span of events, within which none of them changes. */
struct conditions {
    struct conditions *next; /* the last to be used comes first */
    struct interval span;
    _Atomic size_t users; /* batches */
    bool has_failed;
    struct edition **editions; /* by label */
    struct product **products; /* the same; then again for each crew, as its GPU has them */
    bool *is_uploaded;         /* by crew */
};

enum { MAX_SPARE_CONDITIONS = 16 };

/* Only the thread that holds the scheduler's feed lock uses it. */
struct conditions_store {
    struct edition *editions;
    struct conditions *sets, *timeless;
    size_t spares; /* how many of the latest sets to hold, besides the one in hand */
    struct interval dropped[MAX_SPARE_CONDITIONS];
    size_t dropped_count;
    uint64_t bytes;
};

/* What the sources made of some events. It stays the batch's that holds it. */
struct input {
    hr_events events;
    struct conditions *conditions;
    struct product *const *products; /* by label */
    const uint32_t *problems;        /* as in a batch; may be NULL */
};

/* How far the sources have come. Only the thread that holds the scheduler's feed lock uses it. */
struct feed {
    uint64_t next_index;
    uint64_t expected;         /* by the sources, when they announced the last event */
    struct position passed;    /* the events that were skipped or put into a batch */
    struct position beginning; /* of the events that are this process's to do */
    bool has_begun, has_ended;
    hr_event_id *ids; /* of the batch being planned */
    hr_event waiting; /* announced, but with other conditions than the last batch */
    bool is_waiting;
};

/* When the part that a shard has in hand is to end. */
struct part_limits {
    bool is_set, is_reached;
    double deadline;
    uint64_t fed;                 /* events */
    _Atomic uint64_t most_events; /* that seem to fit */
    uint64_t events, bytes;       /* that were delivered */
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
    struct slot *slots;
    size_t slot_count;
    /* Held for reading by each batch that is processed or delivered, and for writing by whoever
     * needs all of the GPU's memory. */
    pthread_rwlock_t gpu_memory;
};

struct hr_job {
    locale_t locale; /* "C", so that numbers are read and written alike in any program */
    struct plan plan;
    struct devices devices;
    struct conditions_store conditions;
    struct crew *crews;
    uint32_t crew_count;
    struct slot *slots; /* crew by crew */
    size_t slot_count;

    uint32_t threads; /* of all crews */
    uint32_t most_batch_events;
    size_t batch_bytes;       /* of input */
    size_t batch_memory;      /* a batch's share of memory_limit, or 0 */
    size_t memory_of_several; /* without that, past which a batch is halved; or 0 */
    _Atomic uint32_t batch_events;
    _Atomic uint64_t measured_event_bytes, expected_events;
    atomic_bool is_stopping;

    struct feed feed;
    struct part_limits part;
    struct replay *replay;  /* replaces the sources and the outputs */
    hr_checksum *checksums; /* replace the outputs */
    size_t checksum_count;
    struct device reference; /* for the twins of a job on the CPU */
    bool is_validating;      /* which replaces them too */
    const char *difference;
    struct trace *trace;

    bool was_run, warned_of_memory, warned_of_full_gpu;
    hr_summary summary;
};

/* job.c */
/* One with an empty plan; or NULL, after logging why. */
hr_status job_create(const hr_job_options *options, hr_job **job);
/* Calls `open` of the steps of one kind that are ready. */
void job_open_steps(hr_job *job, enum section_kind kind);
/* False, and the job fails, unless this is its first run. */
bool job_claim(hr_job *job);
bool job_run_events(hr_job *job);
void job_open_outputs(hr_job *job);
void job_finish_outputs(struct plan *plan, bool complete);
hr_status job_final_status(const hr_job *job);

/* crews.c */
/* Once the devices are open. */
void crews_choose_sizes(hr_job *job);
/* Once the sources are, and the timeless conditions are loaded. */
bool crews_create(hr_job *job);
void crews_destroy(hr_job *job);
/* What a batch of so many events may hold, or 0 for any amount. */
size_t crews_batch_memory(const hr_job *job, uint32_t events);

/* cores.c */
uint32_t cores_granted(const hr_site *site);

/* parts.c: a shard's run */
/* Finds where it is to begin. */
void parts_open(hr_job *job);
void parts_run(hr_job *job);
/* How many more events the part in hand may take from the feed. It always takes one. */
uint64_t parts_room(hr_job *job);
/* Counts a delivered batch towards the part's size. */
void parts_add_batch(hr_job *job, const hr_batch *work);

/* summary.c: the job's hr_summary */
bool summary_create(hr_job *job);
void summary_reset(hr_job *job);
void summary_add_steps(hr_job *job, const hr_batch *batch);
void summary_add_problems(hr_job *job, const hr_batch *work);
/* Adds the steps' times since the last call to the summary, and puts them into the provenance. */
void summary_take_times(hr_job *job);
void summary_finish(hr_job *job);

/* edition.c: what one section made of its inputs, and the interval in which all of that holds */
struct edition {
    struct edition *next;
    const struct node *node;
    struct interval valid;
    size_t users;        /* sets */
    hr_batch *host;      /* NULL if it failed, which has been logged */
    hr_batch *uploads[]; /* by crew */
};
/* Finds it, or loads it from `inputs`, which is by label. NULL if memory runs out. */
struct edition *edition_acquire(hr_job *job, struct node *node, struct interval valid,
                                struct product **inputs);
void edition_release(hr_job *job, struct edition *edition);
/* Gives it an upload for that crew, unless it has one; or says why not. */
enum batch_status edition_upload(hr_job *job, struct edition *edition, const struct crew *crew,
                                 char message[MESSAGE_SIZE]);
void editions_destroy(hr_job *job);

/* conditions.c. These log what is wrong with a file. */
/* Loads those that have no interval, for the whole job. */
void conditions_load_timeless(hr_job *job);
/* Loads all the others, an interval at a time. */
void conditions_try_all(hr_job *job);
/* NULL on failure. */
struct conditions *conditions_acquire(hr_job *job, uint64_t moment);
/* Any thread may. */
void conditions_release(struct conditions *set);
/* By label, for a crew's batches. NULL if its GPU cannot take them, which is logged. */
struct product **conditions_for_crew(hr_job *job, struct conditions *set, struct crew *crew);
void conditions_destroy(hr_job *job);

/* feed.c */
/* Plans the next batch, and runs the sources that must take turns. False at the end. */
bool feed_next(hr_job *job, hr_batch *sources, struct input *input);
/* Runs the other sources, and completes the input. Any thread may, side by side. */
void feed_finish(hr_job *job, hr_batch *sources, struct input *input);
/* Whether a batch with so many events and bytes of input should take no more. */
bool feed_batch_is_full(const hr_job *job, uint32_t events, uint64_t bytes);

/* event_range.c */
/* Before each event: sets feed.has_begun and feed.has_ended. */
void event_range_watch_borders(hr_job *job, hr_batch *batch);
/* The waiting event is skipped, or goes into a batch. */
void event_range_pass_event(struct feed *feed);
/* After each event that an earlier run has done: fails the batch if they were others. */
void event_range_check_resumption(hr_job *job, hr_batch *batch);
void event_range_update_expectation(hr_job *job);

/* bench.c: in place of feed_next */
bool replay_next(struct replay *replay, struct input *input);

/* process.c: computes the kept products of some of the input's events, on the host. */
void process_events(hr_batch *work, const struct input *input, uint32_t first, uint32_t count,
                    size_t memory_limit);

/* retry.c */
/* Runs the events of a slot that did not fit again, in smaller batches or elsewhere, and delivers
 * them. */
bool retry_slot(hr_job *job, struct slot *slot);
/* For the holder of all the GPU's memory: frees what the crew's batches have there. */
void retry_empty_pools(struct crew *crew);

/* deliver.c */
bool deliver_slot(hr_job *job, struct slot *slot);
/* Hands a processed batch to the outputs, or logs why it failed. */
bool deliver_batch(hr_job *job, hr_batch *work);
void deliver_failure(hr_job *job, const hr_batch *batch);
/* After a failure: logs the undelivered batches that were on a GPU when it failed. */
void deliver_gpu_failures(hr_job *job);

/* checksum.c */
void checksums_add(hr_job *job, const hr_batch *work);

/* validate.c: fails a processed batch unless its twin, processed too, has the same products. */
void validate_batch(hr_batch *work);

/* scheduler.c: until the input or the part ends, a batch fails or the job is stopped. */
void scheduler_run(hr_job *job);

#endif
