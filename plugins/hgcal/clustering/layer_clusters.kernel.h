/* The energy, position and time of clusters, with a thread for each. Sums go by rising det_id. */
#ifndef PLUGINS_HGCAL_CLUSTERING_LAYER_CLUSTERS_KERNEL_H
#define PLUGINS_HGCAL_CLUSTERING_LAYER_CLUSTERS_KERNEL_H

#include "clue_rules.kernel.h"
#include "cluster_time.kernel.h"

#include <hetreco/sort.h>

struct layer_clusters {
    double threshold_w0, position_delta_rho2;
    uint32_t min_hits_time;
    float time_window;
    struct {
        hgcal_clue_hits hits;
        hgcal_clue_points points;
    } in;
    struct {
        hgcal_layer_clusters_out clusters;
    } out;
    hr_problem unusable_hit, unusable_time, no_seed;

    uint32_t *seed_counts; /* by event */
    uint32_t *cluster_of;  /* by hit, counted in the batch */
    hr_bins members;
    uint64_t *keys; /* room for each cluster to sort its members */
    float *weights; /* by hit, in its cluster's position */
};

struct cluster_members {
    uint32_t *rows;
    uint64_t *keys;
    uint32_t count;
};

HR_FUNCTION struct cluster_members members_of_cluster(const struct layer_clusters *m,
                                                      size_t cluster)
{
    const uint32_t first = m->members.starts[cluster], end = m->members.starts[cluster + 1];
    const struct cluster_members members = {m->members.rows + first, m->keys + first, end - first};
    return members;
}

HR_KERNEL(layer_clusters_count_seeds, struct layer_clusters, m)
{
    HR_EACH_EVENT (span, m->in.points.rows) {
        uint32_t own = 0, of_block = 0;
        HR_EACH_SIMD (row, span)
            own += m->in.points.is_seed[row] != 0;
        hr_block_scan(own, &of_block);
        if (hr_thread() == 0)
            hr_atomic_add(&m->seed_counts[span.event], of_block);
    }
}

HR_KERNEL(layer_clusters_admit_hits, struct layer_clusters, m)
{
    const hgcal_clue_hits *hits = &m->in.hits;
    HR_EACH_EVENT (span, hits->rows) {
        const uint32_t first = m->seed_counts[span.event];
        const uint32_t clusters = m->seed_counts[span.event + 1] - first;
        uint32_t unusable = 0, strays = 0;
        HR_EACH_SIMD (row, span) {
            const uint32_t cluster = (uint32_t)m->in.points.cluster_index[row];
            const uint32_t is_member = cluster < clusters, is_usable = clue_is_usable(hits, row);
            m->cluster_of[row] = (is_member & is_usable) ? first + cluster : UINT32_MAX;
            unusable += is_member & ~is_usable;
            strays += cluster + 1 > clusters;
        }
        hr_report(m->unusable_hit, span.event, unusable);
        hr_report(m->no_seed, span.event, strays);
    }
}

HR_FUNCTION void order_members_by_id(const hgcal_clue_hits *hits, struct cluster_members members)
{
    bool is_in_order = true;
    for (uint32_t k = 1; k < members.count; k++)
        is_in_order &= hits->det_id[members.rows[k - 1]] <= hits->det_id[members.rows[k]];
    if (is_in_order)
        return;
    for (uint32_t k = 0; k < members.count; k++)
        members.keys[k] = (uint64_t)hits->det_id[members.rows[k]] << 32 | members.rows[k];
    heap_sort(members.keys, members.count);
    for (uint32_t k = 0; k < members.count; k++)
        members.rows[k] = (uint32_t)members.keys[k];
}

struct cluster_summary {
    float energy;
    uint32_t seed, peak; /* rows; the peak has the most energy */
    uint32_t seeds;
};

HR_FUNCTION struct cluster_summary summarise_members(const struct layer_clusters *m,
                                                     struct cluster_members members)
{
    struct cluster_summary summary = {0, 0, 0, 0};
    float most = -1;
    for (uint32_t k = 0; k < members.count; k++) {
        const uint32_t row = members.rows[k];
        const float energy = m->in.hits.energy[row];
        const bool is_seed = m->in.points.is_seed[row];
        summary.energy += energy;
        summary.peak = energy > most ? row : summary.peak;
        most = hr_max(energy, most);
        summary.seed = is_seed ? row : summary.seed;
        summary.seeds += is_seed;
    }
    return summary;
}

