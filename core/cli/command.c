/* From a subcommand's arguments to its options. */
#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { KEEP_GOING = -1, OPERAND = 1 /* as getopt calls it */ };

int finish_output(int status, int failure)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    console_error("cannot write to standard output: %s", strerror(errno));
    return status > failure ? status : failure;
}

/* getopt takes "--rep" for "--report", and a script that said so would break with a new option. */
static bool is_abbreviated(const char *word, const struct option *options)
{
    if (strncmp(word, "--", 2) != 0)
        return false;
    const char *name = word + 2;
    const size_t length = strcspn(name, "=");
    for (; options->name; options++)
        if (strlen(options->name) == length && strncmp(options->name, name, length) == 0)
            return false;
    return true;
}

/* Each list has room for all the arguments. */
struct arguments {
    const char **settings;
    char **operands;
    int setting_count, operand_count;
};

static bool take_argument(const struct command *command, int option, struct arguments *found)
{
    static char backend_setting[256];
    switch (option) {
    case OPERAND:
        found->operands[found->operand_count++] = optarg;
        return true;
    case OPTION_SET:
        found->settings[found->setting_count++] = optarg;
        return true;
    case OPTION_JOB_BACKEND:
        snprintf(backend_setting, sizeof backend_setting, "job.backend=%s", optarg);
        found->settings[found->setting_count++] = backend_setting;
        return true;
    default:
        return command->take_option(command->context, option, optarg);
    }
}

static int refuse(const struct command *command, const char *fault, const char *word)
{
    console_error("%s '%s'; see 'hetreco %s --help'", fault, word, command->name);
    return EXIT_USAGE;
}

static int parse(const struct command *command, int argc, char **argv, struct arguments *found)
{
    char letters[16];
    snprintf(letters, sizeof letters, "-:h%s", command->letters ? command->letters : "");
    for (;;) {
        const char *word = argv[optind];
        const int option = getopt_long(argc, argv, letters, command->options, NULL);
        if (option == -1)
            break;
        if (option == '?' || is_abbreviated(word, command->options))
            return refuse(command, "unknown option", word);
        if (option == ':')
            return refuse(command, "a value must follow", word);
        if (option == OPTION_HELP) {
            fputs(command->usage, stdout);
            return EXIT_SUCCESS;
        }
        if (!take_argument(command, option, found))
            return EXIT_USAGE;
    }
    while (optind < argc)
        found->operands[found->operand_count++] = argv[optind++];
    if (found->operand_count >= command->least_operands &&
        found->operand_count <= command->most_operands)
        return KEEP_GOING;
    console_error("expected %s; see 'hetreco %s --help'", command->operands, command->name);
    return EXIT_USAGE;
}

static int execute(const struct command *command, const struct arguments *found)
{
    const hr_job_options options = {
        .size = sizeof options,
        .file = found->operands[0],
        .settings = found->settings,
        .setting_count = (size_t)found->setting_count,
        .log = console_log,
        .progress = console_progress,
    };
    return command->execute(command->context, &options, found->operands);
}

int command_main(const struct command *command, int argc, char **argv)
{
    const int failure = command->compares ? EXIT_TROUBLE : EXIT_FAILURE;
    struct arguments found = {.settings = calloc((size_t)argc, sizeof *found.settings),
                              .operands = calloc((size_t)argc, sizeof *found.operands)};
    int status = failure;
    if (found.settings && found.operands)
        status = parse(command, argc, argv, &found);
    else
        console_error("out of memory");
    if (status == KEEP_GOING)
        status = execute(command, &found);
    free(found.settings);
    free(found.operands);
    return finish_output(status, failure);
}
