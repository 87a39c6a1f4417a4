/* Points, angles and circles in the plane across the beam. Nothing here branches, so that a CPU can
 * do many at once. */
#ifndef PLUGINS_LST_PLANE_KERNEL_H
#define PLUGINS_LST_PLANE_KERNEL_H

#include <hetreco/math.h>

/* Conditions are joined with & and |, since && and || would branch. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#endif

struct vector {
    float x, y;
};

HR_FUNCTION struct vector vector_of(float x, float y)
{
    const struct vector v = {x, y};
    return v;
}

HR_FUNCTION struct vector plus(struct vector a, struct vector b)
{
    return vector_of(a.x + b.x, a.y + b.y);
}

HR_FUNCTION struct vector minus(struct vector a, struct vector b)
{
    return vector_of(a.x - b.x, a.y - b.y);
}

HR_FUNCTION struct vector scaled(struct vector v, float factor)
{
    return vector_of(v.x * factor, v.y * factor);
}

HR_FUNCTION struct vector either_vector(bool is_first, struct vector first, struct vector second)
{
    return vector_of(is_first ? first.x : second.x, is_first ? first.y : second.y);
}

/* A quarter turn clockwise. */
HR_FUNCTION struct vector to_the_right(struct vector v)
{
    return vector_of(v.y, -v.x);
}

HR_FUNCTION float dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y;
}

HR_FUNCTION float cross(struct vector a, struct vector b)
{
    return a.x * b.y - a.y * b.x;
}

HR_FUNCTION float square(float x)
{
    return x * x;
}

HR_FUNCTION float length_of(struct vector v)
{
    return hr_sqrt(dot(v, v));
}

HR_FUNCTION float in_quadrature(float a, float b)
{
    return hr_sqrt(a * a + b * b);
}

HR_FUNCTION float with_sign_of(float sign, float magnitude)
{
    return sign < 0 ? -magnitude : magnitude;
}

HR_FUNCTION bool is_within(float x, float low, float high)
{
    return (x >= low) & (x <= high);
}

/* Anticlockwise. Neither may hold a NaN. */
HR_FUNCTION float angle_between(struct vector from, struct vector to)
{
    return hr_atan2(cross(from, to), dot(from, to));
}

HR_FUNCTION float delta_phi(float a, float b)
{
    const float pi = (float)HR_PI, difference = a - b;
    const float lowered = difference > pi ? difference - 2 * pi : difference;
    return difference < -pi ? difference + 2 * pi : lowered;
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

/* Of a direction that goes `z` along the beam for `r`, which is positive, across it. */
HR_FUNCTION float eta_of(float r, float z)
{
    return with_sign_of(z, hr_log((hr_abs(z) + in_quadrature(r, z)) / r));
}

struct circle {
    struct vector centre;
    float radius;
};

/* Points in a straight line get a huge circle. */
HR_FUNCTION struct circle circle_through(struct vector a, struct vector b, struct vector c)
{
    const struct vector back = minus(a, b), on = minus(c, b);
    const float area = cross(back, on);
    const float divisor = 2 * with_sign_of(area, hr_max(hr_abs(area), 1e-6f));
    const struct vector sum = minus(scaled(on, dot(back, back)), scaled(back, dot(on, on)));
    const struct vector to_centre = scaled(to_the_right(sum), 1 / divisor);
    const struct circle circle = {plus(b, to_centre), length_of(to_centre)};
    return circle;
}

/* One over the radius of that circle. */
HR_FUNCTION float curvature_through(struct vector a, struct vector b, struct vector c)
{
    const struct vector back = minus(a, b), on = minus(c, b), chord = minus(c, a);
    return 2 * hr_abs(cross(back, on)) / hr_sqrt(dot(back, back) * dot(on, on) * dot(chord, chord));
}

/* The power of the point: about twice the radius times its distance from the circle. */
HR_FUNCTION float power_of(struct vector point, struct circle circle)
{
    const struct vector offset = minus(point, circle.centre);
    return dot(offset, offset) - square(circle.radius);
}

#endif
