#ifndef PLUGINS_LST_DEDUP_T5_KERNEL_H
#define PLUGINS_LST_DEDUP_T5_KERNEL_H

#include "dedup.kernel.h"

HR_FUNCTION bool t5_in_window(const struct dedup *m, uint32_t i, uint32_t j)
{
    const lst_t5 *t5 = &m->in.t5;
    return !(hr_abs(t5->eta[i] - t5->eta[j]) > m->max_deta) &&
           !(hr_abs(hr_delta_phi(t5->phi[i], t5->phi[j])) > m->max_dphi);
}

HR_FUNCTION bool t5_share_enough(const struct dedup *m, uint32_t counted, uint32_t other)
{
    const lst_t5 *t5 = &m->in.t5;
    return shared_hits(t5->hits[counted], t5->hits[other], LST_T5_HITS) >= m->min_shared_hits;
}

/* Within one module the higher score loses, and in a tie the lower row. */
HR_FUNCTION bool t5_beats_after_build(const struct dedup *m, uint32_t i, uint32_t j)
{
    const lst_t5 *t5 = &m->in.t5;
    const uint32_t lower = hr_min(i, j), higher = hr_max(i, j);
    const bool loses = (t5->score[lower] >= t5->score[higher]) == (i == lower);
    return loses && t5->module[i] == t5->module[j] && t5_in_window(m, i, j) &&
           t5_share_enough(m, lower, higher);
}

HR_KERNEL(t5_flag_after_build, struct dedup, m)
{
    HR_EACH_EVENT (span, m->in.t5.rows) {
        if (is_too_crowded(m, span))
            continue;
        HR_EACH (i, span) {
            const struct contender row = contender_of(i, m->in.t5.score, true);
            const bool lost = is_beaten_on_hits(m, span, row, LST_T5_HITS, t5_beats_after_build);
            m->out.flags.is_dup[i] = m->in.t5.is_dup[i] | (lost ? LST_LOST_FIRST_PASS : 0);
        }
    }
}

HR_KERNEL(t5_choose_survivors, struct dedup, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.t5.rows.count))
        m->takes_part[i] = !(m->in.flags.is_dup[i] & LST_LOST_FIRST_PASS);
}

/* CMSSW visits a pair once from the lower module, or from both rows if they share one; and the
 * outcome depends on which row it starts from. */
HR_FUNCTION bool t5_beats_before_tc(const struct dedup *m, uint32_t i, uint32_t j)
{
    const lst_t5 *t5 = &m->in.t5;
    const bool i_is_used = t5->part_of_pt5[i], j_is_used = t5->part_of_pt5[j];
    const bool is_worse = t5->score[i] > t5->score[j], is_better = t5->score[i] < t5->score[j];
    const bool may_lose = !i_is_used & !is_better;
    const bool loses_from_i =
        (t5->module[i] <= t5->module[j]) & (j_is_used | is_worse | (may_lose & (i < j)));
    const bool loses_from_j =
        (t5->module[j] <= t5->module[i]) & may_lose & (j_is_used | is_worse | (i < j));
    if ((i_is_used & j_is_used) | !(loses_from_i | loses_from_j) || !t5_in_window(m, i, j))
        return false;
    return are_near(m, t5->eta, t5->phi, i, j) || (loses_from_i && t5_share_enough(m, i, j)) ||
           (loses_from_j && t5_share_enough(m, j, i));
}

HR_KERNEL(t5_flag_before_tc, struct dedup, m)
{
    HR_EACH_EVENT (span, m->in.t5.rows) {
        if (is_too_crowded(m, span))
            continue;
        HR_EACH (i, span) {
            const struct contender row = contender_of(i, m->in.t5.score, m->in.t5.part_of_pt5[i]);
            const bool lost = m->takes_part[i] &&
                              (is_beaten_nearby(m, span, (uint32_t)i, t5_beats_before_tc) ||
                               is_beaten_on_hits(m, span, row, LST_T5_HITS, t5_beats_before_tc));
            m->out.flags.is_dup[i] = m->in.flags.is_dup[i] | (lost ? LST_LOST_SECOND_PASS : 0);
        }
    }
}

#endif
