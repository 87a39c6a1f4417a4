/* How a part comes to count, and how a shard finds those that do. */
#include "base/file.h"
#include "job/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The recipe follows. */
#define HEADING "events %" PRIu64 ", ids %" PRIx64 ", bytes %" PRIu64 ", token %x, last %d\n"

static const size_t MAX_CHECKPOINT_BYTES = (size_t)1 << 28;

static struct path part_path(const struct shard_output *output, struct checkpoint checkpoint)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/" PART_FORMAT "%s%s", output->folder, checkpoint.part,
             checkpoint.is_last ? LAST_PART_MARK : "", output->extension);
    return path;
}

static struct path temporary_path(const struct shard_output *output, uint32_t part, uint32_t token,
                                  const char *kind)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/new%04u%s.%08x.tmp", output->folder, part, kind,
             token);
    return path;
}

static struct path checkpoint_path(const struct shard *shard, uint32_t part)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/checkpoint%04u", shard->outputs[0].folder, part);
    return path;
}

/* Whoever finds a checkpoint may do this, since its writer may have been killed before it could.
 * Returns the output whose part is not there, with errno set, or NULL. */
static const struct shard_output *name_files(const struct shard *shard,
                                             struct checkpoint checkpoint, uint64_t *bytes)
{
    *bytes = 0;
    for (size_t i = 0; i < shard->output_count; i++) {
        const struct shard_output *output = &shard->outputs[i];
        const struct path path = part_path(output, checkpoint);
        struct stat status;
        const struct path temporary = temporary_path(output, checkpoint.part, checkpoint.token, "");
        const int error = rename(temporary.text, path.text) == 0 ? ENOENT : errno;
        if (stat(path.text, &status) != 0) {
            errno = error;
            return output;
        }
        *bytes += (uint64_t)status.st_size;
    }
    return NULL;
}

static void refuse(struct plan *plan, const char *path, const char *cause)
{
    log_mistake(&plan->log, NOWHERE, "cannot resume %s: %s %s; " BEGIN_AGAIN,
                plan->shard.outputs[0].folder, path, cause);
}

static void check_files(struct plan *plan, struct checkpoint checkpoint)
{
    const struct shard *shard = &plan->shard;
    uint64_t bytes;
    const struct shard_output *lacking = name_files(shard, checkpoint, &bytes);
    if (lacking && errno != ENOENT)
        log_failure(&plan->log, "cannot write %s: %s", part_path(lacking, checkpoint).text,
                    strerror(errno));
    else if (lacking)
        refuse(plan, part_path(lacking, checkpoint).text, "is missing");
    else if (bytes != checkpoint.bytes)
        refuse(plan, part_path(shard->outputs, checkpoint).text,
               shard->output_count > 1 ? "or that part of another output has changed in size"
                                       : "has changed in size");
}

static void pass_checkpoint(struct plan *plan, const char *path, const char *text)
{
    struct shard *shard = &plan->shard;
    struct checkpoint found = {.part = shard->part};
    int is_last;
    const char *line_end = strchr(text, '\n');
    if (!line_end || sscanf(text, HEADING, &found.end.events, &found.end.ids, &found.bytes,
                            &found.token, &is_last) != 5) {
        refuse(plan, path, "is damaged");
        return;
    }
    const unsigned earlier_errors = plan->log.errors;
    found.is_last = is_last;
    if (!shard->inputs)
        shard->inputs = plan_text(plan, recipe_print_inputs);
    if (shard->inputs)
        recipe_check(plan, line_end + 1);
    if (plan->log.errors == earlier_errors)
        check_files(plan, found);
    shard->part++;
    shard->resume_at = found.end;
    shard->is_finished = found.is_last;
}

/* The output that has the most, or NULL if none has any. */
static const struct shard_output *count_parts(const struct shard *shard, uint32_t *most)
{
    const struct shard_output *fullest = NULL;
    *most = 0;
    for (size_t i = 0; i < shard->output_count; i++) {
        const struct part_list parts = part_list_read(shard->outputs[i].folder);
        if (parts.count > (int)*most) {
            *most = (uint32_t)parts.count;
            fullest = &shard->outputs[i];
        }
        part_list_free(parts);
    }
    return fullest;
}

