#include "batch/batch.h"

#include <inttypes.h>
#include <string.h>

static size_t header_bytes(const hr_product_type *type)
{
    return sizeof(struct product) + type->column_count * sizeof(struct buffer *);
}

const uint32_t *product_offsets(const struct product *product)
{
    return product->offsets->at[ON_HOST];
}

size_t product_bytes(const struct product *product)
{
    return product->rows * type_row_bytes(product->type);
}

struct product *product_create(hr_batch *batch, const hr_product_type *type, uint32_t events)
{
    struct product *product = batch_zeroed(batch, 1, header_bytes(type));
    if (product) {
        product->type = type;
        product->events = events;
    }
    return product;
}

uint32_t *product_new_offsets(hr_batch *batch, struct product *product)
{
    if (!product)
        return NULL;
    const size_t bytes = ((size_t)product->events + 1) * sizeof(uint32_t);
    buffer_release(batch, product->offsets);
    product->offsets = buffer_create(batch, ON_HOST, bytes);
    return product->offsets ? memset(product->offsets->at[ON_HOST], 0, bytes) : NULL;
}

bool product_allocate(hr_batch *batch, struct product *product, enum place place, uint64_t rows)
{
    const hr_product_type *type = product->type;
    if (rows > HR_MAX_ROWS)
        batch_out_of_memory(batch, "%s would have %" PRIu64 " rows; the limit is %" PRIu32,
                            type->name, rows, HR_MAX_ROWS);
    if (hr_failed(batch))
        return false;
    product->rows = (uint32_t)rows;
    for (uint32_t c = 0; c < type->column_count; c++)
        if (!product->columns[c])
            product->columns[c] =
                buffer_create(batch, place, rows * hr_row_bytes(&type->columns[c]));
    return !hr_failed(batch);
}

struct product *product_empty(hr_batch *batch, const hr_product_type *type, uint32_t events)
{
    struct product *product = product_create(batch, type, events);
    if (!product_new_offsets(batch, product) || !product_allocate(batch, product, ON_HOST, 0))
        return NULL;
    return product;
}

struct product *product_share(hr_batch *batch, const struct product *product)
{
    struct product *copy = product ? product_create(batch, product->type, product->events) : NULL;
    if (!copy)
        return NULL;
    copy->rows = product->rows;
    copy->offsets = buffer_retain(product->offsets);
    for (uint32_t c = 0; c < product->type->column_count; c++)
        copy->columns[c] = buffer_retain(product->columns[c]);
    return copy;
}

struct product *product_borrow(hr_batch *batch, const struct product *product, uint32_t first,
                               uint32_t count)
{
    struct product *part = product_create(batch, product->type, count);
    uint32_t *offsets = product_new_offsets(batch, part);
    if (!offsets)
        return NULL;
    const uint32_t *theirs = product_offsets(product) + first;
    for (uint32_t e = 0; e <= count; e++)
        offsets[e] = theirs[e] - theirs[0];
    part->rows = offsets[count];
    for (uint32_t c = 0; c < product->type->column_count; c++) {
        const size_t row_bytes = hr_row_bytes(&product->type->columns[c]);
        char *column = product->columns[c]->at[ON_HOST];
        part->columns[c] =
            buffer_borrow(batch, column + theirs[0] * row_bytes, part->rows * row_bytes);
    }
    return hr_failed(batch) ? NULL : part;
}

void product_release(hr_batch *batch, struct product *product)
{
    if (!product)
        return;
    buffer_release(batch, product->offsets);
    for (uint32_t c = 0; c < product->type->column_count; c++)
        buffer_release(batch, product->columns[c]);
    batch_give(batch, ON_HOST, product, header_bytes(product->type));
}
