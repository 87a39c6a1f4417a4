#include "monitor.h"

#include <hetreco/math.h>
#include <hetreco/plugins/pixel.h>

/* Phase-1: four barrel layers, then three disks at each end. */
enum { LAYERS = 10 };
HR_CONSTANT uint16_t LAYER_ENDS[LAYERS] = {96, 320, 672, 1184, 1296, 1408, 1520, 1632, 1744, 1856};

struct charge {
    hr_axis charge, size;
    pixel_gains gains;
    pixel_gain_scale gain_scale;
    struct {
        pixel_digis digis;
        pixel_module_clusters modules;
    } in;
    struct {
        monitor_clusters_out clusters;
        hr_sums charge, size, occupancy;
    } out;
    hr_problem unknown_module, stray_digi;

    uint32_t *first_cluster; /* by row of in.modules: counts, then scanned */
    uint32_t *row_of;        /* by event and module: 1 + its row of in.modules, or 0 */
};

HR_KERNEL(count_clusters, struct charge, m)
{
    HR_EACH_EVENT (span, m->in.modules.rows) {
        uint32_t *row_of = m->row_of + (size_t)span.event * PIXEL_MODULES;
        HR_EACH (row, span) {
            const uint32_t module = m->in.modules.module_id[row];
            const bool is_known = module < PIXEL_MODULES;
            m->first_cluster[row] = is_known ? m->in.modules.n_clusters[row] : 0;
            /* Should a module have two rows, the same one wins on every backend. */
            if (is_known)
                hr_atomic_max(&row_of[module], (uint32_t)row + 1);
            hr_report(m->unknown_module, span.event, !is_known);
        }
    }
}

HR_KERNEL(start_clusters, struct charge, m)
{
    const monitor_clusters_out *clusters = &m->out.clusters;
    HR_EACH (row, hr_block_share(m->in.modules.rows.count)) {
        for (uint32_t c = m->first_cluster[row]; c < m->first_cluster[row + 1]; c++) {
            clusters->module_id[c] = m->in.modules.module_id[row];
            clusters->size[c] = clusters->charge[c] = clusters->cut_off[c] = 0;
        }
    }
}

/* Beyond the module's edge, nothing is masked. */
HR_FUNCTION bool is_masked(const struct charge *m, uint32_t module, uint32_t row, uint32_t column)
{
    if (row >= PIXEL_ROWS || column >= PIXEL_COLUMNS)
        return false;
    const uint32_t block = (module * PIXEL_COLUMNS + column) * 2 + row / PIXEL_CHIP_ROWS;
    const uint32_t pedestal = m->gains.codes[block] >> 8;
    return pedestal == m->gain_scale.dead_code[0] || pedestal == m->gain_scale.noisy_code[0];
}

/* The order of integer atomics does not show in their result. */
HR_FUNCTION void add_digi(const struct charge *m, size_t i, uint32_t cluster)
{
    const uint32_t module = m->in.digis.module_id[i];
    const uint32_t row = m->in.digis.row[i], column = m->in.digis.col[i];
    hr_atomic_add(&m->out.clusters.size[cluster], 1);
    hr_atomic_add(&m->out.clusters.charge[cluster], m->in.digis.adc[i]);
    if (is_masked(m, module, row, column - 1) || is_masked(m, module, row, column + 1))
        hr_atomic_max(&m->out.clusters.cut_off[cluster], 1);
}

HR_KERNEL(add_digis, struct charge, m)
{
    HR_EACH_EVENT (span, m->in.digis.rows) {
        const uint32_t *row_of = m->row_of + (size_t)span.event * PIXEL_MODULES;
        HR_EACH (i, span) {
            /* The input may come from a file, so no index is taken on trust. */
            const uint32_t module = m->in.digis.module_id[i];
            const uint32_t id = (uint32_t)m->in.digis.cluster_id[i];
            const uint32_t next_row = module < PIXEL_MODULES ? row_of[module] : 0;
            if (next_row > 0 && id < m->in.modules.n_clusters[next_row - 1])
                add_digi(m, i, m->first_cluster[next_row - 1] + id);
            else
                hr_report(m->stray_digi, span.event, module != PIXEL_INVALID);
        }
    }
}

HR_FUNCTION uint32_t layer_of(uint32_t module)
{
    uint32_t layer = 0;
    while (module >= LAYER_ENDS[layer])
        layer++;
    return layer;
}

HR_KERNEL(fill_histograms, struct charge, m)
{
    const monitor_clusters_out *clusters = &m->out.clusters;
    HR_EACH (c, hr_block_share(clusters->rows.count)) {
        hr_sum(m->out.occupancy, clusters->module_id[c], 1);
        if (clusters->cut_off[c])
            continue;
        const size_t layer = layer_of(clusters->module_id[c]);
        const uint32_t charge_bin = hr_axis_bin(m->charge, (float)clusters->charge[c]);
        const uint32_t size_bin = hr_axis_bin(m->size, (float)clusters->size[c]);
        hr_sum(m->out.charge, layer * m->charge.bins + charge_bin, 1);
        hr_sum(m->out.size, layer * m->size.bins + size_bin, 1);
    }
}
