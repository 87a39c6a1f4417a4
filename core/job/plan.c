#include "job/plan.h"

#include <stdlib.h>
#include <string.h>

static void add_node(struct plan *plan, struct node *node)
{
    if (!node)
        return;
    *(plan->last_node ? &plan->last_node->next : &plan->nodes) = node;
    plan->last_node = node;
}

struct node *plan_backend(struct plan *plan, const char *name, struct origin origin)
{
    for (struct node *node = plan->nodes; node; node = node->next)
        if (node->section->kind == SECTION_BACKEND && strcmp(node->name, name) == 0)
            return node->is_broken ? NULL : node;

    struct section *section = region_alloc(&plan->region, 1, sizeof *section);
    if (!section)
        return NULL;
    *section = (struct section){.kind = SECTION_BACKEND, .name = name, .origin = origin};
    struct node *node = node_create(plan, section);
    add_node(plan, node);
    return node && !node->is_broken ? node : NULL;
}

uint32_t plan_add_problem(struct plan *plan, const struct node *node, const char *name,
                          const char *help, bool rejects)
{
    const char *full_name = region_format(&plan->region, "%s.%s", node->name, name);
    struct problem *grown = reallocarray(plan->problems, plan->problem_count + 1, sizeof *grown);
    if (!grown) {
        log_failure(&plan->log, "out of memory");
        return 0;
    }
    plan->problems = grown;
    grown[plan->problem_count] = (struct problem){full_name, help, rejects};
    return plan->problem_count++;
}

static void check_named_backend(struct plan *plan)
{
    const char *name = plan->settings.backend;
    if (name && strcmp(name, "auto") != 0 && strcmp(name, "gpu") != 0)
        plan_backend(plan, name, node_origin(plan->job, "backend"));
}

void plan_init(struct plan *plan, const hr_job_options *options)
{
    diagnostics_init(&plan->log, options);
    plan->region.log = &plan->log;
    plan->loader.region = &plan->region;
}

void plan_build(struct plan *plan, const hr_job_options *options)
{
    plan_init(plan, options);
    if (!config_read(&plan->config, &plan->loader, &plan->log.options))
        return;

    /* Sources come last: the types that they read into belong to the other sections' plugins. */
    for (int sources = 0; sources <= 1; sources++)
        for (struct section *section = plan->config.sections; section; section = section->next)
            if ((section->kind == SECTION_SOURCE) == sources)
                add_node(plan, node_create(plan, section));
    if (!plan->job || !plan->job->self)
        return;
    plan->settings = *(const struct job_settings *)plan->job->self;
    if (!node_binding(plan->job, "max_events")->is_given)
        plan->settings.max_events = UINT64_MAX;
    check_named_backend(plan);
    graph_build(plan);
}

bool plan_has_graph(const struct plan *plan)
{
    return plan->problems_label;
}

void plan_destroy(struct plan *plan)
{
    for (struct node *node = plan->nodes; node; node = node->next)
        if (node->was_set_up && node->module.destroy)
            node->module.destroy(node->self);
    staging_discard(plan);
    free(plan->problems);
    free(plan->facts);
    region_free(&plan->region);
    diagnostics_destroy(&plan->log);
}
