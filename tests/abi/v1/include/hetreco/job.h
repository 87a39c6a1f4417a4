/* For programs that run jobs. */
#ifndef HETRECO_JOB_H
#define HETRECO_JOB_H

#include <hetreco/product.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hr_job hr_job;

typedef enum hr_status {
    HR_OK,
    HR_FAILED,  /* while running, or no usable device: another node may succeed */
    HR_BAD_JOB, /* the job file, its plugins or its conditions */
    HR_STOPPED, /* by hr_job_stop; the finished events are in NAME.partial, or in parts */
} hr_status;

typedef enum hr_severity { HR_WARNING, HR_ERROR } hr_severity;

/* Its strings must outlive the job. The callbacks may be NULL; they come from any thread, but one
 * at a time, and in the "C" locale, in which all of a job runs. Members are only ever added at the
 * end. */
typedef struct hr_job_options {
    size_t size; /* sizeof(hr_job_options) */
    const char *file;
    const char *const *settings; /* "NAME.KEY=VALUE" */
    size_t setting_count;

    void *context;
    void (*log)(void *context, hr_severity severity, const char *message);
    /* After each batch of a run. `expected` is an estimate of all its events, or 0. */
    void (*progress)(void *context, uint64_t events, uint64_t expected);

    /* With a count, the job is one of so many shards, from 0, and writes its outputs in parts. */
    uint32_t shard, shard_count;
    bool resume; /* goes on after the shard's last part */
} hr_job_options;

/* Members are only ever added at the end. */
typedef struct hr_step_summary {
    const char *name, *type;
    double seconds;  /* added over all threads; on a GPU, by its clock and without transfers */
    uint64_t events; /* that it saw; for conditions, the times that they were loaded */
    uint64_t input_bytes, output_bytes; /* of the products that it got, and of those that it made */
} hr_step_summary;

/* Members are only ever added at the end. */
typedef struct hr_problem_summary {
    const char *name, *help;
    uint64_t count, events;
} hr_problem_summary;

/* It never grows. */
typedef struct hr_skipped_file {
    const char *path, *cause;
} hr_skipped_file;

/* Members are only ever added at the end. */
typedef struct hr_summary {
    const char *backend, *device;
    uint32_t threads;
    uint64_t events;     /* that were read, bad ones included */
    uint64_t bad_events; /* that a module or a check rejected */
    double seconds;      /* wall time of the event loop */
    uint64_t working_set_bytes;
    const hr_step_summary *const *steps; /* sources, modules and outputs, in the order of work */
    size_t step_count;
    const hr_problem_summary *const *problems; /* every declared one, met or not */
    size_t problem_count;
    uint64_t uploaded_bytes, downloaded_bytes; /* to and from GPUs, without the conditions */
    const hr_step_summary *const *conditions;  /* those that were loaded */
    size_t conditions_count;
    uint64_t peak_conditions_bytes;           /* that were held at one time, on the host */
    uint64_t host_pool_bytes, gpu_pool_bytes; /* reserved for batches, at the end */
    const hr_skipped_file *skipped_files;     /* by on_bad_file = skip */
    size_t skipped_file_count;

    /* Of a shard; all but `parts` are known once the job is open. */
    const char *shard;             /* as in "shard03of10"; otherwise NULL */
    uint32_t earlier_parts, parts; /* that it resumed after; that it wrote */
    bool was_finished;             /* before it was resumed, so that a run does nothing */
} hr_summary;

HR_API const char *hr_version(void);

/* Reads a job, starts its backend, opens its sources and loads the conditions that have no
 * interval. Every error goes to the log. Unless the result is HR_OK, *job is NULL. */
HR_API hr_status hr_job_open(const hr_job_options *options, hr_job **job);

/* A job can be run once: by this call, or by the next. */
HR_API hr_status hr_job_run(hr_job *job);

/* Loads the events into memory, copies them until they fill `working_set_bytes`, warms up, and
 * replays them whole for at least `seconds`. Writes nothing. */
HR_API hr_status hr_job_bench(hr_job *job, double seconds, uint64_t working_set_bytes);

/* Before a run: has it write what each thread and each queue of a GPU does, as JSON for Perfetto.
 * The text is complete once the job is closed. */
HR_API void hr_job_trace(hr_job *job, FILE *out);

/* Asks a job to finish the events in hand and return. Safe in a signal handler. */
HR_API void hr_job_stop(hr_job *job);

/* After a run, also one that failed. It belongs to the job. */
HR_API const hr_summary *hr_job_summary(const hr_job *job);

HR_API void hr_job_close(hr_job *job);

#ifdef __cplusplus
}
#endif

#endif
