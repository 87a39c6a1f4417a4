#include "submit.h"

#include <stdlib.h>
#include <string.h>

const char submit_usage[] =
    "Usage: hetreco submit JOB.ini --shards N --to slurm|htcondor [OPTION]...\n"
    "Checks a job, and submits those of its shards that are not done, with a merge to follow.\n"
    "The scripts and logs go into FILE.submit/, beside the first output.\n\n"
    "  --shards N              into how many to divide the job\n"
    "  --to SYSTEM             slurm or htcondor\n"
    "  --set NAME.KEY=VALUE    set or override a key of the section NAME\n"
    "  --backend NAME          short for --set job.backend=NAME\n"
    "  --cpus N                cores for each shard\n"
    "  --gpus [TYPE:]N         GPUs for each shard; the TYPE is for Slurm\n"
    "  --memory SIZE           for each shard, such as 4G\n"
    "  --time LIMIT            for each shard: MINUTES, or [DAYS-]HOURS:MINUTES:SECONDS\n"
    "  --partition NAME        on Slurm\n"
    "  --directive TEXT        a further line for the batch system; it may be repeated\n"
    "  --merge-directive TEXT  one for the merge alone, such as its partition\n"
    "  --at-once N             run no more shards at a time\n"
    "  --bundle FILE           on HTCondor, send this bundle, for nodes that lack this install\n"
    "  --shared FOLDER         on HTCondor, do not send the files in it; it may be repeated\n"
    "  --no-merge              leave the output in shards\n"
    "  --dry-run               print the scripts, and submit nothing\n"
    "  --help                  show this text\n";

enum {
    OPTION_SHARDS = FIRST_OWN_OPTION,
    OPTION_TO,
    OPTION_CPUS,
    OPTION_GPUS,
    OPTION_MEMORY,
    OPTION_TIME,
    OPTION_PARTITION,
    OPTION_DIRECTIVE,
    OPTION_MERGE_DIRECTIVE,
    OPTION_AT_ONCE,
    OPTION_BUNDLE,
    OPTION_SHARED,
    OPTION_NO_MERGE,
    OPTION_DRY_RUN,
};

const struct option submit_options[] = {
    HELP_OPTION,
    JOB_OPTIONS,
    {"shards", required_argument, NULL, OPTION_SHARDS},
    {"to", required_argument, NULL, OPTION_TO},
    {"cpus", required_argument, NULL, OPTION_CPUS},
    {"gpus", required_argument, NULL, OPTION_GPUS},
    {"memory", required_argument, NULL, OPTION_MEMORY},
    {"time", required_argument, NULL, OPTION_TIME},
    {"partition", required_argument, NULL, OPTION_PARTITION},
    {"directive", required_argument, NULL, OPTION_DIRECTIVE},
    {"merge-directive", required_argument, NULL, OPTION_MERGE_DIRECTIVE},
    {"at-once", required_argument, NULL, OPTION_AT_ONCE},
    {"bundle", required_argument, NULL, OPTION_BUNDLE},
    {"shared", required_argument, NULL, OPTION_SHARED},
    {"no-merge", no_argument, NULL, OPTION_NO_MERGE},
    {"dry-run", no_argument, NULL, OPTION_DRY_RUN},
    {0},
};

static bool read_count(const char *text, uint32_t most, uint32_t *count)
{
    const char *rest = parse_count(text, count);
    return rest && !*rest && *count > 0 && *count <= most;
}

/* Two numbers alone are minutes and seconds to Slurm, but hours and minutes to most people. */
static bool read_minutes(const char *text, uint32_t *minutes)
{
    enum { LONGEST = 1000000 };
    uint32_t days = 0, hours = 0, seconds = 0;
    if (read_count(text, LONGEST, minutes))
        return true;
    const char *rest = parse_count(text, &hours);
    if (rest && *rest == '-') {
        days = hours;
        rest = parse_count(rest + 1, &hours);
    }
    rest = rest && *rest == ':' ? parse_count(rest + 1, minutes) : NULL;
    rest = rest && *rest == ':' ? parse_count(rest + 1, &seconds) : NULL;
    if (!rest || *rest || *minutes > 59 || seconds > 59)
        return false;
    const uint64_t total = ((uint64_t)days * 24 + hours) * 60 + *minutes + (seconds > 0);
    *minutes = (uint32_t)total;
    return total > 0 && total <= LONGEST;
}

/* A bare number is megabytes to both systems, but bytes everywhere else in hetreco. */
static bool read_megabytes(const char *text, uint64_t *megabytes)
{
    uint64_t bytes;
    if (!hr_parse_bytes(text, &bytes) || !strpbrk(text, "MGTmgt"))
        return false;
    *megabytes = (bytes + (1 << 20) - 1) >> 20;
    return bytes > 0;
}

static bool is_gpu_request(const char *text)
{
    uint32_t count;
    const char *colon = strrchr(text, ':');
    return is_plain(text, "_-.:") && read_count(colon ? colon + 1 : text, MAX_SHARDS, &count);
}

/* A backslash at the end would join the next line to it. */
static bool is_one_line(const char *text)
{
    return *text && !strpbrk(text, "\r\n") && text[strlen(text) - 1] != '\\';
}

static const struct batch_system *system_named(const char *name)
{
    if (strcasecmp(name, slurm.name) == 0)
        return &slurm;
    return strcasecmp(name, htcondor.name) == 0 ? &htcondor : NULL;
}

bool request_take_option(struct request *request, int option, const char *value)
{
    switch (option) {
    case OPTION_SHARDS:
        return expect_value(read_count(value, MAX_SHARDS, &request->shards), "--shards", value,
                            "a number from 1 to 100000");
    case OPTION_TO:
        request->system = system_named(value);
        return expect_value(request->system, "--to", value, "slurm or htcondor");
    case OPTION_CPUS:
        return expect_value(read_count(value, 4096, &request->cpus), "--cpus", value,
                            "a number from 1 to 4096");
    case OPTION_GPUS:
        request->gpus = strcmp(value, "0") == 0 ? NULL : value;
        return expect_value(!request->gpus || is_gpu_request(value), "--gpus", value,
                            "a number, or TYPE:NUMBER");
    case OPTION_MEMORY:
        return expect_value(read_megabytes(value, &request->megabytes), "--memory", value,
                            "a size with its unit, such as 500M or 4G");
    case OPTION_TIME:
        return expect_value(read_minutes(value, &request->minutes), "--time", value,
                            "MINUTES or [DAYS-]HOURS:MINUTES:SECONDS");
    case OPTION_PARTITION:
        request->partition = value;
        return expect_value(is_plain(value, "_-.,"), "--partition", value,
                            "a name, or a list of names");
    case OPTION_DIRECTIVE:
        words_add(&request->directives, "%s", value);
        return expect_value(is_one_line(value), "--directive", value, "one line");
    case OPTION_MERGE_DIRECTIVE:
        words_add(&request->merge_directives, "%s", value);
        return expect_value(is_one_line(value), "--merge-directive", value, "one line");
    case OPTION_AT_ONCE:
        return expect_value(read_count(value, MAX_SHARDS, &request->at_once), "--at-once", value,
                            "a number from 1 to 100000");
    case OPTION_BUNDLE:
        request->bundle = value;
        return true;
    case OPTION_SHARED:
        words_add(&request->shared, "%s", value);
        return expect_value(*value == '/', "--shared", value, "an absolute path");
    case OPTION_NO_MERGE:
        request->leaves_shards = true;
        return true;
    default:
        request->is_dry_run = true;
        return true;
    }
}
