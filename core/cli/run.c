#include "base/file.h"
#include "base/shard_name.h"
#include "cli/cli.h"

#include <string.h>

static const char usage[] =
    "Usage: hetreco run JOB.ini [OPTION]...\n"
    "Runs a job, and prints a summary to standard error.\n\n"
    "  --set NAME.KEY=VALUE  set or override a key of the section NAME\n"
    "  --backend NAME        short for --set job.backend=NAME\n"
    "  --shard I/N           do share I of N, from 0, and write it to FILE.shardIofN/, in parts\n"
    "  --shard auto          take I and N from Slurm or from an MPI launcher\n"
    "  --resume              go on after the shard's last part\n"
    "  --sandbox FOLDER      take the job's files from there, as 'submit' has it on HTCondor\n"
    "  --report FILE         write events, times, bytes, memory and problems there, as JSON\n"
    "  --trace FILE          write what each thread and GPU queue did, for Perfetto\n"
    "  --help                show this text\n\n"
    "All else is a key, as in --set job.max_events=100 or --set job.threads=4. 'hetreco graph'\n"
    "shows a job's sections, and 'hetreco describe' their keys.\n";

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
    struct side_file report, trace;
    char renamed_report[PATH_MAX], renamed_trace[PATH_MAX];
    bool has_started;
};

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
        run->trace = side_file_named("--trace", value);
        break;
    default:
        run->report = side_file_named("--report", value);
        report_begin();
    }
    return true;
}

static hr_status open_side_files(struct run *run, const hr_job *job)
{
    const hr_status status = side_file_open(&run->report, job);
    if (status != HR_OK)
        return status;
    if (run->report.path && run->trace.path && file_is_same(run->report.path, run->trace.path)) {
        console_error("--report and --trace both name %s", run->trace.path);
        return HR_BAD_JOB;
    }
    return side_file_open(&run->trace, job);
}

static hr_status run_job(void *context, hr_job *job)
{
    struct run *run = context;
    run->has_started = true;
    if (hr_job_summary(job)->was_finished) {
        fprintf(stderr, "%s is finished already.\n", hr_job_summary(job)->shard);
        return HR_OK;
    }
    hr_status status = open_side_files(run, job);
    if (run->trace.stream)
        hr_job_trace(job, run->trace.stream);
    if (status == HR_OK)
        status = hr_job_run(job);
    console_clear_progress();
    if (status == HR_OK || status == HR_STOPPED)
        summary_print(stderr, hr_job_summary(job));
    report_write(&run->report, status, hr_job_summary(job));
    return status;
}

/* Ranks share one command line, so report.json becomes report.shard03of10.json. */
static void name_for_shard(struct side_file *file, const hr_job_options *options,
                           char renamed[PATH_MAX])
{
    if (!file->path || side_file_is_stdout(file))
        return;
    const char *dot = strrchr(basename(file->path), '.');
    const char *extension = dot ? dot : strchr(file->path, '\0');
    snprintf(renamed, PATH_MAX, "%.*s.%s%s", (int)(extension - file->path), file->path,
             shard_name(options->shard, options->shard_count).text, extension);
    file->path = renamed;
}

static int execute(void *context, const hr_job_options *common, char **operands)
{
    (void)operands;
    struct run *run = context;
    hr_job_options options = *common;
    options.resume = run->resume;
    if (!run->shard && (run->resume || run->sandbox)) {
        console_error("--%s needs --shard; a whole job is --shard 0/1",
                      run->resume ? "resume" : "sandbox");
        return EXIT_USAGE;
    }
    if (run->shard && !launcher_take_shard(run->shard, &options))
        return EXIT_USAGE;
    if (run->shard && strcmp(run->shard, "auto") == 0) {
        name_for_shard(&run->report, &options, run->renamed_report);
        name_for_shard(&run->trace, &options, run->renamed_trace);
    }
    hr_site site = {.sandbox = run->sandbox};
    if (run->shard)
        launcher_take_local_rank(&site);
    return job_command_execute(&options, site, run_job, run);
}

int command_run(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        JOB_OPTIONS,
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
    if (status != 0 && !run.has_started)
        report_failed_start(&run.report, status);
    return side_file_close(&run.trace, report_end(&run.report, status));
}
