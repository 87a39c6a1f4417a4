#include "cli/cli.h"

static const char usage[] =
    "Usage: hetreco check JOB.ini [OPTION]...\n"
    "Reports every mistake in a job, its conditions and the headers of its inputs. Reads no\n"
    "events, writes no file and needs no GPU.\n\n"
    "  --set NAME.KEY=VALUE  set or override a key of the section NAME\n"
    "  --backend NAME        short for --set job.backend=NAME\n"
    "  --list-files          print each file that the job needs\n"
    "  --job                 print the job as one file, with its includes and defaults\n"
    "  --help                show this text\n";

enum { OPTION_LIST_FILES = FIRST_OWN_OPTION, OPTION_JOB };

static bool take_option(void *context, int option, const char *value)
{
    (void)value;
    hr_explanation *what = context;
    const hr_explanation chosen = option == OPTION_JOB ? HR_EXPLAIN_TEXT : HR_EXPLAIN_FILES;
    const bool clashes = *what != HR_EXPLAIN_VERDICT && *what != chosen;
    if (clashes)
        console_error("give either --list-files or --job");
    *what = chosen;
    return !clashes;
}

static int check(void *context, const hr_job_options *options, char **operands)
{
    (void)operands;
    const hr_explanation *what = context;
    return exit_status(hr_explain_job(options, *what, stdout));
}

int command_check(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        JOB_OPTIONS,
        {"list-files", no_argument, NULL, OPTION_LIST_FILES},
        {"job", no_argument, NULL, OPTION_JOB},
        {0},
    };
    hr_explanation what = HR_EXPLAIN_VERDICT;
    const struct command command = {
        .name = "check",
        .usage = usage,
        .options = options,
        .take_option = take_option,
        .execute = check,
        ONE_JOB_FILE,
        .context = &what,
    };
    return command_main(&command, argc, argv);
}
