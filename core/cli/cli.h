/* What the subcommands of `hetreco` share. */
#ifndef CORE_CLI_CLI_H
#define CORE_CLI_CLI_H

#include <hetreco/job.h>

#include <getopt.h>
#include <limits.h>
#include <stdio.h>

enum { EXIT_USAGE = 2, EXIT_SIGNAL_BASE = 128 };

/* Each takes the arguments from its own name on, and returns the exit status. */
int command_run(int argc, char **argv);
int command_bench(int argc, char **argv);
int command_devices(int argc, char **argv);
int command_selftest(int argc, char **argv);
int command_new_plugin(int argc, char **argv);

/* command.c ---------------------------------------------------------------------------------- */

struct command {
    const char *name, *usage;
    const struct option *options;
    /* Handles an option other than --help and --set; returns false after complaining. */
    bool (*take_option)(void *context, int option, const char *value);
    /* One of these does the work: on the open job, if the command takes JOB.ini; or else with the
     * settings, and any operands up to a NULL, returning the exit status. */
    hr_status (*execute_job)(void *context, hr_job *job);
    int (*execute)(void *context, const hr_job_options *options, char **operands);
    bool takes_operands;
    void *context;
};

enum { OPTION_HELP = 'h', OPTION_SET = 256, FIRST_OWN_OPTION };
/* clang-format off */
#define HELP_OPTION {"help", no_argument, NULL, OPTION_HELP}
#define SET_OPTION {"set", required_argument, NULL, OPTION_SET}
/* clang-format on */

int command_main(const struct command *command, int argc, char **argv);
bool parse_seconds(const char *text, double *seconds);

/* job_command.c ------------------------------------------------------------------------------ */

int job_command_execute(const struct command *command, const hr_job_options *options);
int exit_status(hr_status status);

/* crash.c ------------------------------------------------------------------------------------ */

void explain_crashes(void);

/* sdk.c: what plugins are built with --------------------------------------------------------- */

/* These complain, and return false, on failure. */
bool sdk_find(char folder[PATH_MAX]);
/* Prints a path so that make and the shell both read it as one word. */
bool print_for_make(FILE *out, const char *path);

/* console.c: standard error ------------------------------------------------------------------ */

void console_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
void console_log(void *context, hr_severity severity, const char *message);
void console_progress(void *context, uint64_t events, uint64_t expected);
void console_clear_progress(void);

/* summary.c ---------------------------------------------------------------------------------- */

void summary_print(FILE *out, const hr_summary *summary);
void summary_print_json(FILE *out, const hr_summary *summary);

#endif
