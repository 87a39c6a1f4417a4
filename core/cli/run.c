#include "cli/cli.h"

static const char usage[] = "Usage: hetreco run JOB.ini [--set NAME.KEY=VALUE]...\n"
                            "Runs a job, and prints a summary to standard error.\n\n"
                            "  --set NAME.KEY=VALUE  set or override a key of the section NAME\n"
                            "  --help                show this text\n";

static hr_status run(void *context, hr_job *job)
{
    (void)context;
    const hr_status status = hr_job_run(job);
    console_clear_progress();
    if (status == HR_OK || status == HR_STOPPED)
        summary_print(stderr, hr_job_summary(job));
    return status;
}

int command_run(int argc, char **argv)
{
    static const struct option options[] = {HELP_OPTION, SET_OPTION, {0}};
    const struct command command = {
        .name = "run",
        .usage = usage,
        .options = options,
        .execute_job = run,
    };
    return command_main(&command, argc, argv);
}
