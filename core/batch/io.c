/* What host code may ask of its batch, through io.h. */
#include "batch/batch.h"

#include <stdlib.h>
#include <string.h>

/* Doubles a column when it is full, so that appending takes constant time a row. */
static void extend_column(hr_batch *batch, struct buffer **column, size_t used, size_t needed)
{
    if (!*column || (*column)->bytes < needed) {
        struct buffer *grown = buffer_create(batch, ON_HOST, needed > 2 * used ? needed : 2 * used);
        if (!grown)
            return;
        if (*column)
            memcpy(grown->at[ON_HOST], (*column)->at[ON_HOST], used);
        buffer_release(batch, *column);
        *column = grown;
    }
    memset((char *)(*column)->at[ON_HOST] + used, 0, needed - used);
}

bool hr_add_rows(hr_batch *batch, hr_rows *output, uint32_t event, size_t count)
{
    size_t binding;
    struct product *product = call_output(batch, output, &binding);
    if (!product)
        return false;
    const hr_product_type *type = product->type;
    const struct node *node = batch->call.node;
    if (!product->offsets)
        product->is_appended = product_new_offsets(batch, product);
    if (!product->is_appended)
        hr_fail(batch, "%s calls hr_add_rows on an output that it has sized", node->type);
    if (!node_is_host_code(node))
        hr_fail(batch, "%s calls hr_add_rows, which needs '.on_host = true'", node->type);
    if (event >= product->events || event < product->last_filled_event)
        hr_fail(batch, "%s adds rows to event %u of the batch, but may do so only to %u to %u",
                node->type, event, product->last_filled_event, product->events - 1);
    if (count > HR_MAX_ROWS - product->rows)
        batch_out_of_memory(batch, "%s would have more than %u rows", type->name, HR_MAX_ROWS);

    for (uint32_t c = 0; c < type->column_count && !hr_failed(batch); c++) {
        const size_t row_bytes = hr_row_bytes(&type->columns[c]);
        extend_column(batch, &product->columns[c], product->rows * row_bytes,
                      (product->rows + count) * row_bytes);
    }
    if (hr_failed(batch))
        return false;
    /* The offsets of events with no rows are filled in when `run` returns. */
    product->rows += (uint32_t)count;
    product->last_filled_event = event;
    ((uint32_t *)product->offsets->at[ON_HOST])[event + 1] = product->rows;
    call_bind(batch, binding);
    return true;
}

char *hr_read_file(hr_batch *batch, const char *path, size_t *size)
{
    const struct node *node = batch->call.node;
    const char *cause = "";
    if (node->section->kind != SECTION_CONDITIONS)
        hr_fail(batch, "%s calls hr_read_file, which is for conditions", node->type);
    *size = 0;
    char *data = hr_failed(batch) ? NULL : files_read_load(path, size, &cause);
    if (!data)
        hr_fail(batch, "%s: %s", path, cause);
    else if (!files_read_record(node, path, data, *size))
        hr_fail(batch, "%s has changed since this job first read it%s", path,
                batch->plan->shard.count > 0 ? "; undo that, or " BEGIN_AGAIN : "");
    char *copy = data ? hr_scratch(batch, *size + 1, 1) : NULL;
    if (copy)
        memcpy(copy, data, *size + 1);
    free(data);
    return copy;
}

void hr_give_up_file(hr_batch *batch, const char *path, const char *format, ...)
{
    char cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const struct node *node = batch->call.node;
    hr_setup setup = node->setup;
    /* In `run`, the file's events have been promised already. */
    const bool is_in_next = node->section->kind == SECTION_SOURCE && !batch->call.self;
    if (is_in_next && hr_may_skip_files(&setup))
        hr_skip_file(&setup, path, cause);
    else
        hr_fail(batch, "%s: %s", path, cause);
}
