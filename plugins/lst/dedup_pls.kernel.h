#include "dedup.kernel.h"

/* A triplet loses to a quad; else the higher score loses, and in a tie the lower row. */
HR_FUNCTION bool pls_would_lose(const struct dedup *m, uint32_t i, uint32_t j)
{
    const lst_pls *pls = &m->in.pls;
    const uint32_t lower = hr_min(i, j), higher = hr_max(i, j);
    const bool loses_on_score = (pls->score[lower] < pls->score[higher]) == (i == higher);
    const bool loses = (pls->is_quad[i] < pls->is_quad[j]) |
                       ((pls->is_quad[i] == pls->is_quad[j]) & loses_on_score);
    return loses & (i != j);
}

HR_FUNCTION bool pls_in_window(const struct dedup *m, uint32_t i, uint32_t j)
{
    return !(hr_abs(m->in.pls.eta[i] - m->in.pls.eta[j]) > m->max_deta);
}

/* Hits are counted from the lower row. */
HR_FUNCTION bool pls_beats_on_hits(const struct dedup *m, uint32_t i, uint32_t j)
{
    const lst_pls *pls = &m->in.pls;
    const uint32_t lower = hr_min(i, j), higher = hr_max(i, j);
    return (may_share_enough(m, lower, higher) & pls_would_lose(m, i, j)) && pls_in_window(m, i, j) &&
           shared_hits(pls->hits[lower], pls->hits[higher], LST_PLS_HITS) >= m->min_shared_hits;
}

HR_FUNCTION bool pls_beats_nearby(const struct dedup *m, uint32_t i, uint32_t j)
{
    return i != j && are_near(m, m->in.pls.eta, m->in.pls.phi, i, j) && pls_would_lose(m, i, j) &&
           pls_in_window(m, i, j);
}

HR_KERNEL(pls_flag_pass1, struct dedup, m)
{
    HR_EACH_EVENT (span, m->in.pls.rows) {
        if (is_too_crowded(m, span))
            continue;
        HR_EACH (i, span) {
            const bool lost = is_beaten_on_hits(m, span, (uint32_t)i, pls_beats_on_hits);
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
            const bool lost = m->takes_part[i] &&
                              (is_beaten_on_hits(m, span, (uint32_t)i, pls_beats_on_hits) ||
                               is_beaten_nearby(m, span, (uint32_t)i, pls_beats_nearby));
            m->out.flags.is_dup[i] = m->in.flags.is_dup[i] | (lost ? LST_LOST_SECOND_PASS : 0);
        }
    }
}
