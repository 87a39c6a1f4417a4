#include "cli/cli.h"

#include <inttypes.h>

static const char usage[] =
    "Usage: hetreco validate JOB.ini [OPTION]...\n"
    "Runs a job on a backend and on the CPU, and names the first module whose output differs.\n"
    "The backend cpu is held against its reference kernels. Writes nothing.\n\n"
    "  --backend NAME        the backend to test (the job's)\n"
    "  --set NAME.KEY=VALUE  set or override a key of the section NAME\n"
    "  --help                show this text\n";

static void print_agreement(const hr_summary *summary)
{
    for (size_t i = 0; i < summary->step_count; i++) {
        const hr_step_summary *step = summary->steps[i];
        if (step->events == 0)
            printf("[module %s] (%s) saw no event\n", step->name, step->type);
        else
            printf("[module %s] (%s) gives the same bits in %" PRIu64 " events\n", step->name,
                   step->type, step->events);
    }
}

static hr_status validate(void *context, hr_job *job)
{
    (void)context;
    const char *difference;
    const hr_status status = hr_job_validate(job, &difference);
    const hr_summary *summary = hr_job_summary(job);
    console_clear_progress();
    if (status != HR_OK)
        return status;
    printf("On %s: %s\n", summary->backend, summary->device);
    if (difference) {
        puts(difference);
        return HR_FAILED;
    }
    print_agreement(summary);
    for (size_t i = 0; i < summary->step_count; i++)
        if (summary->steps[i]->events > 0)
            return HR_OK;
    console_error("no module with kernels for this backend saw an event, so nothing was compared");
    return HR_FAILED;
}

int command_validate(int argc, char **argv)
{
    static const struct option options[] = {HELP_OPTION, SET_OPTION, BACKEND_OPTION, {0}};
    const struct command command = {
        .name = "validate",
        .usage = usage,
        .options = options,
        .execute_job = validate,
        ONE_JOB_FILE,
    };
    return command_main(&command, argc, argv);
}
