/* Pixel line segments: the seeds whose pT may be above the cut. */
#include "seed.kernel.h"

struct pixel_segments {
    lst_pt_cut cut;
    struct {
        lst_seeds seeds;
    } in;
    struct {
        lst_pls_out pls;
        lst_pls_extra_out pls_extra;
    } out;
    hr_problem unusable_seed;

    uint32_t *counts, *extra_counts; /* by seed */
    float *eta, *phi, *score, *pt;
};

HR_KERNEL(pls_choose, struct pixel_segments, m)
{
    const lst_seeds *s = &m->in.seeds;
    const float pt_cut = m->cut.pt[0];
    HR_EACH_EVENT (span, s->rows) {
        uint32_t unsound = 0;
        HR_EACH_SIMD (i, span) {
            const struct seed seed = seed_at(s, i);
            const float slope = s->pz[i] / hr_hypot(s->px[i], s->py[i]);
            const bool is_sound = is_seed_sound(s, i);
            m->counts[i] = m->extra_counts[i] = is_sound & (seed.pt > pt_cut - 2 * seed.pt_error);
            m->eta[i] = hr_eta(seed.pt, s->last_pz[i]);
            m->phi[i] = hr_atan2(s->last_py[i], s->last_px[i]);
            m->score[i] = square(seed.first_z + radial_length(&seed) * slope - seed.last_z);
            m->pt[i] = seed.pt;
            unsound += !is_sound;
        }
        hr_report(m->unusable_seed, span.event, unsound);
    }
}

HR_FUNCTION void pls_store(const struct pixel_segments *m, size_t row, size_t i,
                           uint32_t first_seed)
{
    const lst_pls_out *pls = &m->out.pls;
    const uint32_t *hits = m->in.seeds.hits[i];
    const bool is_quad = m->in.seeds.n_hits[i] == LST_PLS_HITS;
    /* CMSSW's order, which matters to duplicate removal. */
    const uint32_t reordered[LST_PLS_HITS] = {hits[0], hits[2], hits[1], hits[is_quad ? 3 : 2]};
    __builtin_memcpy(pls->hits[row], reordered, sizeof reordered);
    pls->eta[row] = m->eta[i];
    pls->phi[row] = m->phi[i];
    pls->score[row] = finite_score(m->score[i]);
    pls->is_quad[row] = is_quad;
    pls->is_dup[row] = 0;
    m->out.pls_extra.seed[row] = (uint32_t)i - first_seed;
    m->out.pls_extra.pt[row] = m->pt[i];
    m->out.pls_extra.charge[row] = m->in.seeds.charge[i];
}

HR_KERNEL(pls_fill, struct pixel_segments, m)
{
    HR_EACH_EVENT (span, m->in.seeds.rows)
        HR_EACH (i, span)
            if (m->counts[i + 1] > m->counts[i])
                pls_store(m, m->counts[i], i, span.first);
}
