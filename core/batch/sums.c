/* Totals over the job. In a batch they are a product of one column, whose last row counts the
 * indices that missed. They join the job's only on delivery, so a batch that is run again counts
 * once. */
#include "batch/batch.h"

#include <inttypes.h>
#include <string.h>

void sums_bind(hr_batch *batch)
{
    const struct call *call = &batch->call;
    const struct backend *backend = batch->devices[call->place]->backend;
    for (size_t i = 0; i < call->node->binding_count; i++) {
        const struct binding *binding = &call->node->bindings[i];
        if (binding->field.kind != HR_FIELD_SUMS)
            continue;
        const uint32_t count = (uint32_t)binding->sums.count;
        struct product *product = product_create(batch, binding->label->type, 0);
        if (!product || !product_allocate(batch, product, call->place, count + 1))
            return;
        const hr_sums sums = {product->columns[0]->at[call->place], count};
        backend->fill(batch->queues[call->place], sums.totals, 0, product->columns[0]->bytes);
        memcpy(call->self + binding->field.offset, &sums, sizeof sums);
        call->products[i] = batch->products[binding->label->index] = product;
    }
}

/* NULL unless the label is that of sums which are kept. */
static const uint64_t *kept_sums(const hr_batch *batch, const hr_label *label)
{
    if (!label->sums || !label->is_kept)
        return NULL;
    return batch->products[label->index]->columns[0]->at[ON_HOST];
}

void sums_check(hr_batch *batch)
{
    for (const hr_label *label = batch->plan->labels; label; label = label->next) {
        const uint64_t *part = kept_sums(batch, label);
        if (part && part[label->sums->count] > 0)
            hr_fail(batch, "%s gave hr_sum an index beyond the %zu bins of %s, %" PRIu64 " times",
                    label->producer->type, label->sums->count, label->name,
                    part[label->sums->count]);
    }
}

void sums_deliver(const hr_batch *batch)
{
    for (const hr_label *label = batch->plan->labels; label; label = label->next) {
        const uint64_t *part = kept_sums(batch, label);
        if (!part || !label->sums->values)
            continue;
        uint64_t *totals = (uint64_t *)label->sums->values;
        for (size_t i = 0; i < label->sums->count; i++)
            totals[i] += part[i];
    }
}
