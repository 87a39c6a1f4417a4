/* CLUE on a CPU: one layer at a time, from its hits to its points, while it is in the cache. */
#ifndef PLUGINS_HGCAL_CLUSTERING_CLUE_CPU_KERNEL_H
#define PLUGINS_HGCAL_CLUSTERING_CLUE_CPU_KERNEL_H

#include "clue_lanes.kernel.h"

#if HR_ON_CPU

struct clue_survey {
    uint32_t needs_sort;
    uint32_t most_hits; /* of any event */
};

/* If the rows are in order, clue.by_id is NULL. */
struct clue_layers {
    struct clue clue;
    struct clue_survey *survey;
    struct clue_layer layer;
};

HR_KERNEL(clue_survey_hits, struct clue_layers, s)
{
    const uint16_t *layer = s->clue.in.hits.layer;
    const uint32_t *det_id = s->clue.in.hits.det_id;
    HR_EACH_EVENT (event, s->clue.in.hits.rows) {
        uint32_t descents = 0;
        HR_EACH_SIMD (row, hr_range(event.begin + 1, event.end))
            descents |= layer[row] < layer[row - 1] + (det_id[row] < det_id[row - 1]);
        s->survey->needs_sort |= descents;
        s->survey->most_hits = hr_max(s->survey->most_hits, event.count);
    }
}

HR_FUNCTION size_t clue_row_of(const struct clue *m, size_t rank)
{
    return m->by_id ? m->by_id[rank] : rank;
}

/* The ranks of the layer that begins at `begin`; none at the event's end. */
HR_FUNCTION hr_span clue_layer_from(const struct clue *m, hr_span event, uint32_t begin)
{
    const uint16_t *layer = m->in.hits.layer;
    uint32_t low = begin, high = event.end;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (layer[clue_row_of(m, middle)] == layer[clue_row_of(m, begin)])
            low = middle + 1;
        else
            high = middle;
    }
    event.begin = begin;
    event.end = low;
    return event;
}

HR_FUNCTION void clue_find_tiles(const struct clue *m, struct clue_layer *layer, hr_span ranks)
{
    uint32_t usable = 0, first = CLUE_NO_TILE, last = 0;
    HR_EACH_SIMD (rank, ranks) {
        const uint32_t tile = clue_tile_of(&m->in.hits, clue_row_of(m, rank));
        layer->tile_of[rank - ranks.begin] = tile;
        usable += tile != CLUE_NO_TILE;
        first = hr_min(first, tile);
        last = hr_max(last, tile);
    }
    layer->count = usable;
    layer->first_tile = (int32_t)first;
    layer->end_tile = (int32_t)last + 1;
    hr_report(m->unusable_hit, ranks.event, ranks.end - ranks.begin - usable);
}

/* A counting sort, which leaves the unusable hits last. Returns the pairs that share a tile. */
HR_FUNCTION uint64_t clue_sort_by_tile(const struct clue *m, const struct clue_layer *layer,
                                       hr_span ranks)
{
    const hr_span tiles = hr_range((uint32_t)layer->first_tile, (uint32_t)layer->end_tile);
    uint32_t *next = layer->starts + 1;
    __builtin_memset(layer->starts + tiles.begin, 0, (tiles.end - tiles.begin + 1) * sizeof *next);
    HR_EACH (k, hr_range(0, ranks.end - ranks.begin))
        next[layer->tile_of[k]]++;

    uint64_t pairs = 0;
    HR_EACH_SIMD (tile, hr_range(tiles.begin, hr_min(tiles.end, (uint32_t)CLUE_NO_TILE)))
        pairs += (uint64_t)next[tile] * next[tile];

    uint32_t place = 0;
    HR_EACH_LOOK_UP (k, tiles) {
        const uint32_t count = next[tiles.begin + k];
        next[tiles.begin + k] = place;
        place += count;
    }
    HR_EACH (rank, ranks)
        layer->row[next[layer->tile_of[rank - ranks.begin]]++] = (uint32_t)clue_row_of(m, rank);
    return pairs;
}

