/* Cross-cleaning: flags a pT3, a T5 or a pLS that repeats a track of a better kind. */
#include "../scalar.kernel.h"
#include "index.kernel.h"

/* Rows that are still `alive` meet the rivals of an index, and lose to any that they find. */
struct meeting {
    hr_rows rows;
    const float *eta, *phi;
    const uint32_t (*hits)[LST_PLS_HITS];
    uint8_t *is_alive;
    struct lst_index rivals;
    uint64_t max_pairs;
    uint64_t *alive; /* by event: how many rows are */
    hr_problem cut_down;
};

/* A row looks into so many buckets at most: for its hits, or for the cells around it. */
enum { BUCKETS_MET = 4 };

enum encounter { UNOPPOSED, OPPOSED, TOO_CROWDED };

HR_KERNEL(meeting_count_rows, struct meeting, meeting)
{
    HR_EACH_EVENT (span, meeting->rows) {
        uint64_t alive = 0;
        HR_EACH (i, span)
            alive += meeting->is_alive[i];
        hr_block_add64(&meeting->alive[span.event], alive);
    }
}

HR_FUNCTION enum encounter meet_in_cell(const struct meeting *meeting, size_t i,
                                        const struct lst_bucket *cell, uint64_t largest)
{
    const struct lst_index *rivals = &meeting->rivals;
    if (cell->size > largest)
        return TOO_CROWDED;
    for (uint32_t link = cell->link; link > 0; link = rivals->links[link - 1]) {
        const float deta = meeting->eta[i] - rivals->eta[link - 1];
        const float dphi = hr_delta_phi(meeting->phi[i], rivals->phi[link - 1]);
        if (deta * deta + dphi * dphi < rivals->max_dr2)
            return OPPOSED;
    }
    return UNOPPOSED;
}

HR_FUNCTION enum encounter meet_nearby(const struct meeting *meeting, hr_span event, size_t i,
                                       uint64_t largest)
{
    const struct cells cells = cells_around(&meeting->rivals, meeting->eta[i], meeting->phi[i]);
    enum encounter encounter = UNOPPOSED;
    for (uint32_t eta = cells.eta_begin; eta != cells.eta_end; eta++)
        for (uint32_t phi = cells.phi_begin; phi != cells.phi_end && encounter == UNOPPOSED; phi++)
            encounter = meet_in_cell(meeting, i, bucket_of_cell(&meeting->rivals, event, eta, phi),
                                     largest);
    return encounter;
}

HR_FUNCTION enum encounter meet_on_hits(const struct meeting *meeting, hr_span event, size_t i,
                                        uint64_t largest)
{
    const struct lst_index *rivals = &meeting->rivals;
    for (int slot = 0; slot < LST_PLS_HITS; slot++) {
        const uint32_t hit = meeting->hits[i][slot];
        const struct lst_bucket *bucket = bucket_of(rivals, event, hit);
        if (bucket->size > largest)
            return TOO_CROWDED;
        for (uint32_t link = bucket->link, left = bucket->size; left > 0; left--) {
            if (rivals->hits[link - 1] == hit)
                return OPPOSED;
            link = rivals->links[link - 1];
        }
    }
    return UNOPPOSED;
}

/* Each row has an equal share of max_pairs. One that would need more is taken for a duplicate. */
HR_KERNEL(meeting_hold, struct meeting, meeting)
{
    HR_EACH_EVENT (span, meeting->rows) {
        const uint32_t *offsets = &meeting->rivals.rows.offsets[span.event];
        const hr_span event = {0, 0, span.event, offsets[0], offsets[1] - offsets[0]};
        const uint64_t alive = hr_max(meeting->alive[span.event], (uint64_t)1);
        const uint64_t largest = meeting->max_pairs / (BUCKETS_MET * alive);
        uint32_t given_up = 0;
        HR_EACH (i, span) {
            if (!meeting->is_alive[i])
                continue;
            const enum encounter encounter = meeting->rivals.hits
                                                 ? meet_on_hits(meeting, event, i, largest)
                                                 : meet_nearby(meeting, event, i, largest);
            meeting->is_alive[i] = encounter == UNOPPOSED;
            given_up += encounter == TOO_CROWDED;
        }
        hr_report(meeting->cut_down, span.event, given_up);
    }
}

/* What a pLS is part of. */
enum { IN_ANY_PT5 = 1, IN_CANDIDATE = 2 };

