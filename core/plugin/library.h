/* Shared libraries: plugins, backends, and the kernel images of CPUs. */
#ifndef CORE_PLUGIN_LIBRARY_H
#define CORE_PLUGIN_LIBRARY_H

#include "plugin/backend.h"

/* Or explains in `error`, naming the file. */
void *library_open(const char *path, char error[BACKEND_TEXT_SIZE]);

/* These two are members of struct backend. */
void library_unload_image(void *device, void *image);
struct kernel library_find_kernel(void *device, void *image, const char *name);

#endif
