/* Clustering for one thread: paint a module's digis onto a grid, then label them in one pass.
 *
 * It needs each module's digis in one run, as the hardware sends them, though in any order within
 * it. For any other batch it gives up, and the portable kernels take over. */
#include "cluster.kernel.h"

#if HR_ON_CPU

struct cluster_survey {
    uint32_t rows, columns; /* that the digis reach */
    bool gave_up;
};

struct module_row {
    uint32_t module_id, first_digi, n_clusters;
};

struct painting {
    struct cluster cluster;
    struct cluster_survey *survey;

    /* A cell holds 1 + a digi, counted in the batch. What earlier modules left is lower than any of
     * this module's, so the grid is never cleared. It has a border, and runs column by column. */
    uint32_t *grid;
    uint32_t stride;
    uint32_t *seen_in; /* by module: 1 + the last event that had it */
    uint32_t *pending; /* digis with a neighbour that the one pass could not take in */
    uint32_t *merged;  /* a union-find over a module's provisional labels */
    struct module_row *modules;
    uint32_t *module_counts, *duplicate_counts; /* by event */
};

HR_KERNEL(cluster_survey_digis, struct painting, p)
{
    const pixel_digis *digis = &p->cluster.in.digis;
    uint16_t last_module = 0, last_row = 0, last_column = 0;
    HR_EACH_SIMD (i, hr_range(0, digis->rows.count)) {
        const uint16_t keep = digis->module_id[i] == PIXEL_INVALID ? 0 : UINT16_MAX;
        const uint16_t module = digis->module_id[i] & keep;
        const uint16_t row = digis->row[i] & keep, column = digis->col[i] & keep;
        last_module = module > last_module ? module : last_module;
        last_row = row > last_row ? row : last_row;
        last_column = column > last_column ? column : last_column;
    }
    const struct extent *extent = &p->cluster.extent;
    p->survey->rows = last_row + 1U;
    p->survey->columns = last_column + 1U;
    p->survey->gave_up = last_module >= extent->modules || last_row >= extent->rows ||
                         last_column >= extent->columns;
}

HR_FUNCTION uint32_t *cell_of(const struct painting *p, size_t i)
{
    const pixel_digis *digis = &p->cluster.in.digis;
    return &p->grid[(size_t)(digis->col[i] + 1U) * p->stride + digis->row[i] + 1];
}

/* Paints the run of digis that starts with the valid digi `begin`, and returns its end. */
HR_FUNCTION uint32_t paint_run(const struct painting *p, const uint16_t *module_id, uint32_t event,
                               uint32_t begin)
{
    const uint32_t module = module_id[begin];
    const uint32_t end = p->cluster.in.digis.rows.offsets[event + 1];
    p->survey->gave_up |= p->seen_in[module] == event + 1;
    p->seen_in[module] = event + 1;
    uint32_t i = begin;
    for (; i < end; i++) {
        if (module_id[i] == module)
            *cell_of(p, i) = i + 1;
        else if (module_id[i] != PIXEL_INVALID)
            break;
    }
    return i;
}

HR_FUNCTION uint32_t remove_digi(const struct painting *p, uint32_t i)
{
    const pixel_digis_out *digis = &p->cluster.out.digis;
    const bool was_valid = digis->module_id[i] != PIXEL_INVALID;
    digis->module_id[i] = PIXEL_INVALID;
    digis->raw_id[i] = 0;
    return was_valid;
}

HR_KERNEL(cluster_remove_duplicates, struct painting, p)
{
    const pixel_digis *digis = &p->cluster.in.digis;
    HR_EACH_SIMD (i, hr_range(0, digis->rows.count)) {
        p->cluster.out.digis.module_id[i] = digis->module_id[i];
        p->cluster.out.digis.raw_id[i] = digis->raw_id[i];
    }
    HR_EACH_EVENT (span, digis->rows) {
        for (uint32_t i = span.begin, run_end = i; i < span.end; i++) {
            if (digis->module_id[i] == PIXEL_INVALID)
                continue;
            if (i >= run_end)
                run_end = paint_run(p, digis->module_id, span.event, i);
            const uint32_t holder = *cell_of(p, i) - 1;
            if (holder != i)
                p->duplicate_counts[span.event] += remove_digi(p, i) + remove_digi(p, holder);
        }
    }
}

/* Each digi takes the label of an earlier one among the four neighbours before it on the grid, or a
 * new label. Returns the number of labels. There is no branch on the shape, which is unpredictable.
 */
