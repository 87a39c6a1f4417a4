/* CLUE on a CPU: one layer at a time, from its hits to its points, while it is in the cache. */
#ifndef PLUGINS_HGCAL_CLUSTERING_CLUE_CPU_KERNEL_H
#define PLUGINS_HGCAL_CLUSTERING_CLUE_CPU_KERNEL_H

#include "clue_lanes.kernel.h"

#if HR_ON_CPU

struct clue_survey {
    uint32_t needs_sort;
    uint32_t most_hits; /* of any event */
};

/* For hits in the order of their layers and ids. */
struct clue_layers {
    struct clue clue;
    struct clue_survey *survey;
    struct clue_layer layer;

    /* By rank in the layer: */
    uint32_t *place_of; /* at first, the tile */
    uint32_t *leader;   /* a hit further up the chain; at its top, itself */
    uint32_t *pending;
};

/* For other hits: what the search needs of them, in that order, and the points of this copy. */
struct clue_copy {
    struct clue clue;
    hgcal_clue_hits_out hits;
    hgcal_clue_points_out points;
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

HR_KERNEL(clue_copy_hits, struct clue_copy, c)
{
    const hgcal_clue_hits *hits = &c->clue.in.hits;
    HR_EACH_LOOK_UP (rank, hr_range(0, hits->rows.count)) {
        const size_t row = c->clue.by_id[rank];
        c->hits.layer[rank] = hits->layer[row];
        c->hits.x[rank] = hits->x[row];
        c->hits.y[rank] = hits->y[row];
        c->hits.energy[rank] = hits->energy[row];
        c->hits.sigma_noise[rank] = hits->sigma_noise[row];
    }
}

HR_KERNEL(clue_copy_points_back, struct clue_copy, c)
{
    const hgcal_clue_points_out *points = &c->clue.out.points;
    HR_EACH_EVENT (event, points->rows) {
        if (c->clue.too_crowded.counts[event.event])
            continue;
        const uint32_t *row_of = c->clue.by_id + event.first;
        HR_EACH (rank, event) {
            const size_t row = c->clue.by_id[rank];
            const int32_t higher = c->points.nearest_higher[rank], no_link = -(higher < 0);
            points->rho[row] = c->points.rho[rank];
            points->delta[row] = c->points.delta[rank];
            points->nearest_higher[row] =
                (int32_t)(row_of[higher & ~no_link] - event.first) | no_link;
            points->is_seed[row] = c->points.is_seed[rank];
            points->cluster_index[row] = c->points.cluster_index[rank];
        }
    }
}

/* The rows of the layer that begins at `begin`; none at the event's end. */
HR_FUNCTION hr_span clue_layer_from(const uint16_t *layer, hr_span event, uint32_t begin)
{
    uint32_t low = begin, high = event.end;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (layer[middle] == layer[begin])
            low = middle + 1;
        else
            high = middle;
    }
    event.begin = begin;
    event.end = low;
    return event;
}

HR_FUNCTION void clue_find_tiles(struct clue_layers *s, hr_span rows)
{
    uint32_t usable = 0, first = CLUE_NO_TILE, last = 0;
    HR_EACH_LANE (row, rank, rows) {
        const uint32_t tile = clue_tile_of(&s->clue.in.hits, row);
        s->place_of[rank] = tile;
        usable += tile != CLUE_NO_TILE;
        first = hr_min(first, tile);
        last = hr_max(last, tile);
    }
    s->layer.count = usable;
    s->layer.first_tile = (int32_t)first;
    s->layer.end_tile = (int32_t)hr_min(last + 1, (uint32_t)CLUE_NO_TILE);
    hr_report(s->clue.unusable_hit, rows.event, rows.end - rows.begin - usable);
}

/* A counting sort, which leaves the unusable hits last. Returns the pairs that share a tile. */
HR_FUNCTION uint64_t clue_sort_by_tile(const struct clue_layers *s, hr_span rows)
{
    const hr_span tiles = hr_range((uint32_t)s->layer.first_tile, (uint32_t)s->layer.end_tile);
    uint32_t *starts = s->layer.starts + tiles.begin, *next = s->layer.starts + 1;
    __builtin_memset(starts, 0, (tiles.end - tiles.begin + 1) * sizeof *starts);
    next[CLUE_NO_TILE] = 0;
    uint64_t earlier = 0;
    HR_EACH_LOOK_UP (rank, rows)
        earlier += next[s->place_of[rank]]++;
    const uint64_t unusable = next[CLUE_NO_TILE];
    const uint64_t pairs = 2 * earlier + (rows.end - rows.begin) - unusable * unusable;

    uint32_t total = 0;
    HR_EACH_LOOK_UP (k, tiles) {
        const uint32_t count = starts[k + 1];
        starts[k + 1] = total;
        total += count;
    }
    next[CLUE_NO_TILE] = total;
    HR_EACH_LOOK_UP (rank, rows) {
        const uint32_t place = next[s->place_of[rank]]++;
        s->place_of[rank] = place;
        s->layer.rank[place] = (uint32_t)rank;
    }
    return pairs;
}

