/* A shard's folders, and its share of the files. */
#include "base/file.h"
#include "job/plan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHARE_FORMAT "files %zu up to %zu of the list %x\n"

enum { LONGEST_NAME_IN_FOLDER = 64 + NAME_MAX };

struct share {
    size_t begin, end;
};

static const char *folder_of(struct plan *plan, const char *path, uint32_t index)
{
    return region_format(&plan->region, "%s.%s", plan->site.sandbox ? basename(path) : path,
                         shard_name(index, plan->shard.count).text);
}

static void add_output(struct plan *plan, const struct node *node, const char *path)
{
    struct shard *shard = &plan->shard;
    const char *dot = strrchr(basename(path), '.');
    const char *folder = folder_of(plan, path, shard->index);
    if (folder && strlen(folder) >= PATH_MAX - LONGEST_NAME_IN_FOLDER)
        log_mistake(&plan->log, node->section->origin, "the path %s is too long", path);
    else if (folder)
        shard->outputs[shard->output_count++] = (struct shard_output){
            .node = node, .path = path, .folder = folder, .extension = dot ? dot : ""};
}

static void list_outputs(struct plan *plan)
{
    size_t capacity = 0;
    for (const struct node *node = plan->nodes; node; node = node->next)
        capacity += node->section->kind == SECTION_OUTPUT ? node->binding_count : 0;
    plan->shard.outputs = region_alloc(&plan->region, capacity, sizeof *plan->shard.outputs);
    for (const struct node *node = plan->nodes; node && plan->shard.outputs; node = node->next) {
        for (size_t i = 0; i < node->binding_count; i++) {
            const char *path = staging_path(node, &node->bindings[i]);
            if (path)
                add_output(plan, node, path);
        }
    }
}

/* False unless that shard has recorded a share of the present list. */
static bool read_share(struct plan *plan, uint32_t index, struct share *share)
{
    const char *folder = folder_of(plan, plan->shard.outputs[0].path, index);
    const char *path = folder ? region_format(&plan->region, "%s/share", folder) : NULL;
    size_t size;
    char *text = path ? file_read(path, PATH_MAX, &size) : NULL;
    uint32_t names;
    const bool is_read =
        text && sscanf(text, SHARE_FORMAT, &share->begin, &share->end, &names) == 3;
    free(text);
    return is_read && names == plan->division.names && share->begin <= share->end &&
           share->end <= plan->division.file_count;
}

/* Sizes change when a file is repaired, so a border stays where either side has recorded it. */
static struct share choose_share(struct plan *plan)
{
    const uint32_t index = plan->shard.index;
    struct share share, left, right;
    if (read_share(plan, index, &share))
        return share;
    const bool has_left = index > 0 && read_share(plan, index - 1, &left);
    const bool has_right = index + 1 < plan->shard.count && read_share(plan, index + 1, &right);
    share.begin = has_left ? left.end : plan->division.borders[index];
    share.end = has_right ? right.begin : plan->division.borders[index + 1];
    if (share.begin > share.end)
        share.begin = share.end = has_left ? share.begin : share.end;
    return share;
}

void shard_select(struct plan *plan, uint32_t index)
{
    struct shard *shard = &plan->shard;
    *shard =
        (struct shard){.index = index, .count = plan->options.shard_count, .token = file_token()};
    list_outputs(plan);
    if (shard->output_count == 0 || plan->division.file_count == 0)
        return;
    const struct share share = choose_share(plan);
    shard->begin_file = share.begin;
    shard->end_file = share.end;
}

static void narrow_lists(const struct plan *plan, const struct node *node)
{
    for (size_t i = 0; i < node->binding_count; i++) {
        if (!binding_is_divided(node, &node->bindings[i]))
            continue;
        hr_files *files = (void *)((char *)node->self + node->bindings[i].field.offset);
        files->begin = plan->shard.begin_file;
        files->end = plan->shard.end_file;
    }
}

void shard_take(struct plan *plan)
{
    const hr_job_options *options = &plan->options;
    if (options->shard_count == 0)
        return;
    if (options->shard >= options->shard_count || options->shard_count > MAX_SHARDS) {
        log_mistake(&plan->log, NOWHERE,
                    "there is no shard %u of %u: they count from 0, and there are at most %d",
                    options->shard, options->shard_count, MAX_SHARDS);
        return;
    }
    division_make(plan, options->shard_count);
    shard_select(plan, options->shard);
    if (plan->shard.output_count == 0 && plan->log.status == HR_OK)
        log_mistake(&plan->log, NOWHERE, "a shard needs an output that writes a file");
    for (const struct node *node = plan->nodes; node; node = node->next)
        narrow_lists(plan, node);
}

static void write_share(struct plan *plan)
{
    const struct shard *shard = &plan->shard;
    const char *folder = shard->outputs[0].folder;
    const char *path = region_format(&plan->region, "%s/share", folder);
    const char *temporary = region_format(&plan->region, "%s/share.%08x.tmp", folder, shard->token);
    FILE *out = path && temporary ? fopen(temporary, "we") : NULL;
    if (out)
        fprintf(out, SHARE_FORMAT, shard->begin_file, shard->end_file, plan->division.names);
    if (out && fclose(out) == 0 && rename(temporary, path) == 0)
        return;
    log_failure(&plan->log, "cannot write in %s: %s", folder, strerror(errno));
    if (out)
        unlink(temporary);
}

void shard_prepare(struct plan *plan)
{
    const struct shard *shard = &plan->shard;
    for (size_t i = 0; i < shard->output_count; i++)
        if (mkdir(shard->outputs[i].folder, 0777) != 0 && errno != EEXIST)
            log_failure(&plan->log, "cannot make the folder %s: %s", shard->outputs[i].folder,
                        strerror(errno));
    struct share recorded;
    if (plan->log.status == HR_OK && plan->division.file_count > 0 &&
        !read_share(plan, shard->index, &recorded))
        write_share(plan);
}
