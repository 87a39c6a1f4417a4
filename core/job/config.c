/* Layers a job's text: included files first, then the file that includes them, then --set. */
#include "job/config.h"

#include "base/file.h"
#include "base/suggest.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { MAX_INCLUDE_DEPTH = 16, MAX_JOB_FILES = 256 };

struct layering {
    struct config *config;
    struct loader *loader;
    struct region *region;
    struct reading reading;
    unsigned files_opened, files_merged;
};

static const struct entry *job_entry(struct section *sections, const char *key)
{
    const struct section *job = section_find(sections, "job");
    return job ? section_entry(job, key) : NULL;
}

static bool set_plugin_path(struct loader *loader, struct section *sections)
{
    const struct entry *entry = job_entry(sections, "plugin_path");
    const char *rest = entry ? entry->setting.text : "";
    const char **folders = region_alloc(loader->region, list_length(rest), sizeof *folders);
    size_t count = 0;
    for (struct slice item; folders && entry && list_next(&rest, &item);)
        if (!(folders[count++] = setting_path(loader->region, &entry->setting, item)))
            return false;
    return folders && loader_set_path(loader, folders, count);
}

/* A file may change the keys of the files that it includes, which count from `first_included`,
 * but not those of a file beside it: two chains must not blend unnoticed. */
static void merge_section(struct layering *layering, const struct section *section,
                          unsigned first_included)
{
    struct section *merged = section_open(layering->region, &layering->config->sections,
                                          section->kind, section->name, section->origin);
    for (const struct entry *entry = section->entries; merged && entry; entry = entry->next) {
        const struct entry *earlier = section_entry(merged, entry->key);
        if (earlier && earlier->file_number < first_included && section->kind != SECTION_JOB)
            log_mistake(layering->region->log, entry->setting.origin,
                        "%s.%s is also set at %s:%u, which this file does not include",
                        section->name, entry->key, earlier->setting.origin.file,
                        earlier->setting.origin.line);
        struct entry *copy = section_set(layering->region, merged, entry->key, entry->setting);
        if (copy)
            copy->file_number = layering->files_merged;
    }
}

static const char *find_include(struct layering *layering, const struct setting *setting,
                                struct slice name)
{
    const char *beside = setting_path(layering->region, setting, name);
    const char *chain = slice_keep(layering->region, name);
    if (!beside || !chain || access(beside, F_OK) == 0)
        return beside;
    const char *installed = loader_find(layering->loader, chain);
    if (!installed)
        log_mistake(layering->region->log, setting->origin,
                    "include: there is no %s, and no installed chain '%s'", beside, chain);
    return installed;
}

static bool merge_file(struct layering *layering, const char *path, struct section *sections,
                       unsigned depth);

static bool include_file(struct layering *layering, const char *path, struct origin origin,
                         unsigned depth)
{
    struct diagnostics *log = layering->region->log;
    for (const struct job_file *file = layering->config->files; file; file = file->next) {
        if (!file_is_same(file->path, path))
            continue;
        if (file->is_open)
            log_mistake(log, origin, "include: %s includes itself", path);
        return !file->is_open;
    }
    if (depth > MAX_INCLUDE_DEPTH || ++layering->files_opened > MAX_JOB_FILES) {
        log_mistake(log, origin, "include: a job may include %d files, at most %d deep",
                    MAX_JOB_FILES, MAX_INCLUDE_DEPTH);
        return false;
    }
    struct section *sections = NULL;
    return ini_read(&layering->reading, path, origin, &sections) &&
           merge_file(layering, path, sections, depth);
}

