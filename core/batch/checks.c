/* Holds what comes from outside against the check that its type's owner gives. */
#include "batch/batch.h"

static void fill_owners_view(struct view *view, const hr_label *label,
                             const struct product *product)
{
    view->rows = (hr_rows){product->rows, product->events, product_offsets(product)};
    for (uint32_t c = 0; c < label->owner->type->column_count; c++)
        view->columns[c] = product->columns[label->owner_columns[c]]->at[ON_HOST];
}

void check_conditions(hr_batch *batch, const struct node *node)
{
    for (size_t i = 0; i < node->binding_count && !hr_failed(batch); i++) {
        const hr_label *label = node->bindings[i].label;
        if (node->bindings[i].field.kind != HR_FIELD_OUTPUT || !label->owner)
            continue;
        struct view view;
        fill_owners_view(&view, label, batch->products[label->index]);
        if (!label->owner->check(&view, 0, view.rows.count))
            hr_fail(batch, "%s, with %u rows, breaks the rule of its type: %s", label->name,
                    view.rows.count, label->owner->rule);
    }
}

void check_product(hr_batch *batch, const hr_label *label)
{
    struct product **product = &batch->products[label->index];
    bool **rejected = &batch->rejected[label->index];
    struct view view;
    fill_owners_view(&view, label, *product);
    for (uint32_t event = 0; event < batch->events.count; event++) {
        if (label->owner->check(&view, view.rows.offsets[event], view.rows.offsets[event + 1]))
            continue;
        problems_add(batch, label->problem, event, 1);
        flag_event(batch, rejected, event);
    }
    if (*rejected)
        *product = product_clear_events(batch, *product, *rejected);
}
