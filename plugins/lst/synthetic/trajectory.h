/* The helices of simulated particles in a field of 3.8 T. A path is a length in the transverse
 * plane, in cm. Nothing here uses a circle's centre, which is too far away at high pT. */
#ifndef PLUGINS_LST_TRAJECTORY_H
#define PLUGINS_LST_TRAJECTORY_H

#include "../magnet.h"

#include <hetreco/math.h>

struct trajectory {
    float x, y, z;
    float cos, sin;  /* of the momentum's azimuth */
    float cot;       /* of its polar angle */
    float curvature; /* anticlockwise, and so negative for a positive charge; never 0 */
};

static inline float lst_cot_of_eta(float eta)
{
    return 0.5f * (hr_exp(eta) - hr_exp(-eta));
}

/* The angle between a chord and the direction at its end, with the curvature's sign. */
static inline float lst_half_turn(float chord, float curvature)
{
    const float sin = hr_clamp(0.5f * chord * curvature, -1, 1);
    return hr_atan2(sin, hr_sqrt(1 - sin * sin));
}

static inline float trajectory_pt(const struct trajectory *t)
{
    return GEV_PER_CM / hr_abs(t->curvature);
}

static inline float trajectory_radius(const struct trajectory *t)
{
    return hr_hypot(t->x, t->y);
}

/* The position, along the direction and to its left. */
static inline float trajectory_ahead(const struct trajectory *t)
{
    return t->x * t->cos + t->y * t->sin;
}

static inline float trajectory_left(const struct trajectory *t)
{
    return t->y * t->cos - t->x * t->sin;
}

static inline void trajectory_turn(struct trajectory *t, float cos, float sin)
{
    const float old_cos = t->cos;
    t->cos = old_cos * cos - t->sin * sin;
    t->sin = old_cos * sin + t->sin * cos;
}

static inline struct trajectory trajectory_after(struct trajectory t, float path)
{
    const float half_turn = 0.5f * path * t.curvature;
    const float cos = hr_cos(half_turn), sin = hr_sin(half_turn), chord = 2 * sin / t.curvature;
    trajectory_turn(&t, cos, sin);
    t.x += chord * t.cos;
    t.y += chord * t.sin;
    t.z += path * t.cot;
    trajectory_turn(&t, cos, sin);
    return t;
}

/* To where it leaves a cylinder round the beam; 0 if it is outside, or never does. */
static inline float trajectory_path_to_radius(const struct trajectory *t, float radius)
{
    const float k = t->curvature, ahead = trajectory_ahead(t);
    const float room = radius * radius - t->x * t->x - t->y * t->y;
    const float square = ahead * ahead + room * (1 + k * trajectory_left(t) - room * k * k / 4);
    if (!(room > 0 && square > 0))
        return 0;
    return 2 * hr_atan2(k * room / 2, ahead + hr_sqrt(square)) / k;
}

/* 0 if it does not get there within one turn. */
static inline float trajectory_path_to_z(const struct trajectory *t, float z)
{
    const float rise = z - t->z;
    const bool arrives =
        rise * t->cot > 0 && hr_abs(rise * t->curvature) < (float)(2 * HR_PI) * hr_abs(t->cot);
    return arrives ? rise / t->cot : 0;
}

static inline struct trajectory trajectory_nearest_the_beam(const struct trajectory *t)
{
    const float k = t->curvature;
    return trajectory_after(*t, hr_atan2(-k * trajectory_ahead(t), 1 + k * trajectory_left(t)) / k);
}

#endif
