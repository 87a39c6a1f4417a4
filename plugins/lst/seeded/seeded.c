#include "seeded.h"

#include "../building/doublet.h"

void seeded_begin(hr_batch *batch, struct seeded *m, hr_rows pieces, const void *md,
                  uint32_t length)
{
    const hr_rows pls = m->in.pls_extra.rows;
    m->doublets = load_doublets(batch, m->in.md, m->geometry, m->inconsistent);
    m->seed_of = resolve(batch, m->inconsistent, pls, m->in.pls_extra.seed, 1, m->in.seeds.rows);
    HR_ZEROS(batch, m->is_pls_used, pls.count);

    m->pieces = pieces;
    m->piece_length = length;
    m->md_of = resolve(batch, m->inconsistent, pieces, md, length, m->in.md.rows);
    HR_ZEROS(batch, m->is_piece_used, pieces.count);
    m->bin_of = hr_scratch_filled(batch, pieces.count, sizeof *m->bin_of, UINT8_MAX);

    m->search = SEARCH_OF(m);
    m->search.inconsistent = m->inconsistent;
    search_begin(batch, &m->search, pls, SEEDED_CHUNK);
}

void seeded_index_pieces(hr_batch *batch, struct seeded *m)
{
    const size_t pieces = m->pieces.count;
    search_index_by_module(batch, &m->search, pieces, m->bin_of, m->geometry, m->lists);
    for (int i = 0; i < 3; i++) {
        m->anchors.x[i] = search_column(batch, pieces);
        m->anchors.y[i] = search_column(batch, pieces);
        m->anchors.weight[i] = search_column(batch, pieces);
    }
    m->anchors.rphi_limit = search_column(batch, pieces);
}

size_t seeded_find_pairs(hr_batch *batch, struct seeded *m)
{
    const size_t pls = m->in.pls_extra.rows.count;
    HR_SCRATCH(batch, m->seeds, pls);
    seeded_describe_seeds(batch, pls, m);
    seeded_sieve(batch, search_list_chunks(batch, &m->search), m);
    seeded_test_pointing(batch, search_list_pairs(batch, &m->search), m);
    seeded_test_tracklets(batch, search_list_survivors(batch, &m->search), m);
    return search_list_survivors(batch, &m->search);
}
