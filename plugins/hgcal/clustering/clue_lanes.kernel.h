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
};

/* The usable hits of the layer in hand. */
struct clue_layer {
    uint32_t count;
    int32_t first_tile, end_tile; /* no others have hits */
    uint32_t *starts;             /* the first place of each tile from first_tile to end_tile */
    uint32_t *tile_of;            /* by rank in the layer */

    /* By place; the padding repeats the last hit: */
    uint32_t *row, *det_id;
    float *x, *y, *energy, *rho, *delta;
    uint32_t *leader;
};

HR_FUNCTION uint32_t clue_start_of(const struct clue_layer *layer, int32_t tile)
{
    return layer->starts[hr_min(hr_max(tile, layer->first_tile), layer->end_tile)];
}

struct clue_interval {
    float low, high;
};

HR_FUNCTION struct clue_interval clue_interval_around(const float *values, float reach)
{
    float low = values[0], high = values[0];
    HR_UNROLLED (lane, CLUE_LANES) {
        low = hr_min(low, values[lane]);
        high = hr_max(high, values[lane]);
    }
    return (struct clue_interval){low - reach, high + reach};
}

/* Goes through the candidates of a squad: the run of tiles that it spans, made longer at both ends
 * and shifted to each column within reach, and of their hits those in the box around the squad. */
struct clue_walk {
    struct clue_interval x, y;
    int32_t tile, last_tile, length; /* of the next run */
    uint32_t next, end;              /* the places that remain of this run */
    uint32_t first, chosen;          /* the chunk in hand, and a bit for each candidate in it */
};

HR_FUNCTION struct clue_walk clue_walk_around(const struct clue_layer *layer, uint32_t squad,
                                              float reach)
{
    const float *x = layer->x + squad, *y = layer->y + squad;
    const int32_t first = (int32_t)clue_tile_at(x[0], y[0]);
    const int32_t last = (int32_t)clue_tile_at(x[CLUE_LANES - 1], y[CLUE_LANES - 1]);
    const int32_t tiles = (int32_t)clue_tiles_within(reach);
    return (struct clue_walk){
        .x = clue_interval_around(x, reach),
        .y = clue_interval_around(y, reach),
        .tile = first - tiles - tiles * CLUE_TILES_A_SIDE,
        .last_tile = first - tiles + tiles * CLUE_TILES_A_SIDE,
        .length = last - first + 1 + 2 * tiles,
    };
}

HR_FUNCTION uint32_t clue_choose_in_box(const struct clue_layer *layer,
                                        const struct clue_walk *walk)
{
    const float *x = layer->x + walk->first, *y = layer->y + walk->first;
    uint32_t chosen = 0;
    HR_VECTOR (k, CLUE_CHUNK) {
        const uint32_t is_inside = (x[k] >= walk->x.low) & (x[k] <= walk->x.high) &
                                   (y[k] >= walk->y.low) & (y[k] <= walk->y.high);
        chosen |= is_inside << k;
    }
    return chosen;
}

/* Runs may overlap, and a chunk may reach into the next run, but no place comes twice. */
HR_FUNCTION bool clue_next_chunk(const struct clue_layer *layer, struct clue_walk *walk)
{
    while (walk->next >= walk->end) {
        if (walk->tile > walk->last_tile)
            return false;
        walk->next = hr_max(walk->next, clue_start_of(layer, walk->tile));
        walk->end = clue_start_of(layer, walk->tile + walk->length);
        walk->tile += CLUE_TILES_A_SIDE;
    }
    const uint32_t count = hr_min(walk->end - walk->next, (uint32_t)CLUE_CHUNK);
    walk->first = walk->next;
    walk->next += count;
    walk->chosen = clue_choose_in_box(layer, walk) & UINT32_MAX >> (CLUE_CHUNK - count);
    return true;
}

HR_FUNCTION size_t clue_take_candidate(struct clue_walk *walk)
{
    const uint32_t place = walk->first + (uint32_t)__builtin_ctz(walk->chosen);
    walk->chosen &= walk->chosen - 1;
    return place;
}

HR_FUNCTION void clue_find_squad_densities(const struct clue *m, const struct clue_layer *layer,
                                           uint32_t squad)
{
    const float *x = layer->x + squad, *y = layer->y + squad;
    float rho[CLUE_LANES] = {0};
    struct clue_walk walk = clue_walk_around(layer, squad, m->density_reach);
    while (clue_next_chunk(layer, &walk)) {
        while (walk.chosen) {
            const size_t other = clue_take_candidate(&walk);
            const uint32_t its_lane = (uint32_t)other - squad;
            HR_VECTOR (lane, CLUE_LANES) {
                const float d2 =
                    clue_distance2(x[lane] - layer->x[other], y[lane] - layer->y[other]);
                rho[lane] += clue_density_term(m, d2, layer->energy[other], lane == its_lane);
            }
        }
    }
    __builtin_memcpy(layer->rho + squad, rho, sizeof rho);
}

/* Gives each hit its delta, and as its leader the nearest higher hit that the search met. */
HR_FUNCTION void clue_link_squad(const struct clue *m, const struct clue_layer *layer,
                                 uint32_t squad)
{
    const float *x = layer->x + squad, *y = layer->y + squad, *rho = layer->rho + squad;
    const uint32_t *det_id = layer->det_id + squad;
    float best_d2[CLUE_LANES];
    int32_t best_height[CLUE_LANES];
    uint32_t best_place[CLUE_LANES];
    HR_VECTOR (lane, CLUE_LANES) {
        const struct clue_link none = clue_no_link(squad + lane);
        best_d2[lane] = none.d2;
        best_height[lane] = none.height;
        best_place[lane] = none.place;
    }
    struct clue_walk walk = clue_walk_around(layer, squad, m->link_reach);
    while (clue_next_chunk(layer, &walk)) {
        while (walk.chosen) {
            const size_t other = clue_take_candidate(&walk);
            HR_VECTOR (lane, CLUE_LANES) {
                const float d2 =
                    clue_distance2(x[lane] - layer->x[other], y[lane] - layer->y[other]);
                const struct clue_link link = {d2, clue_height(layer->rho[other]), (uint32_t)other};
                const struct clue_link best = {best_d2[lane], best_height[lane], best_place[lane]};
                const bool is_better = clue_is_better(link, best, clue_height(rho[lane]),
                                                      layer->det_id[other] > det_id[lane]);
                best_d2[lane] = is_better ? link.d2 : best.d2;
                best_height[lane] = is_better ? link.height : best.height;
                best_place[lane] = is_better ? link.place : best.place;
            }
        }
    }
    HR_VECTOR (lane, CLUE_LANES)
        best_d2[lane] = clue_delta(m, best_d2[lane]);
    __builtin_memcpy(layer->delta + squad, best_d2, sizeof best_d2);
    __builtin_memcpy(layer->leader + squad, best_place, sizeof best_place);
}

#endif

#endif
