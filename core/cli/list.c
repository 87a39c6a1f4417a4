#include "cli/cli.h"

static const char usage[] =
    "Usage: hetreco list [plugins | modules | products | chains | backends]\n"
    "Lists what is installed or in HETRECO_PLUGIN_PATH. 'hetreco describe' says more of each.\n\n"
    "  --help  show this text\n";

static int list(void *context, const hr_job_options *options, char **operands)
{
    (void)context;
    return exit_status(hr_list(options, operands[0], stdout));
}

int command_list(int argc, char **argv)
{
    static const struct option options[] = {HELP_OPTION, {0}};
    const struct command command = {
        .name = "list",
        .usage = usage,
        .options = options,
        .execute = list,
        .most_operands = 1,
        .operands = "at most one kind of thing",
    };
    return command_main(&command, argc, argv);
}
