/* Labels, and the ports that are connected to them. */
#include "job/plan.h"

#include <string.h>

static bool comes_from_source(const hr_label *label)
{
    return label->producer && label->producer->section->kind == SECTION_SOURCE;
}

/* A module's output hides a source's product of the same label. */
hr_label *label_find(const struct plan *plan, const char *name, bool is_conditions)
{
    hr_label *found = NULL;
    for (hr_label *label = plan->labels; label; label = label->next)
        if (label->is_conditions == is_conditions && strcmp(label->name, name) == 0 &&
            (!found || comes_from_source(found)))
            found = label;
    return found;
}

hr_label *label_add(struct node *producer, const char *name, const hr_product_type *type,
                    struct origin origin)
{
    struct plan *plan = producer->setup.plan;
    const enum section_kind kind = producer->section->kind;
    const bool is_conditions = kind == SECTION_CONDITIONS;
    const hr_label *rival = label_find(plan, name, is_conditions);
    if (rival && kind != SECTION_SOURCE && !comes_from_source(rival))
        log_mistake(&plan->log, origin, "both '%s' and '%s' make %s", rival->producer->name,
                    producer->name, name);
    if (strcmp(name, HR_PROBLEMS_LABEL) == 0)
        log_mistake(&plan->log, origin, "the label '%s' is reserved", name);

    hr_label *label = region_alloc(&plan->region, 1, sizeof *label);
    if (!label)
        return NULL;
    hr_label **link = &plan->labels;
    while (*link && strcmp((*link)->name, name) <= 0)
        link = &(*link)->next;
    *label = (hr_label){.next = *link,
                        .name = name,
                        .type = type,
                        .producer = producer,
                        .is_conditions = is_conditions,
                        .index = NOT_NEEDED};
    *link = label;
    return label;
}

/* For each column of a view, its place in the label's type; or NULL. */
static int *bind_columns(struct plan *plan, const hr_product_type *view, const hr_label *label,
                         struct origin origin)
{
    const char *producer = label->producer->name;
    if (strcmp(view->name, label->type->name) != 0) {
        log_mistake(&plan->log, origin, "%s from '%s' has the type %s, but %s is needed",
                    label->name, producer, label->type->name, view->name);
        return NULL;
    }
    int *columns = region_alloc(&plan->region, view->column_count, sizeof *columns);
    for (uint32_t i = 0; columns && i < view->column_count; i++) {
        const hr_column *wanted = &view->columns[i];
        columns[i] = type_find_column(label->type, slice_of(wanted->name));
        if (columns[i] == NO_COLUMN) {
            log_mistake(&plan->log, origin, "%s from '%s' lacks the column '%s'", label->name,
                        producer, wanted->name);
            return NULL;
        }
        const hr_column *found = &label->type->columns[columns[i]];
        if (!columns_agree(wanted, found)) {
            log_mistake(&plan->log, origin, "%s from '%s' has the column '%s' as %s, not as %s",
                        label->name, producer, wanted->name, column_shape(found).text,
                        column_shape(wanted).text);
            return NULL;
        }
    }
    return columns;
}

void label_prepare_check(struct plan *plan, hr_label *label)
{
    const hr_product *owner = registry_find(&plan->loader, label->type->name);
    if (!comes_from_source(label) || !owner || !owner->check)
        return;
    const char *problem = region_format(&plan->region, "invalid_%s", label->name);
    label->owner_columns = bind_columns(plan, owner->type, label, label->producer->section->origin);
    if (!problem || !label->owner_columns)
        return;
    label->owner = owner;
    label->problem = plan_add_problem(plan, label->producer, problem, owner->rule, true);
}

/* A section that could not be understood may be what makes a missing label. */
static bool may_be_hidden(const struct plan *plan, bool is_conditions)
{
    for (const struct node *node = plan->nodes; node; node = node->next) {
        const enum section_kind kind = node->section->kind;
        if (node->is_broken && kind < SECTION_OUTPUT &&
            (kind == SECTION_CONDITIONS) == is_conditions &&
            (!node->self || kind == SECTION_SOURCE))
            return true;
    }
    return false;
}

static bool module_makes(const hr_module *module, const hr_product_type *type)
{
    const hr_fields *fields = &module->fields;
    for (size_t i = 0; i < fields->count; i++) {
        const hr_field *field = &fields->table[i];
        if (field->kind == HR_FIELD_OUTPUT && strcmp(field->type->name, type->name) == 0)
            return true;
    }
    return false;
}

