/* Two ways to find outputs that a module did not fill. One is nearly free, and sees on a CPU a
 * column whose start is untouched. The other, for job.debug, sees every byte anywhere. */
#include "batch/batch.h"

#include <inttypes.h>
#include <string.h>

/* It depends on the address, so that no input can hold it. */
static uint64_t mark_for(const void *memory)
{
    return ((uintptr_t)memory + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

/* NULL for a column that takes no mark. */
static void *markable_column(const hr_batch *batch, size_t index, uint32_t column)
{
    const struct call *call = &batch->call;
    const int *shared = call->node->bindings[index].shared;
    const struct buffer *buffer = call->products[index]->columns[column];
    if (call->place != ON_HOST || !buffer || buffer->bytes < sizeof(uint64_t) ||
        (shared && shared[column] != NO_COLUMN) || buffer->is_guarded)
        return NULL;
    return buffer->at[ON_HOST];
}

void unfilled_mark(hr_batch *batch, size_t index)
{
    for (uint32_t c = 0; c < batch->call.products[index]->type->column_count; c++) {
        void *memory = markable_column(batch, index, c);
        if (memory)
            memcpy(memory, &(uint64_t){mark_for(memory)}, sizeof(uint64_t));
    }
}

void unfilled_check(hr_batch *batch, size_t index)
{
    const struct node *node = batch->call.node;
    const hr_field *field = &node->bindings[index].field;
    for (uint32_t c = 0; c < field->type->column_count; c++) {
        const void *memory = markable_column(batch, index, c);
        if (memory && memcmp(memory, &(uint64_t){mark_for(memory)}, sizeof(uint64_t)) == 0)
            hr_fail(batch, "%s never filled %s.%s; it must write every row, or share the column",
                    node->type, field->name, field->type->columns[c].name);
    }
}

/* The first row in which they differ, or their number of rows. */
static uint32_t compare_column(hr_batch *batch, const struct product *a, const struct product *b,
                               uint32_t column)
{
    const size_t row_bytes = hr_row_bytes(&a->type->columns[column]);
    const char *ours = buffer_at(batch, a->columns[column], ON_HOST);
    const char *theirs = buffer_at(batch, b->columns[column], ON_HOST);
    if (!batch_wait_for_downloads(batch) || memcmp(ours, theirs, a->rows * row_bytes) == 0)
        return a->rows;
    uint32_t row = 0;
    while (memcmp(ours + row * row_bytes, theirs + row * row_bytes, row_bytes) == 0)
        row++;
    return row;
}

#define CAUSES "it was not written, or comes from memory that was not, or from a race"

static void report(hr_batch *batch, const struct node *node, const hr_field *field,
                   const struct product *product, uint32_t column, uint32_t row)
{
    if (field->kind == HR_FIELD_SUMS) {
        hr_fail(batch, "%s: %s differs between two runs in total %u: " CAUSES, node->type,
                field->name, row);
        return;
    }
    const uint32_t *offsets = product_offsets(product);
    uint32_t event = 0;
    while (offsets[event + 1] <= row)
        event++;
    hr_fail(batch, "%s: %s.%s differs between two runs in row %u of event %" PRIu64 ": " CAUSES,
            node->type, field->name, product->type->columns[column].name, row - offsets[event],
            batch->events.ids[event].event);
}

static void compare(hr_batch *batch, const struct node *node, const hr_field *field,
                    const struct product *a, const struct product *b)
{
    if (a->offsets && memcmp(product_offsets(a), product_offsets(b), a->offsets->bytes) != 0)
        hr_fail(batch, "%s: a count for the size of %s differs between two runs: " CAUSES,
                node->type, field->name);
    for (uint32_t c = 0; c < a->type->column_count && !hr_failed(batch); c++) {
        const uint32_t row = compare_column(batch, a, b, c);
        if (row < a->rows)
            report(batch, node, field, a, c, row);
    }
}

/* What one run of a step made. */
struct outcome {
    struct product **products; /* by label */
    uint32_t *problems;        /* as in a batch */
};

static struct outcome run_apart(hr_batch *batch, const struct node *node, size_t problem_bytes)
{
    const size_t table_bytes = batch->plan->product_count * sizeof(struct product *);
    const struct outcome outcome = {batch_take(batch, ON_HOST, table_bytes),
                                    batch_zeroed(batch, problem_bytes, 1)};
    uint32_t *earlier_problems = batch->problems;
    bool *rejected = NULL;
    batch->problems = outcome.problems;
    step_run(batch, node);
    problems_count(batch, node, &rejected);
    batch->problems = earlier_problems;
    if (!hr_failed(batch))
        memcpy(outcome.products, batch->products, table_bytes);
    return outcome;
}

/* A module has no side effects, so only what it leaves of the poison can tell two runs apart. */
void unfilled_run_twice(hr_batch *batch, const struct node *node)
{
    const size_t counts = (size_t)batch->plan->problem_count * batch->events.count;
    const struct outcome first = run_apart(batch, node, counts * sizeof(uint32_t));
    batch->poison = (uint8_t)~batch->poison;
    const struct outcome second = run_apart(batch, node, counts * sizeof(uint32_t));
    batch->poison = (uint8_t)~batch->poison;

    for (size_t i = 0; i < counts && !hr_failed(batch); i++) {
        batch->problems[i] += second.problems[i];
        if (first.problems[i] != second.problems[i])
            hr_fail(batch, "%s: the count of %s differs between two runs: " CAUSES, node->type,
                    batch->plan->problems[i / batch->events.count].name);
    }
    for (size_t i = 0; i < node->binding_count && !hr_failed(batch); i++) {
        const struct binding *binding = &node->bindings[i];
        if (field_is_made(&binding->field))
            compare(batch, node, &binding->field, first.products[binding->label->index],
                    second.products[binding->label->index]);
    }
}
