/* An array with a task for each shard, on a shared file system; and a job that merges after it. */
#include "submit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool accepts_directives(const struct words *directives)
{
    for (size_t i = 0; i < directives->count; i++) {
        const char *directive = directives->items[i];
        if (*directive != '-') {
            console_error("'%s' is not an option of sbatch, such as --account=cms", directive);
            return false;
        }
        if (strncmp(directive, "--array", 7) == 0 || strncmp(directive, "-a", 2) == 0) {
            console_error("'%s': the array has the shards that are not done; to limit how many run "
                          "at a time, use --at-once",
                          directive);
            return false;
        }
    }
    return true;
}

static bool accepts(const struct submission *submission)
{
    const struct request *request = &submission->request;
    if (request->bundle || request->shared.count > 0) {
        console_error("--bundle and --shared are for HTCondor: Slurm's nodes must see the files");
        return false;
    }
    if (strpbrk(submission->folder, "%\\")) {
        console_error(
            "Slurm would take the %% or \\ in %s for a pattern, and find no place for the "
            "logs; give the first output another path",
            submission->folder);
        return false;
    }
    return accepts_directives(&request->directives) &&
           accepts_directives(&request->merge_directives);
}

static void print_directives(FILE *out, const struct words *directives)
{
    for (size_t i = 0; i < directives->count; i++)
        fprintf(out, "#SBATCH %s\n", directives->items[i]);
}

/* The user's come last, and so have the last word. */
static void print_common_directives(FILE *out, const struct request *request)
{
    if (request->minutes > 0)
        fprintf(out, "#SBATCH --time=%u:%02u:00\n", request->minutes / 60, request->minutes % 60);
    if (request->partition)
        fprintf(out, "#SBATCH --partition=%s\n", request->partition);
    print_directives(out, &request->directives);
}

static void print_run_command(FILE *out, const struct submission *submission, int digits)
{
    const hr_job_options *options = submission->options;
    const uint32_t count = submission->request.shards;
    fprintf(out, "\nshard=shard$(printf %%0%dd \"$SLURM_ARRAY_TASK_ID\")of%u\ncd ", digits, count);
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

static void print_shards(FILE *out, const struct submission *submission)
{
    const struct request *request = &submission->request;
    const int digits = snprintf(NULL, 0, "%u", request->shards);
    fputs("#!/bin/sh\n#SBATCH --job-name=", out);
    print_job_name(out, submission);
    fputs("\n#SBATCH --array=", out);
    print_shard_numbers(out, submission, false);
    if (request->at_once > 0)
        fprintf(out, "%%%u", request->at_once);
    fprintf(out, "\n#SBATCH --output=shard%%%daof%u.log\n", digits, request->shards);
    fputs("#SBATCH --open-mode=append\n#SBATCH --requeue\n", out);
    if (request->cpus > 0)
        fprintf(out, "#SBATCH --cpus-per-task=%u\n", request->cpus);
    if (request->gpus)
        fprintf(out, "#SBATCH --gres=gpu:%s\n", request->gpus);
    if (request->megabytes > 0)
        fprintf(out, "#SBATCH --mem=%" PRIu64 "M\n", request->megabytes);
    print_common_directives(out, request);
    /* The login node's value would hold the shards to as many threads. */
    fputs("\nunset OMP_NUM_THREADS", out);
    print_run_command(out, submission, digits);
}

static void print_merge(FILE *out, const struct submission *submission)
{
    fputs("#!/bin/sh\n#SBATCH --job-name=", out);
    print_job_name(out, submission);
    fputs("-merge\n#SBATCH --output=merge.log\n", out);
    print_common_directives(out, &submission->request);
    print_directives(out, &submission->request.merge_directives);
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

/* `after` may be NULL. */
static bool submit_script(const struct submission *submission, const char *script,
                          const char *after, char id[NAME_MAX])
{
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
    if (submission->pending > 0 && !submit_script(submission, "shards.sh", NULL, array))
        return false;
    char *after = submission->pending > 0 ? allocate_text("--dependency=afterany:%s", array) : NULL;
    const bool is_submitted =
        !submission->merges || submit_script(submission, "merge.sh", after, merge);
    free(after);
    return is_submitted;
}

const struct batch_system slurm = {
    .name = "slurm",
    .accepts = accepts,
    .write = write_scripts,
    .submit = submit,
};
