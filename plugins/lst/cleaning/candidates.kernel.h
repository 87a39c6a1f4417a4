/* Track candidates: the pieces that no cleaning has flagged, by kind and then in their order. */
#include "../lst.h"

#include <hetreco/math.h>

enum { TC_PT5, TC_PT3, TC_T5, TC_PLS, TC_KINDS };

struct candidates {
    bool tc_pls_triplets;
    struct {
        lst_pt5 pt5;
        lst_pt5_extra pt5_extra;
        lst_pt3 pt3;
        lst_pt3_extra pt3_extra;
        lst_t5 t5;
        lst_t5_extra t5_extra;
        lst_pls pls;
        lst_pls_extra pls_extra;
        lst_dup_flags pt5_flags, pt3_flags, t5_flags, pls_flags;
    } in;
    struct {
        lst_tc_out tc;
    } out;
    hr_problem inconsistent;

    const uint32_t *pls_of_pt5, *t5_of_pt5, *pls_of_pt3;
    hr_rows pieces[TC_KINDS];
    uint32_t *chosen[TC_KINDS]; /* by piece: 1 or 0; then, how many come before it */
    uint32_t *counts;           /* by event */
};

HR_KERNEL(tc_choose, struct candidates, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.pt5.rows.count))
        m->chosen[TC_PT5][i] = !m->in.pt5_flags.is_dup[i];
    HR_EACH_SIMD (i, hr_block_share(m->in.pt3.rows.count))
        m->chosen[TC_PT3][i] = !m->in.pt3_flags.is_dup[i];
    HR_EACH_SIMD (i, hr_block_share(m->in.t5.rows.count))
        m->chosen[TC_T5][i] =
            !m->in.t5_flags.is_dup[i] & !m->in.t5.part_of_pt5[i] & (m->in.t5_extra.tight[i] != 0);
    HR_EACH_SIMD (i, hr_block_share(m->in.pls.rows.count))
        m->chosen[TC_PLS][i] =
            (m->in.pls_flags.is_dup[i] == 0) & (m->in.pls.is_quad[i] || m->tc_pls_triplets);
}

/* Of the first `kinds`. */
HR_FUNCTION uint32_t tc_count(const struct candidates *m, uint32_t event, int kinds)
{
    uint32_t count = 0;
    HR_UNROLLED (kind, kinds) {
        const uint32_t *offsets = &m->pieces[kind].offsets[event];
        count += m->chosen[kind][offsets[1]] - m->chosen[kind][offsets[0]];
    }
    return count;
}

HR_KERNEL(tc_count_by_event, struct candidates, m)
{
    HR_EACH (event, hr_block_share(m->in.pls.rows.events))
        m->counts[event] =
            m->inconsistent.counts[event] ? 0 : tc_count(m, (uint32_t)event, TC_KINDS);
}

HR_FUNCTION void tc_store_hits(const lst_tc_out *tc, size_t row, uint8_t type, const uint32_t *hits,
                               int count)
{
    tc->type[row] = type;
    tc->n_hits[row] = (uint8_t)count;
    HR_UNROLLED (i, LST_T5_HITS)
        tc->hits[row][i] = i < count ? hits[i] : LST_NO_HIT;
}

/* The seed gives the direction and the charge. Its hits go back into their natural order. */
HR_FUNCTION void tc_store_seed(const struct candidates *m, size_t row, size_t pls, float outer_pt)
{
    const lst_tc_out *tc = &m->out.tc;
    const uint32_t *hits = m->in.pls.hits[pls];
    const bool is_quad = m->in.pls.is_quad[pls];
    const uint32_t ordered[LST_PLS_HITS] = {hits[0], hits[2], hits[1],
                                            is_quad ? hits[3] : LST_NO_HIT};
    __builtin_memcpy(tc->pixel_hits[row], ordered, sizeof ordered);
    tc->n_pixel_hits[row] = is_quad ? LST_PLS_HITS : LST_PLS_HITS - 1;
    tc->seed[row] = (int32_t)m->in.pls_extra.seed[pls];
    tc->pt[row] = hr_min((m->in.pls_extra.pt[pls] + outer_pt) / 2, __FLT_MAX__);
    tc->eta[row] = m->in.pls.eta[pls];
    tc->phi[row] = m->in.pls.phi[pls];
    tc->charge[row] = m->in.pls_extra.charge[pls];
}

HR_FUNCTION void tc_store_t5(const struct candidates *m, size_t row, size_t t5)
{
    const lst_tc_out *tc = &m->out.tc;
    tc_store_hits(tc, row, LST_TC_T5, m->in.t5.hits[t5], LST_T5_HITS);
    HR_UNROLLED (i, LST_PLS_HITS)
        tc->pixel_hits[row][i] = LST_NO_HIT;
    tc->n_pixel_hits[row] = 0;
    tc->seed[row] = -1;
    tc->pt[row] = m->in.t5_extra.pt[t5];
    tc->eta[row] = m->in.t5_extra.last_eta[t5];
    tc->phi[row] = m->in.t5_extra.first_phi[t5];
    tc->charge[row] = m->in.t5_extra.charge[t5];
}

HR_FUNCTION void tc_store(const struct candidates *m, int kind, size_t row, size_t i)
{
    const lst_tc_out *tc = &m->out.tc;
    if (kind == TC_PT5) {
        tc_store_hits(tc, row, LST_TC_PT5, &m->in.pt5.hits[i][LST_PLS_HITS], LST_T5_HITS);
        tc_store_seed(m, row, m->pls_of_pt5[i], m->in.t5_extra.pt[m->t5_of_pt5[i]]);
    } else if (kind == TC_PT3) {
        tc_store_hits(tc, row, LST_TC_PT3, &m->in.pt3.hits[i][LST_PLS_HITS], LST_T3_HITS);
        tc_store_seed(m, row, m->pls_of_pt3[i], m->in.pt3_extra.pt[i]);
    } else if (kind == TC_T5) {
        tc_store_t5(m, row, i);
    } else {
        tc_store_hits(tc, row, LST_TC_PLS, m->in.pls.hits[i], 0);
        tc_store_seed(m, row, i, m->in.pls_extra.pt[i]);
    }
}

HR_FUNCTION void tc_fill_kind(const struct candidates *m, int kind)
{
    const uint32_t *before = m->chosen[kind];
    HR_EACH_EVENT (span, m->pieces[kind]) {
        if (m->inconsistent.counts[span.event])
            continue;
        const uint32_t first = m->counts[span.event] + tc_count(m, span.event, kind);
        HR_EACH (i, span)
            if (before[i + 1] > before[i])
                tc_store(m, kind, first + before[i] - before[span.first], i);
    }
}

HR_KERNEL(tc_fill, struct candidates, m)
{
    HR_UNROLLED (kind, TC_KINDS)
        tc_fill_kind(m, kind);
}
