/* One field of a node. */
#include "job/plan.h"

bool binding_is_input(const struct binding *binding)
{
    return binding->field.kind == HR_FIELD_INPUT && !binding->is_disabled;
}

bool binding_is_read(const struct binding *binding)
{
    const hr_field_kind kind = binding->field.kind;
    return (kind == HR_FIELD_INPUT || kind == HR_FIELD_CONDITIONS) && !binding->is_disabled;
}

bool binding_has_set_rows(const struct binding *binding)
{
    return binding->rows_of || binding->field.rows_per_event > 0;
}

/* A missing file is no mistake if it is to be skipped, or is some shard's affair. */
static bool may_be_missing(const struct plan *plan, const hr_field *field)
{
    return field->is_divisible &&
           (plan->settings.on_bad_file == BAD_FILE_SKIP || plan->options.shard_count > 0);
}

void binding_parse(struct node *node, const struct binding *binding)
{
    struct plan *plan = node->setup.plan;
    const hr_field *field = &binding->field;
    const struct setting *setting = &binding->setting;
    void *member = (char *)node->self + field->offset;
    if (field->kind == HR_FIELD_FILES) {
        *(hr_files *)member = file_list_expand(plan, setting, may_be_missing(plan, field));
    } else if (field->kind == HR_FIELD_PATH) {
        const struct slice path = slice_unquote(slice_of(setting->text));
        *(const char **)member = file_in_sandbox(plan, setting_path(&plan->region, setting, path));
    } else {
        param_parse(&plan->region, field, setting, node->self);
    }
}
