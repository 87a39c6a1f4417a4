/* Finds the rows that share a hit, or a neighbourhood in eta and phi, without trying all pairs.
 *
 * Each row has some keys, each key hashes to a bucket of its event, and a bucket chains its keys. A
 * bucket may hold strangers, and in any order, so users test each row and only ask whether one
 * exists. Its size depends on the event alone. */
#ifndef PLUGINS_LST_INDEX_KERNEL_H
#define PLUGINS_LST_INDEX_KERNEL_H

#include "../lst.h"

#include <hetreco/math.h>

enum { BUCKETS_TOGETHER = 16 };

/* Keys are numbered by row and then slot, in the batch. A link is 1 + a key, or 0 at the end. */
struct lst_bucket {
    uint32_t link, size;
};

struct lst_index {
    hr_rows rows;
    const uint8_t *takes_part; /* by row; NULL if all do */
    uint32_t keys_per_row, buckets_per_row;

    /* Either the keys are hits, 4, 10 or 14 a row... */
    const uint32_t *hits;
    uint64_t *signatures;   /* by row: a bit for each of its hits */
    uint32_t *most_repeats; /* by event: of any row's slots that repeat an earlier one */
    /* ...or each row has one, its cell. Rows within `reach` are in the same or an adjacent cell. */
    const float *eta, *phi;
    float max_dr2;
    double cells_per_radian, reach;
    uint32_t phi_cells; /* a power of two */

    struct lst_bucket *buckets;
    uint32_t *links; /* by key: to the next in its bucket */
    uint64_t *pairs; /* by event: how many pairs of keys share a bucket; a bound on the work */
};

/* Neighbouring values get neighbouring buckets, since consecutive rows have such hits. */
HR_FUNCTION struct lst_bucket *bucket_of(const struct lst_index *index, hr_span event,
                                         uint32_t value)
{
    const uint32_t hash = value / BUCKETS_TOGETHER * 0x9e3779b1;
    const size_t group = (size_t)((uint64_t)hash * (event.count * index->buckets_per_row) >> 32);
    const size_t first =
        (size_t)event.first * index->buckets_per_row + (size_t)event.event * BUCKETS_TOGETHER;
    return &index->buckets[first + group + value % BUCKETS_TOGETHER];
}

/* Past 1e9, floats are so far apart that only equal ones are near, and they may share a cell. */
HR_FUNCTION uint32_t cell_along(const struct lst_index *index, float angle, double shift)
{
    const double cells = ((double)hr_clamp(angle, -1e9f, 1e9f) + shift) * index->cells_per_radian;
    const int64_t toward_zero = (int64_t)cells;
    return (uint32_t)(toward_zero - (cells < (double)toward_zero));
}

/* Those within reach of a place. The numbers may wrap. */
struct cells {
    uint32_t eta_begin, eta_end, phi_begin, phi_end;
};

HR_FUNCTION struct cells cells_around(const struct lst_index *index, float eta, float phi)
{
    const double reach = index->reach;
    const struct cells cells = {cell_along(index, eta, -reach), cell_along(index, eta, reach) + 1,
                                cell_along(index, phi, -reach), cell_along(index, phi, reach) + 1};
    return cells;
}

HR_FUNCTION struct lst_bucket *bucket_of_cell(const struct lst_index *index, hr_span event,
                                              uint32_t eta_cell, uint32_t phi_cell)
{
    const uint32_t mixed = eta_cell * 0x85ebca6b;
    return bucket_of(index, event, (mixed ^ mixed >> 13) + (phi_cell & (index->phi_cells - 1)));
}

HR_FUNCTION bool takes_part(const struct lst_index *index, size_t row)
{
    return !index->takes_part || index->takes_part[row];
}

/* A row with a NaN or an infinity is near to none. */
HR_FUNCTION bool has_position(const struct lst_index *index, size_t row)
{
    return hr_is_finite(index->eta[row]) && hr_is_finite(index->phi[row]);
}

/* Returns the number of keys that were in the bucket before. */
HR_FUNCTION uint32_t add_key(const struct lst_index *index, size_t key, struct lst_bucket *bucket)
{
    index->links[key] = hr_atomic_swap(&bucket->link, (uint32_t)key + 1);
    return hr_atomic_add(&bucket->size, 1);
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

HR_FUNCTION void add_hits(const struct lst_index *index, uint32_t slots)
{
    HR_EACH_EVENT (span, index->rows) {
        uint64_t pairs = 0;
        uint32_t most_repeats = 0;
        HR_EACH (row, span) {
            if (!takes_part(index, row))
                continue;
            const size_t first = row * slots;
            uint64_t signature = 0;
            HR_UNROLLED (slot, (int)slots) {
                const uint32_t hit = index->hits[first + (size_t)slot];
                pairs += add_key(index, first + (size_t)slot, bucket_of(index, span, hit));
                signature |= signature_bit(hit);
            }
            index->signatures[row] = signature;
            if (hr_popcount(signature) + most_repeats < slots)
                most_repeats = hr_max(most_repeats, count_repeats(&index->hits[first], slots));
        }
        hr_block_add64(&index->pairs[span.event], pairs);
        if (most_repeats > 0)
            hr_atomic_max(&index->most_repeats[span.event], most_repeats);
    }
}

/* The loops are several times faster when they know their length. */
HR_KERNEL(index_hits, struct lst_index, index)
{
    if (index->keys_per_row == LST_PLS_HITS)
        add_hits(index, LST_PLS_HITS);
    else if (index->keys_per_row == LST_T5_HITS)
        add_hits(index, LST_T5_HITS);
    else
        add_hits(index, LST_PT5_HITS);
}

/* Joins the end of each chain to its start, so that any key leads to the others of its bucket. */
HR_FUNCTION void close_rings(const struct lst_index *index, uint32_t slots)
{
    HR_EACH_EVENT (span, index->rows) {
        HR_EACH (row, span) {
            if (!takes_part(index, row))
                continue;
            HR_UNROLLED (slot, (int)slots) {
                const size_t key = row * slots + (size_t)slot;
                const uint32_t first = bucket_of(index, span, index->hits[key])->link;
                index->links[key] |= index->links[key] == 0 ? first : 0;
            }
        }
    }
}

HR_KERNEL(index_close_rings, struct lst_index, index)
{
    if (index->keys_per_row == LST_PLS_HITS)
        close_rings(index, LST_PLS_HITS);
    else if (index->keys_per_row == LST_T5_HITS)
        close_rings(index, LST_T5_HITS);
    else
        close_rings(index, LST_PT5_HITS);
}

HR_KERNEL(index_positions, struct lst_index, index)
{
    HR_EACH_EVENT (span, index->rows) {
        uint64_t pairs = 0;
        HR_EACH (row, span) {
            if (!takes_part(index, row) || !has_position(index, row))
                continue;
            const uint32_t eta_cell = cell_along(index, index->eta[row], 0);
            const uint32_t phi_cell = cell_along(index, index->phi[row], 0);
            pairs += add_key(index, row, bucket_of_cell(index, span, eta_cell, phi_cell));
        }
        hr_block_add64(&index->pairs[span.event], pairs);
    }
}

#endif
