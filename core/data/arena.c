#include "data/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer an arena is as strict as malloc, and fresh memory holds garbage. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

enum { GUARD_BYTES = ARENA_ALIGNMENT };

static void set_usable(const struct arena *arena, struct range range, bool usable)
{
    if (!arena->memory.is_host)
        return;
    if (usable)
        ASAN_UNPOISON_MEMORY_REGION(range.begin, range.bytes);
    else
        ASAN_POISON_MEMORY_REGION(range.begin, range.bytes);
}

static void spoil(const struct arena *arena, struct range range)
{
    if (arena->memory.is_host)
        memset(range.begin, 0xa5, range.bytes);
}
#else
enum { GUARD_BYTES = 0 };

static void set_usable(const struct arena *arena, struct range range, bool usable)
{
    (void)arena, (void)range, (void)usable;
}

static void spoil(const struct arena *arena, struct range range)
{
    (void)arena, (void)range;
}
#endif

static const size_t SMALLEST_BLOCK = (size_t)2 << 20; /* a huge page */

static size_t footprint(size_t bytes)
{
    return (bytes / ARENA_ALIGNMENT + 1) * ARENA_ALIGNMENT + GUARD_BYTES;
}

static bool touches(struct range before, struct range after)
{
    return before.begin + before.bytes == after.begin;
}

static void remove_hole(struct arena *arena, size_t index)
{
    struct range *hole = &arena->holes[index];
    memmove(hole, hole + 1, (--arena->hole_count - index) * sizeof *hole);
}

static size_t smallest_hole(const struct arena *arena)
{
    size_t smallest = 0;
    for (size_t i = 1; i < arena->hole_count; i++)
        if (arena->holes[i].bytes < arena->holes[smallest].bytes)
            smallest = i;
    return smallest;
}

static void add_hole(struct arena *arena, struct range range)
{
    set_usable(arena, range, false);
    struct range *holes = arena->holes;
    size_t at = 0;
    while (at < arena->hole_count && (uintptr_t)holes[at].begin < (uintptr_t)range.begin)
        at++;

    if (at < arena->hole_count && touches(range, holes[at])) {
        range.bytes += holes[at].bytes;
        remove_hole(arena, at);
    }
    if (at > 0 && touches(holes[at - 1], range)) {
        holes[at - 1].bytes += range.bytes;
        return;
    }
    if (arena->hole_count == ARENA_MAX_HOLES) {
        /* Forget one until the next reset. To lose a large one would cost a new block. */
        const size_t forgotten = smallest_hole(arena);
        remove_hole(arena, forgotten);
        at -= forgotten < at;
    }
    memmove(&holes[at + 1], &holes[at], (arena->hole_count++ - at) * sizeof *holes);
    holes[at] = range;
}

/* The end of a block stays unused, so that holes in neighbouring blocks never merge. */
static void open_block(struct arena *arena, struct range block)
{
    add_hole(arena, (struct range){block.begin, block.bytes - ARENA_ALIGNMENT});
}

static char *allocate_block(struct arena *arena, size_t bytes)
{
    struct range *blocks = reallocarray(arena->blocks, arena->block_count + 1, sizeof *blocks);
    if (!blocks)
        return NULL;
    arena->blocks = blocks;
    char *block = arena->memory.allocate(arena->memory.owner, bytes);
    if (block)
        blocks[arena->block_count++] = (struct range){block, bytes};
    return block;
}

static bool add_block(struct arena *arena, size_t needed)
{
    const size_t least = (needed / SMALLEST_BLOCK + 1) * SMALLEST_BLOCK;
    size_t bytes = arena->reserved > least ? arena->reserved : least;
    char *block = allocate_block(arena, bytes);
    if (!block && bytes > least) {
        bytes = least;
        block = allocate_block(arena, bytes);
    }
    if (!block)
        return false;
    arena->reserved = arena->block_count == 1 ? bytes : arena->reserved + bytes;
    open_block(arena, (struct range){block, bytes});
    return true;
}

static char *take_first_fit(struct arena *arena, size_t bytes)
{
    for (size_t i = 0; i < arena->hole_count; i++) {
        struct range *hole = &arena->holes[i];
        if (hole->bytes < bytes)
            continue;
        char *taken = hole->begin;
        hole->begin += bytes;
        hole->bytes -= bytes;
        if (hole->bytes == 0)
            remove_hole(arena, i);
        return taken;
    }
    return NULL;
}

void *arena_take(struct arena *arena, size_t bytes)
{
    if (bytes > PTRDIFF_MAX / 2)
        return NULL;
    const size_t needed = footprint(bytes);
    char *taken = take_first_fit(arena, needed);
    if (arena->memory.is_unpooled)
        taken = allocate_block(arena, bytes > 0 ? bytes : 1);
    else if (!taken && add_block(arena, needed))
        taken = take_first_fit(arena, needed);
    if (!taken)
        return NULL;
    arena->used += needed;
    set_usable(arena, (struct range){taken, bytes}, true);
    spoil(arena, (struct range){taken, bytes});
    return taken;
}

void arena_give(struct arena *arena, void *pointer, size_t bytes)
{
    arena->used -= footprint(bytes);
    if (!arena->memory.is_unpooled)
        add_hole(arena, (struct range){pointer, footprint(bytes)});
}

void arena_reset(struct arena *arena)
{
    if (arena->block_count == 1 && !arena->memory.is_unpooled) {
        arena->used = arena->hole_count = 0;
        open_block(arena, arena->blocks[0]);
        return;
    }
    const size_t all_blocks = arena->reserved;
    arena_destroy(arena);
    arena->reserved = all_blocks;
}

void arena_destroy(struct arena *arena)
{
    for (size_t i = 0; i < arena->block_count; i++) {
        set_usable(arena, arena->blocks[i], true);
        arena->memory.release(arena->memory.owner, arena->blocks[i].begin, arena->blocks[i].bytes);
    }
    free(arena->blocks);
    arena->blocks = NULL;
    arena->used = arena->reserved = arena->block_count = arena->hole_count = 0;
}
