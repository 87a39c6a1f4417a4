/* What sources and outputs may ask of their batch through format.h. */
#include "batch/batch.h"

#include <string.h>

static bool are_offsets(const uint32_t *offsets, uint32_t events)
{
    for (uint32_t event = 0; event < events; event++)
        if (offsets[event + 1] < offsets[event])
            return false;
    return offsets[0] == 0;
}

void *const *hr_provide(hr_batch *batch, const hr_label *label, const uint32_t *offsets)
{
    const uint32_t events = batch->events.count;
    const struct node *node = batch->call.node;
    if (!label || label->producer != node)
        hr_fail(batch, "%s calls hr_provide for a product that it has not offered", node->type);
    else if (!are_offsets(offsets, events))
        hr_fail(batch, "%s provides %s with offsets that do not rise from 0", node->type,
                label->name);
    if (!label || hr_failed(batch))
        return NULL;
    struct product *product = product_create(batch, label->type, events);
    uint32_t *own_offsets = product_new_offsets(batch, product);
    void **columns = hr_scratch(batch, label->type->column_count, sizeof *columns);
    if (!own_offsets || !columns || !product_allocate(batch, product, ON_HOST, offsets[events]))
        return NULL;
    memcpy(own_offsets, offsets, ((size_t)events + 1) * sizeof *offsets);
    for (uint32_t c = 0; c < label->type->column_count; c++)
        columns[c] = product->columns[c]->at[ON_HOST];
    if (label->index != NOT_NEEDED)
        batch->products[label->index] = product;
    batch->tallies[node->step].output_bytes += product_bytes(product);
    return columns;
}

void hr_record_problem(hr_batch *batch, uint32_t code, uint32_t event, uint32_t count)
{
    const struct node *node = batch->call.node;
    if (node->section->kind != SECTION_SOURCE)
        hr_fail(batch, "%s calls hr_record_problem, which is for sources", node->type);
    else if (code >= batch->plan->problem_count || event >= batch->events.count)
        hr_fail(batch, "%s records problem %u in event %u, but there are %u and %u", node->type,
                code, event, batch->plan->problem_count, batch->events.count);
    problems_add(batch, code, event, count);
}

/* NULL, and the batch fails, unless the output in hand has it. */
static const struct product *table_at(hr_batch *batch, size_t table)
{
    const struct call *call = &batch->call;
    const size_t count = call->node->contents.table_count;
    if (table < count)
        return call->tables[table];
    hr_fail(batch, "%s asks for table %zu, but has %zu", call->node->type, table, count);
    return NULL;
}

hr_rows hr_table_rows(hr_batch *batch, size_t table)
{
    const struct product *product = table_at(batch, table);
    if (!product)
        return (hr_rows){0};
    return (hr_rows){product->rows, product->events, product_offsets(product)};
}

const void *hr_table_column(hr_batch *batch, size_t table, size_t column)
{
    const struct product *product = table_at(batch, table);
    if (!product)
        return NULL;
    if (column < product->type->column_count)
        return product->columns[column]->at[ON_HOST];
    hr_fail(batch, "%s asks for column %zu of %s, which has %u", batch->call.node->type, column,
            product->type->name, product->type->column_count);
    return NULL;
}

const hr_skipped_problem *hr_skipped_problems(const hr_batch *batch, size_t *count)
{
    *count = batch->call.skipped_count;
    return batch->call.skipped;
}
