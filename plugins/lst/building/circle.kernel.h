/* Circles in the plane across the beam. */
#ifndef PLUGINS_LST_BUILDING_CIRCLE_KERNEL_H
#define PLUGINS_LST_BUILDING_CIRCLE_KERNEL_H

#include "vector.kernel.h"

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
