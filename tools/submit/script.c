/* What the scripts for Slurm and for HTCondor have in common. */
#include "submit.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void submission_fail(struct submission *submission, const char *path)
{
    if (!submission->has_failed)
        console_error("cannot write %s: %s", path, strerror(errno));
    submission->has_failed = true;
}

void script_write(struct submission *submission, const char *name,
                  void (*print)(FILE *out, const struct submission *submission))
{
    if (submission->request.is_dry_run) {
        fflush(stdout);
        fprintf(stderr, "\n==> %s <==\n", name);
        print(stdout, submission);
        return;
    }
    char *path = allocate_text("%s/%s", submission->folder, name);
    const mode_t mode = strstr(name, ".sh") ? 0777 : 0666;
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    FILE *out = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    if (out)
        print(out, submission);
    const bool has_lost_some = out && ferror(out);
    if (!out || fclose(out) != 0 || has_lost_some)
        submission_fail(submission, path);
    free(path);
}

bool is_plain(const char *text, const char *punctuation)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(punctuation, *c))
            return false;
    return *text;
}

void print_word(FILE *out, const char *text)
{
    const bool needs_quotes = !is_plain(text, "_-+.,/:=");
    fputs(needs_quotes ? "'" : "", out);
    for (const char *c = text; *c; c++) {
        if (*c == '\'')
            fputs("'\\''", out);
        else
            fputc(*c, out);
    }
    fputs(needs_quotes ? "'" : "", out);
}

char *shard_numbers(const struct submission *submission, bool finished)
{
    const hr_shard *const *shards = submission->plan->shards;
    const uint32_t count = submission->request.shards;
    char *text = allocate(count + 1, sizeof ",4294967295"), *end = text;
    for (uint32_t i = 0; i < count; i++) {
        if (shards[i]->is_finished != finished)
            continue;
        const uint32_t first = i;
        while (i + 1 < count && shards[i + 1]->is_finished == finished)
            i++;
        end += sprintf(end, "%s%u", end > text ? "," : "", first);
        if (i > first)
            end += sprintf(end, "-%u", i);
    }
    return text;
}

bool can_merge(const hr_output_file *output)
{
    return strcmp(output->type, "hdf5.writer") == 0;
}

void print_merge_commands(FILE *out, const struct submission *submission)
{
    for (size_t i = 0; i < submission->plan->output_count; i++) {
        const hr_output_file *output = &submission->plan->outputs[i];
        if (!can_merge(output))
            continue;
        fputs("output=", out);
        print_word(out, output->path);
        fputc('\n', out);
        print_word(out, submission->program);
        fprintf(out, " merge -o \"$output\" \"$output\".shard*of%u\n", submission->request.shards);
    }
}

static void read_answer(int descriptor, char answer[NAME_MAX])
{
    FILE *stream = fdopen(descriptor, "r");
    if (!stream || !fgets(answer, NAME_MAX, stream))
        *answer = '\0';
    while (stream && getc(stream) != EOF)
        continue;
    if (stream)
        fclose(stream);
}

bool submission_run(const struct submission *submission, const char *const *arguments,
                    char answer[NAME_MAX])
{
    int ends[2] = {-1, -1}, status = -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, submission->folder);
    const bool is_piped = answer && pipe2(ends, O_CLOEXEC) == 0;
    if (is_piped)
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    fflush(stdout);
    const int error =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (is_piped) {
        close(ends[1]);
        read_answer(ends[0], answer);
    }
    if (error != 0)
        console_error("cannot run %s: %s; the scripts are in %s", arguments[0], strerror(error),
                      submission->folder);
    else if (waitpid(child, &status, 0) < 0 || status != 0)
        console_error("%s has failed; the scripts are in %s", arguments[0], submission->folder);
    return status == 0;
}