static void report_missing_conditions(const struct node *node, const hr_product_type *type)
{
    struct plan *plan = node->setup.plan;
    for (const struct plugin *plugin = plan->loader.plugins; plugin; plugin = plugin->next) {
        for (size_t i = 0; i < plugin->descriptor.modules.count; i++) {
            const hr_module *module = plugin->descriptor.modules.table[i];
            if (module->kind != HR_KIND_CONDITIONS || !module_makes(module, type))
                continue;
            log_mistake(&plan->log, node->section->origin,
                        "'%s' needs a [conditions NAME] section with 'type = %s.%s'", node->name,
                        plugin->descriptor.name, module->name);
            return;
        }
    }
    log_mistake(&plan->log, node->section->origin, "'%s' needs conditions that provide %s",
                node->name, type->name);
}

void label_report_missing(struct plan *plan, const char *name, const char *key,
                          struct origin origin)
{
    if (may_be_hidden(plan, false))
        return;
    struct suggestion nearest = {.mistyped = name};
    for (const hr_label *label = plan->labels; label; label = label->next)
        if (!label->is_conditions)
            suggest(&nearest, slice_of(label->name));
    log_mistake(&plan->log, origin, "%s: no source or module provides '%s'%s", key, name,
                nearest.text);
}

static void connect_input(struct node *node, struct binding *binding)
{
    struct plan *plan = node->setup.plan;
    const hr_field *field = &binding->field;
    const struct origin origin = binding->setting.origin;
    if (field->kind == HR_FIELD_CONDITIONS) {
        binding->label = label_find(plan, field->type->name, true);
        if (!binding->label && !may_be_hidden(plan, true))
            report_missing_conditions(node, field->type);
    } else if (binding->setting.text && *binding->setting.text) {
        const char *name =
            slice_keep(&plan->region, slice_unquote(slice_of(binding->setting.text)));
        binding->label = name ? label_find(plan, name, false) : NULL;
        if (name && !binding->label)
            label_report_missing(plan, name, field->name, origin);
    }
    if (binding->label)
        binding->columns = bind_columns(plan, field->type, binding->label, origin);
}

static bool share_column(struct binding *output, struct slice item)
{
    const char *end = item.text + item.length;
    const char *equals = memchr(item.text, '=', (size_t)item.length);
    const hr_product_type *ours = output->field.type, *theirs = output->rows_of->field.type;
    const int to = type_find_column(ours, slice_trim(item.text, equals ? equals : end));
    const int from = type_find_column(theirs, slice_trim(equals ? equals + 1 : item.text, end));
    if (to == NO_COLUMN || from == NO_COLUMN ||
        !columns_agree(&ours->columns[to], &theirs->columns[from]))
        return false;
    output->shared[to] = output->rows_of->columns[from];
    return true;
}

static void connect_shares(struct node *node, struct binding *output)
{
    struct plan *plan = node->setup.plan;
    const uint32_t column_count = output->field.type->column_count;
    output->shared = region_alloc(&plan->region, column_count, sizeof *output->shared);
    if (!output->shared)
        return;
    for (uint32_t i = 0; i < column_count; i++)
        output->shared[i] = NO_COLUMN;
    struct slice item;
    for (const char *rest = output->field.shares; rest && list_next(&rest, &item);)
        if (output->rows_of->field.kind != HR_FIELD_INPUT || !share_column(output, item))
            log_mistake(&plan->log, node->section->origin, "%s: %s cannot share '%.*s'", node->type,
                        output->field.name, item.length, item.text);
}

static void connect_rows(struct node *node, struct binding *binding)
{
    const struct binding *model = node_binding(node, binding->field.rows_of);
    if (!model || !binding_is_read(model)) {
        log_mistake(&node->setup.plan->log, node->section->origin,
                    "%s: %s takes its rows from '%s', which is neither \"in.PORT\" nor conditions",
                    node->type, binding->field.name, binding->field.rows_of);
        return;
    }
    binding->rows_of = model;
    if (binding->field.kind == HR_FIELD_OUTPUT && model->columns)
        connect_shares(node, binding);
}

void labels_connect(struct node *node)
{
    for (size_t i = 0; i < node->binding_count; i++)
        if (binding_is_read(&node->bindings[i]))
            connect_input(node, &node->bindings[i]);
    for (size_t i = 0; i < node->binding_count; i++)
        if (node->bindings[i].field.rows_of && !node->bindings[i].is_disabled)
            connect_rows(node, &node->bindings[i]);
}
