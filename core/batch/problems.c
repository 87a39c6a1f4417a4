/* Problems are data: a count for each code and event. */
#include "batch/batch.h"

void flag_event(hr_batch *batch, bool **flags, uint32_t event)
{
    if (!*flags)
        *flags = batch_zeroed(batch, batch->events.count, sizeof **flags);
    if (*flags)
        (*flags)[event] = true;
}

void problems_add(hr_batch *batch, uint32_t code, uint32_t event, uint32_t count)
{
    if (hr_failed(batch))
        return;
    batch->problems[(size_t)code * batch->events.count + event] += count;
    if (count > 0 && batch->plan->problems[code].rejects)
        flag_event(batch, &batch->bad, event);
}

void problems_count(hr_batch *batch, const struct node *node, bool **rejected)
{
    struct counters *counters = &batch->uncounted[node->step];
    const bool *unseen = counters->unseen;
    const uint32_t *counts = buffer_at(batch, counters->counts, ON_HOST);
    if (!counts || !batch_wait_for_downloads(batch))
        return;
    const uint32_t end = node->first_problem + node->problem_count;
    for (uint32_t code = node->first_problem; code < end; code++) {
        for (uint32_t event = 0; event < batch->events.count; event++) {
            const uint32_t count = unseen && unseen[event] ? 0 : *counts++;
            if (count == 0)
                continue;
            problems_add(batch, code, event, count);
            if (batch->plan->problems[code].rejects)
                flag_event(batch, rejected, event);
        }
    }
    buffer_release(batch, counters->counts);
    counters->counts = NULL;
}

static void fill_owners_view(struct view *view, const hr_label *label,
                             const struct product *product)
{
    view->rows = (hr_rows){product->rows, product->events, product_offsets(product)};
    for (uint32_t c = 0; c < label->owner->type->column_count; c++)
        view->columns[c] = product->columns[label->owner_columns[c]]->at[ON_HOST];
}

void problems_check_conditions(hr_batch *batch, const struct node *node)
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

void problems_check_product(hr_batch *batch, const hr_label *label)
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

struct product *problems_as_product(hr_batch *batch)
{
    const uint32_t events = batch->events.count, codes = batch->plan->problem_count;
    size_t rows = 0;
    for (size_t i = 0; i < (size_t)codes * events; i++)
        rows += batch->problems[i] > 0;

    struct product *product = product_create(batch, &hr_problem_rows_type, events);
    uint32_t *offsets = product_new_offsets(batch, product);
    if (!offsets || !product_allocate(batch, product, ON_HOST, rows))
        return NULL;
    uint32_t *code_column = product->columns[0]->at[ON_HOST];
    uint32_t *count_column = product->columns[1]->at[ON_HOST];
    for (uint32_t event = 0, row = 0; rows > 0 && event < events; event++) {
        for (uint32_t code = 0; code < codes; code++) {
            const uint32_t count = batch->problems[(size_t)code * events + event];
            if (count == 0)
                continue;
            code_column[row] = code;
            count_column[row++] = count;
        }
        offsets[event + 1] = row;
    }
    return product;
}
