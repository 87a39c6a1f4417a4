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
    HR_STOPPED, /* by hr_job_stop; the finished events are in NAME.partial, or in parts */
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

    /* With a count, the job is one of so many shards, from 0, and writes its outputs in parts. */
    uint32_t shard, shard_count;
    bool resume; /* goes on after the shard's last part */
    /* It is one of so many processes that share this node's cores; and its GPUs, unless each has
     * been given its own. */
    uint32_t local_rank, local_ranks;
    bool has_own_gpus;
    /* A folder with copies of the job's files, each under its absolute path; or NULL. The job's
     * paths are then no patterns, and a shard's folders are in the working directory. */
    const char *sandbox;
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
    const hr_problem_summary *problems; /* every declared one, met or not */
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

/* Members are only ever added at the end. */
typedef struct hr_shard {
    uint32_t parts; /* that are written */
    bool is_finished;
    const char *const *inputs; /* that no other shard reads */
    size_t input_count;
} hr_shard;

typedef struct hr_output_file {
    const char *type, *path;
} hr_output_file;

/* Paths are absolute. Members are only ever added at the end. */
typedef struct hr_shard_plan {
    const hr_shard *const *shards;
    const char *backend; /* as the job names it */
    const hr_output_file *outputs;
    size_t output_count;
    /* For a sandbox: the job as one file, and the folder that this must stand in; the other files
     * that all shards need; and where the plugins among those are found. */
    const char *job_text, *job_folder;
    const char *const *files, *const *plugin_folders;
    size_t file_count, plugin_folder_count;
} hr_shard_plan;

/* Checks a job as HR_EXPLAIN_VERDICT does, but looks into the inputs of options->shard alone. If
 * all is well, and every shard can be resumed, it shows them. */
HR_API hr_status hr_plan_shards(const hr_job_options *options,
                                void (*show)(void *context, const hr_shard_plan *plan));

/* During `show`: makes the shards' folders, and records which files each is to read. */
HR_API hr_status hr_prepare_shards(const hr_shard_plan *plan);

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
