#include "cli/cli.h"

static const char usage[] =
    "Usage: hetreco bench JOB.ini [OPTION]...\n"
    "Loads the job's events into memory, warms up, and replays them through the scheduler.\n"
    "Inputs are checked and every kept product is computed, but nothing is written.\n\n"
    "  --set NAME.KEY=VALUE  set or override a key of the section NAME\n"
    "  --seconds S           replay for at least so long (2)\n"
    "  --working-set SIZE    replay so many bytes of copies, such as 1G, to leave the cache\n"
    "  --json FILE           also write the figures to FILE\n"
    "  --help                show this text\n";

enum { OPTION_SECONDS = FIRST_OWN_OPTION, OPTION_WORKING_SET, OPTION_JSON };

struct bench {
    double seconds;
    uint64_t working_set_bytes;
    const char *json_path;
};

static bool take_option(void *context, int option, const char *value)
{
    struct bench *bench = context;
    switch (option) {
    case OPTION_SECONDS:
        return parse_seconds(value, &bench->seconds);
    case OPTION_WORKING_SET:
        if (hr_parse_bytes(value, &bench->working_set_bytes))
            return true;
        console_error("--working-set: '%s' is not a size such as 500M or 2G", value);
        return false;
    default:
        bench->json_path = value;
        report_begin();
        return true;
    }
}

static hr_status bench_job(void *context, hr_job *job)
{
    const struct bench *bench = context;
    FILE *json = bench->json_path ? side_file_open(job, "--json", bench->json_path) : NULL;
    if (bench->json_path && !json)
        return HR_BAD_JOB;
    const hr_status status = hr_job_bench(job, bench->seconds, bench->working_set_bytes);
    if (status == HR_OK)
        summary_print(stdout, hr_job_summary(job));
    if (json)
        report_print(json, status, hr_job_summary(job));
    return side_file_close(json, bench->json_path) ? status : HR_FAILED;
}

int command_bench(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        SET_OPTION,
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
        .execute_job = bench_job,
        ONE_JOB_FILE,
        .context = &bench,
    };
    return command_main(&command, argc, argv);
}
