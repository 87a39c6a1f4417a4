/* What libhetreco exports for the hetreco command and its tools alone. This header is not installed
 * and is no part of the ABI: its functions get the symbol version HETRECO_PRIVATE_<release>, so
 * that a program which uses them starts only with the library that it was built with. */
#ifndef CORE_PRIVATE_H
#define CORE_PRIVATE_H

#include <hetreco/job.h>

/* Where a launcher or a batch system has put this process. */
typedef struct hr_site {
    /* It is one of so many that share this node's cores; and its GPUs, unless each has been given
     * its own. */
    uint32_t local_rank, local_ranks;
    bool has_own_gpus;
    /* A folder with copies of the job's files, each under its absolute path; or NULL. The job's
     * paths are then no patterns, and a shard's folders are in the working directory. */
    const char *sandbox;
} hr_site;

HR_API hr_status hr_job_open_at(const hr_job_options *options, hr_site site, hr_job **job);

/* Of a kept column, over all events. That of "offsets" covers each event's number of rows. Sums
 * have the one column "total". */
typedef struct hr_checksum {
    const char *label, *column;
    uint64_t bytes;
    uint32_t crc32;
} hr_checksum;

/* In place of hr_job_run: writes nothing, but takes checksums of what the outputs keep. They belong
 * to the job. */
HR_API hr_status hr_job_checksum(hr_job *job, const hr_checksum **checksums, size_t *count);

/* The same, but it runs each batch on the CPU too; or, in a job on the CPU, with the reference
 * kernels. Stops at the first module whose outputs differ, and describes that in *difference, which
 * belongs to the job and is otherwise NULL. The summary has the modules that ran in two ways. */
HR_API hr_status hr_job_validate(hr_job *job, const char **difference);

/* Whether the job reads this file, or has an output that writes it, under any name. */
HR_API bool hr_job_uses(const hr_job *job, const char *path);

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

typedef struct hr_shard {
    uint32_t parts; /* that are written */
    bool is_finished;
    const char *const *inputs; /* that no other shard reads */
    size_t input_count;
} hr_shard;

typedef struct hr_output_file {
    const char *type, *path;
} hr_output_file;

/* Paths are absolute. */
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

typedef struct hr_device {
    const char *backend;
    int32_t number; /* -1 if the backend has no device at all */
    bool is_usable;
    const char *description; /* or why it is not usable */
    /* In bytes a second, for a GPU, if asked for. A copy counts its reads and writes. */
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

#endif
