#ifndef PLUGINS_LST_DEDUP_PLS_KERNEL_H
#define PLUGINS_LST_DEDUP_PLS_KERNEL_H

#include "dedup.kernel.h"

HR_FUNCTION bool pls_in_window(const struct dedup *m, uint32_t i, uint32_t j)
{
    return !(hr_abs(m->in.pls.eta[i] - m->in.pls.eta[j]) > m->max_deta);
}

/* Hits are counted from the lower row. */
HR_FUNCTION bool pls_share_enough(const struct dedup *m, uint32_t i, uint32_t j)
{
    const lst_pls *pls = &m->in.pls;
    const uint32_t shared =
        shared_hits(pls->hits[hr_min(i, j)], pls->hits[hr_max(i, j)], LST_PLS_HITS);
    return shared >= m->min_shared_hits;
}

/* A triplet loses to a quad; else the higher score loses, and in a tie the lower row. */
HR_FUNCTION bool pls_beats(const struct dedup *m, uint32_t i, uint32_t j)
{
    const lst_pls *pls = &m->in.pls;
    const bool i_is_quad = pls->is_quad[i], j_is_quad = pls->is_quad[j];
    const bool loses_on_score = (pls->score[hr_min(i, j)] < pls->score[hr_max(i, j)]) == (i > j);
    const bool loses = (!i_is_quad & j_is_quad) | ((i_is_quad == j_is_quad) & loses_on_score);
    return loses & pls_in_window(m, i, j);
}

HR_FUNCTION bool pls_beats_on_hits(const struct dedup *m, uint32_t i, uint32_t j)
{
    return pls_share_enough(m, i, j) && pls_beats(m, i, j);
}

HR_KERNEL(pls_flag_pass1, struct dedup, m)
{
    HR_EACH_EVENT (span, m->in.pls.rows) {
        if (is_too_crowded(m, span))
            continue;
        HR_EACH (i, span) {
            const struct contender row = contender_of(i, m->in.pls.score, m->in.pls.is_quad[i]);
            const bool lost = is_beaten_on_hits(m, span, row, LST_PLS_HITS, pls_beats_on_hits);
            m->out.flags.is_dup[i] = m->in.pls.is_dup[i] | (lost ? LST_LOST_FIRST_PASS : 0);
        }
    }
}

HR_KERNEL(pls_choose_surviving_quads, struct dedup, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.pls.rows.count))
        m->takes_part[i] =
            m->in.pls.is_quad[i] & (m->in.flags.is_dup[i] & LST_LOST_FIRST_PASS ? 0 : UINT8_MAX);
}

HR_KERNEL(pls_flag_pass2, struct dedup, m)
{
    HR_EACH_EVENT (span, m->in.pls.rows) {
        if (is_too_crowded(m, span))
            continue;
        HR_EACH (i, span) {
            const struct contender row = contender_of(i, m->in.pls.score, true);
            const bool lost = m->takes_part[i] &&
                              (is_beaten_on_hits(m, span, row, LST_PLS_HITS, pls_beats_on_hits) ||
                               is_beaten_nearby(m, span, (uint32_t)i, pls_beats));
            m->out.flags.is_dup[i] = m->in.flags.is_dup[i] | (lost ? LST_LOST_SECOND_PASS : 0);
        }
    }
}

HR_KERNEL(pls_keep_flags, struct dedup, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.pls.rows.count))
        m->out.flags.is_dup[i] = m->in.flags.is_dup[i];
}

#endif
