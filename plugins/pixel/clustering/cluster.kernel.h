/* Connected components for any number of threads, with digis in any order.
 *
 * A hash table finds each digi's neighbours, and a lock-free union-find joins them. The higher root
 * always joins the lower, so whatever the timing, a cluster's root ends up being its first digi. */
#ifndef PLUGINS_PIXEL_CLUSTER_KERNEL_H
#define PLUGINS_PIXEL_CLUSTER_KERNEL_H

#include "../topology.h"

#define NO_DIGI UINT32_MAX

struct cluster {
    enum topology topology;
    bool remove_duplicates;
    struct extent extent;
    struct {
        pixel_digis digis;
    } in;
    struct {
        pixel_digis_out digis;
        pixel_module_clusters_out clusters;
    } out;
    hr_problem unknown_pixel, duplicate_digi;

    /* Digis count in the batch in all of these. */
    uint32_t *table;                  /* two places for each digi, event by event */
    uint32_t *is_repeated;            /* another digi has the same pixel */
    uint32_t *parent;                 /* NO_DIGI if the digi is in no cluster */
    uint32_t *first_digi, *last_digi; /* by event and module */
    uint32_t *module_rows;            /* by digi: 1 for a module's first, then scanned */
};

struct pixel_key {
    uint32_t module, row, col;
};

HR_FUNCTION struct pixel_key key_of(const pixel_digis *digis, size_t i)
{
    const struct pixel_key key = {digis->module_id[i], digis->row[i], digis->col[i]};
    return key;
}

/* Returns the digi that holds this pixel in the event's table. If none does, `newcomer` takes the
 * place, unless it is NO_DIGI, and the result is NO_DIGI. */
HR_FUNCTION uint32_t find_pixel(const struct cluster *m, hr_span event, struct pixel_key key,
                                uint32_t newcomer)
{
    uint32_t *table = m->table + 2 * (size_t)event.first;
    const uint32_t size = 2 * event.count;
    uint32_t hash = (key.module << 20 ^ key.col << 10 ^ key.row) * 0x9e3779b1;
    hash = (hash ^ hash >> 15) * 0x85ebca6b;
    for (uint32_t place = (uint32_t)((uint64_t)hash * size >> 32);; place = (place + 1) % size) {
        const uint32_t holder =
            newcomer == NO_DIGI ? table[place] : hr_atomic_cas(&table[place], NO_DIGI, newcomer);
        if (holder == NO_DIGI)
            return NO_DIGI;
        const struct pixel_key held = key_of(&m->in.digis, holder);
        if (held.module == key.module && held.row == key.row && held.col == key.col)
            return holder;
    }
}

HR_KERNEL(cluster_index_pixels, struct cluster, m)
{
    const pixel_digis *digis = &m->in.digis;
    HR_EACH_EVENT (span, digis->rows) {
        HR_EACH (i, span) {
            if (!is_within(&m->extent, digis, i)) {
                hr_report(m->unknown_pixel, span.event, digis->module_id[i] != PIXEL_INVALID);
                continue;
            }
            const uint32_t twin = find_pixel(m, span, key_of(digis, i), (uint32_t)i);
            if (twin != NO_DIGI) {
                hr_atomic_swap(&m->is_repeated[i], 1);
                hr_atomic_swap(&m->is_repeated[twin], 1);
            }
        }
    }
}

HR_KERNEL(cluster_admit_digis, struct cluster, m)
{
    const pixel_digis *digis = &m->in.digis;
    HR_EACH_EVENT (span, digis->rows) {
        HR_EACH (i, span) {
            const bool is_removed = m->remove_duplicates && m->is_repeated[i];
            const bool takes_part = is_within(&m->extent, digis, i) && !is_removed;
            m->parent[i] = takes_part ? (uint32_t)i : NO_DIGI;
            if (takes_part) {
                const size_t module = (size_t)span.event * m->extent.modules + digis->module_id[i];
                hr_atomic_min(&m->first_digi[module], (uint32_t)i);
                hr_atomic_max(&m->last_digi[module], (uint32_t)i);
            }
            if (m->remove_duplicates) {
                m->out.digis.module_id[i] = is_removed ? PIXEL_INVALID : digis->module_id[i];
                m->out.digis.raw_id[i] = is_removed ? 0 : digis->raw_id[i];
                hr_report(m->duplicate_digi, span.event, is_removed);
            }
        }
    }
}

