/* CLUE's arithmetic, for one hit or one pair, whatever the search.
 *
 * Floats are summed, and ties broken, in the order in which CMSSW visits hits: by column of tiles,
 * by tile in the column, and by det_id. A hit's number in that order is its "place". Its "rank" is
 * its number in the order of layer and det_id, which also numbers the clusters. */
#ifndef PLUGINS_HGCAL_CLUSTERING_CLUE_RULES_KERNEL_H
#define PLUGINS_HGCAL_CLUSTERING_CLUE_RULES_KERNEL_H

#include "../hgcal.h"

#include <hetreco/math.h>

enum {
    CLUE_TILE_CM = 5,
    CLUE_TILES_A_SIDE = 114,
    CLUE_TILES = CLUE_TILES_A_SIDE * CLUE_TILES_A_SIDE,
    CLUE_NO_TILE = CLUE_TILES, /* of a hit that cannot be used */
    CLUE_TILE_BITS = 14,
};

struct clue {
    float dc, kappa, outlier_factor;
    uint64_t reject_above_pairs;
    struct {
        hgcal_clue_hits hits;
    } in;
    struct {
        hgcal_clue_points_out points;
    } out;
    hr_problem unusable_hit, too_crowded;

    float dc2, dm;
    float density_reach, link_reach; /* dc and dm, with a margin for rounding */
    uint64_t max_pairs_in_tiles;

    uint64_t *keys;
    const uint32_t *by_id; /* the row of each rank */
};

#define CLUE_UNUSABLE_HIT_HELP \
    "x, y, energy or sigma_noise is not finite, or one of the last two < 0"

HR_FUNCTION bool clue_is_usable(const hgcal_clue_hits *hits, size_t row)
{
    const float energy = hits->energy[row], noise = hits->sigma_noise[row];
    const int is_finite = (int)hr_is_finite(hits->x[row]) & (int)hr_is_finite(hits->y[row]) &
                          (int)hr_is_finite(energy) & (int)hr_is_finite(noise);
    return is_finite & (energy >= 0) & (noise >= 0);
}

/* The outermost tiles have no outer edge. */
HR_FUNCTION uint32_t clue_tile_along(float cm)
{
    return (uint32_t)(int32_t)hr_clamp((cm + 285) * 0.2f, 0, CLUE_TILES_A_SIDE - 1);
}

/* How many tiles away something within this reach may be. */
HR_FUNCTION uint32_t clue_tiles_within(float reach)
{
    return hr_min((uint32_t)(reach / (float)CLUE_TILE_CM) + 1, (uint32_t)CLUE_TILES_A_SIDE - 1);
}

HR_FUNCTION uint32_t clue_tile_at(float x, float y)
{
    return clue_tile_along(x) * CLUE_TILES_A_SIDE + clue_tile_along(y);
}

HR_FUNCTION uint32_t clue_tile_of(const hgcal_clue_hits *hits, size_t row)
{
    const uint32_t tile = clue_tile_at(hits->x[row], hits->y[row]);
    return clue_is_usable(hits, row) ? tile : (uint32_t)CLUE_NO_TILE;
}

/* `pairs_in_tiles` adds up the squares of the tiles' numbers of hits. */
HR_FUNCTION bool clue_is_too_crowded(const struct clue *m, uint64_t hits, uint64_t pairs_in_tiles)
{
    return pairs_in_tiles > m->max_pairs_in_tiles && hits * hits > m->reject_above_pairs;
}

HR_FUNCTION float clue_distance2(float dx, float dy)
{
    return hr_fma(dx, dx, dy * dy);
}

/* What a hit adds to the density at a squared distance `d2`. */
HR_FUNCTION float clue_density_term(const struct clue *m, float d2, float energy, bool is_own)
{
    const float share = is_own ? 1 : 0.5f, term = share * energy;
    return d2 < m->dc2 ? term : 0;
}

/* Densities and squared distances are never negative, so their bits are in the same order. */
HR_FUNCTION int32_t clue_as_integer(float value)
{
    return (int32_t)hr_bits(value);
}

/* To another hit. */
struct clue_link {
    int32_t d2, rho;
    uint32_t rank;
};

HR_FUNCTION struct clue_link clue_no_link(uint32_t own_rank)
{
    const struct clue_link link = {clue_as_integer(HR_INFINITY), 0, own_rank};
    return link;
}

/* 1 if a > b, for numbers below 2^31. In a vector, this is ready sooner than a comparison. */
HR_FUNCTION int32_t clue_exceeds(uint32_t a, uint32_t b)
{
    return (int32_t)((b - a) >> 31);
}

/* The other hit must be higher than ours, and either nearer than the best so far, or as near and
 * higher than that. Both times an equal density will do if its det_id is larger than ours. Adding
 * or taking away one is what turns a strict comparison into one that lets a tie pass. */
HR_FUNCTION bool clue_is_better(struct clue_link link, struct clue_link best, int32_t own_rho,
                                uint32_t own_rank)
{
    const int32_t height = link.rho + clue_exceeds(link.rank, own_rank);
    const bool is_nearer = link.d2 - clue_exceeds((uint32_t)height, (uint32_t)best.rho) < best.d2;
    return is_nearer & (height > own_rho);
}

HR_FUNCTION float clue_delta(const struct clue *m, int32_t d2)
{
    const float distance = hr_sqrt(hr_from_bits((uint32_t)d2));
    return distance <= m->dm ? distance : __FLT_MAX__;
}

HR_FUNCTION bool clue_is_seed(const struct clue *m, float rho, float delta, float sigma_noise)
{
    return (delta > m->dc) & (rho >= m->kappa * sigma_noise);
}

HR_KERNEL(clue_key_by_id, struct clue, m)
{
    HR_EACH_SIMD (row, hr_block_share(m->in.hits.rows.count))
        m->keys[row] = (uint64_t)m->in.hits.layer[row] << 32 | m->in.hits.det_id[row];
}

#endif
