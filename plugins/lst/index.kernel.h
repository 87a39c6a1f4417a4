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
    uint64_t *signatures;   /* by row: a bit for each of its hits */
    uint32_t *most_repeats; /* by event: of any row's slots that repeat an earlier one */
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

/* Sizes go one place up, so that after a scan and the filling, starts[b] is where b begins.
 * Returns the number of keys that were there before. */
HR_FUNCTION uint32_t count_key(const struct lst_index *index, size_t key, uint32_t bucket)
{
    index->bucket_of[key] = bucket;
    return hr_atomic_add(&index->starts[bucket + 1], 1);
}

HR_FUNCTION uint64_t signature_bit(uint32_t hit)
{
    return (uint64_t)1 << (hit * 0x2545f491 >> 26);
}

HR_FUNCTION uint32_t count_repeats(const uint32_t *hits, uint32_t slots)
{
    uint32_t repeats = 0;
    HR_UNROLLED (slot, (int)slots) {
        uint32_t is_repeat = 0;
        HR_UNROLLED (earlier, slot)
            is_repeat |= hits[earlier] == hits[slot];
        repeats += is_repeat;
    }
    return repeats;
}

HR_FUNCTION void count_hits(const struct lst_index *index, uint32_t slots)
{
    HR_EACH_EVENT (span, index->rows) {
        uint64_t pairs = 0;
        uint32_t most_repeats = 0;
        HR_EACH (row, span) {
            if (index->takes_part && !index->takes_part[row])
                continue;
            const size_t first = row * slots;
            uint64_t signature = 0;
            HR_UNROLLED (slot, (int)slots) {
                const uint32_t hit = index->hits[first + (size_t)slot];
                pairs += count_key(index, first + (size_t)slot, bucket_of_key(index, span, hit));
                signature |= signature_bit(hit);
            }
            index->signatures[row] = signature;
            if ((uint32_t)__builtin_popcountll(signature) + most_repeats < slots)
                most_repeats = hr_max(most_repeats, count_repeats(&index->hits[first], slots));
        }
        if (pairs > 0)
            hr_atomic_add64(&index->pairs[span.event], pairs);
        if (most_repeats > 0)
            hr_atomic_max(&index->most_repeats[span.event], most_repeats);
    }
}

/* The loops are several times faster when they know their length. */
HR_KERNEL(index_count_hits, struct lst_index, index)
{
    if (index->keys_per_row == LST_PLS_HITS)
        count_hits(index, LST_PLS_HITS);
    else if (index->keys_per_row == LST_T5_HITS)
        count_hits(index, LST_T5_HITS);
    else
        count_hits(index, LST_PT5_HITS);
}

HR_KERNEL(index_count_positions, struct lst_index, index)
{
    HR_EACH_EVENT (span, index->rows) {
        uint64_t pairs = 0;
        HR_EACH (row, span) {
            if (!is_indexed(index, row))
                continue;
            const uint32_t eta_cell = cell_along(index, index->eta[row], 0);
            const uint32_t phi_cell = cell_along(index, index->phi[row], 0);
            pairs += count_key(index, row, bucket_of_cell(index, span, eta_cell, phi_cell));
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
