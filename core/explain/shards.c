/* hr_plan_shards: what `hetreco submit` needs to know. */
#include "base/path.h"
#include "explain/explain.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct shown_plan {
    hr_shard_plan shown;
    struct plan *plan;
};

static void add_inputs(struct plan *plan, const struct node *node, const struct binding *binding,
                       struct text_list *inputs)
{
    const hr_files files = param_paths(&binding->field, node->self);
    for (size_t i = plan->shard.begin_file; i < plan->shard.end_file; i++) {
        if (access(files.paths[i], R_OK) == 0)
            text_list_add(&plan->region, inputs, files.paths[i]);
        else if (plan->settings.on_bad_file != BAD_FILE_SKIP)
            log_mistake(&plan->log, binding->setting.origin, "%s: %s", files.paths[i],
                        strerror(errno));
    }
}

static const hr_shard *describe_shard(struct plan *plan, uint32_t index)
{
    struct text_list inputs = {0};
    hr_shard *shown = region_alloc(&plan->region, 1, sizeof *shown);
    shard_select(plan, index);
    if (!shown || plan->shard.output_count == 0)
        return NULL;
    checkpoints_follow(plan);
    for (const struct node *node = plan->nodes; node; node = node->next)
        for (size_t i = 0; i < node->binding_count; i++)
            if (binding_is_divided(node, &node->bindings[i]))
                add_inputs(plan, node, &node->bindings[i], &inputs);
    *shown = (hr_shard){plan->shard.part, plan->shard.is_finished, inputs.items, inputs.count};
    return shown;
}

static const hr_shard *const *describe_shards(struct plan *plan)
{
    const uint32_t count = plan->shard.count;
    const hr_shard **shards = region_alloc(&plan->region, count, sizeof(const hr_shard *));
    plan->division.recipe = plan_text(plan, recipe_print_job);
    for (uint32_t i = 0; shards && plan->division.recipe && i < count; i++)
        if (!log_is_full(&plan->log))
            shards[i] = describe_shard(plan, i);
    return shards;
}

static const hr_output_file *describe_outputs(struct plan *plan)
{
    const struct shard *shard = &plan->shard;
    hr_output_file *outputs = region_alloc(&plan->region, shard->output_count, sizeof *outputs);
    for (size_t i = 0; outputs && i < shard->output_count; i++)
        outputs[i] = (hr_output_file){shard->outputs[i].node->type, shard->outputs[i].path};
    return outputs;
}

static struct text_list list_plugin_folders(struct plan *plan)
{
    struct text_list folders = {0};
    char here[PATH_MAX];
    for (size_t i = 0; i + 1 < plan->loader.folder_count && getcwd(here, sizeof here); i++)
        text_list_add(&plan->region, &folders,
                      path_under(&plan->region, here, slice_of(plan->loader.folders[i])));
    return folders;
}

static hr_shard_plan describe(struct plan *plan)
{
    const struct text_list files = manifest_list(plan), folders = list_plugin_folders(plan);
    hr_shard_plan shown = {
        .backend = plan->settings.backend,
        .outputs = describe_outputs(plan),
        .output_count = plan->shard.output_count,
        .job_text = plan_text(plan, resolved_print),
        .job_folder = plan->config.folder,
        .files = files.items,
        .file_count = files.count,
        .plugin_folders = folders.items,
        .plugin_folder_count = folders.count,
    };
    shown.shards = describe_shards(plan);
    return shown;
}

hr_status hr_prepare_shards(const hr_shard_plan *shown)
{
    struct plan *plan = ((const struct shown_plan *)shown)->plan;
    for (uint32_t i = 0; i < plan->shard.count && plan->log.status == HR_OK; i++) {
        shard_select(plan, i);
        if (!shown->shards[i]->is_finished && plan->log.status == HR_OK)
            shard_prepare(plan);
    }
    return plan->log.status;
}

hr_status hr_plan_shards(const hr_job_options *options,
                         void (*show)(void *context, const hr_shard_plan *plan))
{
    hr_job *job;
    hr_status status = job_create(options, &job);
    if (status != HR_OK)
        return status;
    struct plan *plan = &job->plan;
    plan_build(plan, options);
    plan->options.resume = true;
    if (plan->options.shard_count == 0)
        log_mistake(&plan->log, NOWHERE, "hr_plan_shards needs a shard_count");
    if (plan_has_graph(plan))
        explain_check(job);
    if (plan->log.status == HR_OK) {
        const struct shown_plan described = {describe(plan), plan};
        if (plan->log.status == HR_OK)
            show(plan->log.context, &described.shown);
    }
    status = plan->log.status;
    hr_job_close(job);
    return status;
}
