/* CLUE with a thread for each hit. The hits are sorted by layer and tile, so the tiles of a column
 * that lie within reach are one run of places, which a bisection finds. No memory goes to empty
 * tiles or layers. */
#ifndef PLUGINS_HGCAL_CLUSTERING_CLUE_KERNEL_H
#define PLUGINS_HGCAL_CLUSTERING_CLUE_KERNEL_H

#include "clue_rules.kernel.h"

struct clue_search {
    struct clue clue;
    uint64_t *pairs_in_tiles; /* by event */

    /* By place: */
    const uint32_t *rank;
    uint32_t *address; /* the layer above the tile */
    uint32_t *det_id;
    float *x, *y, *energy, *rho;
    uint32_t *leader; /* the place of a hit further up the chain; at its top, its own */

    uint32_t *seeds; /* by rank: 1 or 0, and then how many come before */
};

HR_FUNCTION bool clue_has_tile(uint32_t address)
{
    return address % (1U << CLUE_TILE_BITS) != CLUE_NO_TILE;
}

HR_KERNEL(clue_key_by_tile, struct clue, m)
{
    HR_EACH_EVENT (span, m->in.hits.rows) {
        HR_EACH (rank, span) {
            const uint32_t row = m->by_id[rank], tile = clue_tile_of(&m->in.hits, row);
            m->keys[rank] = (uint32_t)m->in.hits.layer[row] << CLUE_TILE_BITS | tile;
            hr_report(m->unusable_hit, span.event, tile == CLUE_NO_TILE);
        }
    }
}

HR_KERNEL(clue_arrange_hits, struct clue_search, s)
{
    const hgcal_clue_hits *hits = &s->clue.in.hits;
    HR_EACH (place, hr_block_share(hits->rows.count)) {
        const uint32_t rank = s->rank[place], row = s->clue.by_id[rank];
        const uint32_t address = (uint32_t)s->clue.keys[rank], det_id = hits->det_id[row];
        const float x = hits->x[row], y = hits->y[row], energy = hits->energy[row];
        s->address[place] = address;
        s->det_id[place] = det_id;
        s->x[place] = x;
        s->y[place] = y;
        s->energy[place] = energy;
    }
}

/* The event's first place with at least this address, or its end. What is sought is seldom far
 * from the hit that asks, so the steps from `near` double before they halve. */
