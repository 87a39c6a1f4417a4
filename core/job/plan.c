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
    struct node *node = node_parse(plan, section);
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
    grown[plan->problem_count] =
        (struct problem){.name = full_name, .help = help, .rejects = rejects};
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
    const size_t known = sizeof plan->options;
    memcpy(&plan->options, options, options->size < known ? options->size : known);
    diagnostics_init(&plan->log, &plan->options);
    plan->region.log = &plan->log;
    plan->loader.region = &plan->region;
}

static void add_other_sections(struct plan *plan)
{
    for (struct section *section = plan->config.sections; section; section = section->next) {
        struct node *node = section->kind == SECTION_SOURCE ? NULL : node_parse(plan, section);
        if (node)
            node_set_up(node);
        add_node(plan, node);
    }
}

/* They come last, since the types that they read into belong to the other sections' plugins. A
 * `setup` may look into a file, so the shard's are chosen before that. */
static void add_sources(struct plan *plan)
{
    struct node *last_other = plan->last_node;
    for (struct section *section = plan->config.sections; section; section = section->next)
        if (section->kind == SECTION_SOURCE)
            add_node(plan, node_parse(plan, section));
    shard_take(plan);
    for (struct node *source = last_other->next; source; source = source->next)
        node_set_up(source);
}

void plan_build(struct plan *plan, const hr_job_options *options)
{
    plan_init(plan, options);
    if (!config_read(&plan->config, &plan->loader, &plan->options, plan->site.sandbox))
        return;
    add_other_sections(plan);
    if (!plan->job || !plan->job->self)
        return;
    plan->settings = *(const struct job_settings *)plan->job->self;
    if (!node_binding(plan->job, "max_events")->is_given)
        plan->settings.max_events = UINT64_MAX;
    add_sources(plan);
    check_named_backend(plan);
    graph_build(plan);
}

const char *plan_text(struct plan *plan, void (*print)(const struct plan *plan, FILE *out))
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out)
        print(plan, out);
    const bool is_written = out && !ferror(out);
    const char *kept = NULL;
    if (out && fclose(out) == 0 && is_written && text)
        kept = slice_keep(&plan->region, slice_of(text));
    else
        log_failure(&plan->log, "out of memory");
    free(text);
    return kept;
}

bool plan_has_graph(const struct plan *plan)
{
    return plan->problems_label;
}

hr_status plan_destroy(struct plan *plan)
{
    for (struct node *node = plan->nodes; node; node = node->next)
        if (node->was_set_up && node->module.destroy)
            node->module.destroy(node->self);
    staging_discard(plan);
    free(plan->problems);
    free(plan->facts);
    free(plan->skipped_files);
    region_free(&plan->region);
    diagnostics_destroy(&plan->log);
    return plan->log.status;
}
