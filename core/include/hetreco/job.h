/* For programs that run jobs, such as the hetreco command. */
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
    HR_STOPPED, /* by hr_job_stop; the outputs are valid, and named NAME.partial */
} hr_status;

typedef enum hr_severity { HR_WARNING, HR_ERROR } hr_severity;

/* The callbacks may be NULL. They come from any thread, but one at a time.
 * Members are only ever added at the end. */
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

/* Members are only ever added at the end. */
typedef struct hr_step_summary {
    const char *name, *type;
    double seconds;  /* added over all threads; on a GPU, by its clock and without transfers */
    uint64_t events; /* that it saw; for conditions, the times that they were loaded */
    uint64_t input_bytes, output_bytes; /* of the products that it got, and of those that it made */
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
    const hr_step_summary *const *steps; /* sources, modules and outputs, in the order of work */
    size_t step_count;
    const hr_problem_summary *problems; /* every declared one, met or not */
    size_t problem_count;
    uint64_t uploaded_bytes, downloaded_bytes; /* to and from GPUs, without the conditions */
    const hr_step_summary *const *conditions;  /* those that were loaded */
    size_t conditions_count;
    uint64_t peak_conditions_bytes;           /* that were held at one time, on the host */
    uint64_t host_pool_bytes, gpu_pool_bytes; /* reserved for batches, at the end */
} hr_summary;

/* Of a kept column, over all events. That of "offsets" covers each event's number of rows. Sums
 * have the one column "total". */
typedef struct hr_checksum {
    const char *label, *column;
    uint64_t bytes;
    uint32_t crc32;
} hr_checksum;

HR_API const char *hr_version(void);

/* Reads a job, starts its backend, opens its sources and loads the conditions that have no
 * interval. Every error goes to the log. Unless the result is HR_OK, *job is NULL. */
HR_API hr_status hr_job_open(const hr_job_options *options, hr_job **job);

/* A job can be run once: by this call, or by one of the next three. */
HR_API hr_status hr_job_run(hr_job *job);

/* Writes nothing, but takes checksums of what the outputs keep. They belong to the job. */
HR_API hr_status hr_job_checksum(hr_job *job, const hr_checksum **checksums, size_t *count);

/* Writes nothing, but runs each batch on the CPU too; or, in a job on the CPU, with the reference
 * kernels. Stops at the first module whose outputs differ, and describes that in *difference, which
 * belongs to the job and is otherwise NULL. The summary has the modules that ran in two ways. */
HR_API hr_status hr_job_validate(hr_job *job, const char **difference);

/* Loads the events into memory, copies them until they fill `working_set_bytes`, warms up, and
 * replays them whole for at least `seconds`. Writes nothing. */
HR_API hr_status hr_job_bench(hr_job *job, double seconds, uint64_t working_set_bytes);

/* Before a run: has it write what each thread and each queue of a GPU does, as JSON for Perfetto.
 * The text is complete once the job is closed. */
HR_API void hr_job_trace(hr_job *job, FILE *out);

/* Whether the job reads this file, or has an output that writes it, under any name. */
HR_API bool hr_job_uses(const hr_job *job, const char *path);

/* Asks a job to finish the events in hand and return. Safe in a signal handler. */
HR_API void hr_job_stop(hr_job *job);

/* After a run, also one that failed. It belongs to the job. */
HR_API const hr_summary *hr_job_summary(const hr_job *job);

HR_API void hr_job_close(hr_job *job);

typedef enum hr_explanation {
    /* These first check all that can be checked with no event and no GPU. */
    HR_EXPLAIN_VERDICT, /* a sentence, if all is well */
    HR_EXPLAIN_FILES,   /* each file that the job needs, on a line; missing ones too */
    HR_EXPLAIN_TEXT,    /* as one job file, with its defaults */
    /* These load no conditions. */
    HR_EXPLAIN_GRAPH,
    HR_EXPLAIN_GRAPH_AS_DOT,
} hr_explanation;

/* Prints something about a job, without running it. */
HR_API hr_status hr_explain_job(const hr_job_options *options, hr_explanation what, FILE *out);

/* What is installed --------------------------------------------------------------------------
 * These use only the `context` and the `log` of the options. What they show lasts for the call. */

typedef enum hr_style { HR_AS_TEXT, HR_AS_MARKDOWN } hr_style;

/* Prints the "plugins", "modules", "products", "chains" or "backends"; or, with NULL, all. */
HR_API hr_status hr_list(const hr_job_options *options, const char *part, FILE *out);

/* Prints what a plugin, a module, a product type, a backend or "job" declares. */
HR_API hr_status hr_describe(const hr_job_options *options, const char *name, hr_style style,
                             FILE *out);

/* Members are only ever added at the end. */
typedef struct hr_device {
    const char *backend;
    int32_t number; /* -1 if the backend has no device at all */
    bool is_usable;
    const char *description; /* or why it is not usable */
    /* In bytes a second, for a GPU, if asked for. Within the device, reads and writes both count.
     */
    double upload_rate, download_rate, copy_rate;
} hr_device;

HR_API hr_status hr_list_devices(const hr_job_options *options, bool measure_copies,
                                 void (*show)(void *context, const hr_device *device));

/* Shows the path of each job PLUGIN/selftest/NAME.ini on the search path: of one plugin, which
 * must have some, or of all if `plugin` is NULL. */
HR_API hr_status hr_list_selftests(const hr_job_options *options, const char *plugin,
                                   void (*show)(void *context, const char *path));

/* Reads a size such as 4096, 512K, 300M or 1.5G, in powers of 1024. */
HR_API bool hr_parse_bytes(const char *text, uint64_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
