/* Finds plugins and backends, opens them, and keeps the registry of product types. */
#ifndef CORE_PLUGIN_LOADER_H
#define CORE_PLUGIN_LOADER_H

#include "base/text.h"
#include "plugin/backend.h"

struct plugin {
    struct plugin *next;
    hr_plugin descriptor; /* its tables are copies, with entries of the size that we know */
    const char *path;
    const char *folder; /* x/ beside x.so: its images and its chains */
};

/* A product type, as one plugin was compiled to see it. */
struct declaration {
    struct declaration *next;
    const hr_product_type *type;
    const struct plugin *plugin;
};

struct loader {
    struct region *region;
    const char **folders; /* in order of search; the last is the install's */
    size_t folder_count;
    struct plugin *plugins;
    const char *refused; /* a list of the plugins whose mistakes have been logged */
    struct declaration *declarations;
};

/* Searches `first`, then HETRECO_PLUGIN_PATH, then the install. A second call starts anew. */
bool loader_set_path(struct loader *loader, const char *const *first, size_t count);
const char *loader_install_folder(const struct loader *loader);

/* The path of a file in the first folder that has it, or NULL. */
const char *loader_find(struct loader *loader, const char *name);

/* Lists once each NAME for which the search path has SUBFOLDER/PREFIXNAMESUFFIX. */
const char *loader_list(struct loader *loader, const char *subfolder, const char *prefix,
                        const char *suffix);

/* The names of those on the search path, as lists. */
const char *loader_plugin_names(struct loader *loader);
const char *loader_backend_names(struct loader *loader);

/* These log what is wrong, at `origin`, and return NULL. Nothing is ever unloaded. */
const struct plugin *loader_plugin(struct loader *loader, const char *name, struct origin origin);
const struct backend *loader_backend(struct loader *loader, const char *name, struct origin origin);

/* descriptor.c: gives a plugin, which has its path, a copy of the descriptor that it exports; or
 * logs the mistakes in it. */
bool descriptor_adopt(struct region *region, struct plugin *plugin, const hr_plugin *theirs,
                      struct origin origin);

/* registry.c */
/* The declaration of a product type by the plugin that owns it, if that is loaded; or NULL. */
const hr_owned_type *registry_find(const struct loader *loader, const char *type_name);

/* Compares a type that a plugin uses with the job's other declarations of it. Loads its owner, if
 * that is installed, so that its check runs. */
void registry_admit(struct loader *loader, const struct plugin *user, const hr_product_type *type,
                    struct origin origin);

#endif
