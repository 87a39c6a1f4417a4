#include "topology.h"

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
    int32_t *new_id;               /* by slot; or CUT_CLUSTER */
};

enum { CUT_CLUSTER = -1 };

HR_KERNEL(cut_count_slots, struct charge_cut, m)
{
    const pixel_module_clusters *clusters = &m->in.clusters;
    HR_EACH_EVENT (span, clusters->rows) {
        uint32_t *row_of = m->row_of + (size_t)span.event * m->extent.modules;
        HR_EACH (row, span) {
            m->first_slot[row] = clusters->n_clusters[row];
            if (clusters->module_id[row] < m->extent.modules)
                hr_atomic_max(&row_of[clusters->module_id[row]], (uint32_t)row + 1);
        }
    }
}

HR_KERNEL(cut_place_slots, struct charge_cut, m)
{
    const pixel_module_clusters *clusters = &m->in.clusters;
    HR_EACH_EVENT (span, clusters->rows) {
        const size_t first_module = (size_t)span.event * m->extent.modules;
        HR_EACH (row, span) {
            const uint32_t module = clusters->module_id[row];
            const struct module_slots slots = {m->first_slot[row], clusters->n_clusters[row]};
            if (module < m->extent.modules && m->row_of[first_module + module] == row + 1)
                m->slots_of[first_module + module] = slots;
            else
                hr_report(m->inconsistent, span.event, 1);
        }
    }
}

/* Leaves each digi's slot in its cluster id for now; -1 for a digi that has none. */
HR_KERNEL(cut_sum_charges, struct charge_cut, m)
{
    const pixel_digis *digis = &m->in.digis;
    HR_EACH_EVENT (span, digis->rows) {
        const struct module_slots *slots_of = m->slots_of + (size_t)span.event * m->extent.modules;
        HR_EACH (i, span) {
            const uint32_t module = digis->module_id[i], id = (uint32_t)digis->cluster_id[i];
            int32_t slot = -1;
            if (module < m->extent.modules && id < slots_of[module].count) {
                slot = (int32_t)(slots_of[module].first + id);
                hr_atomic_add64(&m->charge[slot], digis->adc[i]);
            } else {
                hr_report(m->inconsistent, span.event, module != PIXEL_INVALID);
            }
            m->out.digis.cluster_id[i] = slot;
        }
    }
}

HR_KERNEL(cut_renumber, struct charge_cut, m)
{
    const pixel_module_clusters *clusters = &m->in.clusters;
    const uint32_t limit = m->max_clusters_per_module > 0 ? m->max_clusters_per_module : UINT32_MAX;
    HR_EACH_EVENT (span, clusters->rows) {
        HR_EACH (row, span) {
            const bool in_layer1 = clusters->module_id[row] < m->extent.layer1_modules;
            const int64_t threshold = in_layer1 ? m->threshold_layer1 : m->threshold_other_layers;
            const int64_t least_charge = threshold + !m->threshold_inclusive;
            const uint32_t first = m->first_slot[row], count = clusters->n_clusters[row];
            uint32_t survivors = 0;
            for (uint32_t id = 0; id < count; id++) {
                const bool survives =
                    (id < limit) & ((int64_t)m->charge[first + id] >= least_charge);
                m->new_id[first + id] = survives ? (int32_t)survivors : CUT_CLUSTER;
                survivors += survives;
            }
            m->out.clusters.n_clusters[row] = survivors;
            hr_report(m->too_many_clusters, span.event, count - hr_min(count, limit));
        }
    }
}

HR_KERNEL(cut_digis, struct charge_cut, m)
{
    const pixel_digis *in = &m->in.digis;
    const pixel_digis_out *out = &m->out.digis;
    HR_EACH_SIMD (i, hr_block_share(in->rows.count)) {
        const int32_t slot = out->cluster_id[i], old_id = in->cluster_id[i];
        const int32_t new_id = m->new_id[slot < 0 ? 0 : slot];
        const uint16_t module = in->module_id[i];
        const bool is_cut = (slot >= 0) & (new_id == CUT_CLUSTER);
        const int32_t id = slot < 0 ? old_id : new_id;
        out->module_id[i] = is_cut ? PIXEL_INVALID : module;
        out->cluster_id[i] = is_cut ? PIXEL_INVALID : id;
    }
}
