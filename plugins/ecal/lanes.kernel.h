/* A `lanes` is one double for each of the channels that a thread fits side by side: a vector on a
 * CPU, and a single number on a GPU. Arithmetic on it reads as on a double. A comparison gives a
 * `lane_mask`, to be combined with & | ^. No lane affects another, so their number never shows. */
#ifndef PLUGINS_ECAL_LANES_KERNEL_H
#define PLUGINS_ECAL_LANES_KERNEL_H

#include <hetreco/math.h>

#if HR_ON_CPU

#if defined(__AVX512DQ__)
#include <immintrin.h>
enum { LANES = 8 };
#elif defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t lane_mask __attribute__((vector_size(LANES * sizeof(int64_t))));

#define LANE(values, lane) ((values)[lane])

HR_FUNCTION lanes lanes_choose(lane_mask mask, lanes if_set, lanes if_clear)
{
    return (lanes)((mask & (lane_mask)if_set) | (~mask & (lane_mask)if_clear));
}

HR_FUNCTION lane_mask lanes_not(lane_mask mask)
{
    return ~mask;
}

#else

enum { LANES = 1 };

typedef double lanes;
typedef int lane_mask;

#define LANE(values, lane) ((&(values))[lane])

HR_FUNCTION lanes lanes_choose(lane_mask mask, lanes if_set, lanes if_clear)
{
    return mask ? if_set : if_clear;
}

HR_FUNCTION lane_mask lanes_not(lane_mask mask)
{
    return !mask;
}

#endif

/* a * b + c, rounded once. */
HR_FUNCTION lanes lanes_fma(lanes a, lanes b, lanes c)
{
#if defined(__AVX512DQ__)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__) && defined(__FMA__)
    return _mm256_fmadd_pd(a, b, c);
#else
    HR_UNROLLED (lane, LANES)
        LANE(c, lane) = hr_fma64(LANE(a, lane), LANE(b, lane), LANE(c, lane));
    return c;
#endif
}

/* A bit for each lane that is set. */
HR_FUNCTION uint32_t lanes_bits(lane_mask mask)
{
#if defined(__AVX512DQ__)
    return _mm512_movepi64_mask((__m512i)mask);
#elif defined(__AVX2__) && defined(__FMA__)
    return (uint32_t)_mm256_movemask_pd((__m256d)mask);
#else
    uint32_t bits = 0;
    HR_UNROLLED (lane, LANES)
        bits |= (LANE(mask, lane) ? 1u : 0) << lane;
    return bits;
#endif
}

HR_FUNCTION lanes lanes_of(double value)
{
    const lanes zero = {0};
    return value - zero;
}

HR_FUNCTION lane_mask lanes_where(bool condition)
{
    return lanes_of(condition) > 0;
}

HR_FUNCTION lanes lanes_or_zero(lane_mask mask, lanes values)
{
    return lanes_choose(mask, values, lanes_of(0));
}

#endif
