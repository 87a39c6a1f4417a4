#include "cli/cli.h"

#include <inttypes.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: hetreco validate JOB.ini [OPTION]...\n"
    "Runs a job on a backend and on the CPU, and names the first module whose output differs.\n"
    "The backend cpu is held against its reference kernels. Writes nothing.\n\n"
    "  --set NAME.KEY=VALUE  set or override a key of the section NAME\n"
    "  --backend NAME        short for --set job.backend=NAME\n"
    "  --help                show this text\n\n"
    "Exit status: 0 the same; 1 different; 2 the job has failed, or nothing was compared.\n";

static void print_agreement(const hr_summary *summary)
{
    for (size_t i = 0; i < summary->step_count; i++) {
        const hr_step_summary *step = summary->steps[i];
        if (step->events == 0)
            printf("[module %s] (%s) saw no event\n", step->name, step->type);
        else
            printf("[module %s] (%s) gives the same bits in %" PRIu64 " event%s\n", step->name,
                   step->type, step->events, plural(step->events));
    }
}

static hr_status validate(void *context, hr_job *job)
{
    bool *differs = context;
    const char *difference;
    const hr_status status = hr_job_validate(job, &difference);
    const hr_summary *summary = hr_job_summary(job);
    console_clear_progress();
    if (status != HR_OK)
        return status;
    printf("On %s: %s\n", summary->backend, summary->device);
    if (difference) {
        puts(difference);
        *differs = true;
        return HR_OK;
    }
    print_agreement(summary);
    for (size_t i = 0; i < summary->step_count; i++)
        if (summary->steps[i]->events > 0)
            return HR_OK;
    console_error("no module with kernels for this backend saw an event, so nothing was compared");
    return HR_FAILED;
}

static int execute(void *context, const hr_job_options *options, char **operands)
{
    (void)context, (void)operands;
    bool differs = false;
    const int status = job_command_execute(options, (hr_site){0}, validate, &differs);
    if (status == EXIT_FAILURE)
        return EXIT_TROUBLE;
    return differs ? EXIT_DIFFERENT : status;
}

int command_validate(int argc, char **argv)
{
    static const struct option options[] = {HELP_OPTION, JOB_OPTIONS, {0}};
    const struct command command = {
        .name = "validate",
        .usage = usage,
        .options = options,
        .compares = true,
        .execute = execute,
        ONE_JOB_FILE,
    };
    return command_main(&command, argc, argv);
}
