/* What the subcommands of `hetreco` share. */
#ifndef CORE_CLI_CLI_H
#define CORE_CLI_CLI_H

#include "private.h"

#include <hetreco/module.h>

#include <getopt.h>
#include <limits.h>
#include <stdio.h>

enum {
    EXIT_DIFFERENT = 1,
    EXIT_USAGE = 2,
    /* An input or the install is of no use; or a command that compares has failed in any way. */
    EXIT_TROUBLE = 2,
    EXIT_SIGNAL_BASE = 128,
};

/* Each takes the arguments from its own name on, and returns the exit status. */
int command_run(int argc, char **argv);
int command_check(int argc, char **argv);
int command_graph(int argc, char **argv);
int command_list(int argc, char **argv);
int command_describe(int argc, char **argv);
int command_validate(int argc, char **argv);
int command_bench(int argc, char **argv);
int command_devices(int argc, char **argv);
int command_selftest(int argc, char **argv);
int command_new_plugin(int argc, char **argv);
int command_in_python(int argc, char **argv);

/* command.c ---------------------------------------------------------------------------------- */

struct command {
    const char *name, *usage;
    const struct option *options;
    const char *letters; /* as for getopt, if there are any beside -h */
    bool compares;       /* and so never gives EXIT_FAILURE */
    /* Handles an option other than those below; returns false after complaining. */
    bool (*take_option)(void *context, int option, const char *value);
    /* Returns the exit status. The operands end with NULL, and the first is the options' file. */
    int (*execute)(void *context, const hr_job_options *options, char **operands);
    int least_operands, most_operands;
    const char *operands; /* in words */
    void *context;
};

#define ONE_JOB_FILE .least_operands = 1, .most_operands = 1, .operands = "one job file"

enum { OPTION_HELP = 'h', OPTION_SET = 256, OPTION_JOB_BACKEND, FIRST_OWN_OPTION };
/* clang-format off */
#define HELP_OPTION {"help", no_argument, NULL, OPTION_HELP}
#define JOB_OPTIONS \
    {"set", required_argument, NULL, OPTION_SET}, \
    {"backend", required_argument, NULL, OPTION_JOB_BACKEND}
/* clang-format on */

int command_main(const struct command *command, int argc, char **argv);
/* The exit status, or a failure if standard output could not take all that it was given. */
int finish_output(int status, int failure);

/* option_value.c ----------------------------------------------------------------------------- */

/* These complain, and return false, on failure. */
bool expect_value(bool is_valid, const char *option, const char *value, const char *expected);
bool parse_seconds(const char *text, double *seconds);
/* `formats` ends with NULL. */
bool parse_format(const char *text, const char *const *formats, const char *in_words, int *format);

/* Reads digits, as far as UINT32_MAX, and returns what follows them; or NULL if there are none. */
const char *parse_count(const char *text, uint32_t *count);

/* job_command.c ------------------------------------------------------------------------------ */

int job_command_execute(const hr_job_options *options, hr_site site,
                        hr_status (*execute)(void *context, hr_job *job), void *context);
int exit_status(hr_status status);

/* side_file.c -------------------------------------------------------------------------------- */

/* Without a path, nobody has asked for it, and to open or close it does nothing. */
struct side_file {
    const char *option, *path;
    FILE *stream;
};

/* "-" is standard output. */
struct side_file side_file_named(const char *option, const char *value);
bool side_file_is_stdout(const struct side_file *file);
/* On failure, errno has the cause. */
bool side_file_create(struct side_file *file);
/* Creates it, unless that would damage the job; or complains. */
hr_status side_file_open(struct side_file *file, const hr_job *job);
/* Returns the command's exit status, which is a failure if not all was written. */
int side_file_close(struct side_file *file, int status);

/* launcher.c --------------------------------------------------------------------------------- */

/* Takes the value of --shard; or complains. */
bool launcher_take_shard(const char *text, hr_job_options *options);
/* Finds this process's place on its node. */
void launcher_take_local_rank(hr_site *site);

/* crash.c ------------------------------------------------------------------------------------ */

void explain_crashes(void);

/* install.c ---------------------------------------------------------------------------------- */

/* These complain, and return false, on failure. */
/* Finds a file or a folder among the installed plugins. */
bool install_find(const char *name, char path[PATH_MAX]);
/* Prints a path so that make and the shell both read it as one word. */
bool print_for_make(FILE *out, const char *path);

/* console.c: standard error ------------------------------------------------------------------ */

/* If set, it hears of each message too. */
extern void (*console_listener)(hr_severity severity, const char *message);

void console_error(const char *format, ...) HR_PRINTF(1, 2);
void console_warning(const char *format, ...) HR_PRINTF(1, 2);
void console_log(void *context, hr_severity severity, const char *message);
void console_progress(void *context, uint64_t events, uint64_t expected);
void console_clear_progress(void);

/* For "%u event%s". */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* For "%.*f" of events a second, so that a slow job does not show 0. */
static inline int rate_decimals(double rate)
{
    return rate < 10 ? 2 : 0;
}

/* summary.c ---------------------------------------------------------------------------------- */

void summary_print(FILE *out, const hr_summary *summary);

/* report.c ----------------------------------------------------------------------------------- */

/* From here on, the log's messages go into the report too. */
void report_begin(void);
/* Does nothing unless the file is open. */
void report_write(const struct side_file *file, hr_status status, const hr_summary *summary);
/* For a command that has failed before its job was open. */
void report_failed_start(struct side_file *file, int status);
/* As side_file_close. */
int report_end(struct side_file *file, int status);

#endif