HR_FUNCTION void clue_gather_layer(const hgcal_clue_hits *hits, const struct clue_layer *layer,
                                   hr_span rows)
{
    const float *x = hits->x + rows.begin, *y = hits->y + rows.begin;
    const float *energy = hits->energy + rows.begin;
    HR_EACH_LOOK_UP (place, hr_range(0, layer->count)) {
        const size_t rank = layer->rank[place];
        layer->x[place] = x[rank];
        layer->y[place] = y[rank];
        layer->energy[place] = energy[rank];
    }
    const size_t last = layer->rank[layer->count - 1];
    HR_EACH_SIMD (place, hr_range(layer->count, layer->count + CLUE_PADDING)) {
        layer->x[place] = x[last];
        layer->y[place] = y[last];
    }
}

HR_FUNCTION void clue_publish_links(const struct clue_layers *s, hr_span rows)
{
    const struct clue *m = &s->clue;
    const hgcal_clue_points_out *points = &m->out.points;
    float *rho = points->rho + rows.begin, *delta = points->delta + rows.begin;
    HR_EACH_LOOK_UP (rank, rows) {
        const size_t place = s->place_of[rank];
        rho[rank] = s->layer.rho[place];
        delta[rank] = s->layer.delta[place];
        s->leader[rank] = s->layer.higher[place];
    }
    HR_EACH_LANE (row, rank, rows) {
        const uint32_t higher = s->leader[rank], higher_row = rows.begin - rows.first + higher;
        const int is_linked = delta[rank] <= m->dm, is_usable = s->place_of[rank] < s->layer.count;
        const int is_seed =
            is_usable & clue_is_seed(m, rho[rank], delta[rank], m->in.hits.sigma_noise[row]);
        points->nearest_higher[row] = is_linked ? (int32_t)higher_row : -1;
        points->is_seed[row] = (uint8_t)is_seed;
        s->leader[rank] = (is_linked & ~is_seed) ? higher : (uint32_t)rank;
    }
}

/* Moves a hit's leader up its chain, and says whether the top may still be further. */
HR_FUNCTION bool clue_climb(uint32_t *leader, size_t rank)
{
    const uint32_t next = leader[leader[rank]], after_next = leader[next];
    leader[rank] = after_next;
    return next != after_next;
}

/* Each round at least halves every chain, and has no branch that is hard to predict. */
HR_FUNCTION void clue_climb_to_tops(const struct clue_layers *s, hr_span rows)
{
    uint32_t left = 0;
    HR_EACH_LOOK_UP (rank, rows) {
        s->pending[left] = (uint32_t)rank;
        left += clue_climb(s->leader, rank);
    }
    while (left > 0) {
        const hr_span round = hr_range(0, left);
        left = 0;
        HR_EACH (k, round) {
            s->pending[left] = s->pending[k];
            left += clue_climb(s->leader, s->pending[k]);
        }
    }
}

/* Takes and returns the event's number of clusters so far. */
HR_FUNCTION int32_t clue_number_clusters(const struct clue_layers *s, hr_span rows,
                                         int32_t clusters)
{
    const uint8_t *is_seed = s->clue.out.points.is_seed + rows.begin;
    int32_t *cluster_index = s->clue.out.points.cluster_index + rows.begin;
    HR_EACH_LOOK_UP (rank, rows) {
        const int32_t own = is_seed[rank];
        cluster_index[rank] = clusters | (own - 1);
        clusters += own;
    }
    HR_EACH_LOOK_UP (rank, rows)
        cluster_index[rank] = cluster_index[s->leader[rank]];
    return clusters;
}

HR_FUNCTION void clue_search_layer(const struct clue_layers *s, hr_span rows)
{
    if (s->layer.count > 0) {
        clue_gather_layer(&s->clue.in.hits, &s->layer, rows);
        clue_search_squads(&s->clue, &s->layer);
    }
    HR_EACH (unusable, hr_range(s->layer.count, rows.end - rows.begin)) {
        s->layer.rho[unusable] = 0;
        s->layer.delta[unusable] = __FLT_MAX__;
    }
    clue_publish_links(s, rows);
    clue_climb_to_tops(s, rows);
}

HR_KERNEL(clue_layer_by_layer, struct clue_layers, self)
{
    struct clue_layers s = *self;
    const struct clue *m = &self->clue;
    clue_list_bits(s.layer.bit_lists);
    HR_EACH_EVENT (event, m->in.hits.rows) {
        uint64_t pairs = 0;
        int32_t clusters = 0;
        for (hr_span rows = clue_layer_from(m->in.hits.layer, event, event.begin);
             rows.begin < event.end; rows = clue_layer_from(m->in.hits.layer, event, rows.end)) {
            clue_find_tiles(&s, rows);
            pairs += clue_sort_by_tile(&s, rows);
            if (clue_is_too_crowded(m, event.count, pairs))
                continue;
            clue_search_layer(&s, rows);
            clusters = clue_number_clusters(&s, rows, clusters);
        }
        hr_report(m->too_crowded, event.event, clue_is_too_crowded(m, event.count, pairs));
    }
}

#endif

#endif
