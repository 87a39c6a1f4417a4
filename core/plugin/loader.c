#include "plugin/loader.h"

#include "base/file.h"
#include "base/path.h"
#include "base/suggest.h"
#include "plugin/library.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char BACKEND_PREFIX[] = "backend-";

/* Plugins are installed in hetreco/ beside this library, so an install can be moved. */
static const char *find_install_folder(struct region *region)
{
    Dl_info library;
    char *path = dladdr(BACKEND_PREFIX, &library) ? realpath(library.dli_fname, NULL) : NULL;
    if (!path) {
        log_failure(region->log, "cannot find the folder that libhetreco was loaded from: %s",
                    strerror(errno));
        return NULL;
    }
    const char *folder = path_folder(region, path);
    free(path);
    return folder ? region_format(region, "%s/hetreco", folder) : NULL;
}

bool loader_set_path(struct loader *loader, const char *const *first, size_t count)
{
    const char *variable = getenv("HETRECO_PLUGIN_PATH");
    char *rest = slice_keep(loader->region, slice_of(variable ? variable : ""));
    const char *install = find_install_folder(loader->region);
    if (!rest || !install)
        return false;
    const char **folders = region_alloc(loader->region, count + strlen(rest) + 1, sizeof *folders);
    if (!folders)
        return false;

    for (size_t i = 0; i < count; i++)
        folders[i] = first[i];
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (*folder != '\0')
            folders[count++] = folder;
    folders[count++] = install;
    loader->folders = folders;
    loader->folder_count = count;
    return true;
}

const char *loader_install_folder(const struct loader *loader)
{
    return loader->folders[loader->folder_count - 1];
}

const char *loader_find(struct loader *loader, const char *name)
{
    for (size_t i = 0; i < loader->folder_count; i++) {
        const char *path = region_format(loader->region, "%s/%s", loader->folders[i], name);
        if (path && access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}

/* Adds NAME to the list, if the file is PREFIXNAMESUFFIX. */
static const char *list_file(struct region *region, const char *names, char *file,
                             const char *prefix, const char *suffix)
{
    char *dot = strchr(file, '.');
    if (!names || !dot || strcmp(dot, suffix) != 0 || strstr(file, prefix) != file)
        return names;
    *dot = '\0';
    const char *name = file + strlen(prefix);
    if (!is_plain_name(name) || list_has(names, name))
        return names;
    return region_format(region, "%s%s,", names, name);
}

const char *loader_list(struct loader *loader, const char *subfolder, const char *prefix,
                        const char *suffix)
{
    const char *names = "";
    for (size_t i = 0; i < loader->folder_count; i++) {
        const char *folder = region_format(loader->region, "%s/%s", loader->folders[i], subfolder);
        struct dirent **entries = NULL;
        const int count = folder ? scandir(folder, &entries, NULL, alphasort) : 0;
        if (count < 0 && !file_is_out_of_reach(errno))
            log_failure(loader->region->log, "cannot read %s: %s", folder, strerror(errno));
        for (int e = 0; e < count; e++) {
            names = list_file(loader->region, names, entries[e]->d_name, prefix, suffix);
            free(entries[e]);
        }
        free(entries);
    }
    return names ? names : "";
}

const char *loader_backend_names(struct loader *loader)
{
    return loader_list(loader, "", BACKEND_PREFIX, ".so");
}

const char *loader_plugin_names(struct loader *loader)
{
    const char *names = "";
    struct slice name;
    for (const char *rest = loader_list(loader, "", "", ".so"); names && list_next(&rest, &name);)
        if (strncmp(name.text, BACKEND_PREFIX, strlen(BACKEND_PREFIX)) != 0)
            names = region_format(loader->region, "%s%.*s,", names, name.length, name.text);
    return names ? names : "";
}

static void report_missing(struct loader *loader, const char *prefix, const char *name,
                           struct origin origin)
{
    struct suggestion nearest = {.mistyped = name};
    const char *rest = *prefix ? loader_backend_names(loader) : loader_plugin_names(loader);
    for (struct slice candidate; list_next(&rest, &candidate);)
        suggest(&nearest, candidate);
    log_mistake(loader->region->log, origin,
                "there is no %s%s.so in plugin_path, HETRECO_PLUGIN_PATH or %s%s", prefix, name,
                loader_install_folder(loader), nearest.text);
}

static const void *load_symbol(struct loader *loader, const char *prefix, const char *name,
                               const char *symbol, struct origin origin, const char **path)
{
    struct diagnostics *log = loader->region->log;
    const char *file = region_format(loader->region, "%s%s.so", prefix, name);
    *path = file && is_plain_name(name) ? loader_find(loader, file) : NULL;
    if (!*path) {
        report_missing(loader, prefix, name, origin);
        return NULL;
    }
    char error[BACKEND_TEXT_SIZE];
    void *library = library_open(*path, error);
    if (!library) {
        const bool is_newer = strstr(error, "undefined symbol: hr_");
        log_mistake(log, origin, "cannot load a plugin: %s%s", error,
                    is_newer ? "; it was built for a later hetreco than " PACKAGE_VERSION : "");
        return NULL;
    }
    const void *address = dlsym(library, symbol);
    if (!address)
        log_mistake(log, origin, "%s is not a hetreco plugin: it has no symbol %s", *path, symbol);
    return address;
}

const struct plugin *loader_plugin(struct loader *loader, const char *name, struct origin origin)
{
    for (const struct plugin *plugin = loader->plugins; plugin; plugin = plugin->next)
        if (strcmp(plugin->descriptor.name, name) == 0)
            return plugin;
    if (loader->refused && list_has(loader->refused, name))
        return NULL;

    struct diagnostics *log = loader->region->log;
    const char *path;
    const hr_plugin *descriptor = load_symbol(loader, "", name, "hetreco_plugin", origin, &path);
    if (!descriptor)
        return NULL;
    struct plugin *plugin = region_alloc(loader->region, 1, sizeof *plugin);
    if (!plugin)
        return NULL;
    plugin->path = path;
    if (!descriptor_adopt(loader->region, plugin, descriptor, origin)) {
        loader->refused = list_append(loader->region, loader->refused, name);
        return NULL;
    }
    const char *own_name = plugin->descriptor.name;
    if (!own_name || strcmp(own_name, name) != 0) {
        log_mistake(log, origin, "%s holds the plugin '%s', not '%s'", path,
                    own_name ? own_name : "", name);
        return NULL;
    }
    plugin->folder = region_format(loader->region, "%.*s", (int)(strlen(path) - 3), path);
    if (!plugin->folder)
        return NULL;
    plugin->next = loader->plugins;
    loader->plugins = plugin;
    return plugin;
}

const struct backend *loader_backend(struct loader *loader, const char *name, struct origin origin)
{
    const char *path;
    const struct backend *backend =
        load_symbol(loader, BACKEND_PREFIX, name, "hetreco_backend", origin, &path);
    if (backend && strcmp(backend->version, PACKAGE_VERSION) != 0) {
        log_mistake(loader->region->log, origin, "%s belongs to hetreco %s; this is hetreco %s",
                    path, backend->version, PACKAGE_VERSION);
        return NULL;
    }
    return backend;
}
