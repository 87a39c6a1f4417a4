/* For conditions whose key names a directory. */
#ifndef PLUGINS_COMMON_DIRECTORY_H
#define PLUGINS_COMMON_DIRECTORY_H

#include <hetreco/module.h>

#include <stdio.h>
#include <string.h>

/* The path of a file in it, as scratch; or NULL, and the batch has failed. */
static inline const char *path_in(hr_batch *batch, const char *directory, const char *name)
{
    const size_t size = strlen(directory) + strlen(name) + sizeof "/";
    char *path = hr_scratch(batch, size, 1);
    if (path)
        snprintf(path, size, "%s/%s", directory, name);
    return path;
}

#endif
