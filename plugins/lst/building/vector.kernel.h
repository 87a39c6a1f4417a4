/* Points and directions in the plane across the beam. */
#ifndef PLUGINS_LST_BUILDING_VECTOR_KERNEL_H
#define PLUGINS_LST_BUILDING_VECTOR_KERNEL_H

#include "../scalar.kernel.h"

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

HR_FUNCTION float length_of(struct vector v)
{
    return hr_sqrt(dot(v, v));
}

/* Anticlockwise. Neither may hold a NaN. */
HR_FUNCTION float angle_between(struct vector from, struct vector to)
{
    return hr_atan2(cross(from, to), dot(from, to));
}

#endif
