#include "cli/cli.h"

static const char usage[] =
    "Usage: hetreco bench JOB.ini [OPTION]...\n"
    "Loads the job's events into memory, warms up, and replays them through the scheduler.\n"
    "Inputs are checked and every kept product is computed, but nothing is written.\n\n"
    "  --set NAME.KEY=VALUE  set or override a key of the section NAME\n"
    "  --backend NAME        short for --set job.backend=NAME\n"
    "  --seconds S           replay for at least so long; default: 2\n"
    "  --working-set SIZE    replay so many bytes of copies, such as 1G, to leave the cache\n"
    "  --json FILE           also write the figures there, as 'run --report' does\n"
    "  --help                show this text\n";

enum { OPTION_SECONDS = FIRST_OWN_OPTION, OPTION_WORKING_SET, OPTION_JSON };

struct bench {
    double seconds;
    uint64_t working_set_bytes;
    struct side_file report;
    bool has_started;
};

static bool take_option(void *context, int option, const char *value)
{
    struct bench *bench = context;
    switch (option) {
    case OPTION_SECONDS:
        return parse_seconds(value, &bench->seconds);
    case OPTION_WORKING_SET:
        return expect_value(hr_parse_bytes(value, &bench->working_set_bytes), "--working-set",
                            value, "a size such as 500M or 2G");
    default:
        bench->report = side_file_named("--json", value);
        report_begin();
        return true;
    }
}

static hr_status bench_job(void *context, hr_job *job)
{
    struct bench *bench = context;
    bench->has_started = true;
    hr_status status = side_file_open(&bench->report, job);
    if (status == HR_OK)
        status = hr_job_bench(job, bench->seconds, bench->working_set_bytes);
    if (status == HR_OK)
        summary_print(side_file_is_stdout(&bench->report) ? stderr : stdout, hr_job_summary(job));
    report_write(&bench->report, status, hr_job_summary(job));
    return status;
}

static int execute(void *context, const hr_job_options *options, char **operands)
{
    (void)operands;
    return job_command_execute(options, (hr_site){0}, bench_job, context);
}

int command_bench(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        JOB_OPTIONS,
        {"seconds", required_argument, NULL, OPTION_SECONDS},
        {"working-set", required_argument, NULL, OPTION_WORKING_SET},
        {"json", required_argument, NULL, OPTION_JSON},
        {0},
    };
    struct bench bench = {.seconds = 2};
    const struct command command = {
        .name = "bench",
        .usage = usage,
        .options = options,
        .take_option = take_option,
        .execute = execute,
        ONE_JOB_FILE,
        .context = &bench,
    };
    const int status = command_main(&command, argc, argv);
    if (status != 0 && !bench.has_started)
        report_failed_start(&bench.report, status);
    return report_end(&bench.report, status);
}
