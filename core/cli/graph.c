#include "cli/cli.h"

static const char usage[] =
    "Usage: hetreco graph JOB.ini [OPTION]...\n"
    "Shows the sections that a job needs, in the order of work, with what each reads and makes.\n\n"
    "  --set NAME.KEY=VALUE  set or override a key of the section NAME\n"
    "  --backend NAME        short for --set job.backend=NAME\n"
    "  --format FORMAT       text (the default), or dot for Graphviz\n"
    "  --help                show this text\n";

enum { FORMAT_TEXT, FORMAT_DOT };

static bool take_format(void *format, int option, const char *value)
{
    static const char *const formats[] = {"text", "dot", NULL};
    (void)option;
    return parse_format(value, formats, "text or dot", format);
}

static int graph(void *context, const hr_job_options *options, char **operands)
{
    (void)operands;
    const int *format = context;
    const hr_explanation what = *format == FORMAT_DOT ? HR_EXPLAIN_GRAPH_AS_DOT : HR_EXPLAIN_GRAPH;
    return exit_status(hr_explain_job(options, what, stdout));
}

int command_graph(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        JOB_OPTIONS,
        {"format", required_argument, NULL, FIRST_OWN_OPTION},
        {0},
    };
    int format = FORMAT_TEXT;
    const struct command command = {
        .name = "graph",
        .usage = usage,
        .options = options,
        .take_option = take_format,
        .execute = graph,
        ONE_JOB_FILE,
        .context = &format,
    };
    return command_main(&command, argc, argv);
}
