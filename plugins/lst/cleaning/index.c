#include "index.h"

enum { MOST_PHI_CELLS = 1 << 20 };

static void allocate(hr_batch *batch, struct lst_index *index)
{
    const size_t rows = index->rows.count, events = index->rows.events;
    const size_t buckets = rows * index->buckets_per_row + events * BUCKETS_TOGETHER;
    HR_ZEROS(batch, index->buckets, buckets);
    index->links = hr_scratch(batch, rows * index->keys_per_row, sizeof *index->links);
    HR_ZEROS(batch, index->pairs, events);
}

struct lst_index index_by_hit(hr_batch *batch, hr_rows rows, const uint8_t *takes_part,
                              const void *hits, uint32_t hits_per_row)
{
    struct lst_index index = {
        .rows = rows,
        .takes_part = takes_part,
        .keys_per_row = hits_per_row,
        .buckets_per_row = hits_per_row / 2, /* a hit is in several rows */
        .hits = hits,
        .signatures = hr_scratch(batch, rows.count, sizeof(uint64_t)),
        .most_repeats = hr_scratch_filled(batch, rows.events, sizeof(uint32_t), 0),
    };
    allocate(batch, &index);
    index_hits(batch, rows.count, &index);
    index_close_rings(batch, rows.count, &index);
    return index;
}

struct lst_index index_by_position(hr_batch *batch, hr_rows rows, const uint8_t *takes_part,
                                   const float *eta, const float *phi, float max_dr2)
{
    /* The margin covers the rounding of the distance. Phi wraps at twice pi as a float has it. */
    const double reach = 1.001 * hr_sqrt(max_dr2) + 1e-6, turn = 2 * (double)(float)HR_PI;
    uint32_t phi_cells = MOST_PHI_CELLS;
    while (turn / phi_cells < 2 * reach)
        phi_cells /= 2;
    struct lst_index index = {
        .rows = rows,
        .takes_part = takes_part,
        .keys_per_row = 1,
        .buckets_per_row = 1,
        .eta = eta,
        .phi = phi,
        .max_dr2 = max_dr2,
        .cells_per_radian = phi_cells / turn,
        .reach = reach,
        .phi_cells = phi_cells,
    };
    allocate(batch, &index);
    index_positions(batch, rows.count, &index);
    return index;
}
