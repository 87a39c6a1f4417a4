/* What hits and points must be like to enter a job. The kernels stay within bounds whatever these
 * say, so a check that finds no memory lets the event in. */
#include "../hgcal.h"
#include "modules.h"

#include <stdlib.h>

static bool are_rising(const uint32_t *values, size_t count)
{
    uint32_t descents = 0;
    for (size_t i = 1; i < count; i++)
        descents |= values[i] <= values[i - 1];
    return !descents;
}

static void sort_by_byte(uint32_t *to, const uint32_t *from, size_t count, unsigned shift)
{
    size_t next[256 + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i] >> shift & 0xff) + 1]++;
    for (size_t byte = 1; byte < 256; byte++)
        next[byte] += next[byte - 1];
    for (size_t i = 0; i < count; i++)
        to[next[from[i] >> shift & 0xff]++] = from[i];
}

static bool are_distinct(const uint32_t *values, size_t count)
{
    if (are_rising(values, count))
        return true;
    uint32_t *sorted = calloc(2 * count, sizeof *sorted);
    if (!sorted)
        return true;
    uint32_t *spare = sorted + count;
    sort_by_byte(spare, values, count, 0);
    sort_by_byte(sorted, spare, count, 8);
    sort_by_byte(spare, sorted, count, 16);
    sort_by_byte(sorted, spare, count, 24);
    const bool is_good = are_rising(sorted, count);
    free(sorted);
    return is_good;
}

bool hgcal_check_clue_hits(const void *view, uint32_t begin, uint32_t end)
{
    const hgcal_clue_hits *hits = view;
    return begin == end || are_distinct(hits->det_id + begin, end - begin);
}

static bool are_indices_below(const int32_t *indices, uint32_t begin, uint32_t end, uint32_t limit)
{
    uint32_t strays = 0;
    for (size_t i = begin; i < end; i++)
        strays |= (uint32_t)indices[i] + 1 > limit;
    return !strays;
}

/* Every index is known to be -1 or below `seeds`. */
static bool seeds_have_own_clusters(const hgcal_clue_points *points, uint32_t begin, uint32_t end,
                                    uint32_t seeds)
{
    bool *has_seed = calloc((size_t)seeds + 1, sizeof *has_seed);
    if (!has_seed)
        return true;
    for (size_t i = begin; i < end; i++)
        has_seed[points->cluster_index[i] + 1] |= points->is_seed[i] != 0;
    uint32_t seeded = 0;
    for (size_t cluster = 0; cluster < seeds; cluster++)
        seeded += has_seed[cluster + 1];
    free(has_seed);
    return seeded == seeds;
}

bool hgcal_check_clue_points(const void *view, uint32_t begin, uint32_t end)
{
    const hgcal_clue_points *points = view;
    uint32_t seeds = 0;
    for (size_t i = begin; i < end; i++)
        seeds += points->is_seed[i] != 0;
    return are_indices_below(points->nearest_higher, begin, end, end - begin) &&
           are_indices_below(points->cluster_index, begin, end, seeds) &&
           seeds_have_own_clusters(points, begin, end, seeds);
}
