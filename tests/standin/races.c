/* Finds two threads of a launch that touch one byte with nothing to order them.
 *
 * Blocks run one after another, so time is a count of phases: one block's work between two of its
 * barriers. An earlier access is ordered if it was in an earlier launch, in an earlier phase of
 * this block, or by this thread. */
#include "standin.h"

enum { SEVERAL_THREADS = BLOCK_THREADS, WORD = 4 };

/* Fetching these takes most of a launch's time, so a word's bytes share one until an access tells
 * them apart. */
struct history {
    uint32_t write_phase, read_phase;
    uint16_t writer, reader;
    bool write_was_atomic, read_was_atomic;
    bool is_split; /* of a word: each byte has its own */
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

static const char *check(struct history *past, const struct accessor *now, bool is_write)
{
    if (is_unordered(now, past->write_phase, past->writer) &&
        !(now->is_atomic && past->write_was_atomic))
        return "write";
    if (!is_write) {
        note(now, &past->read_phase, &past->reader, &past->read_was_atomic);
        return NULL;
    }
    if (is_unordered(now, past->read_phase, past->reader) &&
        !(now->is_atomic && past->read_was_atomic))
        return "read";
    note(now, &past->write_phase, &past->writer, &past->write_was_atomic);
    return NULL;
}

static struct history *history_of_word(struct allocation *allocation, size_t offset)
{
    if (!allocation->by_word)
        allocation->by_word = host_memory((allocation->size / WORD + 1) * sizeof(struct history));
    return &allocation->by_word[offset / WORD];
}

static struct history *history_of_byte(struct allocation *allocation, size_t offset)
{
    struct history *word = history_of_word(allocation, offset);
    if (!allocation->by_byte)
        allocation->by_byte = host_memory((allocation->size + WORD) * sizeof(struct history));
    if (!word->is_split) {
        for (size_t i = 0; i < WORD; i++)
            allocation->by_byte[offset / WORD * WORD + i] = *word;
        word->is_split = true;
    }
    return &allocation->by_byte[offset];
}

const char *races_check(struct allocation *allocation, size_t offset, size_t size,
                        enum access access, uint32_t thread)
{
    const struct accessor now = {
        .thread = (uint16_t)thread,
        .is_atomic = access == ACCESS_ATOMIC_READ || access == ACCESS_ATOMIC_WRITE,
        .is_shared = allocation->is_shared,
    };
    const bool is_write = access == ACCESS_WRITE || access == ACCESS_ATOMIC_WRITE;
    const char *clash = NULL;
    for (const size_t end = offset + size; offset < end && !clash;) {
        struct history *word = history_of_word(allocation, offset);
        const bool is_whole = offset % WORD == 0 && offset + WORD <= end && !word->is_split;
        clash = check(is_whole ? word : history_of_byte(allocation, offset), &now, is_write);
        offset += is_whole ? WORD : 1;
    }
    return clash;
}
