/* Finds two threads of a launch that touch one byte with nothing to order them.
 *
 * Blocks run one after another, so time is a count of phases: one block's work between two of its
 * barriers. An earlier access is ordered if it was in an earlier launch, in an earlier phase of
 * this block, or by this thread. */
#include "standin.h"

enum { SEVERAL_THREADS = BLOCK_THREADS };

struct history {
    uint32_t write_phase, read_phase;
    uint16_t writer, reader;
    bool write_was_atomic, read_was_atomic;
};

static uint32_t phase, first_of_block, first_of_launch;

void races_begin_launch(void)
{
    first_of_launch = ++phase;
}

void races_begin_block(void)
{
    first_of_block = ++phase;
}

void races_pass_barrier(void)
{
    phase++;
}

struct accessor {
    uint16_t thread;
    bool is_atomic, is_shared;
};

/* Each block has shared variables of its own. */
static bool is_unordered(const struct accessor *now, uint32_t then, uint16_t thread)
{
    const bool by_other_block = then >= first_of_launch && then < first_of_block;
    return (by_other_block && !now->is_shared) || (then == phase && thread != now->thread);
}

/* An unordered access must stay on record, for later ones that may clash with it. */
static void note(const struct accessor *now, uint32_t *then, uint16_t *thread, bool *was_atomic)
{
    if (is_unordered(now, *then, *thread)) {
        *thread = SEVERAL_THREADS;
        *was_atomic &= now->is_atomic;
        return;
    }
    *was_atomic = now->is_atomic && (*then != phase || *was_atomic);
    *then = phase;
    *thread = now->thread;
}

static const char *check_byte(struct history *byte, const struct accessor *now, bool is_write)
{
    if (is_unordered(now, byte->write_phase, byte->writer) &&
        !(now->is_atomic && byte->write_was_atomic))
        return "write";
    if (!is_write) {
        note(now, &byte->read_phase, &byte->reader, &byte->read_was_atomic);
        return NULL;
    }
    if (is_unordered(now, byte->read_phase, byte->reader) &&
        !(now->is_atomic && byte->read_was_atomic))
        return "read";
    note(now, &byte->write_phase, &byte->writer, &byte->write_was_atomic);
    return NULL;
}

const char *races_check(struct allocation *allocation, size_t offset, size_t size,
                        enum access access, uint32_t thread)
{
    if (!allocation->history)
        allocation->history = host_memory(allocation->size * sizeof *allocation->history);
    const struct accessor now = {
        .thread = (uint16_t)thread,
        .is_atomic = access == ACCESS_ATOMIC_READ || access == ACCESS_ATOMIC_WRITE,
        .is_shared = allocation->is_shared,
    };
    const bool is_write = access == ACCESS_WRITE || access == ACCESS_ATOMIC_WRITE;
    const char *clash = NULL;
    for (size_t i = offset; i < offset + size && !clash; i++)
        clash = check_byte(&allocation->history[i], &now, is_write);
    return clash;
}
