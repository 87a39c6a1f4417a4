#ifndef PLUGINS_PIXEL_CHARGE_CUT_KERNEL_H
#define PLUGINS_PIXEL_CHARGE_CUT_KERNEL_H

#include "../topology.h"

#define CUT_CLUSTER UINT32_MAX
#define NO_SLOT UINT32_MAX

/* Every cluster of the batch has a slot: its module's first, plus its id. */
struct module_slots {
    uint32_t first, count;
};

struct charge_cut {
    enum topology topology;
    int32_t threshold_layer1, threshold_other_layers;
    bool threshold_inclusive;
    uint32_t max_clusters_per_module;
    struct extent extent;
    struct {
        pixel_digis digis;
        pixel_module_clusters clusters;
    } in;
    struct {
        pixel_digis_out digis;
        pixel_module_clusters_out clusters;
    } out;
    hr_problem inconsistent, too_many_clusters;

    uint32_t *first_slot;          /* by row of in.clusters: counts, then scanned */
    uint32_t *row_of;              /* by event and module: 1 + its last row of in.clusters */
    struct module_slots *slots_of; /* by event and module */
    uint64_t *charge;              /* by slot */
    uint32_t *new_id;              /* by slot; or CUT_CLUSTER */
};

HR_FUNCTION int64_t least_charge(const struct charge_cut *m, uint32_t module)
{
    const bool in_layer1 = module < m->extent.layer1_modules;
    const int64_t threshold = in_layer1 ? m->threshold_layer1 : m->threshold_other_layers;
    return threshold + !m->threshold_inclusive;
}

HR_FUNCTION uint32_t most_clusters(const struct charge_cut *m)
{
    return m->max_clusters_per_module > 0 ? m->max_clusters_per_module : UINT32_MAX;
}

/* Gives new ids to the clusters of a row of in.clusters, whose slots start at `first`. */
HR_FUNCTION void cut_module(const struct charge_cut *m, size_t row, uint32_t first)
{
    const int64_t least = least_charge(m, m->in.clusters.module_id[row]);
    const uint32_t count = m->in.clusters.n_clusters[row];
    uint32_t survivors = 0;
    for (uint32_t id = 0; id < count; id++) {
        const bool survives = (id < most_clusters(m)) & ((int64_t)m->charge[first + id] >= least);
        m->new_id[first + id] = survives ? survivors : CUT_CLUSTER;
        survivors += survives;
    }
    m->out.clusters.n_clusters[row] = survivors;
}

HR_FUNCTION void renumber_digi(const struct charge_cut *m, size_t i, uint32_t new_id)
{
    const bool is_cut = new_id == CUT_CLUSTER;
    m->out.digis.module_id[i] = is_cut ? (uint16_t)PIXEL_INVALID : m->in.digis.module_id[i];
    m->out.digis.cluster_id[i] = is_cut ? (int32_t)PIXEL_INVALID : (int32_t)new_id;
}

/* This also keeps a few rows from claiming gigabytes of slots. */
HR_FUNCTION bool is_possible(const struct charge_cut *m, uint32_t event, size_t row)
{
    const uint32_t digis = hr_rows_in(m->in.digis.rows, event);
    return m->in.clusters.module_id[row] < m->extent.modules &&
           m->in.clusters.n_clusters[row] <= digis;
}

HR_KERNEL(cut_count_slots, struct charge_cut, m)
{
    const pixel_module_clusters *clusters = &m->in.clusters;
    HR_EACH_EVENT (span, clusters->rows) {
        uint32_t *row_of = m->row_of + (size_t)span.event * m->extent.modules;
        HR_EACH (row, span) {
            m->first_slot[row] = is_possible(m, span.event, row) ? clusters->n_clusters[row] : 0;
            if (is_possible(m, span.event, row))
                hr_atomic_max(&row_of[clusters->module_id[row]], (uint32_t)row + 1);
        }
    }
}

HR_KERNEL(cut_place_slots, struct charge_cut, m)
{
    const pixel_module_clusters *clusters = &m->in.clusters;
    HR_EACH_EVENT (span, clusters->rows) {
        HR_EACH (row, span) {
            const size_t module = (size_t)span.event * m->extent.modules + clusters->module_id[row];
            if (!is_possible(m, span.event, row) || m->row_of[module] != row + 1) {
                hr_report(m->inconsistent, span.event, 1);
                continue;
            }
            m->slots_of[module].first = m->first_slot[row];
            m->slots_of[module].count = clusters->n_clusters[row];
        }
    }
}

HR_FUNCTION uint32_t slot_of(const struct charge_cut *m, uint32_t event, size_t i)
{
    const uint32_t module = m->in.digis.module_id[i], id = (uint32_t)m->in.digis.cluster_id[i];
    if (module >= m->extent.modules)
        return NO_SLOT;
    const struct module_slots slots = m->slots_of[(size_t)event * m->extent.modules + module];
    return id < slots.count ? slots.first + id : NO_SLOT;
}

HR_KERNEL(cut_sum_charges, struct charge_cut, m)
{
    HR_EACH_EVENT (span, m->in.digis.rows) {
        HR_EACH (i, span) {
            const uint32_t slot = slot_of(m, span.event, i);
            if (slot != NO_SLOT)
                hr_atomic_add64(&m->charge[slot], m->in.digis.adc[i]);
            else
                hr_report(m->inconsistent, span.event, m->in.digis.module_id[i] != PIXEL_INVALID);
        }
    }
}

HR_KERNEL(cut_modules, struct charge_cut, m)
{
    HR_EACH_EVENT (span, m->in.clusters.rows) {
        HR_EACH (row, span) {
            const uint32_t count = m->in.clusters.n_clusters[row];
            if (!is_possible(m, span.event, row))
                continue;
            cut_module(m, row, m->first_slot[row]);
            hr_report(m->too_many_clusters, span.event, count - hr_min(count, most_clusters(m)));
        }
    }
}

HR_KERNEL(cut_digis, struct charge_cut, m)
{
    HR_EACH_EVENT (span, m->in.digis.rows) {
        HR_EACH (i, span) {
            const uint32_t slot = slot_of(m, span.event, i);
            if (slot != NO_SLOT) {
                renumber_digi(m, i, m->new_id[slot]);
            } else {
                m->out.digis.module_id[i] = m->in.digis.module_id[i];
                m->out.digis.cluster_id[i] = m->in.digis.cluster_id[i];
            }
        }
    }
}

#endif
