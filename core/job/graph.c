/* Walks back from the kept products, so that only what they need is run, read or loaded. */
#include "job/plan.h"

#include <fnmatch.h>
#include <string.h>

static void need_node(struct plan *plan, struct node *node);

static void give_index(struct plan *plan, hr_label *label)
{
    if (label->index == NOT_NEEDED)
        label->index = (int)plan->product_count++;
}

static void check_single_source(struct plan *plan, const hr_label *label)
{
    for (const hr_label *other = plan->labels; other; other = other->next)
        if (other != label && other->producer->section->kind == SECTION_SOURCE &&
            label->producer->section->kind == SECTION_SOURCE &&
            strcmp(other->name, label->name) == 0)
            log_mistake(&plan->log, other->producer->section->origin,
                        "both '%s' and '%s' provide %s", label->producer->name,
                        other->producer->name, label->name);
}

static void need_producer(struct plan *plan, struct node *producer, const hr_label *label,
                          struct origin origin)
{
    if (producer->state != NODE_VISITING) {
        need_node(plan, producer);
        return;
    }
    log_mistake(&plan->log, origin,
                "'%s' needs its own output %s: the labels form a cycle, so give the output another",
                producer->name, label->name);
    producer->is_broken = true;
}

static void need_label(struct plan *plan, hr_label *label, struct origin origin)
{
    if (!label->is_wanted)
        check_single_source(plan, label);
    label->is_wanted = true;
    give_index(plan, label);
    if (!label->is_conditions)
        need_producer(plan, label->producer, label, origin);
    for (size_t i = 0; i < label->provider_count && !label->has_needed_providers; i++)
        need_producer(plan, label->providers[i], label, origin);
    label->has_needed_providers = true;
}

static void declare_problems(struct plan *plan, struct node *node)
{
    bool compares_rows = false;
    node->first_problem = plan->problem_count;
    for (size_t i = 0; i < node->binding_count; i++) {
        struct binding *binding = &node->bindings[i];
        const hr_field *field = &binding->field;
        if (field->kind == HR_FIELD_PROBLEM)
            binding->problem =
                plan_add_problem(plan, node, field->name, field->help, field->rejects);
        compares_rows |= field->kind == HR_FIELD_INPUT && binding_has_set_rows(binding);
    }
    node->problem_count = plan->problem_count - node->first_problem;
    if (compares_rows)
        node->row_count_problem =
            plan_add_problem(plan, node, "wrong_row_count",
                             "an input does not have one row for each that it must match", true);
}

static void add_step(struct plan *plan, struct node *node)
{
    node->state = NODE_NEEDED;
    if (node->section->kind == SECTION_CONDITIONS) {
        plan->conditions[plan->conditions_count++] = node;
        return;
    }
    node->step = plan->step_count;
    plan->steps[plan->step_count++] = node;
}

static void need_inputs(struct plan *plan, struct node *node)
{
    ports_connect(node);
    for (size_t i = 0; i < node->binding_count; i++) {
        const struct binding *binding = &node->bindings[i];
        if (!binding->label || !binding_is_read(binding))
            continue;
        binding->label->is_read_on_gpu |= !node->stays_on_cpu;
        need_label(plan, binding->label, binding->setting.origin);
    }
}

static void need_node(struct plan *plan, struct node *node)
{
    if (node->state != NODE_UNSEEN)
        return;
    node->state = NODE_VISITING;
    need_inputs(plan, node);
    for (size_t i = 0; i < node->binding_count; i++) {
        hr_label *label = node->bindings[i].label;
        if (!label)
            continue;
        give_index(plan, label);
        label->last_user = node;
    }
    declare_problems(plan, node);
    add_step(plan, node);
}

/* Conditions can be large, so they are kept only by their full name. */
static bool pattern_keeps(const struct plan *plan, const char *pattern, const hr_label *label)
{
    if (label->is_conditions)
        return strcmp(pattern, label->name) == 0;
    return fnmatch(pattern, label->name, 0) == 0 && label_find(plan, label->name, false) == label;
}

static bool any_label_matches(const struct plan *plan, const char *pattern)
{
    for (const hr_label *label = plan->labels; label; label = label->next)
        if (pattern_keeps(plan, pattern, label))
            return true;
    return strcmp(pattern, HR_PROBLEMS_LABEL) == 0;
}

/* What an output keeps, each once, in the order of its patterns. */
struct kept_list {
    hr_label **labels;
    size_t count;
};

static void keep_matches(struct node *output, struct kept_list *kept, const char *pattern)
{
    struct plan *plan = output->setup.plan;
    const struct origin origin = node_origin(output, "keep");
    if (!any_label_matches(plan, pattern))
        label_report_missing(plan, pattern, "keep", origin);
    for (hr_label *label = plan->labels; label; label = label->next) {
        if (!pattern_keeps(plan, pattern, label))
            continue;
        label->is_kept = !label->is_conditions;
        need_label(plan, label, origin);
        if (label->is_conditions && plan->log.status == HR_OK && !providers_are_timeless(label))
            log_mistake(&plan->log, origin,
                        "keep: %s depends on a section with 'valid'; only conditions that hold for "
                        "every run can be kept",
                        label->name);
        size_t place = 0;
        while (place < kept->count && kept->labels[place] != label)
            place++;
        kept->labels[place] = label;
        kept->count += place == kept->count;
    }
}

