#include "base/file.h"
#include "cli/cli.h"

#include <string.h>
#include <sys/stat.h>

static const char usage[] =
    "Usage: hetreco run JOB.ini [OPTION]...\n"
    "Runs a job, and prints a summary to standard error.\n\n"
    "  --set NAME.KEY=VALUE  set or override a key of the section NAME\n"
    "  --report FILE         write events, times, bytes, memory and problems there, as JSON\n"
    "  --trace FILE          write what each thread and GPU queue did, for Perfetto\n"
    "  --help                show this text\n";

enum { OPTION_REPORT = FIRST_OWN_OPTION, OPTION_TRACE };

struct run {
    const char *report_path, *trace_path;
    FILE *report, *trace;
    bool has_started;
};

static bool take_option(void *context, int option, const char *value)
{
    struct run *run = context;
    if (strcmp(value, "-") == 0)
        value = "/dev/stdout";
    if (option == OPTION_TRACE) {
        run->trace_path = value;
    } else {
        run->report_path = value;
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
        .execute_job = run_job,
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
