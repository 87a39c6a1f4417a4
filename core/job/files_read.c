/* The files that a job reads. */
#include "base/file.h"
#include "base/path.h"
#include "job/plan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static const size_t MAX_CONDITIONS_BYTES = (size_t)1 << 30;

static void check_node(struct node *node)
{
    for (size_t i = 0; i < node->binding_count; i++) {
        const struct binding *binding = &node->bindings[i];
        const bool is_path = binding->field.kind == HR_FIELD_PATH && !binding->field.is_written;
        const char *path = is_path ? param_text(&binding->field, node->self) : NULL;
        if (!path || access(path, R_OK) == 0)
            continue;
        log_mistake(&node->setup.plan->log, binding->setting.origin, "%s: %s: %s",
                    binding->field.name, path, strerror(errno));
        node->is_broken = true;
    }
}

/* Conditions may not be loaded for hours, which is too late to hear of a mistyped name. */
void files_read_check(struct plan *plan)
{
    for (struct node *node = plan->nodes; node; node = node->next)
        if (node->state == NODE_NEEDED && node->section->kind != SECTION_SOURCE)
            check_node(node);
}

static bool node_reads(const struct node *node, const char *path)
{
    for (size_t i = 0; i < node->binding_count; i++) {
        if (staging_path(node, &node->bindings[i]))
            continue;
        const hr_files files = param_paths(&node->bindings[i].field, node->self);
        for (size_t f = 0; f < files.count; f++)
            if (file_is_same(files.paths[f], path))
                return true;
    }
    return false;
}

static bool is_listed(const struct job_file *file, const char *path)
{
    while (file && !file_is_same(file->path, path))
        file = file->next;
    return file;
}

bool files_read_include(const struct plan *plan, const char *path)
{
    if (access(path, F_OK) != 0)
        return false;
    for (const struct node *node = plan->nodes; node; node = node->next)
        if (node_reads(node, path))
            return true;
    return is_listed(plan->config.files, path) || is_listed(plan->other_files, path);
}

static void note_other_file(struct plan *plan, const char *path)
{
    struct job_file *file =
        is_listed(plan->other_files, path) ? NULL : region_alloc(&plan->region, 1, sizeof *file);
    if (file && (file->path = slice_keep(&plan->region, slice_of(path)))) {
        file->next = plan->other_files;
        plan->other_files = file;
    }
}

/* KEY if that names the file, KEY/NAME if it names a folder above it, or else the path. So a job
 * gives the same names wherever its files are. */
static const char *name_of_file(const struct node *node, const char *path)
{
    struct plan *plan = node->setup.plan;
    const char *name = file_outside_sandbox(plan, path);
    for (size_t i = 0; i < node->binding_count && name; i++) {
        const hr_field *field = &node->bindings[i].field;
        const hr_files files = param_paths(field, node->self);
        if (files.count == 1 && files.paths[0] == path)
            return field->name;
        if (files.count == 1 && path_is_in(path, files.paths[0]))
            name = region_format(&plan->region, "%s%s", field->name, path + strlen(files.paths[0]));
    }
    note_other_file(plan, path);
    return name ? name : path;
}

char *files_read_load(const char *path, size_t *size, const char **cause)
{
    char *data = file_read(path, MAX_CONDITIONS_BYTES, size);
    *cause = errno == EFBIG ? "larger than 1 GiB" : strerror(errno);
    return data;
}

bool files_read_record(const struct node *node, const char *path, const char *data, size_t size)
{
    char key[MESSAGE_SIZE], checksum[16];
    snprintf(key, sizeof key, CHECKSUM_PREFIX "%s.%s", node->name, name_of_file(node, path));
    snprintf(checksum, sizeof checksum, "%08lx", crc32_z(0, (const unsigned char *)data, size));
    return provenance_add(node->setup.plan, key, checksum);
}

bool hr_may_skip_files(hr_setup *setup)
{
    return setup->plan->settings.on_bad_file == BAD_FILE_SKIP;
}

void hr_skip_file(hr_setup *setup, const char *path, const char *cause)
{
    struct plan *plan = setup->plan;
    const hr_skipped_file file = {
        slice_keep(&plan->region, slice_of(file_outside_sandbox(plan, path))),
        slice_keep(&plan->region, slice_of(cause)),
    };
    hr_skipped_file *grown =
        reallocarray(plan->skipped_files, plan->skipped_file_count + 1, sizeof *grown);
    if (!grown) {
        log_failure(&plan->log, "out of memory");
        return;
    }
    plan->skipped_files = grown;
    if (!file.path || !file.cause)
        return;
    grown[plan->skipped_file_count++] = file;
    log_warning(&plan->log, "skipping %s: %s", file.path, cause);
    provenance_add(plan, region_format(&plan->region, "skipped.%s", file.path), cause);
}
