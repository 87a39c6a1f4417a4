/* HTCondor copies a folder whole, with the files that its links lead to. So any names can travel,
 * and equal ones stay apart:
 *
 *     travel/common/root/PATH        the job as one file, conditions, plugins
 *     travel/common/bundle.tar.gz
 *     travel/shard03of10/root/PATH   that shard's inputs */
#include "base/file.h"
#include "submit.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* Whether so many ".." would take a copy of it out of its tree. */
static bool climbs_out(const char *path)
{
    int depth = 0;
    while (depth >= 0 && *(path += strspn(path, "/"))) {
        const size_t length = strcspn(path, "/");
        if (length == 2 && strncmp(path, "..", 2) == 0)
            depth--;
        else if (length > 1 || *path != '.')
            depth++;
        path += length;
    }
    return depth < 0;
}

/* Makes the folders on the way to TREE/PATH, and returns that for the caller to free. */
static char *make_way(struct submission *submission, const char *tree, const char *path)
{
    char *place = allocate_text("%s/travel/%s%s", submission->folder, tree, path);
    if (climbs_out(path)) {
        console_error("%s cannot travel, because of its '..'; name it without", path);
        submission->has_failed = true;
    }
    char *slash = place + strlen(submission->folder);
    while (!submission->has_failed && (slash = strchr(slash + 1, '/'))) {
        *slash = '\0';
        if (mkdir(place, 0777) != 0 && errno != EEXIST)
            submission_fail(submission, place);
        *slash = '/';
    }
    return place;
}

static void add_link(struct submission *submission, const char *tree, const char *path,
                     const char *target)
{
    char *place = make_way(submission, tree, path);
    if (!submission->has_failed && symlink(target, place) != 0) {
        const int error = errno;
        const bool is_there = file_is_same(place, target);
        errno = error;
        if (!is_there)
            submission_fail(submission, place);
    }
    free(place);
}

static bool is_shared(const struct words *folders, const char *path)
{
    for (size_t i = 0; i < folders->count; i++) {
        size_t length = strlen(folders->items[i]);
        while (length > 0 && folders->items[i][length - 1] == '/')
            length--;
        if (strncmp(path, folders->items[i], length) == 0 && path[length] == '/')
            return true;
    }
    return false;
}

/* A link that led nowhere would put the job on hold, where a shard can skip the file. */
static void add_files(struct submission *submission, const char *name, const char *const *paths,
                      size_t count)
{
    char *tree = allocate_text("%s/root", name);
    free(make_way(submission, tree, "/"));
    for (size_t i = 0; i < count && !submission->has_failed; i++)
        if (!is_shared(&submission->request.shared, paths[i]) && access(paths[i], R_OK) == 0)
            add_link(submission, tree, paths[i], paths[i]);
    free(tree);
}

static void print_job(FILE *out, const struct submission *submission)
{
    fputs(submission->plan->job_text, out);
}

static void add_job(struct submission *submission)
{
    char *path = allocate_text("%s/" SANDBOX_JOB, submission->plan->job_folder);
    char *text = allocate_text("%s/" SANDBOX_JOB, submission->folder);
    script_write(submission, SANDBOX_JOB, print_job);
    add_link(submission, "common/root", path, text);
    free(text);
    free(path);
}

static void add_bundle(struct submission *submission)
{
    char bundle[PATH_MAX];
    if (realpath(submission->request.bundle, bundle))
        add_link(submission, "common", "/bundle.tar.gz", bundle);
    else
        submission_fail(submission, submission->request.bundle);
}

void sandbox_make(struct submission *submission)
{
    const hr_shard_plan *plan = submission->plan;
    char *earlier = allocate_text("%s/travel", submission->folder);
    if (nftw(earlier, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        submission_fail(submission, earlier);
    free(earlier);

    add_job(submission);
    add_files(submission, "common", plan->files, plan->file_count);
    if (submission->request.bundle)
        add_bundle(submission);
    for (uint32_t i = 0; i < submission->request.shards; i++)
        if (!plan->shards[i]->is_finished)
            add_files(submission, shard_name(i, submission->request.shards).text,
                      plan->shards[i]->inputs, plan->shards[i]->input_count);
}