struct cross_clean {
    float pt3_max_dr2, t5_max_dr2, pls_t5_max_dr2, pls_max_dr2;
    uint64_t max_pairs;
    struct {
        lst_pls pls;
        lst_t5 t5;
        lst_t5_extra t5_extra;
        lst_pt3_extra pt3_extra;
        lst_pt5_extra pt5_extra;
        lst_dup_flags pls_flags, t5_flags, pt3_flags, pt5_flags;
    } in;
    struct {
        lst_dup_flags_out pt3_flags, t5_flags, pls_flags;
    } out;
    hr_problem cut_down, inconsistent;

    const uint32_t *pls_of_pt3, *pls_of_pt5;
    uint32_t *pls_uses; /* with a spare row, for references that lead nowhere */
    uint8_t *is_pls_rival;
    uint32_t rival_use;
    float *pt3_seed_eta, *pt3_seed_phi;
    uint8_t *is_pt3_alive, *is_t5_alive, *is_pls_alive;
};

HR_FUNCTION bool is_free_t5(const struct cross_clean *m, size_t t5)
{
    return !m->in.t5_flags.is_dup[t5] & !m->in.t5.part_of_pt5[t5];
}

HR_FUNCTION bool is_live_quad(const struct cross_clean *m, size_t pls)
{
    return !m->in.pls_flags.is_dup[pls] & (m->in.pls.is_quad[pls] != 0);
}

HR_KERNEL(cross_begin, struct cross_clean, m)
{
    const lst_pls *pls = &m->in.pls;
    HR_EACH (i, hr_block_share(m->in.pt5_extra.rows.count))
        hr_atomic_or(&m->pls_uses[m->pls_of_pt5[i]],
                     m->in.pt5_flags.is_dup[i] ? IN_ANY_PT5 : IN_ANY_PT5 | IN_CANDIDATE);
    HR_EACH (i, hr_block_share(m->in.pt3_extra.rows.count)) {
        const uint32_t seed = m->pls_of_pt3[i];
        const bool has_seed = seed < pls->rows.count;
        m->is_pt3_alive[i] = has_seed && !m->in.pt3_flags.is_dup[i];
        m->pt3_seed_eta[i] = has_seed ? pls->eta[seed] : 0;
        m->pt3_seed_phi[i] = has_seed ? pls->phi[seed] : 0;
    }
    HR_EACH_SIMD (i, hr_block_share(m->in.t5.rows.count))
        m->is_t5_alive[i] = is_free_t5(m, i);
    HR_EACH_SIMD (i, hr_block_share(pls->rows.count))
        m->is_pls_alive[i] = is_live_quad(m, i);
}

HR_KERNEL(cross_choose_rival_pls, struct cross_clean, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.pls.rows.count))
        m->is_pls_rival[i] = (m->pls_uses[i] & m->rival_use) != 0;
}

HR_FUNCTION uint8_t crossed_out(uint8_t flags, bool was_alive, bool is_alive)
{
    return (uint8_t)(flags | (was_alive && !is_alive ? LST_LOST_CROSS_CLEANING : 0));
}

HR_KERNEL(cross_flag_pt3, struct cross_clean, m)
{
    HR_EACH (i, hr_block_share(m->in.pt3_extra.rows.count)) {
        const uint8_t flags = m->in.pt3_flags.is_dup[i];
        m->out.pt3_flags.is_dup[i] = crossed_out(flags, !flags, m->is_pt3_alive[i]);
        if (m->is_pt3_alive[i])
            hr_atomic_or(&m->pls_uses[m->pls_of_pt3[i]], IN_CANDIDATE);
    }
}

/* Those that stay alive are the candidates. */
HR_KERNEL(cross_flag_t5, struct cross_clean, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.t5.rows.count)) {
        const bool is_alive = m->is_t5_alive[i];
        m->out.t5_flags.is_dup[i] =
            crossed_out(m->in.t5_flags.is_dup[i], is_free_t5(m, i), is_alive);
        m->is_t5_alive[i] = is_alive & (m->in.t5_extra.tight[i] != 0);
    }
}

HR_KERNEL(cross_flag_pls, struct cross_clean, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.pls.rows.count))
        m->out.pls_flags.is_dup[i] =
            crossed_out(m->in.pls_flags.is_dup[i], is_live_quad(m, i), m->is_pls_alive[i]);
}
