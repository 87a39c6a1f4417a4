/* Arithmetic for kernels that gives the same bits on every backend. Never call libm instead. */
#ifndef HETRECO_MATH_H
#define HETRECO_MATH_H

#include <hetreco/kernel.h>

#define HR_PI 3.14159265358979323846
#define HR_INFINITY __builtin_inff()

/* How many bits are set. */
HR_FUNCTION uint32_t hr_popcount(uint64_t bits)
{
    return (uint32_t)__builtin_popcountll(bits);
}

/* The place of the lowest bit that is set, from 0. There must be one. */
HR_FUNCTION uint32_t hr_lowest_bit(uint64_t bits)
{
#if HR_ON_CPU
    return (uint32_t)__builtin_ctzll(bits);
#else
    return hr_popcount(~bits & (bits - 1));
#endif
}

HR_FUNCTION uint32_t hr_bits(float value)
{
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

HR_FUNCTION float hr_from_bits(uint32_t bits)
{
    float value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

/* a * b + c, rounded once. Nothing else is ever fused. */
HR_FUNCTION float hr_fma(float a, float b, float c)
{
    return __builtin_fmaf(a, b, c);
}

HR_FUNCTION double hr_fma64(double a, double b, double c)
{
    return __builtin_fma(a, b, c);
}

HR_FUNCTION float hr_sqrt(float x)
{
    return __builtin_sqrtf(x);
}

HR_FUNCTION double hr_sqrt64(double x)
{
    return __builtin_sqrt(x);
}

/* The sum in quadrature. Unlike hypotf, it overflows if a square does. */
HR_FUNCTION float hr_hypot(float a, float b)
{
    return hr_sqrt(a * a + b * b);
}

HR_FUNCTION float hr_abs(float x)
{
    return __builtin_fabsf(x);
}

HR_FUNCTION bool hr_is_finite(float x)
{
    return hr_abs(x) <= __FLT_MAX__;
}

/* NaN gives `low`, so the result is always safe to convert to an integer. */
HR_FUNCTION float hr_clamp(float x, float low, float high)
{
    const float raised = x > low ? x : low;
    return raised < high ? raised : high;
}

/* The first and the last bin also take what lies beyond them. NaN goes to the first. */
HR_FUNCTION uint32_t hr_axis_bin(hr_axis axis, float x)
{
    const float place = (x - axis.low) * (float)axis.bins / (axis.high - axis.low);
    return hr_min((uint32_t)hr_clamp(place, 0, (float)axis.bins), axis.bins - 1);
}

/* The natural logarithm of a positive, finite x, within one unit in the last place. */
HR_FUNCTION float hr_log(float x)
{
    const bool subnormal = x < __FLT_MIN__;
    const float normal = x * (subnormal ? 0x1p24f : 1);

    /* x = 2^exponent (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). */
    const uint32_t sqrt_half = 0x3f3504f3, one = 0x3f800000;
    const uint32_t shifted = hr_bits(normal) + (one - sqrt_half);
    const float exponent = (float)((int32_t)(shifted >> 23) - (subnormal ? 151 : 127));
    const float f = hr_from_bits((shifted & 0x7fffff) + sqrt_half) - 1;

    /* ln(1 + f) = 2 atanh(s) = f - s (f - tail), since 2 s = f - s f. */
    const float s = f / (2 + f), z = s * s;
    const float tail = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
    const float half_square = 0.5f * f * f;

    /* The high part of ln 2 has few enough bits that its product with the exponent is exact. */
    const float ln2_high = 0x1.62e4p-1f, ln2_low = 0x1.7f7d1cp-20f;
    const float small = s * (half_square + tail) + exponent * ln2_low;
    return exponent * ln2_high + (f - (half_square - small));
}

/* The nearest whole number, or the even one of two, for |x| up to 2^22. */
HR_FUNCTION float hr_round(float x)
{
    return (x + 0x1.8p23f) - 0x1.8p23f;
}

/* e^x, within one unit in the last place. NaN gives 0. */
HR_FUNCTION float hr_exp(float x)
{
    /* x = n ln 2 + r, with |r| below 0.35. */
    const float bounded = hr_clamp(x, -105, 89);
    const float n = hr_round(bounded * 0x1.715476p0f);
    const float high = bounded - n * 0x1.62e4p-1f, low = n * 0x1.7f7d1cp-20f, r = high - low;
    const float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    const float power = 1 + (high + (r * r * (0.5f + r * (1.0f / 6 + r * tail)) - low));

    /* 2^n may be out of range when the result is not, so it comes in two factors. */
    const int32_t first = (int32_t)n / 2, second = (int32_t)n - first;
    return power * hr_from_bits((uint32_t)(first + 127) << 23) *
           hr_from_bits((uint32_t)(second + 127) << 23);
}

/* The sine of x plus so many right angles. */
HR_FUNCTION float hr_turned_sin_(float x, uint32_t right_angles)
{
    /* x = n pi/2 + r. The first two parts of pi/2 have exact products with n. */
    const float bounded = hr_clamp(x, -1000, 1000);
    const float n = hr_round(bounded * 0x1.45f306p-1f);
    const float r = ((bounded - n * 0x1.922p0f) - n * -0x1.2aep-18f) - n * -0x1.de973ep-31f;
    const float z = r * r;
    const float sine_tail = 1.0f / 120 - z * (1.0f / 5040 - z * (1.0f / 362880));
    const float cosine_tail = 1.0f / 720 - z * (1.0f / 40320 - z * (1.0f / 3628800));
    const float sine = r - r * z * (1.0f / 6 - z * sine_tail);
    const float cosine = 1 - z * (0.5f - z * (1.0f / 24 - z * cosine_tail));

    const uint32_t quadrant = (uint32_t)(int32_t)n + right_angles;
    const float magnitude = quadrant & 1 ? cosine : sine;
    return quadrant & 2 ? -magnitude : magnitude;
}

/* These two are within three units in the last place, for |x| up to 1000, to which x is clamped. */
HR_FUNCTION float hr_sin(float x)
{
    return hr_turned_sin_(x, 0);
}

HR_FUNCTION float hr_cos(float x)
{
    return hr_turned_sin_(x, 1);
}

/* The angle of the point (x, y), from -pi to pi, within three units in the last place. Both must be
 * finite. Zeros are treated as by atan2f. */
HR_FUNCTION float hr_atan2(float y, float x)
{
    const bool is_steep = hr_abs(y) > hr_abs(x);
    const float small = hr_abs(is_steep ? x : y), large = hr_abs(is_steep ? y : x);
    const float ratio = small / (large > 0 ? large : 1);

    /* atan(ratio) = atan(1/2) + atan(t), which keeps |t| below 0.4. */
    const bool is_far = ratio > 0.4f;
    const float shifted = (ratio - 0.5f) / (1 + 0.5f * ratio);
    const float t = is_far ? shifted : ratio, z = t * t;
    const float far_tail = 1.0f / 11 - z * (1.0f / 13 - z * (1.0f / 15 - z * (1.0f / 17)));
    const float tail = 1.0f / 3 - z * (1.0f / 5 - z * (1.0f / 7 - z * (1.0f / 9 - z * far_tail)));
    const float in_octant = (is_far ? 0x1.dac67p-2f : 0) + (t - t * z * tail);

    const float in_quadrant = is_steep ? (float)(HR_PI / 2) - in_octant : in_octant;
    const float in_half = hr_bits(x) >> 31 ? (float)HR_PI - in_quadrant : in_quadrant;
    return hr_from_bits(hr_bits(in_half) | (hr_bits(y) & 0x80000000));
}

/* a - b, from -pi to pi, for angles that are in that range. */
HR_FUNCTION float hr_delta_phi(float a, float b)
{
    const float pi = (float)HR_PI, difference = a - b;
    const float lowered = difference > pi ? difference - 2 * pi : difference;
    return difference < -pi ? difference + 2 * pi : lowered;
}

/* The pseudorapidity of a direction that goes `r`, which is positive, across the beam and `z` along
 * it. */
HR_FUNCTION float hr_eta(float r, float z)
{
    const float magnitude = hr_log((hr_abs(z) + hr_hypot(r, z)) / r);
    return z < 0 ? -magnitude : magnitude;
}

#endif
