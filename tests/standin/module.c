/* Checks a real image, and loads its twin. Its bytes tell which of the build's images it is. */
#include "standin.h"

#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct module {
    struct device *device;
    void *twin;
    struct function *functions;
};

static bool has_bytes(const char *path, const unsigned char *image)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    int byte;
    while ((byte = getc(file)) == *image)
        image++;
    fclose(file);
    return byte == EOF;
}

/* `folders` is a pattern for those that may hold the image's folder. */
static void *open_twin_from(const char *folders, const char *twins, const void *image,
                            const char *twin)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/*/%s", folders, vendor.image);
    glob_t built;
    void *opened = NULL;
    glob(path, GLOB_BRACE, NULL, &built);
    for (size_t i = 0; i < built.gl_pathc && !opened; i++) {
        if (!has_bytes(built.gl_pathv[i], image))
            continue;
        const char *plugin = basename(dirname(built.gl_pathv[i]));
        snprintf(path, sizeof path, "%s/%s/%s.so", twins, plugin, twin);
        opened = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    globfree(&built);
    return opened;
}

/* This library is in BUILD/tests/standin/BACKEND. */
static void *open_twin(const void *image, const char *twin)
{
    Dl_info self;
    char library[PATH_MAX], folders[PATH_MAX], twins[PATH_MAX];
    dladdr(&vendor, &self);
    snprintf(library, sizeof library, "%s", self.dli_fname);
    const char *folder = dirname(library);
    snprintf(folders, sizeof folders, "%s/../../{../lib/hetreco,lib/plugins}", folder);
    snprintf(twins, sizeof twins, "%s/../twins", folder);
    void *opened = open_twin_from(folders, twins, image, twin);

    const char *outside = getenv("STANDIN_PLUGIN_BUILD");
    if (opened || !outside)
        return opened;
    snprintf(twins, sizeof twins, "%s/twins.d", outside);
    return open_twin_from(outside, twins, image, twin);
}

enum status module_load(struct module **module, const void *image)
{
    if (!current_device)
        return INVALID_CONTEXT;
    const char *name;
    const enum status status = vendor.choose_twin(image, current_device->architecture, &name);
    if (status != SUCCESS)
        return status;
    void *twin = open_twin(image, name);
    if (!twin)
        return complain(NOT_FOUND, "an image has no twin; run `make gpu-standin`");
    *module = host_memory(sizeof **module);
    **module = (struct module){.device = current_device, .twin = twin};
    live_objects++;
    return SUCCESS;
}

enum status module_unload(struct module *module)
{
    if (module->device != current_device)
        return complain(INVALID_CONTEXT, "unloading another device's module");
    streams_finish(module->device);
    while (module->functions) {
        struct function *function = module->functions;
        module->functions = function->next;
        free(function);
    }
    dlclose(module->twin);
    free(module);
    live_objects--;
    return SUCCESS;
}

enum status module_variable_size(size_t *bytes, struct module *module, const char *name)
{
    if (module->device != current_device)
        return complain(INVALID_CONTEXT, "looking into another device's module");
    char size_name[256];
    snprintf(size_name, sizeof size_name, "%s_variable_size", name);
    const uint64_t *size = dlsym(module->twin, size_name);
    if (size)
        *bytes = *size;
    return size ? SUCCESS : NOT_FOUND;
}

enum status module_function(struct function **function, struct module *module, const char *name)
{
    if (module->device != current_device)
        return complain(INVALID_CONTEXT, "looking into another device's module");
    char size_name[256];
    snprintf(size_name, sizeof size_name, "%s_argument_size", name);
    void *entry = dlsym(module->twin, name);
    const uint64_t *argument_size = dlsym(module->twin, size_name);
    if (!entry || !argument_size)
        return NOT_FOUND;

    struct function *found = host_memory(sizeof *found);
    *found = (struct function){
        .next = module->functions,
        .device = module->device,
        .argument_size = *argument_size,
        .shared_sizes = dlsym(module->twin, "twin_shared_sizes"),
    };
    memcpy(&found->entry, &entry, sizeof entry);
    snprintf(found->name, sizeof found->name, "%s", name);
    *function = module->functions = found;
    return SUCCESS;
}
