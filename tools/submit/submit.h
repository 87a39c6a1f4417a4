/* `hetreco submit`. Its scripts and logs go into the folder FILE.submit, beside the first output.
 */
#ifndef TOOLS_SUBMIT_H
#define TOOLS_SUBMIT_H

#include "base/shard_name.h"
#include "tools.h"
#include "words.h"

/* What the command line asks for. A zero stands for "not given". */
struct request {
    const struct batch_system *system;
    uint32_t shards, at_once, cpus, minutes;
    uint64_t megabytes;
    const char *gpus, *partition, *bundle;
    struct words directives, merge_directives, shared;
    bool is_dry_run, leaves_shards;
};

struct submission {
    struct request request;
    const hr_job_options *options;
    const hr_shard_plan *plan;
    char program[PATH_MAX], working_folder[PATH_MAX];
    char *folder;
    uint32_t pending; /* shards */
    bool merges;
    bool has_failed; /* in writing */
    int status;
};

/* These complain, and return false, on failure. */
struct batch_system {
    const char *name;
    /* Whether it can do what is asked. */
    bool (*accepts)(const struct submission *submission);
    /* Writes the scripts, or prints them. */
    void (*write)(struct submission *submission);
    bool (*submit)(const struct submission *submission);
};

extern const struct batch_system slurm, htcondor;

/* options.c */
extern const char submit_usage[];
extern const struct option submit_options[];
bool request_take_option(struct request *request, int option, const char *value);

/* script.c */
/* The first failure is complained of, and kept in the submission. */
void submission_fail(struct submission *submission, const char *path);
/* Has `print` write a file of the submission's folder; or, in a dry run, to standard output. */
void script_write(struct submission *submission, const char *name,
                  void (*print)(FILE *out, const struct submission *submission));
/* Whether it is not empty, and has only letters, digits and these. */
bool is_plain(const char *text, const char *punctuation);
/* Prints a text so that a shell reads it as one word. */
void print_word(FILE *out, const char *text);
/* Those that are finished, or the others, as in "0-3,7"; for the caller to free. */
char *shard_numbers(const struct submission *submission, bool finished);
/* Whether an output is an event file. */
bool can_merge(const hr_output_file *output);
void print_merge_commands(FILE *out, const struct submission *submission);
/* Runs a program in the submission's folder, and keeps the first line that it prints, if asked. */
bool submission_run(const struct submission *submission, const char *const *arguments,
                    char answer[NAME_MAX]);

/* sbatch.c */
/* By its long name, without the dashes. */
bool sbatch_has_option(const struct words *directives, const char *name);
/* Unsets each variable, such as SBATCH_PARTITION, that would override one of these. */
void sbatch_unset_overrides(const struct words *directives);

/* sandbox.c: makes trees of links to the files that travel with an HTCondor job. */
#define SANDBOX_JOB "hetreco-submitted.ini"
void sandbox_make(struct submission *submission);

#endif
