#include "cli/cli.h"

static const char usage[] =
    "Usage: hetreco describe NAME... [OPTION]...\n"
    "Shows the keys, ports, problems and columns of a module such as ecal.weights, a product\n"
    "type, a whole plugin, a backend, or the section job.\n\n"
    "  --format FORMAT  text (the default) or markdown\n"
    "  --help           show this text\n";

static bool take_format(void *format, int option, const char *value)
{
    static const char *const formats[] = {
        [HR_AS_TEXT] = "text", [HR_AS_MARKDOWN] = "markdown", NULL};
    (void)option;
    return parse_format(value, formats, "text or markdown", format);
}

static int describe(void *context, const hr_job_options *options, char **names)
{
    const int *format = context;
    hr_status status = HR_OK;
    for (; *names && status == HR_OK; names++)
        status = hr_describe(options, *names, (hr_style)*format, stdout);
    return exit_status(status);
}

int command_describe(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        {"format", required_argument, NULL, FIRST_OWN_OPTION},
        {0},
    };
    int format = HR_AS_TEXT;
    const struct command command = {
        .name = "describe",
        .usage = usage,
        .options = options,
        .take_option = take_format,
        .execute = describe,
        .least_operands = 1,
        .most_operands = INT_MAX,
        .operands = "a name, as 'hetreco list' shows them",
        .context = &format,
    };
    return command_main(&command, argc, argv);
}
