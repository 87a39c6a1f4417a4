/* Finds the rows that share a hit, or a neighbourhood in eta and phi, without trying all pairs.
 *
 * Each row has some keys, each key hashes to a bucket of its event, and a bucket lists its rows. A
 * bucket may hold strangers, and in any order, so users test each row and only ask whether one
 * exists. Its size depends on the event alone. */
#ifndef PLUGINS_LST_INDEX_KERNEL_H
#define PLUGINS_LST_INDEX_KERNEL_H

#include "lst.h"

#include <hetreco/math.h>

struct lst_index {
    hr_rows rows;
    const uint8_t *takes_part; /* by row; NULL if all do */
    uint32_t keys_per_row, buckets_per_row;

    /* Either the keys are hits... */
    const uint32_t *hits;
    /* ...or each row has one, its cell. Rows within `reach` are in the same or an adjacent cell. */
    const float *eta, *phi;
    double cells_per_radian, reach;
    uint32_t phi_cells; /* a power of two */

    uint32_t *bucket_of; /* by row and key */
    uint32_t *starts;    /* by bucket: its first place in `members` */
    uint32_t *members;
    uint64_t *pairs; /* by event: how many pairs of keys share a bucket; a bound on the work */
};

HR_FUNCTION uint32_t bucket_of_key(const struct lst_index *index, hr_span event, uint32_t key)
{
    const uint32_t buckets = event.count * index->buckets_per_row;
    const uint32_t hash = key * 0x9e3779b1;
    return event.first * index->buckets_per_row + (uint32_t)((uint64_t)hash * buckets >> 32);
}

/* Past 1e9, floats are so far apart that only equal ones are near, and they may share a cell. */
HR_FUNCTION uint32_t cell_along(const struct lst_index *index, float angle, double shift)
{
    const double cells = ((double)hr_clamp(angle, -1e9f, 1e9f) + shift) * index->cells_per_radian;
    const int64_t toward_zero = (int64_t)cells;
    return (uint32_t)(toward_zero - (cells < (double)toward_zero));
}

HR_FUNCTION uint32_t bucket_of_cell(const struct lst_index *index, hr_span event, uint32_t eta_cell,
                                    uint32_t phi_cell)
{
    const uint32_t mixed = eta_cell * 0x85ebca6b;
    return bucket_of_key(index, event, (mixed ^ mixed >> 13) + (phi_cell & (index->phi_cells - 1)));
}

/* A row with a NaN or an infinity is near to none. */
HR_FUNCTION bool has_position(const struct lst_index *index, size_t row)
{
    return hr_is_finite(index->eta[row]) && hr_is_finite(index->phi[row]);
}

HR_FUNCTION bool is_indexed(const struct lst_index *index, size_t row)
{
    return (!index->takes_part || index->takes_part[row]) &&
           (index->hits || has_position(index, row));
}

HR_FUNCTION uint32_t bucket_of_row(const struct lst_index *index, hr_span event, size_t row,
                                   size_t key)
{
    if (index->hits)
        return bucket_of_key(index, event, index->hits[key]);
    return bucket_of_cell(index, event, cell_along(index, index->eta[row], 0),
                          cell_along(index, index->phi[row], 0));
}

/* Sizes go one place up, so that after a scan and the filling, starts[b] is where b begins. */
HR_KERNEL(index_count, struct lst_index, index)
{
    HR_EACH_EVENT (span, index->rows) {
        uint64_t pairs = 0;
        HR_EACH (row, span) {
            if (!is_indexed(index, row))
                continue;
            const size_t first = row * index->keys_per_row;
            for (size_t key = first; key < first + index->keys_per_row; key++) {
                const uint32_t bucket = bucket_of_row(index, span, row, key);
                index->bucket_of[key] = bucket;
                pairs += hr_atomic_add(&index->starts[bucket + 1], 1);
            }
        }
        if (pairs > 0)
            hr_atomic_add64(&index->pairs[span.event], pairs);
    }
}

HR_KERNEL(index_fill, struct lst_index, index)
{
    HR_EACH (row, hr_block_share(index->rows.count)) {
        if (!is_indexed(index, row))
            continue;
        const size_t first = row * index->keys_per_row;
        for (size_t key = first; key < first + index->keys_per_row; key++)
            index->members[hr_atomic_add(&index->starts[index->bucket_of[key] + 1], 1)] =
                (uint32_t)row;
    }
}

#endif
