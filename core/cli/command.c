/* From a subcommand's arguments to its options. */
#include "cli/cli.h"

#include <stdlib.h>

enum { KEEP_GOING = -1 };

bool parse_seconds(const char *text, double *seconds)
{
    char *end;
    *seconds = strtod(text, &end);
    if (end > text && *end == '\0' && *seconds >= 0 && *seconds <= 86400)
        return true;
    console_error("--seconds: '%s' is not a number from 0 to 86400", text);
    return false;
}

static int parse(const struct command *command, int argc, char **argv, const char **settings,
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
    const bool takes_job = command->execute_job;
    if (argc - optind != takes_job && !command->takes_operands) {
        console_error("expected %s job file; see 'hetreco %s --help'", takes_job ? "one" : "no",
                      command->name);
        return EXIT_USAGE;
    }
    options->file = argv[optind];
    return KEEP_GOING;
}

int command_main(const struct command *command, int argc, char **argv)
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
        status = command->execute_job ? job_command_execute(command, &options)
                                      : command->execute(command->context, &options, argv + optind);
    free(settings);
    return status;
}