static bool merge_file(struct layering *layering, const char *path, struct section *sections,
                       unsigned depth)
{
    struct job_file *file = region_alloc(layering->region, 1, sizeof *file);
    if (!file)
        return false;
    *file = (struct job_file){.next = layering->config->files, .path = path, .is_open = true};
    layering->config->files = file;

    const unsigned first_included = layering->files_merged;
    const struct entry *include = job_entry(sections, "include");
    const char *rest = include ? include->setting.text : "";
    bool whole = true;
    for (struct slice name; include && list_next(&rest, &name);) {
        const char *found = find_include(layering, &include->setting, name);
        whole &= found && include_file(layering, found, include->setting.origin, depth + 1);
    }
    for (const struct section *section = sections; section; section = section->next)
        merge_section(layering, section, first_included);
    layering->files_merged++;
    file->is_open = false;
    return whole;
}

/* [job] and [backend NAME] are optional, so a setting may open them. */
static struct section *section_to_set(struct loader *loader, struct section **sections,
                                      const char *name, struct origin origin)
{
    struct section *section = section_find(*sections, name);
    if (section)
        return section;
    if (strcmp(name, "job") == 0)
        return section_open(loader->region, sections, SECTION_JOB, name, origin);

    struct suggestion nearest = {.mistyped = name};
    struct slice backend;
    for (const char *rest = loader_backend_names(loader); list_next(&rest, &backend);) {
        if (slice_is(backend, name))
            return section_open(loader->region, sections, SECTION_BACKEND, name, origin);
        suggest(&nearest, backend);
    }
    for (section = *sections; section; section = section->next)
        suggest(&nearest, slice_of(section->name));
    log_mistake(loader->region->log, origin, "the job has no section named '%s'%s", name,
                nearest.text);
    return NULL;
}

static void apply_setting(struct loader *loader, struct section **sections, const char *text)
{
    struct region *region = loader->region;
    const char *equals = strchrnul(text, '=');
    const char *dot = memchr(text, '.', (size_t)(equals - text));
    const struct origin origin = {region_format(region, "--set %.*s", (int)(equals - text), text),
                                  0};
    if (!dot || !*equals) {
        log_mistake(region->log, origin, "expected NAME.KEY=VALUE");
        return;
    }
    if (strchr(equals, '\n')) {
        log_mistake(region->log, origin, "a value cannot have several lines");
        return;
    }
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder)) {
        log_mistake(region->log, origin, "no working directory: %s", strerror(errno));
        return;
    }
    const char *name = slice_keep(region, slice_trim(text, dot));
    const char *key = slice_keep(region, slice_trim(dot + 1, equals));
    const struct setting setting = {
        .text = slice_keep(region, slice_trim(equals + 1, strchr(equals, '\0'))),
        .folder = slice_keep(region, slice_of(folder)),
        .origin = origin,
    };
    if (!name || !key || !setting.text || !setting.folder)
        return;
    struct section *section = section_to_set(loader, sections, name, origin);
    if (section)
        section_set(region, section, key, setting);
}

static void apply_settings(struct loader *loader, struct section **sections,
                           const hr_job_options *options, bool to_job)
{
    for (size_t i = 0; i < options->setting_count; i++)
        if ((strncmp(options->settings[i], "job.", 4) == 0) == to_job)
            apply_setting(loader, sections, options->settings[i]);
}

bool config_read(struct config *config, struct loader *loader, const hr_job_options *options,
                 bool is_in_sandbox)
{
    struct layering layering = {
        .config = config,
        .loader = loader,
        .region = loader->region,
        .reading = {.region = loader->region, .is_in_sandbox = is_in_sandbox},
    };
    const char *path = slice_keep(loader->region, slice_of(options->file));
    struct section *top = NULL;
    if (!path || !ini_read(&layering.reading, path, NOWHERE, &top) ||
        !(config->folder = ini_folder(&layering.reading, path, NOWHERE)))
        return false;

    /* These come first because they may say what to include, and where to look for it. */
    apply_settings(loader, &top, options, true);
    if (!set_plugin_path(loader, top) || !merge_file(&layering, path, top, 0) ||
        !set_plugin_path(loader, config->sections))
        return false;
    apply_settings(loader, &config->sections, options, false);
    return section_open(loader->region, &config->sections, SECTION_JOB, "job",
                        (struct origin){path, 0});
}
