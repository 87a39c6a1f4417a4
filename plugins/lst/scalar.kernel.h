/* Arithmetic on single numbers. Nothing here branches, so that a CPU can do many at once. */
#ifndef PLUGINS_LST_SCALAR_KERNEL_H
#define PLUGINS_LST_SCALAR_KERNEL_H

#include <hetreco/math.h>

/* Conditions are joined with & and |, since && and || would branch. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#endif

HR_FUNCTION float square(float x)
{
    return x * x;
}

HR_FUNCTION float with_sign_of(float sign, float magnitude)
{
    return sign < 0 ? -magnitude : magnitude;
}

HR_FUNCTION bool is_within(float x, float low, float high)
{
    return (x >= low) & (x <= high);
}

/* Within 2e-7; NaN beyond -1 and 1. */
HR_FUNCTION float arcsine(float x)
{
    /* asin(x) = pi/2 - 2 asin(sqrt((1 - x)/2)) keeps the argument of the polynomial below 1/2. */
    const bool is_large = hr_abs(x) > 0.5f;
    const float z = is_large ? (1 - hr_abs(x)) / 2 : x * x, root = hr_sqrt(z);
    const float tail = 0.0452677232f + z * (0.0250950771f + z * 0.0407217948f);
    const float small = root + root * z * (0.166667005f + z * (0.0749710328f + z * tail));
    return with_sign_of(x, is_large ? (float)(HR_PI / 2) - 2 * small : small);
}

#endif