HR_FUNCTION uint32_t clue_find_address(const struct clue_search *s, hr_span event, uint32_t near,
                                       uint32_t address)
{
    const uint32_t end = event.first + event.count;
    uint32_t low = near, high = near;
    for (uint32_t step = 16; low > event.first && s->address[low - 1] >= address; step *= 4)
        low -= hr_min(step, low - event.first);
    for (uint32_t step = 16; high < end && s->address[high] < address; step *= 4)
        high += hr_min(step, end - high);
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (s->address[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

HR_KERNEL(clue_count_pairs, struct clue_search, s)
{
    HR_EACH_EVENT (span, s->clue.in.hits.rows) {
        uint64_t pairs = 0;
        HR_EACH (place, span) {
            const uint32_t address = s->address[place];
            if (!clue_has_tile(address) || (place > span.first && s->address[place - 1] == address))
                continue;
            const uint64_t hits = clue_find_address(s, span, (uint32_t)place, address + 1) - place;
            pairs += hits * hits;
        }
        hr_block_add64(&s->pairs_in_tiles[span.event], pairs);
    }
}

HR_FUNCTION bool clue_gives_up(const struct clue_search *s, hr_span event)
{
    return clue_is_too_crowded(&s->clue, event.count, s->pairs_in_tiles[event.event]);
}

/* The tiles within reach of a hit: `height` of them from each of some addresses, a column apart. */
struct clue_box {
    uint32_t first, last, height;
};

HR_FUNCTION struct clue_box clue_box_around(const struct clue_search *s, uint32_t place,
                                            float reach)
{
    const float x = s->x[place], y = s->y[place];
    const uint32_t bottom = clue_tile_along(y - reach), top = clue_tile_along(y + reach);
    const uint32_t base = (s->address[place] >> CLUE_TILE_BITS << CLUE_TILE_BITS) + bottom;
    const struct clue_box box = {base + clue_tile_along(x - reach) * CLUE_TILES_A_SIDE,
                                 base + clue_tile_along(x + reach) * CLUE_TILES_A_SIDE,
                                 top - bottom + 1};
    return box;
}

HR_FUNCTION float clue_density_at(const struct clue_search *s, hr_span event, uint32_t own)
{
    const struct clue_box box = clue_box_around(s, own, s->clue.density_reach);
    const uint32_t end = event.first + event.count;
    const float x = s->x[own], y = s->y[own];
    float rho = 0;
    for (uint32_t column = box.first; column <= box.last; column += CLUE_TILES_A_SIDE) {
        uint32_t other = clue_find_address(s, event, own, column);
        for (; other < end && s->address[other] < column + box.height; other++) {
            const float d2 = clue_distance2(x - s->x[other], y - s->y[other]);
            rho += clue_density_term(&s->clue, d2, s->energy[other], other == own);
        }
    }
    return rho;
}

HR_KERNEL(clue_find_densities, struct clue_search, s)
{
    HR_EACH_EVENT (span, s->clue.in.hits.rows) {
        if (clue_gives_up(s, span)) {
            hr_report(s->clue.too_crowded, span.event, span.begin + hr_thread() == span.first);
            continue;
        }
        HR_EACH (place, span)
            if (clue_has_tile(s->address[place]))
                s->rho[place] = clue_density_at(s, span, (uint32_t)place);
    }
}

HR_FUNCTION struct clue_link clue_nearest_higher(const struct clue_search *s, hr_span event,
                                                 uint32_t own)
{
    const struct clue_box box = clue_box_around(s, own, s->clue.link_reach);
    const uint32_t end = event.first + event.count, det_id = s->det_id[own];
    const float x = s->x[own], y = s->y[own];
    const int32_t height = clue_height(s->rho[own]);
    struct clue_link best = clue_no_link(own);
    for (uint32_t column = box.first; column <= box.last; column += CLUE_TILES_A_SIDE) {
        uint32_t other = clue_find_address(s, event, own, column);
        for (; other < end && s->address[other] < column + box.height; other++) {
            const struct clue_link link = {clue_distance2(x - s->x[other], y - s->y[other]),
                                           clue_height(s->rho[other]), other};
            if (clue_is_better(link, best, height, s->det_id[other] > det_id))
                best = link;
        }
    }
    return best;
}

HR_FUNCTION void clue_link_hit(const struct clue_search *s, hr_span event, uint32_t place)
{
    const struct clue *m = &s->clue;
    const struct clue_link link = clue_nearest_higher(s, event, place);
    const uint32_t rank = s->rank[place], row = m->by_id[rank];
    const uint32_t higher_row = m->by_id[s->rank[link.place]];
    const float rho = s->rho[place], delta = clue_delta(m, link.d2);
    const bool is_linked = delta <= m->dm;
    const bool is_seed = clue_is_seed(m, rho, delta, m->in.hits.sigma_noise[row]);
    m->out.points.rho[row] = rho;
    m->out.points.delta[row] = delta;
    m->out.points.nearest_higher[row] = is_linked ? (int32_t)(higher_row - event.first) : -1;
    m->out.points.is_seed[row] = is_seed;
    s->seeds[rank] = is_seed;
    s->leader[place] = is_linked && !is_seed ? link.place : place;
}

HR_KERNEL(clue_link_hits, struct clue_search, s)
{
    HR_EACH_EVENT (span, s->clue.in.hits.rows) {
        const bool gives_up = clue_gives_up(s, span);
        HR_EACH (place, span) {
            if (gives_up || !clue_has_tile(s->address[place])) {
                clue_leave_out(&s->clue, s->clue.by_id[s->rank[place]]);
                s->seeds[s->rank[place]] = 0;
                s->leader[place] = (uint32_t)place;
            } else {
                clue_link_hit(s, span, (uint32_t)place);
            }
        }
    }
}

/* Halves the chain on the way up, or a long one would take quadratic time. Whatever other threads
 * do to it meanwhile, it leads to the same top. */
HR_FUNCTION uint32_t clue_top_of_chain(uint32_t *leader, uint32_t place)
{
    for (;;) {
        const uint32_t next = hr_atomic_load(&leader[place]);
        const uint32_t after_next = hr_atomic_load(&leader[next]);
        if (next == after_next)
            return next;
        hr_atomic_swap(&leader[place], after_next);
        place = after_next;
    }
}

HR_KERNEL(clue_assign_hits, struct clue_search, s)
{
    HR_EACH_EVENT (span, s->clue.in.hits.rows) {
        HR_EACH (place, span) {
            const uint32_t top = s->rank[clue_top_of_chain(s->leader, (uint32_t)place)];
            const bool is_seed = s->seeds[top + 1] > s->seeds[top];
            const int32_t cluster = (int32_t)(s->seeds[top] - s->seeds[span.first]);
            s->clue.out.points.cluster_index[s->clue.by_id[s->rank[place]]] =
                is_seed ? cluster : -1;
        }
    }
}

#endif
