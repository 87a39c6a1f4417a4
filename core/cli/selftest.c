#include "cli/cli.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: hetreco selftest [PLUGIN]... [OPTION]...\n"
    "Runs the test jobs of these plugins, or of all that are installed or in HETRECO_PLUGIN_PATH,\n"
    "on a backend and with the CPU's reference kernels, and compares the products. Prints TAP,\n"
    "and then a table of speeds.\n\n"
    "  --set NAME.KEY=VALUE  a key for the runs under test, such as cuda.devices=1\n"
    "  --backend NAME        the backend to test; default: auto\n"
    "  --seconds S           time each job for so long, or with 0 not at all; default: 0.5\n"
    "  --help                show this text\n";

enum { OPTION_SECONDS = FIRST_OWN_OPTION };
enum { TEXT_SIZE = 256 };

struct selftest {
    const hr_job_options *given;
    char **plugins;
    const char **settings; /* for the backend under test: room for two more than were given */
    double seconds;

    unsigned jobs, failures;
    bool has_bad_settings;
    char backend[TEXT_SIZE]; /* as the first job found it */
};

static bool take_option(void *context, int option, const char *value)
{
    struct selftest *test = context;
    (void)option;
    return parse_seconds(value, &test->seconds);
}

static hr_status open_job(const char *path, const char *const *settings, size_t count, hr_job **job)
{
    const hr_job_options options = {
        .size = sizeof options,
        .file = path,
        .settings = settings,
        .setting_count = count,
        .log = console_log,
    };
    return hr_job_open(&options, job);
}

/* The user's settings come last, so they win. `extra` may be NULL. */
static hr_status open_on_backend(const struct selftest *test, const char *path, const char *extra,
                                 hr_job **job)
{
    size_t count = 0;
    test->settings[count++] = "job.backend=auto";
    if (extra)
        test->settings[count++] = extra;
    for (size_t i = 0; i < test->given->setting_count; i++)
        test->settings[count++] = test->given->settings[i];
    return open_job(path, test->settings, count, job);
}

/* ".../PLUGIN/selftest/NAME.ini" gives "PLUGIN/NAME". */
static void name_job(char name[TEXT_SIZE], const char *path)
{
    const char *file = strrchr(path, '/') + 1, *plugin_end = file - strlen("/selftest/");
    const char *plugin = plugin_end;
    while (plugin > path && plugin[-1] != '/')
        plugin--;
    snprintf(name, TEXT_SIZE, "%.*s/%.*s", (int)(plugin_end - plugin), plugin,
             (int)strcspn(file, "."), file);
}

/* Returns NULL, or what is wrong. */
static const char *compare(hr_job *tested, hr_job *reference, char difference[TEXT_SIZE])
{
    const hr_checksum *got, *wanted;
    size_t count, wanted_count;
    /* The reference goes first, since it explains mistakes that could crash the other. */
    if (!reference || (tested && hr_job_checksum(reference, &wanted, &wanted_count) != HR_OK))
        return "the reference did not run";
    if (!tested || hr_job_checksum(tested, &got, &count) != HR_OK)
        return "it did not run";
    if (hr_job_summary(reference)->events == hr_job_summary(reference)->bad_events)
        return "it has no good event, so it shows nothing";
    if (count != wanted_count)
        return "the settings change what it keeps";
    for (size_t i = 0; i < count; i++) {
        if (got[i].bytes != wanted[i].bytes || got[i].crc32 != wanted[i].crc32) {
            snprintf(difference, TEXT_SIZE, "%s.%s differs", got[i].label, got[i].column);
            return difference;
        }
    }
    return NULL;
}

static void print_verdict(struct selftest *test, const char *path, hr_job *tested,
                          hr_job *reference)
{
    if (tested && !test->backend[0]) {
        const hr_summary *summary = hr_job_summary(tested);
        snprintf(test->backend, sizeof test->backend, "%s", summary->backend);
        printf("# on %s: %s\n", summary->backend, summary->device);
    }
    char name[TEXT_SIZE], difference[TEXT_SIZE];
    name_job(name, path);
    const char *fault = compare(tested, reference, difference);
    test->failures += fault != NULL;
    printf("%s %u - %s%s%s\n", fault ? "not ok" : "ok", ++test->jobs, name, fault ? ": " : "",
           fault ? fault : "");
    const hr_summary *seen = reference ? hr_job_summary(reference) : NULL;
    if (seen && seen->bad_events > 0)
        printf("# %" PRIu64 " of its %" PRIu64 " events are bad\n", seen->bad_events, seen->events);
    fflush(stdout);
}

