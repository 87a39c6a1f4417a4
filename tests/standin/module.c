/* Checks a real image, and loads its twin: for .../NAME/IMAGE, ../twins/NAME/TWIN.so from here. */
#include "standin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct module {
    struct device *device;
    void *twin;
    struct function *functions;
};

static enum status choose_twin(const char *path, const char **twin)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NOT_FOUND;
    const size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *image = host_memory(size + 1);
    const bool is_read = pread(file, image, size, 0) == (ssize_t)size;
    const enum status status =
        is_read ? vendor.choose_twin(image, size, current_device->architecture, twin) : NOT_FOUND;
    free(image);
    close(file);
    return status;
}

static void *open_twin(const char *image_path, const char *twin)
{
    Dl_info self;
    char library[PATH_MAX], image[PATH_MAX], path[PATH_MAX];
    dladdr(&vendor, &self);
    snprintf(library, sizeof library, "%s", self.dli_fname);
    snprintf(image, sizeof image, "%s", image_path);
    snprintf(path, sizeof path, "%s/../twins/%s/%s.so", dirname(library), basename(dirname(image)),
             twin);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

enum status module_load(struct module **module, const char *path)
{
    const char *name;
    const enum status status = current_device ? choose_twin(path, &name) : INVALID_CONTEXT;
    if (status != SUCCESS)
        return status;
    void *twin = open_twin(path, name);
    if (!twin)
        return complain(INVALID_IMAGE, "%s", dlerror());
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
