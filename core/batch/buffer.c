#include "batch/batch.h"

static struct buffer *buffer_with(hr_batch *batch, enum place place, void *memory, size_t bytes)
{
    struct buffer *buffer = memory ? batch_take(batch, ON_HOST, sizeof *buffer) : NULL;
    if (!buffer)
        return NULL;
    *buffer = (struct buffer){.bytes = bytes, .users = 1};
    buffer->at[place] = memory;
    return buffer;
}

struct buffer *buffer_create(hr_batch *batch, enum place place, size_t bytes)
{
    if (batch->plan->settings.debug && batch->call.self)
        return guarded_buffer(batch, place, bytes);
    return buffer_with(batch, place, batch_take(batch, place, bytes), bytes);
}

struct buffer *buffer_borrow(hr_batch *batch, void *host, size_t bytes)
{
    struct buffer *buffer = buffer_with(batch, ON_HOST, host, bytes);
    if (buffer)
        buffer->is_borrowed = true;
    return buffer;
}

struct buffer *buffer_retain(struct buffer *buffer)
{
    if (buffer)
        buffer->users++;
    return buffer;
}

void buffer_release(hr_batch *batch, struct buffer *buffer)
{
    if (!buffer || --buffer->users > 0 || buffer->is_guarded)
        return;
    /* Device memory is reused in the order of its queue, but host memory at once. So host memory
     * that a copy may still be using stays until the batch is reset. */
    if (!buffer->is_borrowed && !buffer->at[ON_DEVICE])
        batch_give(batch, ON_HOST, buffer->at[ON_HOST], buffer->bytes);
    batch_give(batch, ON_DEVICE, buffer->at[ON_DEVICE], buffer->bytes);
    batch_give(batch, ON_HOST, buffer, sizeof *buffer);
}

void *buffer_at(hr_batch *batch, struct buffer *buffer, enum place place)
{
    if (!buffer || buffer->at[place])
        return buffer ? buffer->at[place] : NULL;
    buffer->at[place] = batch_take(batch, place, buffer->bytes);
    if (!buffer->at[place])
        return NULL;
    const enum place other = place == ON_HOST ? ON_DEVICE : ON_HOST;
    batch_copy(batch, buffer->at[place], place, buffer->at[other], other, buffer->bytes);
    return buffer->at[place];
}
