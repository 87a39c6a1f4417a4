#include "base/file.h"
#include "base/shard_name.h"
#include "cli/cli.h"

#include <string.h>
#include <sys/stat.h>

static const char usage[] =
    "Usage: hetreco run JOB.ini [OPTION]...\n"
    "Runs a job, and prints a summary to standard error.\n\n"
    "  --set NAME.KEY=VALUE  set or override a key of the section NAME\n"
    "  --shard I/N           do share I of N, from 0, and write it to FILE.shardIofN/, in parts\n"
    "  --shard auto          take I and N from Slurm or from an MPI launcher\n"
    "  --resume              go on after the shard's last part\n"
    "  --sandbox FOLDER      take the job's files from there, as 'submit' has it on HTCondor\n"
    "  --report FILE         write events, times, bytes, memory and problems there, as JSON\n"
    "  --trace FILE          write what each thread and GPU queue did, for Perfetto\n"
    "  --help                show this text\n";

enum {
    OPTION_REPORT = FIRST_OWN_OPTION,
    OPTION_TRACE,
    OPTION_SHARD,
    OPTION_RESUME,
    OPTION_SANDBOX
};

struct run {
    const char *shard, *sandbox;
    bool resume;
    const char *report_path, *trace_path;
    char renamed_report[PATH_MAX], renamed_trace[PATH_MAX];
    FILE *report, *trace;
    bool has_started;
};

static const char *side_path(const char *value)
{
    return strcmp(value, "-") == 0 ? "/dev/stdout" : value;
}

static bool take_option(void *context, int option, const char *value)
{
    struct run *run = context;
    switch (option) {
    case OPTION_SHARD:
        run->shard = value;
        break;
    case OPTION_RESUME:
        run->resume = true;
        break;
    case OPTION_SANDBOX:
        run->sandbox = value;
        break;
    case OPTION_TRACE:
        run->trace_path = side_path(value);
        break;
    default:
        run->report_path = side_path(value);
        report_begin();
    }
    return true;
}

static bool open_side_files(struct run *run, const hr_job *job)
{
    if (run->report_path && !(run->report = side_file_open(job, "--report", run->report_path)))
        return false;
    if (run->report && run->trace_path && file_is_same(run->report_path, run->trace_path)) {
        console_error("--report and --trace both name %s", run->trace_path);
        return false;
    }
    return !run->trace_path || (run->trace = side_file_open(job, "--trace", run->trace_path));
}

static hr_status run_job(void *context, hr_job *job)
{
    struct run *run = context;
    run->has_started = true;
    if (hr_job_summary(job)->was_finished) {
        fprintf(stderr, "%s is finished already.\n", hr_job_summary(job)->shard);
        return HR_OK;
    }
    const bool can_run = open_side_files(run, job);
    if (run->trace)
        hr_job_trace(job, run->trace);
    const hr_status status = can_run ? hr_job_run(job) : HR_BAD_JOB;
    console_clear_progress();
    if (status == HR_OK || status == HR_STOPPED)
        summary_print(stderr, hr_job_summary(job));
    if (run->report)
        report_print(run->report, status, hr_job_summary(job));
    return status;
}

/* Ranks share one command line, so report.json becomes report.shard03of10.json. */
static const char *name_for_shard(const char *path, const hr_job_options *options,
                                  char renamed[PATH_MAX])
{
    if (!path || strcmp(path, side_path("-")) == 0)
        return path;
    const char *dot = strrchr(basename(path), '.');
    const char *extension = dot ? dot : strchr(path, '\0');
    snprintf(renamed, PATH_MAX, "%.*s.%s%s", (int)(extension - path), path,
             shard_name(options->shard, options->shard_count).text, extension);
    return renamed;
}

static int execute(void *context, const hr_job_options *common, char **operands)
{
    (void)operands;
    struct run *run = context;
    hr_job_options options = *common;
    options.resume = run->resume;
    options.sandbox = run->sandbox;
    if (!run->shard && (run->resume || run->sandbox)) {
        console_error("--%s needs --shard; a whole job is --shard 0/1",
                      run->resume ? "resume" : "sandbox");
        return EXIT_USAGE;
    }
    if (run->shard && !launcher_take_shard(run->shard, &options))
        return EXIT_USAGE;
    if (run->shard && strcmp(run->shard, "auto") == 0) {
        run->report_path = name_for_shard(run->report_path, &options, run->renamed_report);
        run->trace_path = name_for_shard(run->trace_path, &options, run->renamed_trace);
    }
    return job_command_execute(&options, run_job, run);
}

/* The files of such a job are not known, so this replaces nothing but an earlier report. */
static void report_failed_start(struct run *run, int status)
{
    static const hr_summary nothing;
    struct stat file;
    if (stat(run->report_path, &file) == 0 && S_ISREG(file.st_mode) &&
        !report_is_in(run->report_path))
        return;
    run->report = fopen(run->report_path, "we");
    if (run->report)
        report_print(run->report, status == EXIT_USAGE ? HR_BAD_JOB : HR_FAILED, &nothing);
}

int command_run(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        SET_OPTION,
        {"shard", required_argument, NULL, OPTION_SHARD},
        {"resume", no_argument, NULL, OPTION_RESUME},
        {"sandbox", required_argument, NULL, OPTION_SANDBOX},
        {"report", required_argument, NULL, OPTION_REPORT},
        {"trace", required_argument, NULL, OPTION_TRACE},
        {0},
    };
    struct run run = {0};
    const struct command command = {
        .name = "run",
        .usage = usage,
        .options = options,
        .take_option = take_option,
        .execute = execute,
        ONE_JOB_FILE,
        .context = &run,
    };
    const int status = command_main(&command, argc, argv);
    if (run.report_path && !run.has_started && status != 0)
        report_failed_start(&run, status);
    bool is_written = side_file_close(run.report, run.report_path);
    is_written &= side_file_close(run.trace, run.trace_path);
    return status == 0 && !is_written ? exit_status(HR_FAILED) : status;
}
