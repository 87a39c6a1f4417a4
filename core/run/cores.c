/* How many threads a job gets if it does not say. */
#include "run/run.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_THREADS = 4096 };

/* `otherwise`, unless the variable holds a count. */
static long count_in(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    const long count = text ? strtol(text, NULL, 10) : 0;
    return count > 0 ? count : otherwise;
}

static long least(long a, long b)
{
    return a < b ? a : b;
}

/* A launcher need not bind its processes, so the cores that one may use can be more than its own.
 */
uint32_t cores_granted(const hr_site *site)
{
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    const long ranks = site->local_ranks > 0 ? site->local_ranks : 1;
    long granted = count_in("SLURM_CPUS_ON_NODE", online) / ranks;
    granted = least(granted, count_in("SLURM_CPUS_PER_TASK", granted));
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        granted = least(granted, CPU_COUNT(&cores));
    return (uint32_t)least(count_in("OMP_NUM_THREADS", granted > 0 ? granted : 1), MAX_THREADS);
}
