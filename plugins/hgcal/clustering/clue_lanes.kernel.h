/* CLUE's two searches on a CPU. Hits at consecutive places are near each other, so a "squad" of
 * them shares its candidates: each hit has a lane of a vector, and the candidates come by one at a
 * time, in the order of their places. So every lane sums and compares just as a lone hit would. */
#ifndef PLUGINS_HGCAL_CLUSTERING_CLUE_LANES_KERNEL_H
#define PLUGINS_HGCAL_CLUSTERING_CLUE_LANES_KERNEL_H

#include "clue_rules.kernel.h"

#if HR_ON_CPU

#if defined(__AVX512F__)
enum { CLUE_LANES = 16 };
#elif defined(__AVX2__)
enum { CLUE_LANES = 8 };
#elif defined(__FP_FAST_FMAF)
enum { CLUE_LANES = 4 };
#else
enum { CLUE_LANES = 1 }; /* each hr_fma is a call */
#endif

enum {
    CLUE_CHUNK = 32, /* places that are held against a box at once */
    CLUE_PADDING = CLUE_CHUNK,
    CLUE_KEPT_CANDIDATES = 1 << 17,
    CLUE_END_OF_LIST = HR_MAX_ROWS,
};

/* For each byte, the numbers of its set bits. */
struct clue_bit_lists {
    uint32_t of[256][8];
};

/* The usable hits of the layer in hand. Ranks count from its first hit. */
struct clue_layer {
    uint32_t count;
    int32_t first_tile, end_tile; /* no others have usable hits */
    uint32_t *starts;             /* the first place of each tile from first_tile to end_tile */

    /* By place. In the padding, x and y repeat. */
    uint32_t *rank;
    float *x, *y, *energy, *rho, *delta;
    uint32_t *higher; /* the rank of the nearest higher hit that the search met */

    uint32_t *candidates; /* room for CLUE_KEPT_CANDIDATES, and for two lists of all places */
    struct clue_bit_lists *bit_lists;
};

HR_FUNCTION void clue_list_bits(struct clue_bit_lists *lists)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t bits = byte;
        HR_UNROLLED (k, 8) {
            lists->of[byte][k] = hr_lowest_bit(bits | 256);
            bits &= bits - 1;
        }
    }
}

struct clue_interval {
    float low, high;
};

/* Turns the bits of a float into an integer of the same order, and back. Compilers vectorise the
 * minimum of integers, but not that of floats. */
HR_FUNCTION uint32_t clue_flip_negative(uint32_t bits)
{
    return bits ^ -(bits >> 31) >> 1;
}

HR_FUNCTION struct clue_interval clue_interval_around(const float *values, float reach)
{
    int32_t low = INT32_MAX, high = INT32_MIN;
    HR_VECTOR (lane, CLUE_LANES) {
        const int32_t value = (int32_t)clue_flip_negative(hr_bits(values[lane]));
        low = hr_min(low, value);
        high = hr_max(high, value);
    }
    return (struct clue_interval){hr_from_bits(clue_flip_negative((uint32_t)low)) - reach,
                                  hr_from_bits(clue_flip_negative((uint32_t)high)) + reach};
}

/* A bit for each place of a chunk. */
HR_FUNCTION uint32_t clue_choose_in_box(const float *x, const float *y, struct clue_interval across,
                                        struct clue_interval up)
{
    uint32_t chosen = 0;
    HR_VECTOR (k, CLUE_CHUNK) {
        const uint32_t is_inside =
            (x[k] >= across.low) & (x[k] <= across.high) & (y[k] >= up.low) & (y[k] <= up.high);
        chosen |= is_inside << k;
    }
    return chosen;
}

/* Writes up to 8 places past the end that it returns. */
HR_FUNCTION uint32_t *clue_append_chosen(uint32_t *__restrict__ end, uint32_t first,
                                         uint32_t chosen, const struct clue_bit_lists *lists)
{
    HR_UNROLLED (part, CLUE_CHUNK / 8) {
        const uint32_t byte = chosen >> 8 * part & 0xff;
        HR_VECTOR (k, 8)
            end[k] = first + 8 * (uint32_t)part + lists->of[byte][k];
        end += hr_popcount(byte);
    }
    return end;
}

HR_FUNCTION uint32_t clue_start_of(const struct clue_layer *layer, int32_t tile)
{
    return layer->starts[hr_min(hr_max(tile, layer->first_tile), layer->end_tile)];
}

/* Takes the run of tiles that the squad spans, longer at both ends and shifted to each column
 * within reach, and lists those of their hits that are in a box around it. Runs may overlap.
 * Returns what follows the list. */
