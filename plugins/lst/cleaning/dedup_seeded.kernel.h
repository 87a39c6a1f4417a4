#ifndef PLUGINS_LST_DEDUP_SEEDED_KERNEL_H
#define PLUGINS_LST_DEDUP_SEEDED_KERNEL_H

#include "dedup.kernel.h"

/* A seed's hits are never compared with a triplet's. */
HR_FUNCTION bool pt3_share_enough(const struct dedup *m, uint32_t i, uint32_t j)
{
    const uint32_t *ours = m->in.pt3.hits[i], *theirs = m->in.pt3.hits[j];
    const uint32_t shared = shared_hits(ours, theirs, LST_PLS_HITS) +
                            shared_hits(ours + LST_PLS_HITS, theirs + LST_PLS_HITS, LST_T3_HITS);
    return shared >= m->min_shared_hits;
}

/* The outer first layer loses; then the higher score, and in a tie the lower row. */
HR_FUNCTION bool pt3_beats(const struct dedup *m, uint32_t i, uint32_t j)
{
    const lst_pt3 *pt3 = &m->in.pt3;
    const bool loses_on_score =
        (pt3->score[i] > pt3->score[j]) | ((pt3->score[i] == pt3->score[j]) & (i < j));
    const bool loses = (pt3->first_layer[j] < pt3->first_layer[i]) |
                       ((pt3->first_layer[j] == pt3->first_layer[i]) & loses_on_score);
    return loses && pt3_share_enough(m, i, j);
}

HR_KERNEL(pt3_flag, struct dedup, m)
{
    HR_EACH_EVENT (span, m->in.pt3.rows) {
        if (is_too_crowded(m, span))
            continue;
        HR_EACH (i, span) {
            const struct contender row = contender_of(i, m->in.pt3.score, false);
            const bool lost = is_beaten_on_hits(m, span, row, LST_PT3_HITS, pt3_beats);
            m->out.flags.is_dup[i] = m->in.pt3.is_dup[i] | (lost ? LST_LOST_FIRST_PASS : 0);
        }
    }
}

HR_FUNCTION bool pt5_share_enough(const struct dedup *m, uint32_t i, uint32_t j)
{
    return shared_hits(m->in.pt5.hits[i], m->in.pt5.hits[j], LST_PT5_HITS) >= m->min_shared_hits;
}

/* The higher score loses, and in a tie the higher row, unlike in every other step. */
HR_FUNCTION bool pt5_beats(const struct dedup *m, uint32_t i, uint32_t j)
{
    const lst_pt5 *pt5 = &m->in.pt5;
    const bool loses =
        (pt5->score[i] > pt5->score[j]) | ((pt5->score[i] == pt5->score[j]) & (i > j));
    return loses && pt5_share_enough(m, i, j);
}

HR_KERNEL(pt5_flag, struct dedup, m)
{
    HR_EACH_EVENT (span, m->in.pt5.rows) {
        if (is_too_crowded(m, span))
            continue;
        HR_EACH (i, span) {
            const struct contender row = contender_of(i, m->in.pt5.score, true);
            const bool lost = is_beaten_on_hits(m, span, row, LST_PT5_HITS, pt5_beats);
            m->out.flags.is_dup[i] = m->in.pt5.is_dup[i] | (lost ? LST_LOST_FIRST_PASS : 0);
        }
    }
}

#endif
