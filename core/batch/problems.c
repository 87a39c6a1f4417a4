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