HR_FUNCTION void clue_gather_layer(const hgcal_clue_hits *hits, const struct clue_layer *layer)
{
    HR_EACH_LOOK_UP (place, hr_range(0, layer->count)) {
        const size_t row = layer->row[place];
        layer->det_id[place] = hits->det_id[row];
        layer->x[place] = hits->x[row];
        layer->y[place] = hits->y[row];
        layer->energy[place] = hits->energy[row];
    }
    const size_t last = layer->row[layer->count - 1];
    HR_EACH_SIMD (place, hr_range(layer->count, layer->count + CLUE_PADDING)) {
        layer->det_id[place] = hits->det_id[last];
        layer->x[place] = hits->x[last];
        layer->y[place] = hits->y[last];
    }
}

/* From here on, a seed or an outlier leads itself. */
HR_FUNCTION void clue_publish_links(const struct clue *m, const struct clue_layer *layer,
                                    uint32_t first_row)
{
    HR_EACH_LOOK_UP (place, hr_range(0, layer->count)) {
        const uint32_t row = layer->row[place], higher = layer->leader[place];
        const float rho = layer->rho[place], delta = layer->delta[place];
        const uint32_t is_seed = clue_is_seed(m, rho, delta, m->in.hits.sigma_noise[row]);
        const uint32_t no_link = -(uint32_t)(delta > m->dm), is_top = no_link | -is_seed;
        m->out.points.rho[row] = rho;
        m->out.points.delta[row] = delta;
        m->out.points.nearest_higher[row] = (int32_t)((layer->row[higher] - first_row) | no_link);
        m->out.points.is_seed[row] = (uint8_t)is_seed;
        layer->leader[place] = (higher & ~is_top) | ((uint32_t)place & is_top);
    }
}

/* Each round at least halves every chain, and has no branch that is hard to predict. */
HR_FUNCTION void clue_shorten_chains(const struct clue_layer *layer)
{
    for (uint32_t changes = 1; changes;) {
        changes = 0;
        HR_EACH_LOOK_UP (place, hr_range(0, layer->count)) {
            const uint32_t next = layer->leader[layer->leader[place]];
            const uint32_t after_next = layer->leader[next];
            layer->leader[place] = after_next;
            changes |= next ^ after_next;
        }
    }
}

/* Returns the event's number of clusters so far. */
HR_FUNCTION int32_t clue_number_clusters(const struct clue *m, const struct clue_layer *layer,
                                         hr_span ranks, int32_t clusters)
{
    int32_t *cluster_index = m->out.points.cluster_index;
    HR_EACH_LOOK_UP (k, ranks) {
        const size_t row = clue_row_of(m, ranks.begin + k);
        const int32_t is_seed = m->out.points.is_seed[row];
        cluster_index[row] = clusters | (is_seed - 1);
        clusters += is_seed;
    }
    HR_EACH_LOOK_UP (place, hr_range(0, layer->count))
        cluster_index[layer->row[place]] = cluster_index[layer->row[layer->leader[place]]];
    return clusters;
}

HR_FUNCTION void clue_search_layer(const struct clue *m, const struct clue_layer *layer,
                                   hr_span ranks)
{
    HR_EACH (place, hr_range(layer->count, ranks.end - ranks.begin))
        clue_leave_out(m, layer->row[place]);
    if (layer->count == 0)
        return;
    clue_gather_layer(&m->in.hits, layer);
    for (uint32_t squad = 0; squad < layer->count; squad += CLUE_LANES)
        clue_find_squad_densities(m, layer, squad);
    for (uint32_t squad = 0; squad < layer->count; squad += CLUE_LANES)
        clue_link_squad(m, layer, squad);
    clue_publish_links(m, layer, ranks.first);
    clue_shorten_chains(layer);
}

HR_KERNEL(clue_layer_by_layer, struct clue_layers, s)
{
    const struct clue *m = &s->clue;
    struct clue_layer layer = s->layer;
    HR_EACH_EVENT (event, m->in.hits.rows) {
        uint64_t pairs = 0;
        int32_t clusters = 0;
        for (hr_span ranks = clue_layer_from(m, event, event.begin); ranks.begin < event.end;
             ranks = clue_layer_from(m, event, ranks.end)) {
            clue_find_tiles(m, &layer, ranks);
            pairs += clue_sort_by_tile(m, &layer, ranks);
            if (clue_is_too_crowded(m, event.count, pairs))
                continue;
            clue_search_layer(m, &layer, ranks);
            clusters = clue_number_clusters(m, &layer, ranks, clusters);
        }
        hr_report(m->too_crowded, event.event, clue_is_too_crowded(m, event.count, pairs));
    }
}

#endif

#endif
