/* An array with a task for each shard, on a shared file system; and a job that merges after it. */
#include "submit.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* For the caller to free. */
static char *job_name(const struct submission *submission)
{
    char *name = allocate_text("hetreco-%s", basename(submission->options->file));
    char *extension = strrchr(name, '.');
    if (extension && strcmp(extension, ".ini") == 0)
        *extension = '\0';
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("_-.", *c))
            *c = '_';
    return name;
}

static void add_all(struct words *directives, const struct words *more)
{
    for (size_t i = 0; i < more->count; i++)
        words_add(directives, "%s", more->items[i]);
}

/* The user's come last, and so have the last word. */
static void add_common_directives(struct words *directives, const struct request *request)
{
    if (request->minutes > 0)
        words_add(directives, "--time=%u:%02u:00", request->minutes / 60, request->minutes % 60);
    if (request->partition)
        words_add(directives, "--partition=%s", request->partition);
    add_all(directives, &request->directives);
}

static int digits_of(uint32_t number)
{
    return snprintf(NULL, 0, "%u", number);
}

static struct words directives_of_shards(const struct submission *submission)
{
    const struct request *request = &submission->request;
    struct words directives = {0};
    char *name = job_name(submission), *array = shard_numbers(submission, false);
    words_add(&directives, "--job-name=%s", name);
    if (request->at_once > 0)
        words_add(&directives, "--array=%s%%%u", array, request->at_once);
    else
        words_add(&directives, "--array=%s", array);
    words_add(&directives, "--output=shard%%%daof%u.log", digits_of(request->shards),
              request->shards);
    words_add(&directives, "--open-mode=append");
    words_add(&directives, "--requeue");
    if (request->cpus > 0)
        words_add(&directives, "--cpus-per-task=%u", request->cpus);
    if (request->gpus)
        words_add(&directives, "--gres=gpu:%s", request->gpus);
    if (request->megabytes > 0)
        words_add(&directives, "--mem=%" PRIu64 "M", request->megabytes);
    add_common_directives(&directives, request);
    free(array);
    free(name);
    return directives;
}

static struct words directives_of_merge(const struct submission *submission)
{
    struct words directives = {0};
    char *name = job_name(submission);
    words_add(&directives, "--job-name=%s-merge", name);
    words_add(&directives, "--output=merge.log");
    add_common_directives(&directives, &submission->request);
    add_all(&directives, &submission->request.merge_directives);
    free(name);
    return directives;
}

static bool accepts_directives(const struct words *directives)
{
    for (size_t i = 0; i < directives->count; i++) {
        if (*directives->items[i] != '-') {
            console_error("'%s' is not an option of sbatch, such as --account=cms",
                          directives->items[i]);
            return false;
        }
    }
    if (!sbatch_has_option(directives, "array"))
        return true;
    console_error("no directive can set the array, which has the shards that are not done; to "
                  "limit how many run at a time, use --at-once");
    return false;
}

/* Takes the directives. sbatch would refuse those of the merge only when the shards are queued. */
static bool accepts_memory(struct words directives, const char *whose)
{
    const int kinds = sbatch_has_option(&directives, "mem") +
                      sbatch_has_option(&directives, "mem-per-cpu") +
                      sbatch_has_option(&directives, "mem-per-gpu");
    if (kinds > 1)
        console_error("Slurm takes only one of --mem (or --memory), --mem-per-cpu and "
                      "--mem-per-gpu, and %s would get several",
                      whose);
    words_free(&directives);
    return kinds <= 1;
}

static bool accepts(const struct submission *submission)
{
    const struct request *request = &submission->request;
    if (request->bundle || request->shared.count > 0) {
        console_error("--bundle and --shared are for HTCondor: Slurm's nodes must see the files");
        return false;
    }
    if (strpbrk(submission->folder, "%\\")) {
        console_error("Slurm would take the %% or \\ in %s for a pattern, and find no place for "
                      "the logs; give the first output another path",
                      submission->folder);
        return false;
    }
    return accepts_directives(&request->directives) &&
           accepts_directives(&request->merge_directives) &&
           accepts_memory(directives_of_shards(submission), "the shards") &&
           accepts_memory(directives_of_merge(submission), "the merge");
}

/* Takes the directives. */
static void print_head(FILE *out, struct words directives)
{
    fputs("#!/bin/sh\n", out);
    for (size_t i = 0; i < directives.count; i++)
        fprintf(out, "#SBATCH %s\n", directives.items[i]);
    words_free(&directives);
}

static void print_shards(FILE *out, const struct submission *submission)
{
    const hr_job_options *options = submission->options;
    const uint32_t count = submission->request.shards;
    print_head(out, directives_of_shards(submission));
    /* The login node's value would hold the shards to as many threads. */
    fputs("\nunset OMP_NUM_THREADS\n", out);
    fprintf(out, "shard=shard$(printf %%0%dd \"$SLURM_ARRAY_TASK_ID\")of%u\ncd ", digits_of(count),
            count);
    print_word(out, submission->working_folder);
    fputs(" || exit\nexec ", out);
    print_word(out, submission->program);
    fputs(*options->file == '-' ? " run ./" : " run ", out);
    print_word(out, options->file);
    for (size_t i = 0; i < options->setting_count; i++) {
        fputs(" \\\n    --set ", out);
        print_word(out, options->settings[i]);
    }
    fprintf(out, " \\\n    --shard \"$SLURM_ARRAY_TASK_ID/%u\" --resume \\\n    --report ", count);
    print_word(out, submission->plan->outputs[0].path);
    fputs(".\"$shard\"/report.json\n", out);
}

static void print_merge(FILE *out, const struct submission *submission)
{
    print_head(out, directives_of_merge(submission));
    fputs("\nset -e\n", out);
    print_merge_commands(out, submission);
}

static void write_scripts(struct submission *submission)
{
    if (submission->pending > 0)
        script_write(submission, "shards.sh", print_shards);
    if (submission->merges)
        script_write(submission, "merge.sh", print_merge);
}

/* Takes the script's directives. `after` may be NULL. */
static bool submit_script(const struct submission *submission, const char *script,
                          struct words directives, const char *after, char id[NAME_MAX])
{
    sbatch_unset_overrides(&directives);
    words_free(&directives);
    /* It would replace the list of shards, and make an array of the merge. */
    unsetenv("SBATCH_ARRAY_INX");
    const char *const arguments[] = {"sbatch", "--parsable", after ? after : script,
                                     after ? script : NULL, NULL};
    if (!submission_run(submission, arguments, id))
        return false;
    id[strspn(id, "0123456789")] = '\0';
    printf("Submitted %s as job %s.\n", script, id);
    return true;
}

/* The merge follows even if shards fail: it then names them, and does not wait in the queue. */
static bool submit(const struct submission *submission)
{
    char array[NAME_MAX] = "", merge[NAME_MAX] = "";
    if (submission->pending > 0 &&
        !submit_script(submission, "shards.sh", directives_of_shards(submission), NULL, array))
        return false;
    char *after = submission->pending > 0 ? allocate_text("--dependency=afterany:%s", array) : NULL;
    const bool is_submitted =
        !submission->merges ||
        submit_script(submission, "merge.sh", directives_of_merge(submission), after, merge);
    free(after);
    return is_submitted;
}

const struct batch_system slurm = {
    .name = "slurm",
    .accepts = accepts,
    .write = write_scripts,
    .submit = submit,
};
