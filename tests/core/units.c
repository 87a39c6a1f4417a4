/* The arena, which is best tested from C. Prints TAP. */
#include "data/arena.h"

#include <hetreco/generator.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct supplier {
    size_t allocations, blocks, largest_allowed;
};

static void *allocate(void *owner, size_t bytes)
{
    struct supplier *supplier = owner;
    if (bytes > supplier->largest_allowed)
        return NULL;
    supplier->allocations++;
    supplier->blocks++;
    return aligned_alloc(ARENA_ALIGNMENT, bytes);
}

static void release(void *owner, void *block, size_t bytes)
{
    struct supplier *supplier = owner;
    (void)bytes;
    supplier->blocks--;
    free(block);
}

static struct arena arena_of(struct supplier *supplier)
{
    return (struct arena){.memory = {supplier, allocate, release, .is_host = true}};
}

/* Takes and gives at random, marking each range to see that no other overlaps it. */
static bool churn(struct arena *arena, uint32_t largest)
{
    enum { SLOTS = 3 * ARENA_MAX_HOLES };
    struct range held[SLOTS] = {0};
    hr_random random = hr_random_stream(1, largest);
    for (int step = 0; step < 5000; step++) {
        const uint32_t slot = hr_random_below(&random, SLOTS);
        struct range *range = &held[slot];
        for (size_t i = 0; i < range->bytes; i++)
            if (range->begin[i] != (char)slot)
                return false;
        if (range->begin) {
            arena_give(arena, range->begin, range->bytes);
            *range = (struct range){0};
            continue;
        }
        range->bytes = hr_random_below(&random, largest);
        range->begin = arena_take(arena, range->bytes);
        if (!range->begin || (uintptr_t)range->begin % ARENA_ALIGNMENT != 0)
            return false;
        memset(range->begin, (char)slot, range->bytes);
    }
    return true;
}

static bool arena_ranges_never_overlap(void)
{
    struct supplier supplier = {.largest_allowed = SIZE_MAX};
    struct arena arena = arena_of(&supplier);
    const bool sound = churn(&arena, 50000);
    arena_destroy(&arena);
    return sound && supplier.allocations > 1 && supplier.blocks == 0;
}

static bool arena_steady_state_allocates_nothing(void)
{
    struct supplier supplier = {.largest_allowed = SIZE_MAX};
    struct arena arena = arena_of(&supplier);
    size_t after_warm_up = 0;
    bool sound = true;
    for (int round = 0; round < 6; round++) {
        sound &= churn(&arena, 50000);
        arena_reset(&arena);
        if (round == 2)
            after_warm_up = supplier.allocations;
    }
    arena_destroy(&arena);
    return sound && supplier.allocations == after_warm_up;
}

static bool arena_reuses_the_lowest_hole(void)
{
    struct supplier supplier = {.largest_allowed = SIZE_MAX};
    struct arena arena = arena_of(&supplier);
    char *first = arena_take(&arena, 1000), *second = arena_take(&arena, 1000);
    arena_take(&arena, 1000);
    arena_give(&arena, second, 1000);
    arena_give(&arena, first, 1000);
    const bool reused = arena_take(&arena, 1900) == first;
    arena_destroy(&arena);
    return reused;
}

static bool arena_keeps_its_room_among_many_small_holes(void)
{
    enum { PIECES = 8 * ARENA_MAX_HOLES, LARGE = 1 << 20 };
    struct supplier supplier = {.largest_allowed = SIZE_MAX};
    struct arena arena = arena_of(&supplier);
    char *large = arena_take(&arena, LARGE), *pieces[PIECES];
    for (int i = 0; i < PIECES; i++)
        pieces[i] = arena_take(&arena, 100);
    arena_give(&arena, large, LARGE);
    for (int i = 0; i < PIECES; i += 2)
        arena_give(&arena, pieces[i], 100);
    const bool kept = arena_take(&arena, LARGE) == large && supplier.allocations == 1;
    arena_destroy(&arena);
    return kept;
}

static bool arena_survives_a_refusal(void)
{
    struct supplier supplier = {.largest_allowed = (size_t)4 << 20};
    struct arena arena = arena_of(&supplier);
    const bool sound = !arena_take(&arena, (size_t)5 << 20) && !arena_take(&arena, SIZE_MAX) &&
                       arena.used == 0 && arena_take(&arena, 100);
    arena_destroy(&arena);
    return sound;
}

int main(void)
{
    static const struct {
        const char *name;
        bool (*passes)(void);
    } tests[] = {
        {"arena ranges never overlap", arena_ranges_never_overlap},
        {"an arena's steady state allocates nothing", arena_steady_state_allocates_nothing},
        {"an arena reuses the lowest hole", arena_reuses_the_lowest_hole},
        {"an arena keeps its room among many small holes",
         arena_keeps_its_room_among_many_small_holes},
        {"an arena survives a refusal", arena_survives_a_refusal},
    };
    printf("1..%zu\n", HR_COUNT(tests));
    for (size_t i = 0; i < HR_COUNT(tests); i++)
        printf("%s %zu - %s\n", tests[i].passes() ? "ok" : "not ok", i + 1, tests[i].name);
    return 0;
}
