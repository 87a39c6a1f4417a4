/* Paths as text: nothing here looks at the disk. */
#ifndef CORE_BASE_PATH_H
#define CORE_BASE_PATH_H

#include "base/text.h"

/* The folder of a path, without a final slash. */
char *path_folder(struct region *region, const char *path);

bool path_is_in(const char *path, const char *folder);

/* The path itself if it is absolute, else the path under `folder`. */
char *path_under(struct region *region, const char *folder, struct slice path);

#endif
