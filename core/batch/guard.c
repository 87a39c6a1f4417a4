/* With job.debug, each buffer that a module gets is poisoned, and so are the bytes around it. */
#include "batch/batch.h"

#include <stdio.h>

enum { GUARD_BYTES = 4 * ARENA_ALIGNMENT, NAME_SIZE = 256 };

struct guard {
    struct guard *next;
    struct buffer buffer;
    enum place place;
};

struct buffer *guarded_buffer(hr_batch *batch, enum place place, size_t bytes)
{
    const size_t with_guards = GUARD_BYTES + bytes + GUARD_BYTES;
    char *memory = batch_take(batch, place, with_guards);
    struct guard *guard = batch_take(batch, ON_HOST, sizeof *guard);
    if (!guard)
        return NULL;
    batch->devices[place]->backend->fill(batch->queues[place], memory, batch->poison, with_guards);
    *guard = (struct guard){
        .next = batch->call.guards,
        .buffer = {.bytes = bytes, .users = 1, .is_guarded = true},
        .place = place,
    };
    guard->buffer.at[place] = memory + GUARD_BYTES;
    batch->call.guards = guard;
    return &guard->buffer;
}

static bool is_intact(hr_batch *batch, const char *guard_bytes)
{
    uint8_t bytes[GUARD_BYTES];
    hr_fetch(batch, bytes, guard_bytes, sizeof bytes);
    for (size_t i = 0; i < sizeof bytes; i++)
        if (bytes[i] != batch->poison)
            return false;
    return true;
}

static void name_buffer(const hr_batch *batch, const struct buffer *buffer, char name[NAME_SIZE])
{
    const struct call *call = &batch->call;
    const bool is_counters = buffer == batch->uncounted[call->node->step].counts;
    snprintf(name, NAME_SIZE, "%s", is_counters ? "the counts of its problems" : "scratch");
    for (size_t i = 0; i < call->node->binding_count; i++) {
        const struct product *product = call->products[i];
        for (uint32_t c = 0; product && c < product->type->column_count; c++)
            if (product->columns[c] == buffer)
                snprintf(name, NAME_SIZE, "%s.%s", call->node->bindings[i].field.name,
                         product->type->columns[c].name);
    }
}

static void report(hr_batch *batch, const struct buffer *buffer, const char *side,
                   const char *kernel)
{
    if (hr_failed(batch))
        return;
    char name[NAME_SIZE];
    name_buffer(batch, buffer, name);
    hr_fail(batch, "%s wrote %s of %s (%zu bytes), in %s%s", batch->call.node->type, side, name,
            buffer->bytes, kernel ? "the kernel " : "its host code", kernel ? kernel : "");
}

void guards_check(hr_batch *batch, const char *kernel)
{
    const struct call *call = &batch->call;
    for (const struct guard *guard = call->guards; guard; guard = guard->next) {
        /* What is in another place, the core made for itself. */
        if (guard->place != call->place || hr_failed(batch))
            continue;
        const char *begin = guard->buffer.at[guard->place];
        if (!is_intact(batch, begin + guard->buffer.bytes))
            report(batch, &guard->buffer, "past the end", kernel);
        else if (!is_intact(batch, begin - GUARD_BYTES))
            report(batch, &guard->buffer, "before the start", kernel);
    }
}
