#include "submit.h"

#include "hdf5/input_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool find_places(struct submission *submission)
{
    if (realpath(program_invocation_name, submission->program) &&
        getcwd(submission->working_folder, sizeof submission->working_folder))
        return true;
    console_error("cannot find %s, or the working directory: %s", program_invocation_name,
                  strerror(errno));
    return false;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool comes_from_shards(const char *output, uint32_t shards)
{
    hid_t file = input_file_open_root(&(struct fault){0}, output);
    const bool names_one =
        H5Aexists_by_name(file, "provenance", shard_name(0, shards).text, H5P_DEFAULT) > 0;
    hdf5_close(&file);
    return names_one;
}

static bool is_merged(const char *output, uint32_t shards)
{
    struct stat merged, shard;
    bool is_newest = stat(output, &merged) == 0 && comes_from_shards(output, shards);
    for (uint32_t i = 0; i < shards && is_newest; i++) {
        char *folder = allocate_text("%s.%s", output, shard_name(i, shards).text);
        is_newest = stat(folder, &shard) == 0 && !is_later(shard.st_mtim, merged.st_mtim);
        free(folder);
    }
    return is_newest;
}

/* A slip in N would do all the work again. */
static void warn_of_other_division(const char *output, uint32_t shards)
{
    const char *name = basename(output);
    char *folder = allocate_text("%.*s", (int)(name - output), output);
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        uint32_t index, count;
        if (shard_name_parse(entry->d_name, &index, &count) && count != shards &&
            strrchr(entry->d_name, '.') == entry->d_name + strlen(name) &&
            strncmp(entry->d_name, name, strlen(name)) == 0) {
            console_warning("%s%s is one of %u shards, which count for nothing among %u", folder,
                            entry->d_name, count, shards);
            break;
        }
    }
    if (entries)
        closedir(entries);
    free(folder);
}

/* As in request_GPUs = 1, --gpus-per-node=1, --gres=gpu or -G 1. */
static bool asks_for_gpus(const struct words *directives)
{
    for (size_t i = 0; i < directives->count; i++)
        if (strcasestr(directives->items[i], "gpus"))
            return true;
    return sbatch_has_option(directives, "gres") || sbatch_has_option(directives, "gpus");
}

static void warn_of_missing_gpus(const struct request *request, const char *backend)
{
    const bool has_gpus = request->gpus || asks_for_gpus(&request->directives);
    if (!has_gpus && strcmp(backend, "cpu") != 0 && strcmp(backend, "auto") != 0)
        console_warning(
            "the job's backend is %s, but no --gpus is given, so its shards may get no GPU",
            backend);
}

static void find_work(struct submission *submission)
{
    const struct request *request = &submission->request;
    const hr_shard_plan *plan = submission->plan;
    for (uint32_t i = 0; i < request->shards; i++)
        submission->pending += !plan->shards[i]->is_finished;
    for (size_t i = 0; i < plan->output_count && !request->leaves_shards; i++) {
        const hr_output_file *output = &plan->outputs[i];
        if (!can_merge(output))
            console_warning("%s is no event file, and so stays in shards", output->path);
        else if (submission->pending > 0 || !is_merged(output->path, request->shards))
            submission->merges = true;
    }
}

static void print_state(FILE *out, const struct submission *submission)
{
    const uint32_t count = submission->request.shards;
    uint32_t begun = 0;
    for (uint32_t i = 0; i < count; i++)
        begun +=
            !submission->plan->shards[i]->is_finished && submission->plan->shards[i]->parts > 0;
    char *done = shard_numbers(submission, true), *to_run = shard_numbers(submission, false);
    fprintf(out, "Done: %u of %u shards%s%s\n", count - submission->pending, count,
            *done ? ": " : "", done);
    if (submission->pending == 0)
        fputs(submission->merges ? "Only the merge is left.\n" : "Nothing is left to do.\n", out);
    else if (begun > 0)
        fprintf(out, "To run: %s, of which %u will resume\n", to_run, begun);
    else
        fprintf(out, "To run: %s\n", to_run);
    free(done);
    free(to_run);
}

static bool write_and_submit(struct submission *submission)
{
    const struct request *request = &submission->request;
    if (!request->is_dry_run && hr_prepare_shards(submission->plan) != HR_OK)
        return false;
    if (!request->is_dry_run && mkdir(submission->folder, 0777) != 0 && errno != EEXIST)
        submission_fail(submission, submission->folder);
    if (!submission->has_failed)
        request->system->write(submission);
    return !submission->has_failed && (request->is_dry_run || request->system->submit(submission));
}

static void submit_plan(void *context, const hr_shard_plan *plan)
{
    struct submission *submission = context;
    submission->plan = plan;
    submission->folder = allocate_text("%s.submit", plan->outputs[0].path);
    if (submission->request.system->accepts(submission)) {
        warn_of_other_division(plan->outputs[0].path, submission->request.shards);
        warn_of_missing_gpus(&submission->request, plan->backend);
        find_work(submission);
        print_state(submission->request.is_dry_run ? stderr : stdout, submission);
        if ((submission->pending > 0 || submission->merges) && !write_and_submit(submission))
            submission->status = EXIT_FAILURE;
    } else {
        submission->status = EXIT_USAGE;
    }
    free(submission->folder);
}

static int execute(void *context, const hr_job_options *common, char **operands)
{
    (void)operands;
    struct submission *submission = context;
    if (submission->request.shards == 0 || !submission->request.system) {
        console_error("--shards N and --to SYSTEM are both needed; see 'hetreco submit --help'");
        return EXIT_USAGE;
    }
    if (!find_places(submission))
        return EXIT_FAILURE;
    hr_job_options options = *common;
    options.context = submission;
    options.shard_count = submission->request.shards;
    submission->options = &options;
    const hr_status status = hr_plan_shards(&options, submit_plan);
    submission->options = NULL;
    return status == HR_OK ? submission->status : exit_status(status);
}

static bool take_option(void *context, int option, const char *value)
{
    struct submission *submission = context;
    return request_take_option(&submission->request, option, value);
}

int command_submit(int argc, char **argv)
{
    struct submission submission = {0};
    const struct command command = {
        .name = "submit",
        .usage = submit_usage,
        .options = submit_options,
        .take_option = take_option,
        .execute = execute,
        ONE_JOB_FILE,
        .context = &submission,
    };
    const int status = command_main(&command, argc, argv);
    words_free(&submission.request.directives);
    words_free(&submission.request.merge_directives);
    words_free(&submission.request.shared);
    return status;
}