HR_FUNCTION uint32_t *clue_list_candidates(const struct clue_layer *layer, uint32_t squad,
                                           float reach, uint32_t *end)
{
    const float *x = layer->x + squad, *y = layer->y + squad;
    const struct clue_interval across = clue_interval_around(x, reach);
    const struct clue_interval up = clue_interval_around(y, reach);
    const int32_t tiles = (int32_t)clue_tiles_within(reach);
    const int32_t first = (int32_t)clue_tile_at(x[0], y[0]) - tiles;
    const int32_t last = (int32_t)clue_tile_at(x[CLUE_LANES - 1], y[CLUE_LANES - 1]) + tiles;
    uint32_t run_end = 0;
    for (int32_t column = -tiles; column <= tiles; column++) {
        uint32_t place = hr_max(run_end, clue_start_of(layer, first + column * CLUE_TILES_A_SIDE));
        run_end = clue_start_of(layer, last + 1 + column * CLUE_TILES_A_SIDE);
        do {
            const uint64_t in_run =
                ((uint64_t)1 << hr_min(run_end - place, (uint32_t)CLUE_CHUNK)) - 1;
            const uint32_t in_box =
                clue_choose_in_box(layer->x + place, layer->y + place, across, up);
            end = clue_append_chosen(end, place, in_box & (uint32_t)in_run, layer->bit_lists);
            place += CLUE_CHUNK;
        } while (place < run_end);
    }
    *end = CLUE_END_OF_LIST;
    return end + 1;
}

/* A list has an end mark and no length, or gcc would unroll this and keep the lanes in memory. */
HR_FUNCTION void clue_find_squad_densities(const struct clue *m, const struct clue_layer *layer,
                                           uint32_t squad, const uint32_t *list)
{
    const float *x = layer->x + squad, *y = layer->y + squad;
    float rho[CLUE_LANES] = {0};
    for (; *list != CLUE_END_OF_LIST; list++) {
        const uint32_t other = *list;
        HR_VECTOR (lane, CLUE_LANES) {
            const float d2 = clue_distance2(x[lane] - layer->x[other], y[lane] - layer->y[other]);
            rho[lane] += clue_density_term(m, d2, layer->energy[other], squad + lane == other);
        }
    }
    __builtin_memcpy(layer->rho + squad, rho, sizeof rho);
}

/* Returns what follows the list. */
HR_FUNCTION uint32_t *clue_link_squad(const struct clue *m, const struct clue_layer *layer,
                                      uint32_t squad, uint32_t *list)
{
    const float *x = layer->x + squad, *y = layer->y + squad, *rho = layer->rho + squad;
    const uint32_t *rank = layer->rank + squad;
    int32_t best_d2[CLUE_LANES], best_rho[CLUE_LANES];
    uint32_t best_rank[CLUE_LANES];
    HR_VECTOR (lane, CLUE_LANES) {
        const struct clue_link none = clue_no_link(rank[lane]);
        best_d2[lane] = none.d2;
        best_rho[lane] = none.rho;
        best_rank[lane] = none.rank;
    }
    for (; *list != CLUE_END_OF_LIST; list++) {
        const uint32_t other = *list;
        HR_VECTOR (lane, CLUE_LANES) {
            const float d2 = clue_distance2(x[lane] - layer->x[other], y[lane] - layer->y[other]);
            const struct clue_link link = {clue_as_integer(d2), clue_as_integer(layer->rho[other]),
                                           layer->rank[other]};
            const struct clue_link best = {best_d2[lane], best_rho[lane], best_rank[lane]};
            const bool is_better =
                clue_is_better(link, best, clue_as_integer(rho[lane]), rank[lane]);
            best_d2[lane] = is_better ? link.d2 : best.d2;
            best_rho[lane] = is_better ? link.rho : best.rho;
            best_rank[lane] = is_better ? link.rank : best.rank;
        }
    }
    float *delta = layer->delta + squad;
    HR_VECTOR (lane, CLUE_LANES)
        delta[lane] = clue_delta(m, best_d2[lane]);
    __builtin_memcpy(layer->higher + squad, best_rank, sizeof best_rank);
    return list + 1;
}

/* Both searches take the same candidates. Lists that there is no room to keep are made again. */
HR_FUNCTION void clue_search_squads(const struct clue *m, const struct clue_layer *layer)
{
    const uint32_t *const full = layer->candidates + CLUE_KEPT_CANDIDATES;
    uint32_t *list = layer->candidates;
    for (uint32_t squad = 0; squad < layer->count; squad += CLUE_LANES) {
        uint32_t *next = clue_list_candidates(layer, squad, m->link_reach, list);
        clue_find_squad_densities(m, layer, squad, list);
        list = list < full ? next : list;
    }
    list = layer->candidates;
    for (uint32_t squad = 0; squad < layer->count; squad += CLUE_LANES) {
        if (list >= full)
            clue_list_candidates(layer, squad, m->link_reach, list);
        uint32_t *next = clue_link_squad(m, layer, squad, list);
        list = list < full ? next : list;
    }
}

#endif

#endif
