#include "base/path.h"

#include <string.h>

char *path_folder(struct region *region, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slice_keep(region, slash ? (struct slice){(int)(slash - path), path} : slice_of("."));
}

bool path_is_in(const char *path, const char *folder)
{
    return strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

char *path_under(struct region *region, const char *folder, struct slice path)
{
    if (path.length > 0 && path.text[0] == '/')
        return slice_keep(region, path);
    return region_format(region, "%s/%.*s", folder, path.length, path.text);
}