HR_FUNCTION void time_cluster(const struct layer_clusters *m, uint32_t event, size_t cluster,
                              struct cluster_members members)
{
    struct timed_hits timed = {&m->in.hits, members.rows, members.keys, 0};
    for (uint32_t k = 0; k < members.count; k++) {
        const float error = m->in.hits.time_error[members.rows[k]];
        if (error < 0)
            continue;
        const float time = m->in.hits.time[members.rows[k]];
        if (is_usable_time(time, error))
            timed.keys[timed.count++] = timed_hit_key(time, k);
        else
            hr_report(m->unusable_time, event, 1);
    }
    const struct cluster_time mean = timed.count >= m->min_hits_time
                                         ? time_of_cluster(&timed, m->time_window)
                                         : no_cluster_time();
    m->out.clusters.time[cluster] = mean.time;
    m->out.clusters.time_error[cluster] = mean.error;
}

/* For now, a cluster is where its peak is. */
HR_KERNEL(layer_clusters_describe, struct layer_clusters, m)
{
    const hgcal_clue_hits *hits = &m->in.hits;
    const hgcal_layer_clusters_out *out = &m->out.clusters;
    HR_EACH_EVENT (span, out->rows) {
        HR_EACH (cluster, span) {
            const struct cluster_members members = members_of_cluster(m, cluster);
            order_members_by_id(hits, members);
            const struct cluster_summary summary = summarise_members(m, members);
            hr_report(m->no_seed, span.event, summary.seeds != 1);
            out->seed_det_id[cluster] = hits->det_id[summary.seed];
            out->layer[cluster] = hits->layer[summary.seed];
            out->n_hits[cluster] = members.count;
            out->energy[cluster] = summary.energy;
            out->x[cluster] = hits->x[summary.peak];
            out->y[cluster] = hits->y[summary.peak];
            out->z[cluster] = hits->z[summary.peak];
            time_cluster(m, span.event, cluster, members);
        }
    }
}

/* The share is NaN in a cluster with no energy. */
HR_FUNCTION float position_weight(const struct layer_clusters *m, float share, float dx, float dy)
{
    const float weight = (float)(m->threshold_w0 + (double)hr_log(share));
    const int is_near = (double)(dx * dx + dy * dy) <= m->position_delta_rho2;
    return (is_near & (share > 0) & (weight > 0)) ? weight : 0;
}

/* A hit in no cluster is weighed against the last, and nothing reads the result. */
HR_KERNEL(layer_clusters_weigh_hits, struct layer_clusters, m)
{
    const hgcal_clue_hits *hits = &m->in.hits;
    const hgcal_layer_clusters_out *out = &m->out.clusters;
    HR_EACH_TILE (tile, hr_block_share(hits->rows.count)) {
        float energy[HR_TILE], x[HR_TILE], y[HR_TILE];
        HR_EACH_LOOK_UP (k, tile) {
            const uint32_t cluster = hr_min(m->cluster_of[tile.begin + k], out->rows.count - 1);
            energy[k] = out->energy[cluster];
            x[k] = out->x[cluster];
            y[k] = out->y[cluster];
        }
        HR_EACH_LANE (row, k, tile)
            m->weights[row] = position_weight(m, hits->energy[row] / energy[k], hits->x[row] - x[k],
                                              hits->y[row] - y[k]);
    }
}

HR_KERNEL(layer_clusters_locate, struct layer_clusters, m)
{
    HR_EACH (cluster, hr_block_share(m->out.clusters.rows.count)) {
        const struct cluster_members members = members_of_cluster(m, cluster);
        float sum_x = 0, sum_y = 0, weights = 0;
        for (uint32_t k = 0; k < members.count; k++) {
            const uint32_t row = members.rows[k];
            sum_x += m->in.hits.x[row] * m->weights[row];
            sum_y += m->in.hits.y[row] * m->weights[row];
            weights += m->weights[row];
        }
        const float x = sum_x * (1 / weights), y = sum_y * (1 / weights);
        if (hr_is_finite(x) && hr_is_finite(y)) {
            m->out.clusters.x[cluster] = x;
            m->out.clusters.y[cluster] = y;
        }
    }
}

#endif
