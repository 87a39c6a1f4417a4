/* How far hits lie from a circle, or from a helix. */
#ifndef PLUGINS_LST_RESIDUALS_KERNEL_H
#define PLUGINS_LST_RESIDUALS_KERNEL_H

#include "doublet.kernel.h"

/* CMSSW's helices have a stronger field than its circles. */
#define HELIX_GEV_PER_CM (2.99792e-3f * 3.8112f)

HR_FUNCTION float rphi_term(struct vector hit, float weight, struct circle circle)
{
    return weight * square(power_of(hit, circle));
}

struct helix {
    struct vector start, forward, inward; /* the last two are unit vectors */
    float z, radius;
    float rise; /* in z, for each radian */
};

HR_FUNCTION struct helix helix_from(struct vector start, float z, struct vector forward,
                                    float charge, float pt, float slope)
{
    const float radius = pt / HELIX_GEV_PER_CM;
    const struct helix helix = {start, forward, scaled(to_the_right(forward), charge),
                                z,     radius,  slope * radius};
    return helix;
}

/* At the hit's z. */
HR_FUNCTION float helix_miss_in_r(struct helix h, float r, float z)
{
    const float turn = (z - h.z) / h.rise;
    const struct vector step =
        plus(scaled(h.forward, hr_sin(turn)), scaled(h.inward, 1 - hr_cos(turn)));
    return r - length_of(plus(h.start, scaled(step, h.radius)));
}

/* At the hit's radius, on the way in or out, whichever is nearer. NaN if it never gets there. */
HR_FUNCTION float helix_miss_in_z(struct helix h, float r, float z)
{
    /* After a turn t, (r^2 - start^2) / (2 radius) = ahead sin t + aside (1 - cos t). */
    const float ahead = dot(h.start, h.forward), aside = dot(h.start, h.inward) + h.radius;
    const float growth = (square(r) - dot(h.start, h.start)) / (2 * h.radius);
    const float root = aside * hr_sqrt(square(ahead) + growth * (2 * aside - growth));
    const float middle = (growth - aside) * ahead;
    const float scale = 0.999999f / (square(ahead) + square(aside)); /* no sine is rounded past 1 */
    const float first = h.z + h.rise * arcsine((middle + root) * scale) - z;
    const float second = h.z + h.rise * arcsine((middle - root) * scale) - z;
    return hr_min(hr_abs(first), hr_abs(second));
}

/* A hit for each helix of a tile. */
struct target_tile {
    float r[HR_TILE], z[HR_TILE], miss[HR_TILE];
    uint32_t is_missed_in_r[HR_TILE];
};

struct helix_tile {
    float fields[FIELDS_OF(struct helix)][HR_TILE];
};

HR_FUNCTION struct helix helix_in(struct helix_tile *tile, size_t lane)
{
    struct helix helix;
    load_lane(&helix, tile->fields, FIELDS_OF(struct helix), lane);
    return helix;
}

HR_FUNCTION void aim_at(struct target_tile *targets, size_t lane, struct doublet hit, bool in_r)
{
    targets->r[lane] = hit.r;
    targets->z[lane] = hit.z;
    targets->is_missed_in_r[lane] = in_r;
    targets->miss[lane] = 0;
}

/* Both ways are slow, and a tile of neighbours often needs only one. */
HR_FUNCTION void measure_misses(struct helix_tile *helices, struct target_tile *at)
{
    uint32_t in_r = 0;
    HR_VECTOR (k, HR_TILE)
        in_r += at->is_missed_in_r[k];
    if (in_r < HR_TILE)
        HR_VECTOR (k, HR_TILE)
            at->miss[k] = helix_miss_in_z(helix_in(helices, k), at->r[k], at->z[k]);
    if (in_r > 0) {
        HR_VECTOR (k, HR_TILE) {
            const float miss = helix_miss_in_r(helix_in(helices, k), at->r[k], at->z[k]);
            at->miss[k] = at->is_missed_in_r[k] ? miss : at->miss[k];
        }
    }
}

#endif