/* Halves the path as it goes. A parent only ever moves to an ancestor, so races are harmless. */
HR_FUNCTION uint32_t find_root(uint32_t *parent, uint32_t node)
{
    for (uint32_t above; (above = hr_atomic_load(&parent[node])) != node;) {
        const uint32_t higher = hr_atomic_load(&parent[above]);
        if (higher != above)
            hr_atomic_min(&parent[node], higher);
        node = higher;
    }
    return node;
}

HR_FUNCTION void unite(uint32_t *parent, uint32_t a, uint32_t b)
{
    for (;;) {
        a = find_root(parent, a);
        b = find_root(parent, b);
        const uint32_t later = hr_max(a, b);
        if (a == b || hr_atomic_cas(&parent[later], later, hr_min(a, b)) == later)
            return;
    }
}

HR_FUNCTION void join_pixel(const struct cluster *m, hr_span event, size_t i, uint32_t rows_up,
                            uint32_t columns_left)
{
    struct pixel_key key = key_of(&m->in.digis, i);
    key.row -= rows_up;
    key.col -= columns_left;
    const uint32_t other = find_pixel(m, event, key, NO_DIGI);
    if (other != NO_DIGI && hr_atomic_load(&m->parent[other]) != NO_DIGI)
        unite(m->parent, (uint32_t)i, other);
}

/* Four of the eight neighbours are enough, since the others look back at us. */
HR_KERNEL(cluster_join, struct cluster, m)
{
    HR_EACH_EVENT (span, m->in.digis.rows) {
        HR_EACH (i, span) {
            if (hr_atomic_load(&m->parent[i]) == NO_DIGI)
                continue;
            if (m->is_repeated[i])
                join_pixel(m, span, i, 0, 0);
            join_pixel(m, span, i, 1, 0);
            for (int rows_up = -1; rows_up <= 1; rows_up++)
                join_pixel(m, span, i, (uint32_t)rows_up, 1);
        }
    }
}

HR_KERNEL(cluster_count_modules, struct cluster, m)
{
    HR_EACH_EVENT (span, m->in.digis.rows) {
        const uint32_t *first_digi = m->first_digi + (size_t)span.event * m->extent.modules;
        HR_EACH (i, span)
            m->module_rows[i] = m->parent[i] == i && first_digi[m->in.digis.module_id[i]] == i;
    }
}

HR_KERNEL(cluster_list_modules, struct cluster, m)
{
    HR_EACH_EVENT (span, m->in.digis.rows) {
        HR_EACH (i, span) {
            const uint32_t row = m->module_rows[i];
            if (row == m->module_rows[i + 1])
                continue;
            m->out.clusters.module_id[row] = m->in.digis.module_id[i];
            m->out.clusters.first_digi[row] = (uint32_t)i - span.first;
        }
    }
}

HR_KERNEL(cluster_number_roots, struct cluster, m)
{
    HR_EACH_GROUP (row, m->out.clusters.rows.count) {
        const uint32_t id = m->out.clusters.module_id[row];
        const size_t module =
            (size_t)hr_event_of(m->out.clusters.rows, row) * m->extent.modules + id;
        const uint32_t last = m->last_digi[module];
        uint32_t clusters = 0;
        for (uint32_t first = m->first_digi[module]; first <= last; first += HR_BLOCK_THREADS) {
            const uint32_t i = first + hr_thread();
            const bool is_root = i <= last && m->parent[i] == i && m->in.digis.module_id[i] == id;
            const uint32_t number = hr_block_scan(is_root, &clusters);
            if (is_root)
                m->out.digis.cluster_id[i] = (int32_t)number;
        }
        if (hr_thread() == 0)
            m->out.clusters.n_clusters[row] = clusters;
    }
}

HR_KERNEL(cluster_number_digis, struct cluster, m)
{
    int32_t *cluster_id = m->out.digis.cluster_id;
    HR_EACH (i, hr_block_share(m->in.digis.rows.count)) {
        const uint32_t parent = hr_atomic_load(&m->parent[i]);
        if (parent == NO_DIGI)
            cluster_id[i] = PIXEL_NO_CLUSTER;
        else if (parent != i)
            cluster_id[i] = cluster_id[find_root(m->parent, (uint32_t)i)];
    }
}

#endif
