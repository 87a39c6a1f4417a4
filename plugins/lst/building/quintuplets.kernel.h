/* Quintuplets: a triplet seeks among those that start at its last mini-doublet. Adjacent triplets
 * that differ only in their last hit, within one layer, are a family. Its head stands for it in the
 * tests that end at the fourth hit, which in a jet saves nine tenths of them. */
#include "quintuplet_fit.kernel.h"
#include "search.kernel.h"
#include "tracklet.kernel.h"

enum { T5_CHUNK = 8, LARGEST_FAMILY = 64 };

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
        lst_t5_extra_out t5_extra;
    } out;
    hr_problem cut_down, inconsistent;

    struct doublets doublets;
    const uint32_t (*md_of)[3]; /* by triplet */
    uint32_t *bin_of;
    struct search search;
    float *inner_radius;   /* by triplet, like the next */
    uint32_t *family_size; /* of a head */
    struct {
        float *x, *y;
        float *discs; /* among the last two hits; negative if the fourth is a long strip in one */
    } fourth;
    uint32_t has_fifth; /* 0 while heads are tested, then 1 */
    bool asks_if_tight; /* rather than whether it passes in r-z */
};

HR_FUNCTION bool t5_are_family(const struct quintuplets *m, size_t a, size_t b)
{
    const uint32_t *first = m->md_of[a], *second = m->md_of[b];
    return (first[0] == second[0]) & (first[1] == second[1]) &
           (m->doublets.table[first[2]].layer == m->doublets.table[second[2]].layer);
}

/* A family ends at every 64th row of an event, so that no thread counts for long. */
HR_KERNEL(t5_find_families, struct quintuplets, m)
{
    HR_EACH_EVENT (span, m->in.t3.rows) {
        HR_EACH (i, span) {
            const bool may_follow = (i - span.first) % LARGEST_FAMILY > 0;
            const bool is_head = !may_follow || !t5_are_family(m, i - 1, i);
            m->bin_of[i] = is_head ? m->md_of[i][0] : UINT32_MAX;
        }
    }
}

HR_FUNCTION uint32_t t5_heads(const struct quintuplets *m)
{
    return m->search.index.starts[m->in.md.rows.count];
}

HR_KERNEL(t5_describe_families, struct quintuplets, m)
{
    HR_EACH (place, hr_block_share(t5_heads(m))) {
        const uint32_t head = m->search.index.rows[place];
        const struct doublet *fourth = &m->doublets.table[m->md_of[head][1]];
        m->fourth.x[place] = fourth->at.x;
        m->fourth.y[place] = fourth->at.y;
        const float discs =
            (float)(is_in_disc(*fourth) + is_in_disc(m->doublets.table[m->md_of[head][2]]));
        m->fourth.discs[place] = is_disc_2s(layer_of(*fourth)) ? -1 : discs;
        uint32_t end = head + 1;
        while (end < m->in.t3.rows.count && m->bin_of[end] == UINT32_MAX)
            end++;
        m->family_size[head] = end - head;
    }
}

/* A quintuplet starts in layer 1 or 2, or in disc 1. */
HR_KERNEL(t5_describe_seekers, struct quintuplets, m)
{
    const struct doublet *table = m->doublets.table;
    const float least_radius = 0.95f * m->cut.pt[0] / GEV_PER_CM;
    HR_EACH (i, hr_block_share(m->in.t3.rows.count)) {
        const uint32_t *md = m->md_of[i];
        if (table[md[0]].layer > 2 && table[md[0]].layer != (float)LST_FIRST_DISC)
            continue;
        m->inner_radius[i] =
            circle_through(table[md[0]].at, table[md[1]].at, table[md[2]].at).radius;
        if (m->inner_radius[i] >= least_radius)
            want_range(&m->search, i, &m->search.index.starts[md[2]]);
    }
}

/* The cut on curvature, a little wide. After a long strip, all pass. */
HR_FUNCTION bool t5_may_follow(const struct quintuplets *m, const struct doublet at[3],
                               float radius, size_t place)
{
    const float outer_discs = m->fourth.discs[place], rounding = 1e-3f;
    const uint32_t discs = discs_among(at, 3) + (uint32_t)(int32_t)hr_clamp(outer_discs, 0, 2);
    const struct curvature_errors errors =
        t5_curvature_errors(discs, at[0].layer, radius * GEV_PER_CM);
    const struct vector fourth = vector_of(m->fourth.x[place], m->fourth.y[place]);
    const float ratio = radius * curvature_through(at[1].at, at[2].at, fourth);
    const float inner = errors.inner + rounding;
    return (outer_discs < 0) |
           (((1 - errors.outer) * ratio < 1 + inner) & (1 - inner < (1 + errors.outer) * ratio));
}

