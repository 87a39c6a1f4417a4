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
    float *x, *y, *energy, *rho;

    /* By rank: */
    uint32_t *leader; /* a hit further up the chain; at its top, itself */
    uint32_t *seeds;  /* 1 or 0, and then how many come before */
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
        const uint32_t address = (uint32_t)s->clue.keys[rank];
        const float x = hits->x[row], y = hits->y[row], energy = hits->energy[row];
        s->address[place] = address;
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
    const uint32_t end = event.first + event.count, rank = s->rank[own];
    const float x = s->x[own], y = s->y[own];
    const int32_t rho = clue_as_integer(s->rho[own]);
    struct clue_link best = clue_no_link(rank);
    for (uint32_t column = box.first; column <= box.last; column += CLUE_TILES_A_SIDE) {
        uint32_t other = clue_find_address(s, event, own, column);
        for (; other < end && s->address[other] < column + box.height; other++) {
            const float d2 = clue_distance2(x - s->x[other], y - s->y[other]);
            const struct clue_link link = {clue_as_integer(d2), clue_as_integer(s->rho[other]),
                                           s->rank[other]};
            if (clue_is_better(link, best, rho, rank))
                best = link;
        }
    }
    return best;
}

HR_FUNCTION void clue_link_hit(const struct clue_search *s, hr_span event, uint32_t place,
                               bool takes_part)
{
    const struct clue *m = &s->clue;
    const uint32_t rank = s->rank[place], row = m->by_id[rank];
    const struct clue_link link =
        takes_part ? clue_nearest_higher(s, event, place) : clue_no_link(rank);
    const uint32_t higher_row = m->by_id[link.rank] - event.first;
    const float rho = takes_part ? s->rho[place] : 0, delta = clue_delta(m, link.d2);
    const bool is_linked = delta <= m->dm;
    const bool is_seed = takes_part && clue_is_seed(m, rho, delta, m->in.hits.sigma_noise[row]);
    m->out.points.rho[row] = rho;
    m->out.points.delta[row] = delta;
    m->out.points.nearest_higher[row] = is_linked ? (int32_t)higher_row : -1;
    m->out.points.is_seed[row] = is_seed;
    s->seeds[rank] = is_seed;
    s->leader[rank] = is_linked && !is_seed ? link.rank : rank;
}

HR_KERNEL(clue_link_hits, struct clue_search, s)
{
    HR_EACH_EVENT (span, s->clue.in.hits.rows) {
        const bool goes_on = !clue_gives_up(s, span);
        HR_EACH (place, span)
            clue_link_hit(s, span, (uint32_t)place, goes_on && clue_has_tile(s->address[place]));
    }
}

/* Halves the chain on the way up, or a long one would take quadratic time. Whatever other threads
 * do to it meanwhile, it leads to the same top. */
HR_FUNCTION uint32_t clue_top_of_chain(uint32_t *leader, uint32_t rank)
{
    for (;;) {
        const uint32_t next = hr_atomic_load(&leader[rank]);
        const uint32_t after_next = hr_atomic_load(&leader[next]);
        if (next == after_next)
            return next;
        hr_atomic_swap(&leader[rank], after_next);
        rank = after_next;
    }
}

HR_KERNEL(clue_assign_hits, struct clue_search, s)
{
    const struct clue *m = &s->clue;
    HR_EACH_EVENT (span, m->in.hits.rows) {
        HR_EACH (rank, span) {
            const uint32_t top = clue_top_of_chain(s->leader, (uint32_t)rank);
            const bool is_seed = s->seeds[top + 1] > s->seeds[top];
            const int32_t cluster = (int32_t)(s->seeds[top] - s->seeds[span.first]);
            m->out.points.cluster_index[m->by_id[rank]] = is_seed ? cluster : -1;
        }
    }
}

#endif
