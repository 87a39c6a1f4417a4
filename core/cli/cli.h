/* What the subcommands of `hetreco` share. */
#ifndef CORE_CLI_CLI_H
#define CORE_CLI_CLI_H

#include <hetreco/job.h>

#include <getopt.h>
#include <stdio.h>

enum { EXIT_USAGE = 2, EXIT_SIGNAL_BASE = 128 };

/* Each takes the arguments from its own name on, and returns the exit status. */
int command_run(int argc, char **argv);
int command_bench(int argc, char **argv);

/* job_command.c ------------------------------------------------------------------------------ */

/* A subcommand that takes JOB.ini, --set and --help, and perhaps more. */
struct job_command {
    const char *name, *usage;
    const struct option *options; /* starts with JOB_OPTIONS */
    /* Handles one of the further options; returns false after complaining. */
    bool (*take_option)(void *context, int option, const char *value);
    /* Does the work on the open job. */
    hr_status (*execute)(void *context, hr_job *job);
    void *context;
};

enum { OPTION_HELP = 'h', OPTION_SET = 256, FIRST_OWN_OPTION };
/* clang-format off */
#define JOB_OPTIONS \
    {"help", no_argument, NULL, OPTION_HELP}, {"set", required_argument, NULL, OPTION_SET}
/* clang-format on */

int job_command_main(const struct job_command *command, int argc, char **argv);

/* console.c: standard error ------------------------------------------------------------------ */

void console_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
void console_log(void *context, hr_severity severity, const char *message);
void console_progress(void *context, uint64_t events, uint64_t expected);
void console_clear_progress(void);

/* summary.c ---------------------------------------------------------------------------------- */

void summary_print(FILE *out, const hr_summary *summary);
void summary_print_json(FILE *out, const hr_summary *summary);

#endif