HR_KERNEL(t5_sieve, struct quintuplets, m)
{
    const struct search_list *chunks = &m->search.list;
    HR_EACH (chunk, hr_block_share(chunks->rows.count)) {
        const uint32_t seeker = chunks->seekers[chunk];
        const float radius = m->inner_radius[seeker];
        const size_t first = chunks->partners[chunk];
        struct doublet at[3];
        HR_UNROLLED (i, 3)
            at[i] = m->doublets.table[m->md_of[seeker][i]];
        uint32_t passed = 0;
        HR_VECTOR (k, T5_CHUNK)
            passed |= bit_if(t5_may_follow(m, at, radius, first + k), k);
        sieve_chunk(&m->search, chunk, passed);
    }
}

HR_FUNCTION void t5_rows_of(const struct quintuplets *m, size_t pair, uint32_t md[5])
{
    const uint32_t *inner = m->md_of[m->search.list.seekers[pair]];
    const uint32_t *outer = m->md_of[m->search.list.partners[pair]];
    HR_UNROLLED (i, 5)
        md[i] = i < 3 ? inner[i] : outer[i - 2];
}

/* The first segment against one of the outer triplet's. Against its first, a head that passes
 * brings in its family; and the windows in r-z are those that the inner triplet has passed. */
HR_KERNEL(t5_test_tracklet, struct quintuplets, m)
{
    const struct search_list *pairs = &m->search.list;
    const float pt_cut = m->cut.pt[0];
    HR_EACH_TILE (tile, hr_block_share(pairs->rows.count)) {
        struct doublet_tile at[4];
        uint32_t reward[HR_TILE];
        for (size_t k = 0; k < HR_TILE; k++) {
            const uint32_t inner = pairs->seekers[item_in(tile, k)],
                           outer = pairs->partners[item_in(tile, k)];
            HR_UNROLLED (i, 2) {
                at[i].rows[k] = m->md_of[inner][i];
                at[2 + i].rows[k] = m->md_of[outer][m->has_fifth + (uint32_t)i];
            }
            reward[k] = m->has_fifth == 0 ? m->family_size[outer] : 1;
        }
        gather_doublets(&m->doublets, at, 4);
        HR_VECTOR (k, HR_TILE)
            pairs->counts[(size_t)tile.begin + k] =
                reward[k] * is_tracklet(doublet_in(&at[0], k), doublet_in(&at[1], k),
                                        doublet_in(&at[2], k), doublet_in(&at[3], k), pt_cut);
    }
}

struct t5_tile {
    struct doublet_tile at[5];
    float drdz[HR_TILE], weights[5][HR_TILE];
};

HR_FUNCTION void t5_gather(const struct quintuplets *m, struct t5_tile *pairs, hr_span tile,
                           bool with_weights)
{
    for (size_t k = 0; k < HR_TILE; k++) {
        uint32_t md[5];
        t5_rows_of(m, item_in(tile, k), md);
        HR_UNROLLED (i, 5) {
            pairs->at[i].rows[k] = md[i];
            pairs->weights[i][k] = with_weights ? m->in.md.weight[md[i]] : 0;
        }
        pairs->drdz[k] = m->geometry.drdz[m->in.md.module[md[1]]];
    }
    gather_doublets(&m->doublets, pairs->at, 5);
}

HR_FUNCTION void t5_load(struct quintuplet *q, struct t5_tile *pairs, size_t lane)
{
    HR_UNROLLED (i, 5) {
        q->at[i] = doublet_in(&pairs->at[i], lane);
        q->weights[i] = pairs->weights[i][lane];
    }
    q->drdz = pairs->drdz[lane];
    q->inner = circle_through(q->at[0].at, q->at[1].at, q->at[2].at);
}

HR_KERNEL(t5_test_rz, struct quintuplets, m)
{
    HR_EACH_TILE (tile, hr_block_share(m->search.list.rows.count)) {
        struct t5_tile pairs;
        struct helix_tile helices;
        struct target_tile targets[3];
        t5_gather(m, &pairs, tile, false);
        HR_VECTOR (k, HR_TILE) {
            struct quintuplet q;
            t5_load(&q, &pairs, k);
            t5_aim(&q, &helices, targets, k);
        }
        HR_UNROLLED (i, 3)
            if (i < 2 || m->has_fifth)
                measure_misses(&helices, &targets[i]);
        HR_VECTOR (k, HR_TILE) {
            struct quintuplet q;
            t5_load(&q, &pairs, k);
            const struct rz_verdict verdict = t5_judge_in_rz(&q, m->has_fifth, targets, k);
            m->search.list.counts[(size_t)tile.begin + k] =
                (m->asks_if_tight & verdict.is_tight) | (!m->asks_if_tight & verdict.passes);
        }
    }
}

