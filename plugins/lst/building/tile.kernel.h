/* Brings scattered records of floats into a tile that has an array for each field, so that a CPU
 * can test many at once. A short tile is filled up with its last record: loops over HR_TILE lanes
 * need no remainder, which would triple their code. */
#ifndef PLUGINS_LST_TILE_KERNEL_H
#define PLUGINS_LST_TILE_KERNEL_H

#include <hetreco/kernel.h>

#define FIELDS_OF(type) ((int)(sizeof(type) / sizeof(float)))

/* The item of a list that a lane stands for. */
HR_FUNCTION size_t item_in(hr_span tile, size_t lane)
{
    return tile.begin + hr_min(lane, hr_tile_length(tile) - 1);
}

#if HR_ON_CPU

typedef float quad __attribute__((vector_size(16), may_alias, aligned(4)));

typedef int32_t quad_order __attribute__((vector_size(16)));

/* The first or the second halves of a and b, in turns. */
HR_FUNCTION quad weave_halves(quad a, quad b, int half)
{
#ifdef __clang__
    return half == 0 ? __builtin_shufflevector(a, b, 0, 4, 1, 5)
                     : __builtin_shufflevector(a, b, 2, 6, 3, 7);
#else
    return __builtin_shuffle(a, b, (quad_order){0, 4, 1, 5} + 2 * half);
#endif
}

/* Four by four: the compilers' own transposition takes four times as long. */
HR_FUNCTION void gather(float fields[][HR_TILE], int count, const void *records,
                        const uint32_t rows[HR_TILE])
{
    for (size_t lane = 0; lane < HR_TILE; lane += 4) {
        const uint32_t four[4] = {rows[lane], rows[lane + 1], rows[lane + 2], rows[lane + 3]};
        HR_UNROLLED (group, count / 4) {
            quad in[4];
            HR_UNROLLED (i, 4)
                in[i] =
                    ((const quad *)records)[(size_t)four[i] * (size_t)count / 4 + (size_t)group];
            HR_UNROLLED (i, 4) {
                const quad even = weave_halves(in[0], in[2], i / 2);
                const quad odd = weave_halves(in[1], in[3], i / 2);
                *(quad *)&fields[4 * group + i][lane] = weave_halves(even, odd, i % 2);
            }
        }
    }
}

#else

HR_FUNCTION void gather(float fields[][HR_TILE], int count, const void *records,
                        const uint32_t rows[HR_TILE])
{
    const float *record =
        (const float *)__builtin_assume_aligned(records, 16) + (size_t)rows[0] * count;
    HR_UNROLLED (field, count)
        fields[field][0] = record[field];
}

#endif

HR_FUNCTION void load_lane(void *record, float fields[][HR_TILE], int count, size_t lane)
{
    HR_UNROLLED (field, count)
        *(float *)((char *)record + (size_t)field * sizeof(float)) = fields[field][lane];
}

HR_FUNCTION void store_lane(float fields[][HR_TILE], int count, size_t lane, const void *record)
{
    HR_UNROLLED (field, count)
        fields[field][lane] =
            *(const float *)((const char *)record + (size_t)field * sizeof(float));
}

#endif
