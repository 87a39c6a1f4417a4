/* Output files are written under a temporary name, and get their own only when they are whole. */
#include "base/file.h"
#include "base/path.h"
#include "job/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct staged_file {
    struct staged_file *next;
    const char *path, *partial_path;
    const char *temporary_path; /* NULL once there is no such file of ours */
};

/* Follows links, so that an output that is a link is replaced where it really is. */
static const char *real_path(struct region *region, const char *path)
{
    const char *folder = path_folder(region, path);
    char *whole = realpath(path, NULL);
    char *parent = folder && !whole ? realpath(folder, NULL) : NULL;
    if (whole)
        path = slice_keep(region, slice_of(whole));
    else if (parent)
        path =
            region_format(region, "%s/%s", strcmp(parent, "/") == 0 ? "" : parent, basename(path));
    free(whole);
    free(parent);
    return path;
}

static bool may_replace(struct plan *plan, const char *path, struct origin origin)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    const struct staged_file *rival = plan->staged_files;
    while (rival && strcmp(rival->path, path) != 0)
        rival = rival->next;

    if (rival)
        log_mistake(&plan->log, origin, "two outputs write %s", path);
    else if (files_read_include(plan, path))
        log_mistake(&plan->log, origin, "the output %s is also an input of the job", path);
    else if (exists && !S_ISREG(status.st_mode))
        log_failure(&plan->log, "cannot write %s: it is not a regular file", path);
    else if (exists && access(path, W_OK) != 0)
        log_failure(&plan->log, "cannot write %s: %s", path, strerror(errno));
    else
        return true;
    return false;
}

static const char *create_temporary(struct plan *plan, const char *path)
{
    const char *temporary = region_format(&plan->region, "%s.%08x.tmp", path, file_token());
    if (!temporary)
        return NULL;
    const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        log_failure(&plan->log, "cannot write %s: %s", path, strerror(errno));
        return NULL;
    }
    struct stat old;
    if (stat(path, &old) == 0)
        fchmod(descriptor, old.st_mode & 0777);
    close(descriptor);
    return temporary;
}

/* A job may well read what an earlier attempt left. */
static const char *partial_name(struct plan *plan, const char *path)
{
    do
        path = region_format(&plan->region, "%s.partial", path);
    while (path && files_read_include(plan, path));
    return path;
}

static struct staged_file *add_file(struct plan *plan, const char *path, struct origin origin)
{
    struct staged_file *file = region_alloc(&plan->region, 1, sizeof *file);
    if (!file || !(file->path = real_path(&plan->region, path)) ||
        !(file->partial_path = partial_name(plan, file->path)) ||
        !may_replace(plan, file->path, origin))
        return NULL;
    file->next = plan->staged_files;
    plan->staged_files = file;
    return file;
}

const char *hr_stage_file(hr_setup *setup, const char *key)
{
    const struct binding *binding = node_binding(setup->node, key);
    if (!binding || !binding->field.is_written || !plan_has_graph(setup->plan)) {
        hr_refuse(setup, NULL,
                  "%s cannot stage '%s': hr_stage_file is for an HR_OUTPUT_PATH, in `open`",
                  setup->node->type, key);
        return NULL;
    }
    const char *path = node_path(setup->node, key);
    if (path && setup->plan->shard.count > 0)
        return part_stage(setup->plan, path);
    struct staged_file *file =
        path ? add_file(setup->plan, path, node_origin(setup->node, key)) : NULL;
    if (!file)
        return NULL;
    file->temporary_path = create_temporary(setup->plan, file->path);
    return file->temporary_path;
}

const char *staging_path(const struct node *node, const struct binding *binding)
{
    return binding->field.is_written ? param_text(&binding->field, node->self) : NULL;
}

void staging_check(struct plan *plan)
{
    for (const struct node *node = plan->nodes; node; node = node->next) {
        for (size_t i = 0; i < node->binding_count; i++) {
            const char *path = staging_path(node, &node->bindings[i]);
            const struct origin origin = node->bindings[i].setting.origin;
            const struct staged_file *file = path ? add_file(plan, path, origin) : NULL;
            const char *folder = file ? path_folder(&plan->region, file->path) : NULL;
            const char *within = folder ? region_format(&plan->region, "%s/.", folder) : NULL;
            if (within && access(within, W_OK) != 0)
                log_failure(&plan->log, "cannot write %s: %s", path, strerror(errno));
        }
    }
}

bool staging_includes(const struct plan *plan, const char *path)
{
    struct region region = {.log = plan->region.log};
    const char *ours = real_path(&region, path);
    bool is_written = false;
    for (const struct node *node = plan->nodes; node && ours; node = node->next) {
        for (size_t i = 0; i < node->binding_count; i++) {
            const char *named = staging_path(node, &node->bindings[i]);
            const char *theirs = named ? real_path(&region, named) : NULL;
            is_written |= theirs && (strcmp(ours, theirs) == 0 || file_is_same(ours, theirs));
        }
    }
    region_free(&region);
    return is_written;
}

void staging_publish(struct plan *plan, bool complete)
{
    /* Without this, a crash of the machine could leave the name on a file with holes in it. */
    for (struct staged_file *file = plan->staged_files; file; file = file->next)
        if (!file_flush(file->temporary_path))
            log_failure(&plan->log, "cannot write %s: %s", file->path, strerror(errno));
    for (struct staged_file *file = plan->staged_files; file; file = file->next) {
        const char *path = complete ? file->path : file->partial_path;
        if (plan->log.status != HR_OK)
            return;
        if (rename(file->temporary_path, path) != 0) {
            log_failure(&plan->log, "cannot write %s: %s", path, strerror(errno));
            return;
        }
        file->temporary_path = NULL;
        if (!complete)
            log_warning(&plan->log, "stopped early: the finished events are in %s", path);
    }
}

void staging_discard(struct plan *plan)
{
    for (struct staged_file *file = plan->staged_files; file; file = file->next)
        if (file->temporary_path)
            unlink(file->temporary_path);
}
