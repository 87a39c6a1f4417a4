/* Pixel quintuplets: a pLS and a quintuplet, neither of them a duplicate. */
#include "seeded.kernel.h"

HR_KERNEL(pt5_offer_quintuplets, struct seeded, m)
{
    HR_EACH_EVENT (span, m->pieces) {
        if (is_inconsistent(&m->search, span.event))
            continue;
        HR_EACH (t5, span)
            if (!m->in.t5_flags.is_dup[t5])
                offer_piece(m, span.event, t5);
    }
}

HR_KERNEL(pt5_describe_quintuplets, struct seeded, m)
{
    HR_EACH (place, hr_block_share(pieces_offered(m))) {
        struct doublet at[5];
        load_piece(m, m->search.index.rows[place], at, 5);
        describe_piece(m, place, t5_limits_of(at).seed);
    }
}

/* From the straight line through the seed's two points. */
HR_FUNCTION float pt5_rz_residual(const struct seeded *m, const struct seed *seed, size_t t5,
                                  const struct doublet at[5])
{
    const float slope = (seed->last_z - seed->first_z) / radial_length(seed);
    float sum = 0;
    HR_UNROLLED (i, 5) {
        const float dz = at[i].z - seed->first_z, dr = at[i].r - length_of(seed->first);
        const float miss = is_in_disc(at[i]) ? dr - dz / slope : dz - slope * dr;
        sum += seed_rz_term(miss, at[i], drdz_in_piece(m, t5, i));
    }
    return finite_score(hr_sqrt(sum));
}

HR_FUNCTION bool pt5_passes(const struct seeded *m, const struct seed *seed, size_t t5)
{
    struct doublet at[5];
    load_piece(m, t5, at, 5);
    if (!seed_curvature_agrees(seed, at, circle_through(at[0].at, at[1].at, at[2].at).radius))
        return false;
    const struct seed_limits limits = t5_limits_of(at).seed;
    const float *fitted = m->in.t5_extra.circle[t5];
    const struct circle circle = {{fitted[0], fitted[1]}, fitted[2]};
    if (circle.radius * GEV_PER_CM < NO_FIT_PT && inward_chi2(seed, circle) >= limits.inward)
        return false;
    return !is_fit_cut(m, seed) || (pt5_rz_residual(m, seed, t5, at) < limits.rz &&
                                    outward_chi2(m, seed, t5, 5) < limits.rphi);
}

HR_KERNEL(pt5_test, struct seeded, m)
{
    const struct search_list *pairs = &m->search.list;
    HR_EACH (i, hr_block_share(pairs->rows.count))
        pairs->counts[i] = pt5_passes(m, &m->seeds[pairs->seekers[i]], pairs->partners[i]);
}

HR_KERNEL(pt5_fill, struct seeded, m)
{
    HR_EACH_EVENT (span, m->out.pt5.rows) {
        HR_EACH (i, span) {
            const uint32_t pls = m->search.list.seekers[i], t5 = m->search.list.partners[i];
            m->out.pt5.score[i] = outward_chi2(m, &m->seeds[pls], t5, 5);
            store_seeded_hits(m, m->out.pt5.hits[i], i, span.event, 5);
            m->out.pt5.is_dup[i] = 0;
            m->out.pt5_extra.pls[i] = pls - m->in.pls_extra.rows.offsets[span.event];
            m->out.pt5_extra.t5[i] = t5 - m->pieces.offsets[span.event];
            hr_atomic_or(&m->is_piece_used[t5], 1);
        }
    }
}

HR_KERNEL(pt5_mark_quintuplets, struct seeded, m)
{
    HR_EACH_SIMD (t5, hr_block_share(m->pieces.count))
        m->out.t5.part_of_pt5[t5] = (uint8_t)m->is_piece_used[t5];
}
