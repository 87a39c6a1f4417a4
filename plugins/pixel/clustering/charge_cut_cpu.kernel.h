/* The charge cut for one thread. Few clusters are cut, and most of the others have one digi that
 * would pass on its own; that takes a few vector instructions to see, and no sums.
 *
 * It needs each module's digis between its first_digi and the next, and nothing to report. For any
 * other batch it gives up, and the portable kernels take over. */
#include "../../common/x86.kernel.h"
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

HR_FUNCTION void copy_ids(const struct charge_cut *m, hr_span digis)
{
    const size_t first = digis.begin, count = digis.end - digis.begin;
    if (count == 0)
        return;
    __builtin_memcpy(m->out.digis.module_id + first, m->in.digis.module_id + first,
                     count * sizeof(uint16_t));
    __builtin_memcpy(m->out.digis.cluster_id + first, m->in.digis.cluster_id + first,
                     count * sizeof(int32_t));
}

/* With masks, the look at a run also copies its ids. Else the whole batch is copied first. */
enum { COPIES_BY_RUN = X86_BITS == 512 };

#if X86_BITS == 512

/* Copies the run's ids. Of the clusters from `first` on, returns a bit for each that has a digi
 * above `too_dim`; or none, half-way, if a digi does not belong. */
HR_FUNCTION uint32_t copy_and_find_bright(const struct charge_cut *m, size_t row, hr_span run,
                                          uint16_t too_dim, uint32_t first)
{
    const pixel_digis *digis = &m->in.digis;
    const __m512i own_module = _mm512_set1_epi16((int16_t)m->in.clusters.module_id[row]);
    const __m512i no_module = _mm512_set1_epi16((int16_t)PIXEL_INVALID);
    const __m512i limit = _mm512_set1_epi16((int16_t)too_dim), one = _mm512_set1_epi32(1);
    const __m512i count = _mm512_set1_epi32((int32_t)m->in.clusters.n_clusters[row]);
    __m512i bright = _mm512_setzero_si512();
    for (size_t i = run.begin; i < run.end; i += CUT_PADDING) {
        const __mmask32 in_run = _bzhi_u32(UINT32_MAX, (uint32_t)hr_min(run.end - i, CUT_PADDING));
        const __m512i modules = _mm512_maskz_loadu_epi16(in_run, digis->module_id + i);
        const __m512i adc = _mm512_maskz_loadu_epi16(in_run, digis->adc + i);
        const __mmask32 valid = _mm512_mask_cmpneq_epu16_mask(in_run, modules, no_module);
        const __mmask32 passes = _mm512_mask_cmpgt_epu16_mask(valid, adc, limit);
        _mm512_mask_storeu_epi16(m->out.digis.module_id + i, in_run, modules);
        __mmask16 too_high[2];
        HR_UNROLLED (half, 2) {
            const int lane = half * X86_LANES;
            const __mmask16 in_half = (__mmask16)(in_run >> lane);
            const __m512i ids = _mm512_maskz_loadu_epi32(in_half, digis->cluster_id + i + lane);
            const __m512i places = (__m512i)((x86_words)ids - first);
            _mm512_mask_storeu_epi32(m->out.digis.cluster_id + i + lane, in_half, ids);
            too_high[half] = _mm512_cmpge_epu32_mask(ids, count);
            bright |= _mm512_maskz_sllv_epi32((__mmask16)(passes >> lane), one, places);
        }
        const __mmask32 foreign = _mm512_cmpneq_epu16_mask(modules, own_module);
        if (valid & (foreign | _mm512_kunpackw(too_high[1], too_high[0])))
            return 0;
    }
    return (uint32_t)_mm512_reduce_or_epi32(bright);
}

/* Whether the run holds only this module's clusters, and each has a digi that passes alone. */
HR_FUNCTION bool all_are_bright(const struct charge_cut *m, size_t row, hr_span run)
{
    const uint32_t count = m->in.clusters.n_clusters[row];
    const int64_t too_dim = least_charge(m, m->in.clusters.module_id[row]) - 1;
    if (count - 1 >= 8 * BRIGHT_BITS || too_dim < 0 || too_dim > UINT16_MAX)
        return false;
    uint32_t first = 0;
    for (; first + BRIGHT_BITS < count; first += BRIGHT_BITS)
        if (copy_and_find_bright(m, row, run, (uint16_t)too_dim, first) != UINT32_MAX)
            return false;
    const uint32_t wanted = _bzhi_u32(UINT32_MAX, count - first);
    return copy_and_find_bright(m, row, run, (uint16_t)too_dim, first) == wanted;
}

#else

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

#endif

/* Returns false if a digi of the run does not belong. */
HR_FUNCTION bool cut_run(const struct charge_cut *m, size_t row, hr_span run)
{
    const pixel_digis *digis = &m->in.digis;
    const uint32_t module = m->in.clusters.module_id[row], count = m->in.clusters.n_clusters[row];
    if (COPIES_BY_RUN)
        copy_ids(m, run);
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
    if (COPIES_BY_RUN)
        copy_ids(m, hr_range(run.end, end));
    HR_EACH (i, hr_range(run.end, end))
        if (m->in.digis.module_id[i] != PIXEL_INVALID)
            return false;
    return true;
}

HR_KERNEL(cut_runs, struct cut_by_runs, c)
{
    const struct charge_cut *m = &c->cut;
    const size_t rows = m->in.clusters.rows.count;
    if (!COPIES_BY_RUN)
        copy_ids(m, hr_range(0, m->in.digis.rows.count));
    __builtin_memcpy(m->out.clusters.n_clusters, m->in.clusters.n_clusters,
                     rows * sizeof(uint32_t));
    *c->gave_up = false;
    for (uint32_t event = 0; event < m->in.digis.rows.events && !*c->gave_up; event++)
        *c->gave_up = !cut_event(c, event);
}

#endif
