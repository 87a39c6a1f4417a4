/* A cluster's time: the weighted mean around the window that holds the most hits. */
#ifndef PLUGINS_HGCAL_CLUSTERING_CLUSTER_TIME_KERNEL_H
#define PLUGINS_HGCAL_CLUSTERING_CLUSTER_TIME_KERNEL_H

#include "../hgcal.h"
#include "heapsort.kernel.h"

#include <hetreco/math.h>

/* The hits of a cluster that have a time. A key has the time above an index into `rows`. */
struct timed_hits {
    const hgcal_clue_hits *hits;
    const uint32_t *rows;
    uint64_t *keys;
    uint32_t count;
};

struct time_range {
    float low, high;
};

struct cluster_time {
    float time, error;
};

HR_FUNCTION struct cluster_time no_cluster_time(void)
{
    const struct cluster_time none = {-99, -1};
    return none;
}

/* Within these bounds no weight is zero, and no sum overflows. */
HR_FUNCTION bool is_usable_time(float time, float error)
{
    return hr_abs(time) <= 1e9f && error >= 1e-9f && error <= 1e9f;
}

/* Adding zero makes -0 into 0, with which it ties. */
HR_FUNCTION uint64_t timed_hit_key(float time, uint32_t index)
{
    const uint32_t bits = hr_bits(time + 0), rising = bits >> 31 ? ~bits : bits | 0x80000000;
    return (uint64_t)rising << 32 | index;
}

HR_FUNCTION uint32_t timed_hit_row(const struct timed_hits *timed, uint32_t k)
{
    return timed->rows[(uint32_t)timed->keys[k]];
}

HR_FUNCTION float timed_hit_time(const struct timed_hits *timed, uint32_t k)
{
    return timed->hits->time[timed_hit_row(timed, k)];
}

/* A window may be a little too wide, but by no more than an earlier best missed the width. Only one
 * with more hits than the best matters, so the hits up to that number need no look. */
HR_FUNCTION struct time_range fullest_window(const struct timed_hits *timed, float width)
{
    struct time_range window = {0, 0};
    float tolerance = 0.05f;
    for (uint32_t first = 0, most = 0; first + most < timed->count; first++) {
        const float low = timed_hit_time(timed, first);
        uint32_t end = first + most;
        while (end < timed->count && timed_hit_time(timed, end) - low <= width + tolerance)
            end++;
        if (end - first > most) {
            most = end - first;
            window.low = low;
            window.high = timed_hit_time(timed, end - 1);
            tolerance = hr_min(tolerance, hr_abs(width - (window.high - low)));
        }
    }
    return window;
}

HR_FUNCTION struct cluster_time time_of_cluster(const struct timed_hits *timed, float width)
{
    heap_sort(timed->keys, timed->count);
    const struct time_range window = fullest_window(timed, width);
    const float margin = 0.5f * (window.high - window.low);
    float sum = 0, weights = 0;
    for (uint32_t k = 0; k < timed->count; k++) {
        const uint32_t row = timed_hit_row(timed, k);
        const float time = timed->hits->time[row], error = timed->hits->time_error[row];
        if (time > window.low - margin && time < window.high + margin) {
            const float weight = 1 / (error * error);
            sum += time * weight;
            weights += weight;
        }
    }
    if (weights == 0)
        return no_cluster_time();
    const struct cluster_time mean = {sum / weights, 1 / hr_sqrt(weights)};
    return mean;
}

#endif
