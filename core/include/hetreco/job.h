/* For programs that run jobs, such as the hetreco command. */
#ifndef HETRECO_JOB_H
#define HETRECO_JOB_H

#include <hetreco/product.h>

typedef struct hr_job hr_job;

typedef enum hr_status {
    HR_OK,
    HR_FAILED,  /* while running, or no usable device: another node may succeed */
    HR_BAD_JOB, /* the job file, its plugins or its conditions */
    HR_STOPPED, /* by hr_job_stop; the outputs are valid, and named NAME.partial */
} hr_status;

typedef enum hr_severity { HR_WARNING, HR_ERROR } hr_severity;

/* The callbacks may be NULL. They come from any thread, but one at a time. */
typedef struct hr_job_options {
    size_t size; /* sizeof(hr_job_options) */
    const char *file;
    const char *const *settings; /* "NAME.KEY=VALUE" */
    size_t setting_count;

    void *context;
    void (*log)(void *context, hr_severity severity, const char *message);
    /* After each batch of a run. `expected` is an estimate of all its events, or 0. */
    void (*progress)(void *context, uint64_t events, uint64_t expected);
} hr_job_options;

typedef struct hr_step_summary {
    const char *name, *type;
    double seconds; /* added over all threads */
} hr_step_summary;

typedef struct hr_problem_summary {
    const char *name, *help;
    uint64_t count, events;
} hr_problem_summary;

/* Members are only ever added at the end. */
typedef struct hr_summary {
    const char *backend, *device;
    uint32_t threads;
    uint64_t events;     /* that were read, bad ones included */
    uint64_t bad_events; /* that a module or a check rejected */
    double seconds;      /* wall time of the event loop */
    uint64_t working_set_bytes;
    const hr_step_summary *steps;
    size_t step_count;
    const hr_problem_summary *problems; /* every declared one, met or not */
    size_t problem_count;
} hr_summary;

HR_API const char *hr_version(void);

/* Reads a job, starts its backend, loads its conditions and opens its sources. Every error goes
 * to the log. Unless the result is HR_OK, *job is NULL. */
HR_API hr_status hr_job_open(const hr_job_options *options, hr_job **job);

/* A job can be run, or benchmarked, once. */
HR_API hr_status hr_job_run(hr_job *job);

/* Loads the events into memory, copies them until they fill `working_set_bytes`, warms up, and
 * replays them whole for at least `seconds`. Writes nothing. */
HR_API hr_status hr_job_bench(hr_job *job, double seconds, uint64_t working_set_bytes);

/* Whether this is one of the job's files, inputs or conditions, under any name. */
HR_API bool hr_job_reads(const hr_job *job, const char *path);

/* Asks a job to finish the events in hand and return. Safe in a signal handler. */
HR_API void hr_job_stop(hr_job *job);

/* After a run or a benchmark. It belongs to the job. */
HR_API const hr_summary *hr_job_summary(const hr_job *job);

HR_API void hr_job_close(hr_job *job);

/* Reads a size such as 4096, 512K, 300M or 1.5G, in powers of 1024. */
HR_API bool hr_parse_bytes(const char *text, uint64_t *bytes);

#endif
