/* A DAG with a node for each shard, whose files travel with it; and one that merges, where it was
 * submitted. Only the outputs' own names stand in HTCondor's files, which cannot quote a path. */
#include "submit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_MEGABYTES = 2048, RETRIES = 3 };

static bool accepts_outputs(const hr_shard_plan *plan)
{
    const char *first = plan->outputs[0].path;
    for (size_t i = 0; i < plan->output_count; i++) {
        const char *path = plan->outputs[i].path;
        const size_t length = (size_t)(basename(path) - path);
        if (!is_plain(basename(path), "_-+.")) {
            console_error("%s: on HTCondor, an output's own name can have only letters, digits and "
                          "_-+.",
                          path);
            return false;
        }
        if (length != (size_t)(basename(first) - first) || strncmp(path, first, length) != 0) {
            console_error("%s and %s: HTCondor brings all the outputs back to one folder", first,
                          path);
            return false;
        }
    }
    return true;
}

/* By the events of its log: 000 is its submission, 005 its end, and 009 its removal. */
static bool is_in_queue(const char *log_path)
{
    FILE *log = fopen(log_path, "re");
    if (!log)
        return false;
    bool is_queued = false;
    for (char line[1024]; fgets(line, sizeof line, log);) {
        if (strncmp(line, "000 (", 5) == 0)
            is_queued = true;
        else if (strncmp(line, "005 (", 5) == 0 || strncmp(line, "009 (", 5) == 0)
            is_queued = false;
    }
    fclose(log);
    return is_queued;
}

/* Two copies of a shard would each bring back a folder, one over the other. DAGMan makes its lock
 * only once it runs. */
static bool is_idle(const struct submission *submission)
{
    char *lock = allocate_text("%s/job.dag.lock", submission->folder);
    char *log = allocate_text("%s/job.dag.dagman.log", submission->folder);
    const bool is_locked = access(lock, F_OK) == 0, is_busy = is_locked || is_in_queue(log);
    if (is_busy)
        console_error("the last submission is still in the queue; if it is not, delete %s",
                      is_locked ? lock : log);
    free(lock);
    free(log);
    return !is_busy;
}

static bool accepts_directives(const struct words *directives)
{
    for (size_t i = 0; i < directives->count; i++) {
        const char *directive = directives->items[i];
        if (*directive == '-' || !strchr(directive, '=')) {
            console_error("'%s' is not KEY = VALUE, such as request_disk = 50G", directive);
            return false;
        }
    }
    return true;
}

static bool accepts(const struct submission *submission)
{
    const struct request *request = &submission->request;
    if (request->partition || (request->gpus && strchr(request->gpus, ':'))) {
        console_error("HTCondor has no partitions or types of GPU: use --directive, with "
                      "'requirements = ...' or 'require_gpus = ...'");
        return false;
    }
    if (request->bundle && access(request->bundle, R_OK) != 0) {
        console_error("--bundle: %s: %s", request->bundle, strerror(errno));
        return false;
    }
    return accepts_directives(&request->directives) &&
           accepts_directives(&request->merge_directives) && accepts_outputs(submission->plan) &&
           (request->is_dry_run || is_idle(submission));
}

static void print_dag(FILE *out, const struct submission *submission)
{
    const uint32_t count = submission->request.shards;
    if (submission->merges)
        fputs("JOB merge merge.sub\n", out);
    for (uint32_t i = 0; i < count; i++) {
        const struct shard_name name = shard_name(i, count);
        if (submission->plan->shards[i]->is_finished)
            continue;
        fprintf(out, "\nJOB %s shard.sub\n", name.text);
        fprintf(out, "VARS %s shard=\"%u\" shard_name=\"%s\"\n", name.text, i, name.text);
        if (submission->request.at_once > 0)
            fprintf(out, "CATEGORY %s shards\n", name.text);
        fprintf(out, "RETRY %s %d UNLESS-EXIT %d\n", name.text, RETRIES, EXIT_USAGE);
        if (submission->merges)
            fprintf(out, "PARENT %s CHILD merge\n", name.text);
    }
    if (submission->request.at_once > 0 && submission->pending > 0)
        fprintf(out, "\nMAXJOBS shards %u\n", submission->request.at_once);
}

static void print_shard_folders(FILE *out, const hr_shard_plan *plan)
{
    for (size_t i = 0; i < plan->output_count; i++)
        fprintf(out, "%s%s.$(shard_name)", i > 0 ? ", " : "", basename(plan->outputs[i].path));
    fputc('\n', out);
}

