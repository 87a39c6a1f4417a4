/* From a command line to an open job, and from its status to the exit status. */
#include "cli/cli.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { KEEP_GOING = -1 };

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

static int parse(const struct job_command *command, int argc, char **argv, const char **settings,
                 hr_job_options *options)
{
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, ":h", command->options, NULL)) != -1;) {
        if (option == OPTION_HELP) {
            fputs(command->usage, stdout);
            return EXIT_SUCCESS;
        }
        if (option == '?' || option == ':') {
            console_error("%s '%s'; see 'hetreco %s --help'",
                          option == '?' ? "unknown option" : "a value must follow",
                          argv[optind - 1], command->name);
            return EXIT_USAGE;
        }
        if (option == OPTION_SET)
            settings[options->setting_count++] = optarg;
        else if (!command->take_option(command->context, option, optarg))
            return EXIT_USAGE;
    }
    if (optind != argc - 1) {
        console_error("expected one job file; see 'hetreco %s --help'", command->name);
        return EXIT_USAGE;
    }
    options->file = argv[optind];
    return KEEP_GOING;
}

static int execute(const struct job_command *command, const hr_job_options *options)
{
    hr_job *job;
    hr_status status = hr_job_open(options, &job);
    if (status == HR_OK) {
        running_job = job;
        handle_signals();
        status = command->execute(command->context, job);
        running_job = NULL;
        hr_job_close(job);
    }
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

int job_command_main(const struct job_command *command, int argc, char **argv)
{
    const char **settings = calloc((size_t)argc, sizeof *settings);
    if (!settings) {
        console_error("out of memory");
        return EXIT_FAILURE;
    }
    hr_job_options options = {
        .size = sizeof options,
        .settings = settings,
        .log = console_log,
        .progress = console_progress,
    };
    int status = parse(command, argc, argv, settings, &options);
    if (status == KEEP_GOING)
        status = execute(command, &options);
    free(settings);
    return status;
}
