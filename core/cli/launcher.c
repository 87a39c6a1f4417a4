/* --shard, and what Slurm and the MPI launchers tell a process about its place. */
#include "base/shard_name.h"
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

struct rank {
    uint32_t index, count;
};

static bool read_variable(const char *name, uint32_t *value)
{
    const char *rest = parse_count(getenv(name), value);
    return rest && !*rest;
}

static bool read_rank(const char *index, const char *count, struct rank *rank)
{
    struct rank found;
    const bool is_set = read_variable(index, &found.index) && read_variable(count, &found.count);
    if (is_set)
        *rank = found;
    return is_set;
}

/* Slurm lists them for all the nodes of a step, as in "4(x3),2". */
static uint32_t slurm_tasks_on_node(void)
{
    uint32_t node, tasks, repeats;
    const char *rest =
        read_variable("SLURM_NODEID", &node) ? getenv("SLURM_STEP_TASKS_PER_NODE") : NULL;
    while ((rest = parse_count(rest, &tasks))) {
        if (strncmp(rest, "(x", 2) != 0 || !parse_count(rest + 2, &repeats))
            repeats = 1;
        if (node < repeats)
            return tasks;
        node -= repeats;
        rest = strchr(rest, ',');
        rest = rest ? rest + 1 : NULL;
    }
    return 0;
}

/* From 23.11, Slurm has one list, as in "gres/nic:closest+gres/gpu:per_task:2". */
static bool slurm_binds_gpus(void)
{
    const char *list = getenv("SLURM_TRES_BIND");
    const char *binding = list ? strstr(list, "gpu:") : NULL;
    if (!binding)
        binding = getenv("SLURM_GPU_BIND");
    if (!binding)
        return getenv("SLURM_GPUS_PER_TASK");
    return !memmem(binding, strcspn(binding, "+"), "none", strlen("none"));
}

/* An MPI launcher comes first: inside Slurm, the step is only that of its helpers. */
void launcher_take_local_rank(hr_site *site)
{
    struct rank local = {0};
    if (!read_rank("OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", &local) &&
        !read_rank("MPI_LOCALRANKID", "MPI_LOCALNRANKS", &local) &&
        read_variable("SLURM_LOCALID", &local.index)) {
        local.count = slurm_tasks_on_node();
        site->has_own_gpus = slurm_binds_gpus();
    }
    site->local_rank = local.index;
    site->local_ranks = local.count;
}

static bool read_world(struct rank *rank)
{
    return read_rank("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", rank) ||
           read_rank("PMI_RANK", "PMI_SIZE", rank) ||
           read_rank("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", rank);
}

/* An array of some shards only, as when they are submitted again, does not tell their number. */
static bool count_array_from_0(struct rank *task)
{
    uint32_t first, last;
    if (read_variable("SLURM_ARRAY_TASK_MIN", &first) && first <= 1 &&
        read_variable("SLURM_ARRAY_TASK_MAX", &last) && last - first + 1 == task->count) {
        task->index -= first;
        return true;
    }
    console_error("--shard auto: the array must be 0-M or 1-N, with no gap; for some shards of N, "
                  "use --shard $SLURM_ARRAY_TASK_ID/N");
    return false;
}

static bool find_shard(struct rank *shard)
{
    struct rank task = {0, 1}, rank = {0, 1};
    const bool is_array = read_rank("SLURM_ARRAY_TASK_ID", "SLURM_ARRAY_TASK_COUNT", &task);
    if (!read_world(&rank) && !is_array) {
        console_error("--shard auto: this is no task of a Slurm array, of srun or of mpiexec; give "
                      "--shard I/N, as is needed on HTCondor");
        return false;
    }
    if (is_array && !count_array_from_0(&task))
        return false;
    const uint64_t count = (uint64_t)task.count * rank.count;
    shard->index = task.index * rank.count + rank.index;
    shard->count = count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
    return true;
}

static bool parse_shard(const char *text, struct rank *shard)
{
    const char *slash = parse_count(text, &shard->index);
    const char *rest = slash && *slash == '/' ? parse_count(slash + 1, &shard->count) : NULL;
    return expect_value(rest && !*rest, "--shard", text, "I/N, such as 0/10, or auto");
}

bool launcher_take_shard(const char *text, hr_job_options *options)
{
    struct rank shard;
    if (!(strcmp(text, "auto") == 0 ? find_shard(&shard) : parse_shard(text, &shard)))
        return false;
    if (shard.count == 0 || shard.count > MAX_SHARDS) {
        console_error("--shard %s: there can be 1 to %d shards", text, MAX_SHARDS);
        return false;
    }
    if (shard.index >= shard.count) {
        console_error("--shard %s: shards count from 0, so the last is %u/%u", text,
                      shard.count - 1, shard.count);
        return false;
    }
    options->shard = shard.index;
    options->shard_count = shard.count;
    return true;
}
