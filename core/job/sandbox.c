/* On a node with no shared file system, a job's files are copies under one folder. */
#include "base/path.h"
#include "job/plan.h"

#include <string.h>
#include <unistd.h>

const char *file_in_sandbox(struct plan *plan, const char *path)
{
    const char *sandbox = plan->site.sandbox;
    const char *copy = sandbox && path ? region_format(&plan->region, "%s%s", sandbox, path) : NULL;
    return copy && access(copy, F_OK) == 0 ? copy : path;
}

const char *file_outside_sandbox(const struct plan *plan, const char *path)
{
    const char *sandbox = plan->site.sandbox;
    return sandbox && path_is_in(path, sandbox) ? path + strlen(sandbox) : path;
}
