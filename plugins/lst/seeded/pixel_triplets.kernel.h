/* Pixel triplets: a pLS that is no duplicate and a triplet, neither of them in any pT5. */
#include "seeded.kernel.h"

HR_KERNEL(pt3_mark_used, struct seeded, m)
{
    HR_EACH_EVENT (span, m->in.pt5_extra.rows) {
        if (is_inconsistent(&m->search, span.event))
            continue;
        HR_EACH (pt5, span) {
            hr_atomic_or(&m->is_pls_used[m->pls_of_pt5[pt5]], 1);
            HR_UNROLLED (i, 2)
                hr_atomic_or(&m->is_piece_used[m->t3_of_t5[m->t5_of_pt5[pt5]][i]], 1);
        }
    }
}

/* A triplet must start in layer or disc 1 or 2, with two PS modules. */
HR_FUNCTION bool pt3_may_take(const struct seeded *m, size_t t3)
{
    const uint32_t *md = rows_of_piece(m, t3);
    const uint32_t first = layer_of(m->doublets.table[md[0]]);
    const uint32_t depth = is_disc(first) ? first - LST_FIRST_DISC + 1 : first;
    return (depth <= 2) & !is_2s(layer_of(m->doublets.table[md[1]])) & !m->is_piece_used[t3];
}

HR_KERNEL(pt3_offer_triplets, struct seeded, m)
{
    HR_EACH_EVENT (span, m->pieces) {
        if (is_inconsistent(&m->search, span.event))
            continue;
        HR_EACH (t3, span)
            if (pt3_may_take(m, t3))
                offer_piece(m, span.event, t3);
    }
}

HR_KERNEL(pt3_describe_triplets, struct seeded, m)
{
    HR_EACH (place, hr_block_share(pieces_offered(m))) {
        struct doublet at[3];
        load_piece(m, m->search.index.rows[place], at, 3);
        describe_piece(m, place, pt3_limits_of(at));
    }
}

/* From the seed's helix. */
HR_FUNCTION float pt3_rz_residual(const struct seeded *m, const struct seed *seed, size_t t3,
                                  const struct doublet at[3])
{
    const struct helix helix =
        helix_from(seed->last, seed->last_z, seed->forward, seed->charge, seed->pt, seed->slope);
    float sum = 0;
    for (int i = 0; i < 3; i++) {
        const float miss = is_in_disc(at[i]) ? helix_miss_in_r(helix, at[i].r, at[i].z)
                                             : helix_miss_in_z(helix, at[i].r, at[i].z);
        sum += seed_rz_term(miss, at[i], drdz_in_piece(m, t3, i));
    }
    return finite_score(hr_sqrt(sum));
}

/* The sieve has made the whole cut in r-phi. */
HR_FUNCTION bool pt3_passes(const struct seeded *m, const struct seed *seed, size_t t3)
{
    struct doublet at[3];
    load_piece(m, t3, at, 3);
    const struct circle circle = circle_through(at[0].at, at[1].at, at[2].at);
    if (!seed_curvature_agrees(seed, at, circle.radius))
        return false;
    const struct seed_limits limits = pt3_limits_of(at);
    return !is_fit_cut(m, seed) || (inward_chi2(seed, circle) < limits.inward &&
                                    pt3_rz_residual(m, seed, t3, at) < limits.rz);
}

HR_KERNEL(pt3_test, struct seeded, m)
{
    const struct search_list *pairs = &m->search.list;
    HR_EACH (i, hr_block_share(pairs->rows.count))
        pairs->counts[i] = pt3_passes(m, &m->seeds[pairs->seekers[i]], pairs->partners[i]);
}

HR_FUNCTION void pt3_store(const struct seeded *m, size_t row, uint32_t event)
{
    const lst_pt3_out *pt3 = &m->out.pt3;
    const lst_pt3_extra_out *extra = &m->out.pt3_extra;
    const uint32_t pls = m->search.list.seekers[row], t3 = m->search.list.partners[row];
    const struct seed *seed = &m->seeds[pls];
    struct doublet at[3];
    load_piece(m, t3, at, 3);
    const struct circle circle = circle_through(at[0].at, at[1].at, at[2].at);
    const struct doublet landmark = is_innermost(at[0]) ? at[1] : at[0];

    pt3->first_layer[row] = (uint8_t)layer_of(at[0]);
    pt3->score[row] = outward_chi2(m, seed, t3, 3) + inward_chi2(seed, circle);
    store_seeded_hits(m, pt3->hits[row], row, event, 3);
    pt3->is_dup[row] = 0;
    extra->pls[row] = pls - m->in.pls_extra.rows.offsets[event];
    extra->t3[row] = t3 - m->pieces.offsets[event];
    extra->pt[row] = circle.radius * GEV_PER_CM;
    extra->eta[row] = hr_eta(landmark.r, landmark.z);
    extra->phi[row] = landmark.phi;
}

HR_KERNEL(pt3_fill, struct seeded, m)
{
    HR_EACH_EVENT (span, m->out.pt3.rows)
        HR_EACH (i, span)
            pt3_store(m, i, span.event);
}
