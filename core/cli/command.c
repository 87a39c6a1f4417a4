/* From a subcommand's arguments to its options. */
#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

const char *parse_count(const char *text, uint32_t *count)
{
    if (!text || !isdigit((unsigned char)*text))
        return NULL;
    char *end;
    const unsigned long long value = strtoull(text, &end, 10);
    *count = value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
    return end;
}

bool parse_format(const char *text, const char *const *formats, int *format)
{
    for (*format = 0; formats[*format]; ++*format)
        if (strcasecmp(text, formats[*format]) == 0)
            return true;
    console_error("--format: there is no format '%s'; see --help", text);
    return false;
}

int finish_output(int status, int failure)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    console_error("cannot write to standard output: %s", strerror(errno));
    return status > failure ? status : failure;
}

static int parse(const struct command *command, int argc, char **argv, const char **settings,
                 hr_job_options *options)
{
    static char backend_setting[256];
    const char *letters = command->letters ? command->letters : ":h";
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, letters, command->options, NULL)) != -1;) {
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
        if (option == OPTION_JOB_BACKEND)
            snprintf(backend_setting, sizeof backend_setting, "job.backend=%s", optarg);
        if (option == OPTION_SET || option == OPTION_JOB_BACKEND)
            settings[options->setting_count++] = option == OPTION_SET ? optarg : backend_setting;
        else if (!command->take_option(command->context, option, optarg))
            return EXIT_USAGE;
    }
    if (argc - optind < command->least_operands || argc - optind > command->most_operands) {
        console_error("expected %s; see 'hetreco %s --help'", command->operands, command->name);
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
        status = command->execute_job
                     ? job_command_execute(&options, command->execute_job, command->context)
                     : command->execute(command->context, &options, argv + optind);
    free(settings);
    return status;
}
