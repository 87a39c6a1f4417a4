/* What a module may ask through its hr_setup. */
#include "job/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct binding *declared_field(hr_setup *setup, const char *name)
{
    struct binding *binding = node_binding(setup->node, name);
    if (!binding)
        log_mistake(&setup->plan->log, setup->node->section->origin,
                    "%s refers to its field '%s', which it does not declare", setup->node->type,
                    name);
    return binding;
}

bool hr_is_given(hr_setup *setup, const char *key)
{
    const struct binding *binding = declared_field(setup, key);
    return binding && binding->is_given;
}

void hr_default(hr_setup *setup, const char *key, const char *value)
{
    struct binding *binding = declared_field(setup, key);
    if (!binding)
        return;
    if (!field_is_param(&binding->field) || !value) {
        hr_refuse(setup, key, "hr_default takes a parameter and a text for it");
        return;
    }
    if (binding->is_given)
        return;
    binding->setting.text = value;
    binding_parse(setup->node, binding);
}

void hr_disable(hr_setup *setup, const char *field)
{
    struct binding *binding = declared_field(setup, field);
    if (binding)
        binding->is_disabled = true;
}

void hr_share(hr_setup *setup, const char *field, const char *columns)
{
    struct binding *binding = declared_field(setup, field);
    if (binding)
        binding->field.shares = columns;
}

void hr_pick_column(hr_setup *setup, const char *field, const char *key)
{
    struct binding *binding = declared_field(setup, field);
    const struct binding *picker = declared_field(setup, key);
    if (!binding || !picker)
        return;
    if (field_takes_any(&binding->field) && picker->field.kind == HR_FIELD_TEXT)
        binding->picker = picker;
    else
        hr_refuse(setup, NULL, "%s: hr_pick_column takes an hr_any input and a text parameter",
                  setup->node->type);
}

void hr_add_axis(hr_setup *setup, const char *field, const char *name, hr_axis axis)
{
    struct binding *binding = declared_field(setup, field);
    if (!binding)
        return;
    hr_kept_sums *sums = &binding->sums;
    const float width = axis.high - axis.low;
    if (binding->field.kind != HR_FIELD_SUMS || sums->axis_count == HR_MAX_AXES || !name) {
        hr_refuse(setup, field, "only sums have axes, at most %d, each with a name", HR_MAX_AXES);
    } else if (axis.bins == 0 || !(width > 0 && isfinite(width))) {
        hr_refuse(setup, field, "the axis '%s' cannot have %u bins from %g to %g", name, axis.bins,
                  axis.low, axis.high);
    } else if (sums->count * axis.bins >= HR_MAX_ROWS) {
        hr_refuse(setup, field, "would have more than %u bins", HR_MAX_ROWS - 1);
    } else {
        sums->count *= axis.bins;
        sums->axis_names[sums->axis_count] = name;
        sums->axes[sums->axis_count++] = axis;
    }
}

void hr_refuse(hr_setup *setup, const char *key, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (key)
        log_mistake(&setup->plan->log, node_origin(setup->node, key), "%s: %s", key, message);
    else
        log_mistake(&setup->plan->log, setup->node->section->origin, "%s", message);
}

void hr_setup_fail(hr_setup *setup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_message(&setup->plan->log, HR_FAILED, NOWHERE, format, arguments);
    va_end(arguments);
}

void hr_setup_warn(hr_setup *setup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_message(&setup->plan->log, HR_OK, NOWHERE, format, arguments);
    va_end(arguments);
}

void *hr_setup_memory(hr_setup *setup, size_t count, size_t item_size)
{
    return region_alloc(&setup->plan->region, count, item_size);
}

char *hr_setup_file(hr_setup *setup, const char *key, size_t *size)
{
    const char *path = node_path(setup->node, key), *cause;
    char *data = path ? files_read_load(path, size, &cause) : NULL;
    char *kept = data ? hr_setup_memory(setup, *size + 1, 1) : NULL;
    if (kept)
        files_read_record(setup->node, path, memcpy(kept, data, *size), *size);
    else if (path && !data)
        hr_refuse(setup, key, "%s: %s", path, cause);
    free(data);
    return kept;
}

const hr_product_type *hr_find_type(hr_setup *setup, const char *name)
{
    const hr_owned_type *owned = registry_find(&setup->plan->loader, name);
    if (owned)
        return owned->type;
    for (const struct node *node = setup->plan->nodes; node; node = node->next) {
        for (size_t i = 0; i < node->binding_count; i++) {
            const hr_product_type *type = node->bindings[i].field.type;
            if (type && strcmp(type->name, name) == 0)
                return type;
        }
    }
    return NULL;
}

hr_label *hr_offer_product(hr_setup *setup, const char *name, const hr_product_type *type)
{
    return label_add(setup->node, name, type, setup->node->section->origin);
}

hr_need hr_need_of(const hr_label *label)
{
    if (label->index == NOT_NEEDED)
        return HR_UNUSED;
    return label->is_kept || label->is_read_whole ? HR_KEPT : HR_READ_BY_MODULES;
}

uint32_t hr_inherit_problem(hr_setup *setup, const char *name)
{
    struct plan *plan = setup->plan;
    const char *full_name = region_format(&plan->region, "%s.%s", setup->node->name, name);
    for (uint32_t code = 0; full_name && code < plan->problem_count; code++)
        if (plan->problems[code].name && strcmp(plan->problems[code].name, full_name) == 0)
            return code;
    return plan_add_problem(plan, setup->node, name, "recorded in the input", false);
}

const hr_contents *hr_output_contents(hr_setup *setup)
{
    return &setup->node->contents;
}
