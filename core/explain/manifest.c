/* Every file that a job needs, beside the install. */
#include "base/file.h"
#include "base/path.h"
#include "explain/explain.h"
#include "explain/table.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct manifest {
    struct plan *plan;
    const char *working_folder;
    struct text_list paths;
};

static void add(struct manifest *manifest, const char *path)
{
    struct region *region = &manifest->plan->region;
    if (path)
        text_list_add(region, &manifest->paths,
                      path_under(region, manifest->working_folder, slice_of(path)));
}

static void add_list(struct manifest *manifest, const struct job_file *file)
{
    for (; file; file = file->next)
        add(manifest, file->path);
}

/* A source's files, and any list of files, are looked at even if the section is not needed. */
static void add_node(struct manifest *manifest, const struct node *node)
{
    const enum section_kind kind = node->section->kind;
    for (size_t i = 0; i < node->binding_count; i++) {
        const hr_field *field = &node->bindings[i].field;
        const hr_files files = param_paths(field, node->self);
        const bool is_read = node->state == NODE_NEEDED && !field->is_written;
        if (binding_is_divided(node, &node->bindings[i]))
            continue;
        if (is_read || kind == SECTION_SOURCE || field->kind == HR_FIELD_FILES)
            for (size_t f = 0; f < files.count; f++)
                add(manifest, files.paths[f]);
    }
}

static int is_image(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return dot && list_has(".so, .fatbin, .bundle", dot);
}

static void add_plugin(struct manifest *manifest, const struct plugin *plugin)
{
    add(manifest, plugin->path);
    struct dirent **images = NULL;
    const int count = scandir(plugin->folder, &images, is_image, alphasort);
    if (count < 0 && !file_is_out_of_reach(errno))
        log_failure(&manifest->plan->log, "cannot read %s: %s", plugin->folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        add(manifest,
            path_under(&manifest->plan->region, plugin->folder, slice_of(images[i]->d_name)));
        free(images[i]);
    }
    free(images);
}

static void add_backend(struct manifest *manifest, const struct node *node)
{
    struct loader *loader = &manifest->plan->loader;
    const char *file = region_format(loader->region, "backend-%s.so", node->name);
    const char *path = file ? loader_find(loader, file) : NULL;
    if (path && !path_is_in(path, loader_install_folder(loader)))
        add(manifest, path);
}

static void drop_repeats(struct text_list *paths)
{
    text_list_sort(paths);
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++)
        if (kept == 0 || strcmp(paths->items[kept - 1], paths->items[i]) != 0)
            paths->items[kept++] = paths->items[i];
    paths->count = kept;
}

struct text_list manifest_list(struct plan *plan)
{
    char here[PATH_MAX];
    struct manifest manifest = {.plan = plan,
                                .working_folder = getcwd(here, sizeof here) ? here : "."};
    /* A shard's job travels as one text. */
    if (plan->shard.count == 0)
        add_list(&manifest, plan->config.files);
    add_list(&manifest, plan->other_files);
    for (const struct node *node = plan->nodes; node; node = node->next)
        (node->backend ? add_backend : add_node)(&manifest, node);
    for (const struct plugin *plugin = plan->loader.plugins; plugin; plugin = plugin->next)
        if (!path_is_in(plugin->path, loader_install_folder(&plan->loader)))
            add_plugin(&manifest, plugin);
    drop_repeats(&manifest.paths);
    return manifest.paths;
}

void manifest_print(struct plan *plan, FILE *out)
{
    const struct text_list paths = manifest_list(plan);
    for (size_t i = 0; i < paths.count; i++) {
        print_plainly(out, paths.items[i]);
        fputc('\n', out);
    }
}
