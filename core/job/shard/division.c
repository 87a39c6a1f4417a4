/* Which input files go to which shard. */
#include "base/path.h"
#include "job/plan.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static bool is_divisible(const struct binding *binding)
{
    return binding->field.kind == HR_FIELD_FILES && binding->field.is_divisible;
}

bool binding_is_divided(const struct node *node, const struct binding *binding)
{
    return node->setup.plan->division.file_count > 0 && node->section->kind == SECTION_SOURCE &&
           is_divisible(binding);
}

bool division_is_by_events(const struct plan *plan)
{
    return plan->shard.count > 1 && plan->division.file_count == 0;
}

/* The length that every source's list has, or 0. */
static size_t common_length(const struct plan *plan)
{
    size_t length = 0;
    for (const struct node *node = plan->nodes; node; node = node->next) {
        bool has_list = false;
        for (size_t i = 0; node->section->kind == SECTION_SOURCE && i < node->binding_count; i++) {
            if (!is_divisible(&node->bindings[i]))
                continue;
            const size_t count = param_paths(&node->bindings[i].field, node->self).count;
            if (count == 0 || (length > 0 && count != length))
                return 0;
            length = count;
            has_list = true;
        }
        if (node->section->kind == SECTION_SOURCE && !has_list)
            return 0;
    }
    return length;
}

/* Names count from the job's folder, so that a copy of all that is still the same job. */
static void weigh(struct plan *plan, hr_files files, uint64_t *sizes)
{
    const char *home = file_outside_sandbox(plan, plan->config.folder);
    for (size_t i = 0; i < files.count; i++) {
        struct stat status;
        sizes[i] += 1 + (stat(files.paths[i], &status) == 0 ? (uint64_t)status.st_size : 0);
        const char *name = file_outside_sandbox(plan, files.paths[i]);
        if (path_is_in(name, home))
            name += strlen(home) + 1;
        while (strncmp(name, "./", 2) == 0)
            name += 2;
        plan->division.names =
            (uint32_t)crc32_z(plan->division.names, (const Bytef *)name, strlen(name) + 1);
    }
}

/* Each shard takes one file, and then those that bring it nearer to an even share of the rest. */
static void draw_borders(struct division *division, const uint64_t *sizes, uint32_t count)
{
    uint64_t rest = 0;
    for (size_t i = 0; i < division->file_count; i++)
        rest += sizes[i];
    size_t file = 0;
    for (uint32_t shard = 0; shard < count; shard++) {
        const uint32_t later_shards = count - 1 - shard;
        const uint64_t share = rest / (later_shards + 1);
        division->borders[shard] = file;
        uint64_t taken = sizes[file++];
        while (file < division->file_count - later_shards && taken + sizes[file] / 2 <= share)
            taken += sizes[file++];
        rest -= taken;
    }
    division->borders[count] = division->file_count;
}

void division_make(struct plan *plan, uint32_t count)
{
    /* These count through all the files, which only opening them could tell. */
    const bool has_limits =
        plan->settings.skip_events > 0 || plan->settings.max_events < UINT64_MAX;
    const size_t length = has_limits ? 0 : common_length(plan);
    if (length < count)
        return;
    struct division *division = &plan->division;
    uint64_t *sizes = region_alloc(&plan->region, length, sizeof *sizes);
    division->borders = region_alloc(&plan->region, count + 1, sizeof *division->borders);
    if (!sizes || !division->borders)
        return;
    division->file_count = length;
    for (const struct node *node = plan->nodes; node; node = node->next)
        for (size_t i = 0; i < node->binding_count; i++)
            if (binding_is_divided(node, &node->bindings[i]))
                weigh(plan, param_paths(&node->bindings[i].field, node->self), sizes);
    draw_borders(division, sizes, count);
}
