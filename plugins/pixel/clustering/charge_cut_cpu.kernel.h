/* The charge cut for one thread. Few clusters are cut, and most of the others have one digi that
 * would pass on its own; that takes a few vector instructions to see, and no sums.
 *
 * It needs each module's digis between its first_digi and the next, and nothing to report. For any
 * other batch it gives up, and the portable kernels take over. */
#include "charge_cut.kernel.h"

#if HR_ON_CPU

enum {
    MOST_CLUSTERS_BY_RUN = 4096,
    BRIGHT_BITS = 32,
    CUT_PADDING = 32, /* a run is looked at in whole vectors */
};

/* The cut's `charge` and `new_id` serve one module at a time. */
struct cut_by_runs {
    struct charge_cut cut;
    uint32_t *seen_in; /* by module: 1 + the last event that had it */
    bool *gave_up;
};

/* Whether the run holds only this module's clusters, and each has a digi that passes alone. */
HR_FUNCTION bool all_are_bright(const struct charge_cut *m, size_t row, hr_span run)
{
    const pixel_digis *digis = &m->in.digis;
    const uint32_t module = m->in.clusters.module_id[row], count = m->in.clusters.n_clusters[row];
    const uint32_t length = run.end - run.begin;
    const uint32_t padded = (length + CUT_PADDING - 1) / CUT_PADDING * CUT_PADDING;
    if (count >= BRIGHT_BITS || run.begin + padded > digis->rows.count)
        return false;

    /* The top bit stands for a digi that does not belong. */
    const int32_t least = (int32_t)(least_charge(m, module) - 1);
    uint32_t bright = 0, place = 0;
    HR_EACH_SIMD (i, hr_range(run.begin, run.begin + padded)) {
        const uint32_t id = (uint32_t)digis->cluster_id[i], its_module = digis->module_id[i];
        const uint32_t own_bit = (digis->adc[i] > least ? 1U : 0U) << (id & (BRIGHT_BITS - 1));
        const bool belongs = (its_module == module) & (id < count);
        const bool counts = (place++ < length) & (its_module != PIXEL_INVALID);
        const uint32_t bit = belongs ? own_bit : 1U << (BRIGHT_BITS - 1);
        bright |= counts ? bit : 0;
    }
    return bright == (1U << count) - 1;
}

/* Returns false if a digi of the run does not belong. */
HR_FUNCTION bool cut_run(const struct charge_cut *m, size_t row, hr_span run)
{
    const pixel_digis *digis = &m->in.digis;
    const uint32_t module = m->in.clusters.module_id[row], count = m->in.clusters.n_clusters[row];
    __builtin_memset(m->charge, 0, count * sizeof *m->charge);
    HR_EACH (i, run) {
        const uint32_t id = (uint32_t)digis->cluster_id[i];
        if (__builtin_expect(digis->module_id[i] == module && id < count, 1))
            m->charge[id] += digis->adc[i];
        else if (digis->module_id[i] != PIXEL_INVALID)
            return false;
    }
    const int64_t least = least_charge(m, module);
    int64_t signs = 0;
    HR_EACH_SIMD (id, hr_range(0, count))
        signs |= (int64_t)m->charge[id] - least;
    if (signs >= 0)
        return true;

    cut_module(m, row, 0);
    HR_EACH (i, run)
        if (digis->module_id[i] == module)
            renumber_digi(m, i, m->new_id[digis->cluster_id[i]]);
    return true;
}

HR_FUNCTION bool cut_event(const struct cut_by_runs *c, uint32_t event)
{
    const struct charge_cut *m = &c->cut;
    const pixel_module_clusters *clusters = &m->in.clusters;
    const uint32_t first = m->in.digis.rows.offsets[event],
                   end = m->in.digis.rows.offsets[event + 1];
    const uint32_t most = hr_min(most_clusters(m), MOST_CLUSTERS_BY_RUN);
    const uint32_t end_row = clusters->rows.offsets[event + 1];
    hr_span run = hr_range(first, first);
    for (uint32_t row = clusters->rows.offsets[event]; row < end_row; row++) {
        const uint32_t module = clusters->module_id[row];
        const uint32_t next = row + 1 < end_row ? clusters->first_digi[row + 1] : end - first;
        if (!is_possible(m, event, row) || c->seen_in[module] == event + 1 ||
            clusters->n_clusters[row] > most || next > end - first || first + next < run.end)
            return false;
        c->seen_in[module] = event + 1;
        run = hr_range(run.end, first + next);
        if (!all_are_bright(m, row, run) && !cut_run(m, row, run))
            return false;
    }
    HR_EACH (i, hr_range(run.end, end))
        if (m->in.digis.module_id[i] != PIXEL_INVALID)
            return false;
    return true;
}

HR_KERNEL(cut_runs, struct cut_by_runs, c)
{
    const struct charge_cut *m = &c->cut;
    const size_t digis = m->in.digis.rows.count, rows = m->in.clusters.rows.count;
    __builtin_memcpy(m->out.digis.module_id, m->in.digis.module_id, digis * sizeof(uint16_t));
    __builtin_memcpy(m->out.digis.cluster_id, m->in.digis.cluster_id, digis * sizeof(int32_t));
    __builtin_memcpy(m->out.clusters.n_clusters, m->in.clusters.n_clusters,
                     rows * sizeof(uint32_t));
    *c->gave_up = false;
    for (uint32_t event = 0; event < m->in.digis.rows.events && !*c->gave_up; event++)
        *c->gave_up = !cut_event(c, event);
}

#endif