static void print_requests(FILE *out, const struct request *request)
{
    fprintf(out, "request_cpus = %u\n", request->cpus > 0 ? request->cpus : 1);
    fprintf(out, "request_memory = %" PRIu64 "M\n",
            request->megabytes > 0 ? request->megabytes : DEFAULT_MEGABYTES);
    if (request->gpus)
        fprintf(out, "request_gpus = %s\n", request->gpus);
    if (request->minutes > 0)
        fprintf(out, "allowed_execute_duration = %u\n", 60 * request->minutes);
}

static void print_ending(FILE *out, const struct words *directives)
{
    for (size_t i = 0; i < directives->count; i++)
        fprintf(out, "%s\n", directives->items[i]);
    fputs("queue\n", out);
}

static void print_shard_description(FILE *out, const struct submission *submission)
{
    fputs("executable = shard.sh\n"
          "arguments = \"$(shard) $(shard_name)\"\n"
          "initialdir = ..\n",
          out);
    fprintf(out, "submission = %s\n", basename(submission->folder));
    fputs("error = $(submission)/$(shard_name).log\n\n"
          "# The shard's folders go out and come back, so that it resumes after an eviction.\n"
          "should_transfer_files = YES\n"
          "when_to_transfer_output = ON_EXIT_OR_EVICT\n"
          "folders = ",
          out);
    print_shard_folders(out, submission->plan);
    fputs("transfer_input_files = $(submission)/travel/common, "
          "$(submission)/travel/$(shard_name), $(folders)\n"
          "transfer_output_files = $(folders)\n\n",
          out);
    print_requests(out, &submission->request);
    print_ending(out, &submission->request.directives);
}

static void print_plugin_path(FILE *out, const hr_shard_plan *plan)
{
    for (size_t i = 0; i < plan->plugin_folder_count; i++) {
        fputs(i == 0 ? "export HETRECO_PLUGIN_PATH=" : ":", out);
        fputs("\"$sandbox\"", out);
        print_word(out, plan->plugin_folders[i]);
        fputc(':', out);
        print_word(out, plan->plugin_folders[i]);
    }
    fputs(plan->plugin_folder_count > 0 ? "\n" : "", out);
}

/* A job gets none of the submitter's environment, and this install may need its libraries. */
static void print_library_path(FILE *out)
{
    const char *path = getenv("LD_LIBRARY_PATH");
    if (!path || !*path)
        return;
    fputs("export LD_LIBRARY_PATH=", out);
    print_word(out, path);
    fputs("\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"\n", out);
}

static void print_shard_script(FILE *out, const struct submission *submission)
{
    fputs("#!/bin/sh\n"
          "# Runs in the node's scratch folder. Each file has come under its absolute path.\n"
          "set -e\n"
          "sandbox=$PWD/common/root\n"
          "cp -Rlf \"$2/root\" common\n",
          out);
    if (submission->request.bundle)
        fputs("mkdir -p install\n"
              "tar -xzf common/bundle.tar.gz -C install --strip-components 1\n",
              out);
    else
        print_library_path(out);
    print_plugin_path(out, submission->plan);
    fputs("exec ", out);
    print_word(out, submission->request.bundle ? "install/bin/hetreco" : submission->program);
    fputs(" run \"$sandbox\"", out);
    print_word(out, submission->plan->job_folder);
    fprintf(out,
            "/" SANDBOX_JOB " \\\n    --sandbox \"$sandbox\" --shard \"$1/%u\" --resume \\\n"
            "    --report \"./%s.$2/report.json\"\n",
            submission->request.shards, basename(submission->plan->outputs[0].path));
}

static void print_merge_description(FILE *out, const struct submission *submission)
{
    fputs("universe = local\nexecutable = merge.sh\nerror = merge.log\n", out);
    fprintf(out, "request_memory = %dM\n", DEFAULT_MEGABYTES);
    print_ending(out, &submission->request.merge_directives);
}

static void print_merge_script(FILE *out, const struct submission *submission)
{
    fputs("#!/bin/sh\nset -e\n", out);
    print_library_path(out);
    print_merge_commands(out, submission);
}

static void write_scripts(struct submission *submission)
{
    if (submission->pending > 0) {
        script_write(submission, "shard.sub", print_shard_description);
        script_write(submission, "shard.sh", print_shard_script);
    }
    if (submission->merges) {
        script_write(submission, "merge.sub", print_merge_description);
        script_write(submission, "merge.sh", print_merge_script);
    }
    script_write(submission, "job.dag", print_dag);
    if (!submission->request.is_dry_run)
        sandbox_make(submission);
}

/* With -force it passes over the rescue file of an earlier DAG, since the shards know better. */
static bool submit(const struct submission *submission)
{
    static const char *const arguments[] = {"condor_submit_dag", "-force", "job.dag", NULL};
    return submission_run(submission, arguments, NULL);
}

const struct batch_system htcondor = {
    .name = "htcondor",
    .accepts = accepts,
    .write = write_scripts,
    .submit = submit,
};
