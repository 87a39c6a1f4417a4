#include "merge.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "Usage: hetreco merge SHARD... -o OUT\n"
    "Joins the shards of one output into the event file that a single run would have written.\n"
    "A SHARD is a folder that 'run --shard' has made, or any of its parts. They are left as they\n"
    "are.\n\n"
    "  --output OUT, -o OUT  the event file to write\n"
    "  --help                show this text\n\n"
    "Exit status: 0 done; 1 OUT cannot be written; 2 a shard is missing, repeated, unfinished,\n"
    "foreign or damaged.\n";

static char temporary[PATH_MAX + sizeof ".01234567.tmp"];

static void remove_temporary(void)
{
    unlink(temporary);
}

static void give_up(int signal_number)
{
    remove_temporary();
    _exit(EXIT_SIGNAL_BASE + signal_number);
}

static void handle_signals(void)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGXCPU};
    for (size_t i = 0; i < HR_COUNT(stopping); i++)
        if (signal(stopping[i], give_up) == SIG_IGN)
            signal(stopping[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static int refuse_to_write(const char *output, const char *cause)
{
    console_error("cannot write %s: %s", output, cause);
    return EXIT_FAILURE;
}

static int write_and_rename(const struct parts *parts, const char *output, const char *target)
{
    uint64_t events;
    const int status = parts_join(parts, output, temporary, &events);
    if (status != EXIT_SUCCESS)
        return status;
    if (!file_flush(temporary) || rename(temporary, target) != 0)
        return refuse_to_write(output, strerror(errno));
    if (parts->skipped_files > 0)
        console_warning("%zu of the input files were skipped; 'hetreco inspect' lists them",
                        parts->skipped_files);
    const uint32_t shards = parts->items[0].place.shard_count;
    fprintf(stderr, "Merged %" PRIu64 " event%s from %u shard%s.\n", events, plural(events), shards,
            plural(shards));
    return EXIT_SUCCESS;
}

static bool names_file(const char *line, const char *path)
{
    for (const char *at = line; *at && (at = strstr(at + 1, path));)
        if (strchr(" '\"", at[-1]) && strchr(",'\"", at[strlen(path)]))
            return true;
    return false;
}

/* The job's text has each path in full. */
static bool is_read_by_job(const struct parts *parts, const char *path)
{
    char *job = allocate_text("%s", parts->job ? parts->job : ""), *rest = job;
    bool is_output = false, is_read = false;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (*line == '[')
            is_output = strncmp(line, "[output ", strlen("[output ")) == 0;
        is_read |= !is_output && names_file(line, path);
    }
    free(job);
    return is_read;
}

/* As with a job's output: a link is followed, and an older file gives way only to a whole one. */
static int merge_into(const struct parts *parts, const char *output)
{
    char resolved[PATH_MAX];
    const char *target = realpath(output, resolved) ? resolved : output;
    struct stat old;
    const bool exists = stat(target, &old) == 0;
    for (size_t i = 0; exists && i < parts->count; i++) {
        if (file_is_same(target, parts->items[i].path)) {
            console_error("the output %s is also one of the parts", output);
            return EXIT_USAGE;
        }
    }
    if (exists && is_read_by_job(parts, target)) {
        console_error("the output %s is an input of the shards' job", output);
        return EXIT_USAGE;
    }
    if (exists && !S_ISREG(old.st_mode))
        return refuse_to_write(output, "it is not a regular file");
    if (exists && access(target, W_OK) != 0)
        return refuse_to_write(output, strerror(errno));

    snprintf(temporary, sizeof temporary, "%s.%08x.tmp", target, file_token());
    handle_signals();
    const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return refuse_to_write(output, strerror(errno));
    if (exists)
        fchmod(descriptor, old.st_mode & 0777);
    close(descriptor);
    atexit(remove_temporary);
    return write_and_rename(parts, output, target);
}

static int execute(void *context, const hr_job_options *options, char **operands)
{
    (void)options;
    const char *const *output = context;
    if (!*output) {
        console_error("-o OUT is missing; see 'hetreco merge --help'");
        return EXIT_USAGE;
    }
    struct parts parts = {.facts = required(json_object_new_object())};
    bool are_read = true;
    for (; *operands; operands++)
        are_read &= parts_add(&parts, *operands);
    are_read = are_read && parts_order(&parts) && parts_read_job(&parts);
    const int status = are_read ? merge_into(&parts, *output) : EXIT_TROUBLE;
    parts_free(&parts);
    return status;
}

static bool take_option(void *context, int option, const char *value)
{
    (void)option;
    const char **output = context;
    *output = value;
    return true;
}

int command_merge(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION, {"output", required_argument, NULL, 'o'}, {0}};
    const char *output = NULL;
    const struct command command = {
        .name = "merge",
        .usage = usage,
        .options = options,
        .letters = "o:",
        .take_option = take_option,
        .execute = execute,
        .least_operands = 1,
        .most_operands = INT_MAX,
        .operands = "some shards",
        .context = &output,
    };
    return command_main(&command, argc, argv);
}