static hr_table *new_table(struct region *region, const hr_label *label)
{
    hr_table *table = region_alloc(region, 1, sizeof *table);
    if (table)
        *table = (hr_table){.label = label->name, .type = label->type};
    return table;
}

static void list_contents(struct node *output, const struct kept_list *kept)
{
    struct region *region = &output->setup.plan->region;
    hr_contents *contents = &output->contents;
    const hr_table **tables = region_alloc(region, kept->count, sizeof(hr_table *));
    const hr_kept_sums **sums = region_alloc(region, kept->count, sizeof(hr_kept_sums *));
    const hr_kept_conditions **conditions =
        region_alloc(region, kept->count, sizeof(hr_kept_conditions *));
    output->kept = region_alloc(region, kept->count, sizeof(hr_label *));
    for (size_t i = 0; tables && sums && conditions && output->kept && i < kept->count; i++) {
        hr_label *label = kept->labels[i];
        if (label->sums) {
            if (!label->sums->values)
                label->sums->values = region_alloc(region, label->sums->count, sizeof(int64_t));
            sums[contents->sums_count++] = label->sums;
        } else if (label->is_conditions) {
            label->kept_conditions.type = label->type;
            conditions[contents->conditions_count++] = &label->kept_conditions;
        } else {
            output->kept[contents->table_count] = label;
            tables[contents->table_count++] = new_table(region, label);
        }
    }
    contents->tables = tables;
    contents->sums = sums;
    contents->conditions = conditions;
}

/* Returns whether the output has any. */
static bool keep_inputs(struct plan *plan, struct node *output)
{
    bool has_inputs = false;
    need_inputs(plan, output);
    for (size_t i = 0; i < output->binding_count; i++) {
        const struct binding *binding = &output->bindings[i];
        if (binding->field.kind != HR_FIELD_INPUT)
            continue;
        has_inputs |= strcmp(binding->field.name, "select") != 0;
        if (binding->label)
            binding->label->is_kept = true;
    }
    return has_inputs;
}

static void need_kept_products(struct plan *plan, struct node *output)
{
    size_t capacity = 1;
    for (const hr_label *label = plan->labels; label; label = label->next)
        capacity++;
    struct kept_list kept = {region_alloc(&plan->region, capacity, sizeof(hr_label *)), 0};
    if (!kept.labels)
        return;

    const struct entry *keep = section_entry(output->section, "keep");
    const char *rest = list_unquote(&plan->region, keep ? keep->setting.text : "");
    if (!keep_inputs(plan, output) && !*rest && output->self)
        log_mistake(&plan->log, node_origin(output, "keep"),
                    "[output %s] needs 'keep = LABEL, ...'", output->name);
    for (struct slice item; list_next(&rest, &item);) {
        const char *pattern = slice_keep(&plan->region, item);
        if (pattern)
            keep_matches(output, &kept, pattern);
    }
    kept.labels[kept.count++] = plan->problems_label;
    list_contents(output, &kept);
}

static struct node *first_of_kind(const struct plan *plan, enum section_kind kind, bool needed)
{
    struct node *node = plan->nodes;
    while (node && (node->section->kind != kind || (needed && node->state != NODE_NEEDED)))
        node = node->next;
    return node;
}

static void require_section(struct plan *plan, enum section_kind kind)
{
    if (!first_of_kind(plan, kind, false))
        log_mistake(&plan->log, (struct origin){plan->options.file, 0},
                    "the job has no [%s NAME] section", section_words[kind]);
}

void graph_build(struct plan *plan)
{
    size_t node_count = 0;
    for (const struct node *node = plan->nodes; node; node = node->next)
        node_count++;
    plan->steps = region_alloc(&plan->region, node_count, sizeof(struct node *));
    plan->conditions = region_alloc(&plan->region, node_count, sizeof(struct node *));
    if (plan->steps && plan->conditions)
        plan->problems_label = region_alloc(&plan->region, 1, sizeof *plan->problems_label);
    if (!plan_has_graph(plan))
        return;
    *plan->problems_label = (hr_label){
        .name = HR_PROBLEMS_LABEL,
        .type = &hr_problem_rows_type,
        .index = (int)plan->product_count++,
        .is_kept = true,
    };
    for (hr_label *label = plan->labels; label; label = label->next)
        providers_order(plan, label);
    require_section(plan, SECTION_SOURCE);
    require_section(plan, SECTION_OUTPUT);

    for (struct node *node = plan->nodes; node; node = node->next)
        if (node->section->kind == SECTION_OUTPUT)
            need_kept_products(plan, node);

    /* Even if no product of a source is needed, the events must come from somewhere. */
    struct node *any_source = first_of_kind(plan, SECTION_SOURCE, false);
    if (any_source && !first_of_kind(plan, SECTION_SOURCE, true))
        need_node(plan, any_source);

    for (struct node *node = plan->nodes; node; node = node->next)
        if (node->section->kind == SECTION_OUTPUT)
            add_step(plan, node);
    for (hr_label *label = plan->labels; label; label = label->next)
        if (label->index != NOT_NEEDED)
            ports_prepare_check(plan, label);
}
