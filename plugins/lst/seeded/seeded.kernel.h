/* What pT5 and pT3 share: a pLS seeks, in the modules that the pixel map gives it, pieces whose
 * first three mini-doublets continue it. Each of the two adds cuts of its own. */
#ifndef PLUGINS_LST_SEEDED_KERNEL_H
#define PLUGINS_LST_SEEDED_KERNEL_H

#include "../building/limits.kernel.h"
#include "../building/search.kernel.h"
#include "seed.kernel.h"

enum { SEEDED_CHUNK = 8 };

/* Each stage declares only the members that it uses. */
struct seeded {
    uint64_t max_pairs;
    uint32_t max_rows;
    lst_geometry geometry;
    lst_pixel_map pixel_map;
    lst_module_lists lists;
    lst_pt_cut cut;
    struct {
        lst_seeds seeds;
        lst_pls_extra pls_extra;
        lst_dup_flags pls_flags, t5_flags;
        lst_md md;
        lst_t3 t3;
        lst_t5 t5;
        lst_t5_extra t5_extra;
        lst_pt5_extra pt5_extra;
    } in;
    struct {
        lst_pt5_out pt5;
        lst_pt5_extra_out pt5_extra;
        lst_t5_out t5;
        lst_pt3_out pt3;
        lst_pt3_extra_out pt3_extra;
    } out;
    hr_problem cut_down, inconsistent;

    struct doublets doublets;
    const uint32_t *seed_of; /* by pLS, like the next two */
    struct seed *seeds;
    uint32_t *is_pls_used;

    hr_rows pieces;
    uint32_t piece_length;
    const uint32_t *md_of; /* piece_length for each piece */
    uint32_t *is_piece_used, *bin_of;
    const uint32_t *pls_of_pt5, *t5_of_pt5, (*t3_of_t5)[2];

    struct search search;
    struct {
        float *x[3], *y[3], *weight[3];
        float *rphi_limit;
    } anchors;
};

HR_FUNCTION const uint32_t *rows_of_piece(const struct seeded *m, size_t piece)
{
    return &m->md_of[piece * m->piece_length];
}

HR_FUNCTION void load_piece(const struct seeded *m, size_t piece, struct doublet *doublets,
                            int count)
{
    HR_UNROLLED (i, count)
        doublets[i] = m->doublets.table[rows_of_piece(m, piece)[i]];
}

HR_FUNCTION void offer_piece(const struct seeded *m, uint32_t event, size_t piece)
{
    const uint32_t module = module_of(&m->doublets, rows_of_piece(m, piece)[0]);
    m->bin_of[piece] = event * m->geometry.rows.count + module;
}

HR_KERNEL(seeded_describe_seeds, struct seeded, m)
{
    HR_EACH_EVENT (span, m->in.pls_extra.rows) {
        if (is_inconsistent(&m->search, span.event))
            continue;
        HR_EACH (pls, span) {
            const uint32_t i = m->seed_of[pls];
            if (m->in.pls_flags.is_dup[pls] || m->is_pls_used[pls] ||
                !is_seed_sound(&m->in.seeds, i))
                continue;
            const struct seed seed = seed_at(&m->in.seeds, i);
            const int32_t row = seed_map_row(&m->in.seeds, i, &seed);
            m->seeds[pls] = seed;
            if (row >= 0)
                want_range(&m->search, pls, m->pixel_map.modules[row]);
        }
    }
}

HR_FUNCTION uint32_t pieces_offered(const struct seeded *m)
{
    return m->search.index.starts[(size_t)m->pieces.events * m->geometry.rows.count];
}

HR_FUNCTION void describe_piece(const struct seeded *m, size_t place, struct seed_limits limits)
{
    const uint32_t *md = rows_of_piece(m, m->search.index.rows[place]);
    HR_UNROLLED (i, 3) {
        m->anchors.x[i][place] = m->doublets.table[md[i]].at.x;
        m->anchors.y[i][place] = m->doublets.table[md[i]].at.y;
        m->anchors.weight[i][place] = m->in.md.weight[md[i]];
    }
    m->anchors.rphi_limit[place] = limits.rphi;
}

/* Whether chi2 are cut. CMSSW goes by the seed's pT at the beam line for a pT5. */
HR_FUNCTION bool is_fit_cut(const struct seeded *m, const struct seed *seed)
{
    return (m->piece_length == 5 ? seed->circle.radius * GEV_PER_CM : seed->pt) < NO_FIT_PT;
}

/* The first three terms of the chi2 against the seed's circle must not be too much already. */
HR_KERNEL(seeded_sieve, struct seeded, m)
{
    const struct search_list *chunks = &m->search.list;
    HR_EACH (chunk, hr_block_share(chunks->rows.count)) {
        const struct seed *seed = &m->seeds[chunks->seekers[chunk]];
        const struct circle circle = seed->circle;
        const size_t first = chunks->partners[chunk];
        uint32_t passed = 0;
        HR_VECTOR (k, SEEDED_CHUNK) {
            const size_t place = first + k;
            float chi2 = 0;
            HR_UNROLLED (i, 3) {
                const struct vector hit = vector_of(m->anchors.x[i][place], m->anchors.y[i][place]);
                chi2 += rphi_term(hit, m->anchors.weight[i][place], circle);
            }
            passed |= bit_if(finite_score(chi2) < m->anchors.rphi_limit[place], k);
        }
        sieve_chunk(&m->search, chunk, is_fit_cut(m, seed) ? passed : UINT32_MAX);
    }
}

