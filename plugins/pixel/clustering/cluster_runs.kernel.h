/* What the two ways of clustering in one thread share.
 *
 * They need each module's digis in one run, as the hardware and the simulation give them. For any
 * other batch they give up, and the portable kernels take over. */
#ifndef PLUGINS_PIXEL_CLUSTER_RUNS_KERNEL_H
#define PLUGINS_PIXEL_CLUSTER_RUNS_KERNEL_H

#include "cluster.kernel.h"

#if HR_ON_CPU

enum { LONGEST_RUN = 1 << 14 };

struct cluster_survey {
    uint32_t rows, columns; /* that the digis reach */
    bool gave_up;
};

struct module_row {
    uint32_t module_id, first_digi, n_clusters;
};

struct runs {
    struct cluster cluster;
    struct cluster_survey *survey;
    const uint16_t *module_id; /* of the digis, after any removal of duplicates */
    uint32_t *seen_in;         /* by module: 1 + the last event that had it */
    struct module_row *modules;
    uint32_t *module_counts, *duplicate_counts; /* by event */
};

/* A second run of one module, which also follows one that is too long, is a reason to give up. */
HR_FUNCTION void note_run(const struct runs *r, uint32_t event, uint32_t module)
{
    if (r->seen_in[module] == event + 1)
        r->survey->gave_up = true;
    r->seen_in[module] = event + 1;
}

HR_KERNEL(cluster_survey_digis, struct runs, r)
{
    const pixel_digis *digis = &r->cluster.in.digis;
    uint16_t last_module = 0, last_row = 0, last_column = 0;
    HR_EACH_SIMD (i, hr_range(0, digis->rows.count)) {
        const uint16_t keep = digis->module_id[i] == PIXEL_INVALID ? 0 : UINT16_MAX;
        const uint16_t module = digis->module_id[i] & keep;
        const uint16_t row = digis->row[i] & keep, column = digis->col[i] & keep;
        last_module = module > last_module ? module : last_module;
        last_row = row > last_row ? row : last_row;
        last_column = column > last_column ? column : last_column;
    }
    const struct extent *extent = &r->cluster.extent;
    r->survey->rows = last_row + 1U;
    r->survey->columns = last_column + 1U;
    r->survey->gave_up = last_module >= extent->modules || last_row >= extent->rows ||
                         last_column >= extent->columns;
}

HR_KERNEL(cluster_begin_pass, struct runs, r)
{
    r->survey->gave_up = false;
}

HR_KERNEL(cluster_publish_modules, struct runs, r)
{
    const pixel_module_clusters_out *out = &r->cluster.out.clusters;
    HR_EACH_SIMD (row, hr_range(0, out->rows.count)) {
        out->module_id[row] = (uint16_t)r->modules[row].module_id;
        out->first_digi[row] = r->modules[row].first_digi;
        out->n_clusters[row] = r->modules[row].n_clusters;
    }
    for (uint32_t event = 0; event < out->rows.events; event++)
        hr_report(r->cluster.duplicate_digi, event, r->duplicate_counts[event]);
}

#endif
#endif
