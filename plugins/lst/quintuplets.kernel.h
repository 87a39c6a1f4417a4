/* Quintuplets: a triplet seeks among those that start at its last mini-doublet. */
#include "quintuplet_fit.kernel.h"
#include "search.kernel.h"
#include "tracklet.kernel.h"

enum { T5_CHUNK = 8 };

struct quintuplets {
    uint64_t max_pairs;
    uint32_t max_rows;
    lst_geometry geometry;
    lst_pt_cut cut;
    struct {
        lst_md md;
        lst_t3 t3;
    } in;
    struct {
        lst_t5_out t5;
        lst_t5_extra_out extra;
    } out;
    hr_problem cut_down, mismatched;

    struct doublets doublets;
    const uint32_t (*md_of)[3]; /* by triplet */
    uint32_t *bin_of;
    struct search search;
    float *inner_radius;    /* by triplet */
    uint32_t third, fourth; /* the places of the tracklet under test */
};

HR_KERNEL(t5_bin_triplets, struct quintuplets, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.t3.rows.count))
        m->bin_of[i] = m->md_of[i][0];
}

HR_KERNEL(t5_describe_triplets, struct quintuplets, m)
{
    const struct doublet *table = m->doublets.table;
    const float least_radius = 0.95f * m->cut.pt[0] / GEV_PER_CM;
    HR_EACH (i, hr_block_share(m->in.t3.rows.count)) {
        const uint32_t *md = m->md_of[i];
        const uint32_t layer = layer_of(table[md[0]]);
        if (layer > 2 && layer != LST_FIRST_DISC)
            continue;
        m->inner_radius[i] =
            circle_through(table[md[0]].at, table[md[1]].at, table[md[2]].at).radius;
        if (m->inner_radius[i] >= least_radius)
            want_range(&m->search, i, &m->search.index.starts[md[2]]);
    }
}

HR_KERNEL(t5_sieve, struct quintuplets, m)
{
    HR_EACH (chunk, hr_block_share(m->search.list.rows.count))
        sieve_chunk(&m->search, chunk, UINT32_MAX);
}

HR_FUNCTION void t5_rows_of(const struct quintuplets *m, size_t pair, uint32_t md[5])
{
    const uint32_t *inner = m->md_of[m->search.list.seekers[pair]];
    const uint32_t *outer = m->md_of[m->search.list.partners[pair]];
    HR_UNROLLED (i, 5)
        md[i] = i < 3 ? inner[i] : outer[i - 2];
}

HR_KERNEL(t5_test_tracklet, struct quintuplets, m)
{
    const struct doublet *table = m->doublets.table;
    const float pt_cut = m->cut.pt[0];
    HR_EACH_TILE (tile, hr_block_share(m->search.list.rows.count)) {
        struct doublet a[HR_TILE], b[HR_TILE], c[HR_TILE], d[HR_TILE];
        HR_EACH_LOOK_UP (k, tile) {
            const uint32_t *inner = m->md_of[m->search.list.seekers[tile.begin + k]];
            const uint32_t *outer = m->md_of[m->search.list.partners[tile.begin + k]];
            a[k] = table[inner[0]];
            b[k] = table[inner[1]];
            c[k] = table[outer[m->third]];
            d[k] = table[outer[m->third + 1]];
        }
        HR_EACH_LANE (i, k, tile)
            m->search.list.counts[i] = is_tracklet(a[k], b[k], c[k], d[k], pt_cut);
    }
}

HR_KERNEL(t5_test_fits, struct quintuplets, m)
{
    HR_EACH (pair, hr_block_share(m->search.list.rows.count)) {
        uint32_t md[5];
        t5_rows_of(m, pair, md);
        const struct quintuplet q = quintuplet_of(&m->doublets, md);
        m->search.list.counts[pair] =
            t5_curvatures_agree(&q) && t5_quality_in_rz(&q) != T5_BAD && t5_fits_circle(&q);
    }
}

HR_FUNCTION void t5_store(const struct quintuplets *m, size_t row, const uint32_t md[5])
{
    const lst_t5_out *t5 = &m->out.t5;
    const lst_t5_extra_out *extra = &m->out.extra;
    const struct quintuplet q = quintuplet_of(&m->doublets, md);
    const struct doublet landmark = landmark_of(q.at[0], q.at[1]);
    const struct circle circle = t5_fit_circle(&q);
    t5->module[row] = m->in.md.module[md[0]];
    t5->eta[row] = eta_of(landmark.r, landmark.z);
    t5->phi[row] = landmark.phi;
    t5->score[row] =
        finite_score(t5_anchor_chi2(&q, circle) + t5_other_chi2(&m->doublets, md, circle));
    copy_hits(t5->hits[row], &m->in.md, md, 5);
    t5->part_of_pt5[row] = 0;
    t5->is_dup[row] = 0;

    extra->tight[row] = t5_quality_in_rz(&q) == T5_TIGHT;
    extra->circle[row][0] = circle.centre.x;
    extra->circle[row][1] = circle.centre.y;
    extra->circle[row][2] = circle.radius;
    extra->pt[row] = q.inner.radius * GEV_PER_CM;
    extra->charge[row] = (int8_t)t5_charge(&q);
    extra->first_phi[row] = q.at[0].phi;
    extra->last_eta[row] = eta_of(q.at[4].r, q.at[4].z);
}

HR_KERNEL(t5_fill, struct quintuplets, m)
{
    const lst_t5_extra_out *extra = &m->out.extra;
    HR_EACH_EVENT (span, extra->rows) {
        const uint32_t first_md = m->in.md.rows.offsets[span.event];
        const uint32_t first_t3 = m->in.t3.rows.offsets[span.event];
        HR_EACH (i, span) {
            uint32_t md[5];
            t5_rows_of(m, i, md);
            t5_store(m, i, md);
            HR_UNROLLED (j, 5)
                extra->md[i][j] = md[j] - first_md;
            extra->t3[i][0] = m->search.list.seekers[i] - first_t3;
            extra->t3[i][1] = m->search.list.partners[i] - first_t3;
        }
    }
}