HR_FUNCTION uint32_t label_run(const struct painting *p, const uint16_t *module_id, hr_span run,
                               uint32_t *pending_count)
{
    int32_t *label = p->cluster.out.digis.cluster_id;
    uint32_t labels = 0, pending = 0;
    for (uint32_t i = run.begin; i < run.end; i++) {
        if (module_id[i] == PIXEL_INVALID) {
            label[i] = PIXEL_NO_CLUSTER;
            continue;
        }
        const uint32_t *here = cell_of(p, i), *left = here - p->stride;
        const uint32_t upper = hr_max(here[-1], left[-1]), lower = left[1];
        const uint32_t latest = hr_max(hr_max(upper, lower), left[0]);
        const bool inherits = latest - 1 - run.begin < i - run.begin;
        label[i] = (int32_t)labels;
        label[i] = label[inherits ? latest - 1 : i];
        labels += !inherits;

        /* Neighbours that touch each other are joined anyway; `upper` and `lower` do not touch. */
        const bool bridges = (hr_min(upper, lower) > run.begin) & (left[0] <= run.begin);
        p->pending[pending] = i;
        pending += bridges | (hr_max(latest, here[0]) > i + 1);
    }
    *pending_count = pending;
    return labels;
}

HR_FUNCTION void merge_labels(const struct painting *p, hr_span run, uint32_t i, uint32_t cell)
{
    const int32_t *label = p->cluster.out.digis.cluster_id;
    if (cell > run.begin)
        unite(p->merged, (uint32_t)label[i], (uint32_t)label[cell - 1]);
}

/* Labels rise with their first digi and a root is the lowest of its set, so numbering the roots in
 * order numbers the clusters by their first digi. */
HR_FUNCTION uint32_t settle_run(const struct painting *p, hr_span run, uint32_t labels,
                                uint32_t pending_count)
{
    uint32_t *merged = p->merged;
    for (uint32_t k = 0; k < labels; k++)
        merged[k] = k;
    for (uint32_t k = 0; k < pending_count; k++) {
        const uint32_t i = p->pending[k];
        const uint32_t *here = cell_of(p, i), *left = here - p->stride;
        merge_labels(p, run, i, hr_max(hr_max(here[-1], left[-1]), left[0]));
        merge_labels(p, run, i, left[1]);
        if (here[0] != i + 1)
            merge_labels(p, run, i, here[0]);
    }
    uint32_t clusters = 0;
    for (uint32_t k = 0; k < labels; k++) {
        const uint32_t parent = merged[k];
        merged[k] = clusters;
        merged[k] = merged[parent];
        clusters += parent == k;
    }
    int32_t *label = p->cluster.out.digis.cluster_id;
    for (uint32_t i = run.begin; i < run.end; i++)
        if (label[i] >= 0)
            label[i] = (int32_t)merged[label[i]];
    return clusters;
}

HR_KERNEL(cluster_paint_and_label, struct painting, p)
{
    const struct cluster *m = &p->cluster;
    const uint16_t *module_id =
        m->remove_duplicates ? m->out.digis.module_id : m->in.digis.module_id;
    struct module_row *row = p->modules;
    HR_EACH_EVENT (span, m->in.digis.rows) {
        uint32_t begin = span.begin;
        for (; begin < span.end && module_id[begin] == PIXEL_INVALID; begin++)
            m->out.digis.cluster_id[begin] = PIXEL_NO_CLUSTER;
        while (begin < span.end) {
            const hr_span run = hr_range(begin, paint_run(p, module_id, span.event, begin));
            if (p->survey->gave_up)
                return;
            uint32_t pending_count;
            uint32_t clusters = label_run(p, module_id, run, &pending_count);
            if (pending_count > 0)
                clusters = settle_run(p, run, clusters, pending_count);
            *row++ = (struct module_row){module_id[begin], begin - span.first, clusters};
            p->module_counts[span.event]++;
            begin = run.end;
        }
    }
}

HR_KERNEL(cluster_publish_modules, struct painting, p)
{
    const pixel_module_clusters_out *out = &p->cluster.out.clusters;
    HR_EACH_SIMD (row, hr_range(0, out->rows.count)) {
        out->module_id[row] = (uint16_t)p->modules[row].module_id;
        out->first_digi[row] = p->modules[row].first_digi;
        out->n_clusters[row] = p->modules[row].n_clusters;
    }
    for (uint32_t event = 0; event < out->rows.events; event++)
        hr_report(p->cluster.duplicate_digi, event, p->duplicate_counts[event]);
}

#endif
