/* Opens a command's job, lets signals stop it, and turns its status into the exit status. */
#include "cli/cli.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

static _Atomic(hr_job *) running_job;
static atomic_int caught_signal;

static void stop_job(int signal_number)
{
    caught_signal = signal_number;
    hr_job *job = running_job;
    if (job)
        hr_job_stop(job);
}

static void handle_signals(void)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGXCPU};
    for (size_t i = 0; i < HR_COUNT(stopping); i++) {
        /* A second Ctrl-C ends the program at once. Batch systems repeat the other signals. */
        const unsigned flags = SA_RESTART | (stopping[i] == SIGINT ? SA_RESETHAND : 0);
        const struct sigaction action = {.sa_handler = stop_job, .sa_flags = (int)flags};
        struct sigaction inherited;
        if (sigaction(stopping[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(stopping[i], &action, NULL);
    }
    /* A closed log or a limit on file size should make a write fail, not end the job. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int exit_status(hr_status status)
{
    switch (status) {
    case HR_OK:
        return EXIT_SUCCESS;
    case HR_BAD_JOB:
        return EXIT_USAGE;
    case HR_STOPPED:
        return EXIT_SIGNAL_BASE + caught_signal;
    default:
        return EXIT_FAILURE;
    }
}

int job_command_execute(const hr_job_options *options, hr_site site,
                        hr_status (*execute)(void *context, hr_job *job), void *context)
{
    hr_job *job;
    hr_status status = hr_job_open_at(options, site, &job);
    if (status == HR_OK) {
        running_job = job;
        handle_signals();
        status = execute(context, job);
        running_job = NULL;
        hr_job_close(job);
    }
    return exit_status(status);
}
