/* Triplets: a segment seeks among those that start at its outer mini-doublet. */
#include "limits.kernel.h"
#include "pointing.kernel.h"
#include "search.kernel.h"

enum { T3_CHUNK = 8 };

struct triplets {
    uint64_t max_pairs;
    uint32_t max_rows;
    lst_geometry geometry;
    lst_pt_cut cut;
    struct {
        lst_md md;
        lst_ls ls;
    } in;
    struct {
        lst_t3_out t3;
    } out;
    hr_problem cut_down, inconsistent;

    struct doublets doublets;
    const uint32_t (*md_of)[2]; /* by segment */
    uint32_t *bin_of;
    struct search search;
    struct {
        float *r, *z, *layer;
    } last;
};

HR_KERNEL(t3_bin_segments, struct triplets, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.ls.rows.count))
        m->bin_of[i] = m->md_of[i][0];
}

HR_KERNEL(t3_describe_segments, struct triplets, m)
{
    const hr_bins index = m->search.index;
    HR_EACH (i, hr_block_share(m->in.ls.rows.count)) {
        want_range(&m->search, i, &index.starts[m->md_of[i][1]]);
        const struct doublet *last = &m->doublets.table[m->md_of[index.rows[i]][1]];
        m->last.r[i] = last->r;
        m->last.z[i] = last->z;
        m->last.layer[i] = last->layer;
    }
}

/* The first test in full: the three hits lie on a line in r-z. */
HR_FUNCTION bool t3_is_straight(const struct triplets *m, struct doublet a, struct doublet b,
                                size_t place)
{
    const float dr = m->last.r[place] - a.r, dz = m->last.z[place] - a.z;
    const float limit = t3_residual_limit(a.layer, b.layer, m->last.layer[place]);
    return hr_abs((b.z - a.z) * dr - dz * (b.r - a.r)) < limit * hr_abs(dr);
}

HR_KERNEL(t3_sieve, struct triplets, m)
{
    const struct search_list *chunks = &m->search.list;
    HR_EACH (chunk, hr_block_share(chunks->rows.count)) {
        const uint32_t *md = m->md_of[chunks->seekers[chunk]];
        const struct doublet a = m->doublets.table[md[0]], b = m->doublets.table[md[1]];
        const size_t first = chunks->partners[chunk];
        uint32_t passed = 0;
        HR_VECTOR (k, T3_CHUNK)
            passed |= bit_if(t3_is_straight(m, a, b, first + k), k);
        sieve_chunk(&m->search, chunk, passed);
    }
}

/* Among discs, either end of the middle strip will do. */
HR_FUNCTION bool t3_is_smooth(struct doublet a, struct doublet b, struct doublet c, float pt_cut)
{
    const struct vector chord = minus(c.at, a.at);
    const float beta = segment_bend(a, b) - angle_between(a.at, chord);
    const float at_one_end = beta + bend_in_disc(a, b, turn_to_strip_end(b, 1));
    const float at_other_end = beta + bend_in_disc(a, b, turn_to_strip_end(b, -1));
    const float at_best_end = hr_min(hr_abs(at_one_end), hr_abs(at_other_end));
    const float least = is_in_disc(a) ? at_best_end : hr_abs(beta);
    return least < inner_beta_limit(a, b, length_of(chord), pt_cut);
}

HR_FUNCTION bool t3_passes(struct doublet a, struct doublet b, struct doublet c, float pt_cut)
{
    const bool can_point = !is_2s(layer_of(a)) & !is_2s(layer_of(c));
    return points_at(a, b, c, can_point, pt_cut) & t3_is_smooth(a, b, c, pt_cut);
}

HR_KERNEL(t3_test, struct triplets, m)
{
    const struct search_list *pairs = &m->search.list;
    const float pt_cut = m->cut.pt[0];
    HR_EACH_TILE (tile, hr_block_share(pairs->rows.count)) {
        struct doublet_tile at[3];
        for (size_t k = 0; k < HR_TILE; k++) {
            const uint32_t *inner = m->md_of[pairs->seekers[item_in(tile, k)]];
            at[0].rows[k] = inner[0];
            at[1].rows[k] = inner[1];
            at[2].rows[k] = m->md_of[pairs->partners[item_in(tile, k)]][1];
        }
        gather_doublets(&m->doublets, at, 3);
        HR_VECTOR (k, HR_TILE)
            pairs->counts[(size_t)tile.begin + k] = t3_passes(
                doublet_in(&at[0], k), doublet_in(&at[1], k), doublet_in(&at[2], k), pt_cut);
    }
}

HR_KERNEL(t3_fill, struct triplets, m)
{
    const lst_t3_out *t3 = &m->out.t3;
    HR_EACH_EVENT (span, t3->rows) {
        const uint32_t first_md = m->in.md.rows.offsets[span.event];
        HR_EACH (i, span) {
            const uint32_t *inner = m->md_of[m->search.list.seekers[i]];
            const uint32_t md[3] = {inner[0], inner[1], m->md_of[m->search.list.partners[i]][1]};
            copy_hits(t3->hits[i], &m->in.md, md, 3);
            HR_UNROLLED (j, 3)
                t3->md[i][j] = md[j] - first_md;
        }
    }
}