/* The cuts that are left remove few. */
HR_KERNEL(t5_test_rest, struct quintuplets, m)
{
    const float pt_cut = m->cut.pt[0];
    HR_EACH_TILE (tile, hr_block_share(m->search.list.rows.count)) {
        struct t5_tile pairs;
        t5_gather(m, &pairs, tile, true);
        HR_VECTOR (k, HR_TILE) {
            struct quintuplet q;
            t5_load(&q, &pairs, k);
            m->search.list.counts[(size_t)tile.begin + k] =
                points_at(q.at[0], q.at[1], q.at[3], true, pt_cut) & t5_curvatures_agree(&q) &
                t5_fits_circle(&q);
        }
    }
}

HR_FUNCTION void t5_store_fits(const struct quintuplets *m, size_t row, const struct quintuplet *q)
{
    const lst_t5_out *t5 = &m->out.t5;
    const lst_t5_extra_out *extra = &m->out.t5_extra;
    const struct doublet landmark = either_doublet(is_innermost(q->at[0]), q->at[1], q->at[0]);
    const struct circle circle = t5_fit_circle(q);
    t5->eta[row] = hr_eta(landmark.r, landmark.z);
    t5->phi[row] = landmark.phi;
    t5->score[row] = t5_anchor_chi2(q, circle);
    extra->circle[row][0] = circle.centre.x;
    extra->circle[row][1] = circle.centre.y;
    extra->circle[row][2] = circle.radius;
    extra->pt[row] = q->inner.radius * GEV_PER_CM;
    extra->first_phi[row] = q->at[0].phi;
    extra->last_eta[row] = hr_eta(q->at[4].r, q->at[4].z);
}

/* The hits that are not anchors add to the score. */
HR_FUNCTION float t5_other_chi2(const lst_md *md, const uint32_t rows[5], const float fitted[3])
{
    const struct circle circle = {{fitted[0], fitted[1]}, fitted[2]};
    float chi2 = 0;
    HR_UNROLLED (i, 5) {
        const struct vector hit = vector_of(md->other_x[rows[i]], md->other_y[rows[i]]);
        chi2 += rphi_term(hit, md->other_weight[rows[i]], circle);
    }
    return chi2;
}

HR_KERNEL(t5_fill_fits, struct quintuplets, m)
{
    HR_EACH_TILE (tile, hr_block_share(m->out.t5.rows.count)) {
        struct t5_tile pairs;
        t5_gather(m, &pairs, tile, true);
        HR_EACH_LANE (i, k, tile) {
            struct quintuplet q;
            t5_load(&q, &pairs, k);
            t5_store_fits(m, i, &q);
        }
    }
}

HR_KERNEL(t5_fill_parts, struct quintuplets, m)
{
    const lst_t5_out *t5 = &m->out.t5;
    const lst_t5_extra_out *extra = &m->out.t5_extra;
    const struct doublet *table = m->doublets.table;
    HR_EACH_EVENT (span, t5->rows) {
        const uint32_t first_md = m->in.md.rows.offsets[span.event];
        const uint32_t first_t3 = m->in.t3.rows.offsets[span.event];
        HR_EACH (i, span) {
            uint32_t md[5];
            t5_rows_of(m, i, md);
            t5->module[i] = m->in.md.module[md[0]];
            t5->score[i] =
                finite_score(t5->score[i] + t5_other_chi2(&m->in.md, md, extra->circle[i]));
            copy_hits(t5->hits[i], &m->in.md, md, 5);
            t5->part_of_pt5[i] = 0;
            t5->is_dup[i] = 0;
            HR_UNROLLED (j, 5)
                extra->md[i][j] = md[j] - first_md;
            extra->tight[i] = (uint8_t)m->search.list.counts[i];
            extra->charge[i] =
                (int8_t)charge_through(table[md[0]].at, table[md[1]].at, table[md[2]].at);
            extra->t3[i][0] = m->search.list.seekers[i] - first_t3;
            extra->t3[i][1] = m->search.list.partners[i] - first_t3;
        }
    }
}