static void test_job(void *context, const char *path)
{
    static const char *const as_reference[] = {"job.backend=cpu", "cpu.isa=generic",
                                               "cpu.kernels=portable", "job.debug=true",
                                               "job.batch_events=1"};
    /* So that every queue and every GPU is likely to get one. */
    static const char small_batches[] = "job.batch_events=3";
    struct selftest *test = context;
    if (test->has_bad_settings)
        return;
    hr_job *reference, *tested = NULL;
    /* Once the reference is open, the job is sound, and a mistake can only be the user's. */
    if (open_job(path, as_reference, HR_COUNT(as_reference), &reference) == HR_OK &&
        open_on_backend(test, path, small_batches, &tested) == HR_BAD_JOB)
        test->has_bad_settings = test->given->setting_count > 0;
    if (!test->has_bad_settings)
        print_verdict(test, path, tested, reference);
    hr_job_close(reference);
    hr_job_close(tested);
}

/* In events a second; 0 on failure. Closes the job, which may be NULL. */
static double measure(struct selftest *test, hr_job *job)
{
    double rate = 0;
    if (job && hr_job_bench(job, test->seconds, 0) == HR_OK)
        rate = (double)hr_job_summary(job)->events / hr_job_summary(job)->seconds;
    else
        test->failures++;
    hr_job_close(job);
    return rate;
}

static bool tests_cpu(const struct selftest *test)
{
    return strcmp(test->backend, "cpu") == 0;
}

static void time_job(void *context, const char *path)
{
    static const char *const on_cpu[] = {"job.backend=cpu"};
    struct selftest *test = context;
    char name[TEXT_SIZE];
    name_job(name, path);
    hr_job *job;
    open_on_backend(test, path, NULL, &job);
    const double rate = measure(test, job);
    double cpu_rate = 0;
    if (!tests_cpu(test)) {
        open_job(path, on_cpu, HR_COUNT(on_cpu), &job);
        cpu_rate = measure(test, job);
    }
    printf("# %-24s %12.0f", name, rate);
    if (cpu_rate > 0)
        printf(" %12.0f %8.2f", cpu_rate, rate / cpu_rate);
    putchar('\n');
    fflush(stdout);
}

static hr_status each_job(const struct selftest *test, const hr_job_options *options,
                          void (*visit)(void *context, const char *path))
{
    if (!*test->plugins)
        return hr_list_selftests(options, NULL, visit);
    hr_status status = HR_OK;
    for (char **plugin = test->plugins; *plugin && status == HR_OK; plugin++)
        status = hr_list_selftests(options, *plugin, visit);
    return status;
}

static hr_status print_speeds(struct selftest *test, const hr_job_options *options)
{
    printf("# %-24s %12s", "events/s, from memory", test->backend);
    if (!tests_cpu(test))
        printf(" %12s %8s", "cpu", "ratio");
    putchar('\n');
    return each_job(test, options, time_job);
}

static int execute(void *context, const hr_job_options *given, char **plugins)
{
    struct selftest *test = context;
    const hr_job_options options = {.size = sizeof options, .context = test, .log = console_log};
    test->given = given;
    test->plugins = plugins;
    test->settings = calloc(given->setting_count + 2, sizeof *test->settings);
    if (!test->settings) {
        console_error("out of memory");
        return EXIT_FAILURE;
    }
    hr_status status = each_job(test, &options, test_job);
    if (test->has_bad_settings) {
        puts("Bail out! The settings do not suit the job.");
        status = HR_BAD_JOB;
    } else if (test->jobs > 0) {
        printf("1..%u\n", test->jobs);
    } else if (status == HR_OK) {
        puts("Bail out! No installed plugin has a selftest folder.");
    }
    const bool has_passed = status == HR_OK && test->jobs > 0 && test->failures == 0;
    if (has_passed && test->seconds > 0)
        status = print_speeds(test, &options);
    free(test->settings);
    if (status != HR_OK)
        return exit_status(status);
    return has_passed && test->failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_selftest(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        JOB_OPTIONS,
        {"seconds", required_argument, NULL, OPTION_SECONDS},
        {0},
    };
    struct selftest test = {.seconds = 0.5};
    const struct command command = {
        .name = "selftest",
        .usage = usage,
        .options = options,
        .take_option = take_option,
        .execute = execute,
        .most_operands = INT_MAX,
        .context = &test,
    };
    return command_main(&command, argc, argv);
}
