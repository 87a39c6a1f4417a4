/* What a module may ask of its hr_setup through module.h and io.h. */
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

/* Once the graph is built, buffers and bindings depend on what these calls change. */
static struct binding *field_to_change(hr_setup *setup, const char *name, const char *function)
{
    if (!plan_has_graph(setup->plan))
        return declared_field(setup, name);
    hr_refuse(setup, NULL, "%s calls %s, which is for `setup`", setup->node->type, function);
    return NULL;
}

bool hr_is_given(hr_setup *setup, const char *key)
{
    const struct binding *binding = declared_field(setup, key);
    return binding && binding->is_given;
}

void hr_default(hr_setup *setup, const char *key, const char *value)
{
    struct binding *binding = field_to_change(setup, key, __func__);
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
    struct binding *binding = field_to_change(setup, field, __func__);
    if (binding)
        binding->is_disabled = true;
}

void hr_share(hr_setup *setup, const char *field, const char *columns)
{
    struct binding *binding = field_to_change(setup, field, __func__);
    if (binding)
        binding->field.shares = columns;
}

void hr_pick_column(hr_setup *setup, const char *field, const char *key)
{
    struct binding *binding = field_to_change(setup, field, __func__);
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
    struct binding *binding = field_to_change(setup, field, __func__);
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
