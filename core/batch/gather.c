/* Takes rejected and masked events out of products, so that no kernel has to test for them. */
#include "batch/batch.h"

static uint32_t flagged_rows(const struct product *product, const bool *flags)
{
    const uint32_t *offsets = product_offsets(product);
    uint32_t rows = 0;
    for (uint32_t e = 0; e < product->events; e++)
        rows += flags[e] ? offsets[e + 1] - offsets[e] : 0;
    return rows;
}

/* Copies each run of unflagged events at once, in a place that has the column. */
static struct buffer *gather_column(hr_batch *batch, const struct product *product, uint32_t column,
                                    const bool *flags, uint32_t rows)
{
    const struct buffer *from = product->columns[column];
    const bool is_on_host = from->at[ON_HOST] && !batch->is_downloading;
    const bool stays_on_host = !from->at[ON_DEVICE] || (is_on_host && batch->call.place == ON_HOST);
    const enum place place = stays_on_host ? ON_HOST : ON_DEVICE;
    const size_t row_bytes = hr_row_bytes(&product->type->columns[column]);
    struct buffer *to = buffer_create(batch, place, rows * row_bytes);
    if (!to)
        return NULL;
    const uint32_t *offsets = product_offsets(product);
    char *next = to->at[place];
    for (uint32_t begin = 0, end; begin < product->events; begin = end + 1) {
        for (end = begin; end < product->events && !flags[end];)
            end++;
        const size_t bytes = (offsets[end] - offsets[begin]) * row_bytes;
        const char *start = (const char *)from->at[place] + offsets[begin] * row_bytes;
        batch_copy(batch, next, place, start, place, bytes);
        next += bytes;
    }
    return to;
}

struct product *product_clear_events(hr_batch *batch, struct product *product, const bool *flags)
{
    const uint32_t lost_rows = product ? flagged_rows(product, flags) : 0;
    if (lost_rows == 0)
        return product;
    struct product *gathered = product_create(batch, product->type, product->events);
    uint32_t *offsets = product_new_offsets(batch, gathered);
    if (!offsets)
        return NULL;
    const uint32_t *old = product_offsets(product);
    for (uint32_t e = 0; e < product->events; e++)
        offsets[e + 1] = offsets[e] + (flags[e] ? 0 : old[e + 1] - old[e]);
    gathered->rows = product->rows - lost_rows;
    for (uint32_t c = 0; c < product->type->column_count; c++)
        gathered->columns[c] = gather_column(batch, product, c, flags, gathered->rows);
    product_release(batch, product);
    return hr_failed(batch) ? NULL : gathered;
}

/* The same rows, with zeroed offsets for another number of events. */
static struct product *with_events(hr_batch *batch, const struct product *product, uint32_t events)
{
    struct product *other = product_share(batch, product);
    if (other)
        other->events = events;
    return product_new_offsets(batch, other) ? other : NULL;
}

struct product *product_drop_events(hr_batch *batch, struct product *product, const bool *flags)
{
    product = product_clear_events(batch, product, flags);
    if (!product)
        return NULL;
    uint32_t events = 0;
    for (uint32_t e = 0; e < product->events; e++)
        events += !flags[e];
    struct product *fewer = with_events(batch, product, events);
    if (!fewer)
        return NULL;
    uint32_t *offsets = fewer->offsets->at[ON_HOST];
    for (uint32_t e = 0; e < product->events; e++)
        if (!flags[e])
            *++offsets = product_offsets(product)[e + 1];
    product_release(batch, product);
    return fewer;
}

struct product *product_restore_events(hr_batch *batch, struct product *product, const bool *flags,
                                       uint32_t events)
{
    struct product *more = with_events(batch, product, events);
    if (!more)
        return NULL;
    uint32_t *offsets = more->offsets->at[ON_HOST];
    for (uint32_t e = 0, seen = 0; e < events; e++) {
        seen += !flags[e];
        offsets[e + 1] = product_offsets(product)[seen];
    }
    product_release(batch, product);
    return more;
}