void checkpoints_follow(struct plan *plan)
{
    struct shard *shard = &plan->shard;
    const unsigned earlier_errors = plan->log.errors;
    /* Counted first, since a copy that is running adds each checkpoint before its part. */
    uint32_t parts;
    const struct shard_output *fullest = count_parts(shard, &parts);
    if (fullest && !plan->options.resume)
        log_mistake(&plan->log, NOWHERE,
                    "%s has parts from an earlier run: go on with --resume, or delete it",
                    fullest->folder);
    while (plan->log.errors == earlier_errors && !shard->is_finished) {
        const struct path path = checkpoint_path(shard, shard->part);
        size_t size;
        char *text = file_read(path.text, MAX_CHECKPOINT_BYTES, &size);
        if (!text && errno == ENOENT)
            break;
        if (text)
            pass_checkpoint(plan, path.text, text);
        else
            log_failure(&plan->log, "cannot read %s: %s", path.text, strerror(errno));
        free(text);
    }
    if (fullest && parts > shard->part && plan->log.errors == earlier_errors)
        refuse(plan, fullest->folder, "has parts that no checkpoint records");
}

const char *part_stage(struct plan *plan, const char *path)
{
    const struct shard *shard = &plan->shard;
    struct shard_output *output = shard->outputs;
    while (output->path != path)
        output++;
    const struct path temporary = temporary_path(output, shard->part, shard->token, "");
    const int descriptor = open(temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        log_failure(&plan->log, "cannot write in %s: %s", output->folder, strerror(errno));
        return NULL;
    }
    close(descriptor);
    output->is_staged = true;
    return slice_keep(&plan->region, slice_of(temporary.text));
}

bool part_counts(const struct shard *shard, uint32_t part)
{
    return access(checkpoint_path(shard, part).text, F_OK) == 0;
}

void part_discard(const struct shard *shard, uint32_t part)
{
    for (size_t i = 0; i < shard->output_count; i++)
        unlink(temporary_path(&shard->outputs[i], part, shard->token, "").text);
}

/* Once a part counts, nobody's attempt at it, or at an earlier one, can. */
static void remove_leftovers(const char *folder, uint32_t last_part)
{
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        uint32_t part;
        if (sscanf(entry->d_name, "new%u", &part) == 1 && part <= last_part &&
            strstr(entry->d_name, ".tmp"))
            unlinkat(dirfd(entries), entry->d_name, 0);
    }
    if (entries)
        closedir(entries);
}

static bool flush_files(const struct shard *shard, struct checkpoint *checkpoint)
{
    for (size_t i = 0; i < shard->output_count; i++) {
        const struct shard_output *output = &shard->outputs[i];
        const struct path path = temporary_path(output, checkpoint->part, checkpoint->token, "");
        struct stat status;
        if (!file_flush(path.text) || stat(path.text, &status) != 0)
            return false;
        checkpoint->bytes += (uint64_t)status.st_size;
    }
    return true;
}

static bool write_checkpoint(const struct plan *plan, struct checkpoint checkpoint,
                             const char *path)
{
    FILE *out = fopen(path, "we");
    if (!out)
        return false;
    const bool is_written =
        fprintf(out, HEADING "%s%s%s", checkpoint.end.events, checkpoint.end.ids, checkpoint.bytes,
                checkpoint.token, checkpoint.is_last, checkpoint.other_files, plan->division.recipe,
                plan->shard.inputs) > 0;
    return fclose(out) == 0 && is_written && file_flush(path);
}

/* Over NFS, a link that was made can be reported as failed, if the answer was lost. */
static bool link_into_place(const char *draft, const char *path)
{
    if (link(draft, path) == 0)
        return true;
    const int error = errno;
    struct stat status;
    const bool is_linked = stat(draft, &status) == 0 && status.st_nlink == 2;
    errno = error;
    return is_linked;
}

int part_commit(const struct plan *plan, struct checkpoint checkpoint)
{
    const struct shard *shard = &plan->shard;
    const struct path path = checkpoint_path(shard, checkpoint.part);
    const struct path draft =
        temporary_path(shard->outputs, checkpoint.part, checkpoint.token, ".checkpoint");
    const bool counts = flush_files(shard, &checkpoint) &&
                        write_checkpoint(plan, checkpoint, draft.text) &&
                        link_into_place(draft.text, path.text);
    const int error = errno;
    unlink(draft.text);
    if (!counts) {
        part_discard(shard, checkpoint.part);
        /* The winner may have removed our files already. */
        return part_counts(shard, checkpoint.part) ? EEXIST : error;
    }
    if (name_files(shard, checkpoint, &checkpoint.bytes))
        return errno;
    for (size_t i = 0; i < shard->output_count; i++) {
        remove_leftovers(shard->outputs[i].folder,
                         checkpoint.is_last ? UINT32_MAX : checkpoint.part);
        file_flush(shard->outputs[i].folder);
    }
    return 0;
}