struct seeded_tile {
    float seeds[FIELDS_OF(struct seed)][HR_TILE];
    struct doublet_tile at[3];
};

HR_FUNCTION void gather_seeded(const struct seeded *m, struct seeded_tile *pairs, hr_span tile,
                               int count)
{
    uint32_t pls[HR_TILE];
    for (size_t k = 0; k < HR_TILE; k++) {
        const uint32_t *md = rows_of_piece(m, m->search.list.partners[item_in(tile, k)]);
        pls[k] = m->search.list.seekers[item_in(tile, k)];
        HR_UNROLLED (i, count)
            pairs->at[i].rows[k] = md[i];
    }
    gather(pairs->seeds, FIELDS_OF(struct seed), m->seeds, pls);
    gather_doublets(&m->doublets, pairs->at, count);
}

/* Each of these two tests the piece's first segment, and then its second. */

HR_KERNEL(seeded_test_pointing, struct seeded, m)
{
    const float pt_cut = m->cut.pt[0];
    HR_EACH_TILE (tile, hr_block_share(m->search.list.rows.count)) {
        struct seeded_tile pairs;
        uint32_t passes[2][HR_TILE];
        gather_seeded(m, &pairs, tile, 2);
        HR_VECTOR (i, 2) {
            HR_VECTOR (k, HR_TILE) {
                struct seed seed;
                load_lane(&seed, pairs.seeds, FIELDS_OF(struct seed), k);
                passes[i][k] = seed_points_at(&seed, doublet_in(&pairs.at[i], k), pt_cut);
            }
        }
        HR_EACH_LANE (pair, k, tile)
            m->search.list.counts[pair] = passes[0][k] & passes[1][k];
    }
}

HR_KERNEL(seeded_test_tracklets, struct seeded, m)
{
    const float pt_cut = m->cut.pt[0];
    HR_EACH_TILE (tile, hr_block_share(m->search.list.rows.count)) {
        struct seeded_tile pairs;
        uint32_t passes[2][HR_TILE];
        gather_seeded(m, &pairs, tile, 3);
        HR_VECTOR (i, 2) {
            HR_VECTOR (k, HR_TILE) {
                struct seed seed;
                load_lane(&seed, pairs.seeds, FIELDS_OF(struct seed), k);
                passes[i][k] = is_seeded_tracklet(&seed, doublet_in(&pairs.at[i], k),
                                                  doublet_in(&pairs.at[i + 1], k), pt_cut);
            }
        }
        HR_EACH_LANE (pair, k, tile)
            m->search.list.counts[pair] = passes[0][k] & passes[1][k];
    }
}

/* The seed's interval also covers the error of its pT. */
HR_FUNCTION bool seed_curvature_agrees(const struct seed *seed, const struct doublet at[3],
                                       float triplet_radius)
{
    const struct curvature_errors errors =
        SEED_CURVATURE_ERRORS[discs_among(at, 3)][seed->pt > HIGH_PT];
    const float least = hr_min((1 - errors.inner) / seed->pt, 1 / (seed->pt + seed->pt_error));
    const float most = hr_max((1 + errors.inner) / seed->pt, 1 / (seed->pt - seed->pt_error));
    const float triplet_pt = triplet_radius * GEV_PER_CM;
    return least < (1 + errors.outer) / triplet_pt && (1 - errors.outer) / triplet_pt < most;
}

/* The anchors of a piece against the seed's circle. */
HR_FUNCTION float outward_chi2(const struct seeded *m, const struct seed *seed, size_t piece,
                               int count)
{
    const uint32_t *md = rows_of_piece(m, piece);
    float chi2 = 0;
    HR_UNROLLED (i, count)
        chi2 += rphi_term(m->doublets.table[md[i]].at, m->in.md.weight[md[i]], seed->circle);
    return finite_score(chi2);
}

HR_FUNCTION float drdz_in_piece(const struct seeded *m, size_t piece, int i)
{
    return m->geometry.drdz[module_of(&m->doublets, rows_of_piece(m, piece)[i])];
}

/* Numbers above all rows of hits stand for the pLS. A triplet repeats its third. */
HR_FUNCTION void store_seeded_hits(const struct seeded *m, uint32_t *hits, size_t pair,
                                   uint32_t event, int count)
{
    const uint32_t pls = m->search.list.seekers[pair];
    const uint32_t first = HR_MAX_ROWS + LST_PLS_HITS * (pls - m->in.pls_extra.rows.offsets[event]);
    const uint32_t last = first + m->in.seeds.n_hits[m->seed_of[pls]] - 1;
    HR_UNROLLED (i, LST_PLS_HITS)
        hits[i] = hr_min(first + (uint32_t)i, last);
    copy_hits(hits + LST_PLS_HITS, &m->in.md, rows_of_piece(m, m->search.list.partners[pair]),
              count);
}

#endif
