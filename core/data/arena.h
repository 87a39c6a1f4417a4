/* The memory pool of one batch on one device.
 *
 * It hands out the lowest free range that fits, so a module's outputs land where its predecessor's
 * scratch was, still in cache. Its records are all on the host, and it takes no lock. */
#ifndef CORE_DATA_ARENA_H
#define CORE_DATA_ARENA_H

#include <stdbool.h>
#include <stddef.h>

enum { ARENA_ALIGNMENT = 64, ARENA_MAX_HOLES = 128 };

/* Where an arena gets its blocks. */
struct memory {
    void *owner;
    void *(*allocate)(void *owner, size_t bytes);
    void (*release)(void *owner, void *block, size_t bytes);
    bool is_host;
    bool is_unpooled; /* a block for each request, so that a memory checker sees its ends */
};

struct range {
    char *begin;
    size_t bytes;
};

/* Zero it and set `memory` to begin. */
struct arena {
    struct memory memory;
    size_t used;     /* bytes that are taken */
    size_t reserved; /* bytes in the blocks, or, with none, the size of the next */
    size_t block_count, hole_count;
    struct range *blocks;
    struct range holes[ARENA_MAX_HOLES]; /* by address */
};

/* NULL if the device has no more. */
void *arena_take(struct arena *arena, size_t bytes);
void arena_give(struct arena *arena, void *pointer, size_t bytes);

/* Takes everything back. Blocks are traded for one, so the steady state allocates nothing. */
void arena_reset(struct arena *arena);
/* Gives the blocks back too. The arena may be used again. */
void arena_destroy(struct arena *arena);

#endif
