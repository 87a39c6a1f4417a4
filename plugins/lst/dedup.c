#include "dedup.h"

enum { MOST_PHI_CELLS = 1 << 20 };

static void allocate(hr_batch *batch, struct lst_index *index)
{
    const size_t rows = index->rows.count, events = index->rows.events;
    const size_t buckets = rows * index->buckets_per_row + events * BUCKETS_TOGETHER;
    index->buckets = hr_scratch_filled(batch, buckets, sizeof *index->buckets, 0);
    index->links = hr_scratch(batch, rows * index->keys_per_row, sizeof *index->links);
}

void dedup_index_hits(hr_batch *batch, struct dedup *m, hr_rows rows, const void *hits,
                      uint32_t hits_per_row)
{
    m->by_hit = (struct lst_index){
        .rows = rows,
        .takes_part = m->takes_part,
        .keys_per_row = hits_per_row,
        .buckets_per_row = hits_per_row / 2, /* a hit is in several rows */
        .hits = hits,
        .signatures = hr_scratch(batch, rows.count, sizeof(uint64_t)),
        .most_repeats = hr_scratch_filled(batch, rows.events, sizeof(uint32_t), 0),
        .pairs = hr_scratch_filled(batch, rows.events, sizeof(uint64_t), 0),
    };
    allocate(batch, &m->by_hit);
    index_hits(batch, rows.count, &m->by_hit);
    index_close_rings(batch, rows.count, &m->by_hit);
}

void dedup_index_positions(hr_batch *batch, struct dedup *m, const float *eta, const float *phi)
{
    /* The margin covers the rounding of the distance. Phi wraps at twice pi as a float has it. */
    const double reach = 1.001 * hr_sqrt(m->max_dr2) + 1e-6, turn = 2 * (double)(float)HR_PI;
    uint32_t phi_cells = MOST_PHI_CELLS;
    while (turn / phi_cells < 2 * reach)
        phi_cells /= 2;
    m->by_position = (struct lst_index){
        .rows = m->by_hit.rows,
        .takes_part = m->takes_part,
        .keys_per_row = 1,
        .buckets_per_row = 1,
        .eta = eta,
        .phi = phi,
        .cells_per_radian = phi_cells / turn,
        .reach = reach,
        .phi_cells = phi_cells,
        .pairs = m->by_hit.pairs,
    };
    allocate(batch, &m->by_position);
    index_positions(batch, m->by_hit.rows.count, &m->by_position);
}
