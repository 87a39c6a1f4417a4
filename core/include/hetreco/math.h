/* Arithmetic for kernels that gives the same bits on every backend. Never call libm instead. */
#ifndef HETRECO_MATH_H
#define HETRECO_MATH_H

#include <hetreco/kernel.h>

#define HR_PI 3.14159265358979323846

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

HR_FUNCTION float hr_sqrt(float x)
{
    return __builtin_sqrtf(x);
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

#endif
