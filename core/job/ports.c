/* Connects the ports of a node to labels, and the columns of its views to theirs. */
#include "base/suggest.h"
#include "job/plan.h"

#include <string.h>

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

void ports_prepare_check(struct plan *plan, hr_label *label)
{
    const hr_owned_type *owner = registry_find(&plan->loader, label->type->name);
    if (label->producer->section->kind == SECTION_MODULE || !owner || !owner->check)
        return;
    const char *problem = region_format(&plan->region, "invalid_%s", label->name);
    label->owner_columns = bind_columns(plan, owner->type, label, label->producer->section->origin);
    if (!problem || !label->owner_columns)
        return;
    label->owner = owner;
    if (!label->is_conditions)
        label->problem = plan_add_problem(plan, label->producer, problem, owner->rule, true);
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

struct advice {
    const hr_module *module;
    struct advice *next;
};

/* One section may mend many ports, and is asked for once. */
static bool is_new_advice(struct plan *plan, const hr_module *module)
{
    for (const struct advice *given = plan->advice; given; given = given->next)
        if (given->module == module)
            return false;
    struct advice *advice = region_alloc(&plan->region, 1, sizeof *advice);
    if (advice) {
        *advice = (struct advice){module, plan->advice};
        plan->advice = advice;
    }
    return true;
}

static void report_missing_conditions(const struct node *node, const hr_product_type *type)
{
    struct plan *plan = node->setup.plan;
    for (const struct plugin *plugin = plan->loader.plugins; plugin; plugin = plugin->next) {
        for (size_t i = 0; i < plugin->descriptor.modules.count; i++) {
            const hr_module *module = plugin->descriptor.modules.table[i];
            if (module->kind != HR_KIND_CONDITIONS || !module_makes(module, type))
                continue;
            if (is_new_advice(plan, module))
                log_mistake(&plan->log, node->section->origin,
                            "'%s' needs a [conditions NAME] section with 'type = %s.%s'",
                            node->name, plugin->descriptor.name, module->name);
            return;
        }
    }
    log_mistake(&plan->log, node->section->origin, "'%s' needs conditions that provide %s",
                node->name, type->name);
}

static bool pick_column(struct node *node, struct binding *binding, hr_product_type *view)
{
    const hr_field *key = &binding->picker->field;
    const char *name = param_text(key, node->self);
    const hr_product_type *type = binding->label->type;
    const int picked = name ? type_find_column(type, slice_of(name)) : NO_COLUMN;
    if (picked == NO_COLUMN) {
        struct suggestion nearest = {.mistyped = name ? name : ""};
        for (uint32_t c = 0; c < type->column_count; c++)
            suggest(&nearest, slice_of(type->columns[c].name));
        log_mistake(&node->setup.plan->log, binding->picker->setting.origin,
                    "%s: %s has no column '%s'%s", key->name, binding->label->name,
                    nearest.mistyped, nearest.text);
        return false;
    }
    *view = (hr_product_type){type->name, &type->columns[picked], 1};
    const hr_any any = {.element = view->columns->element, .width = view->columns->width};
    memcpy((char *)node->self + binding->field.offset, &any, sizeof any);
    binding->label->is_read_whole = true;
    return true;
}

/* Makes an hr_any a view like any other: of the label's type, with one column or none. */
static bool adopt_type(struct node *node, struct binding *binding)
{
    struct plan *plan = node->setup.plan;
    if (binding->label->sums) {
        log_mistake(&plan->log, binding->setting.origin, "%s: %s holds sums, and has no events",
                    binding->field.name, binding->label->name);
        return false;
    }
    hr_product_type *view = region_alloc(&plan->region, 1, sizeof *view);
    if (!view)
        return false;
    view->name = binding->label->type->name;
    binding->field.type = view;
    return !binding->picker || pick_column(node, binding, view);
}

static void connect_input(struct node *node, struct binding *binding)
{
    struct plan *plan = node->setup.plan;
    const hr_field *field = &binding->field;
    const struct origin origin = binding->setting.origin;
    if (field->kind == HR_FIELD_CONDITIONS) {
        binding->label = label_find(plan, field->type->name, true);
        if (!binding->label && !label_may_be_hidden(plan, true))
            report_missing_conditions(node, field->type);
    } else if (binding->setting.text && *binding->setting.text) {
        const char *name =
            slice_keep(&plan->region, slice_unquote(slice_of(binding->setting.text)));
        binding->label = name ? label_find(plan, name, false) : NULL;
        if (name && !binding->label)
            label_report_missing(plan, name, field->name, origin);
    }
    if (binding->label && (!field_takes_any(field) || adopt_type(node, binding)))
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

void ports_connect(struct node *node)
{
    for (size_t i = 0; i < node->binding_count; i++)
        if (binding_is_read(&node->bindings[i]))
            connect_input(node, &node->bindings[i]);
    for (size_t i = 0; i < node->binding_count; i++)
        if (node->bindings[i].field.rows_of && !node->bindings[i].is_disabled)
            connect_rows(node, &node->bindings[i]);
}
