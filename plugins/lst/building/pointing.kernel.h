/* Windows in r-z: whether a later hit lies where a track from the luminous region may get to.
 * `steep` is the steepening at the later hit. */
#ifndef PLUGINS_LST_POINTING_KERNEL_H
#define PLUGINS_LST_POINTING_KERNEL_H

#include "doublet.kernel.h"

/* Curvature only ever takes a track further from z = 0. */
HR_FUNCTION bool is_near_in_z(float z, float from_z, float least_rise, float most_rise, float steep,
                              float margin)
{
    return is_within(z, from_z + least_rise * (from_z > 0 ? 1 : steep) - margin,
                     from_z + most_rise * (from_z < 0 ? 1 : steep) + margin);
}

HR_FUNCTION bool is_in_barrel_window(struct doublet from, float r, float z, float steep,
                                     float margin)
{
    const float growth = r / from.r - 1;
    return is_near_in_z(z, from.z, (from.z - LUMINOUS_Z) * growth, (from.z + LUMINOUS_Z) * growth,
                        steep, margin);
}

HR_FUNCTION bool is_in_disc_window(struct doublet from, float r, float z, float steep, float margin)
{
    const float luminous = with_sign_of(from.z, LUMINOUS_Z), dz = z - from.z;
    return is_within(r, from.r * (1 + dz / ((from.z + luminous) * steep)) - margin,
                     from.r * (1 + dz / (from.z - luminous)) + margin);
}

/* From the barrel or the pixels, where z is known to `z_margin`, to a disc. */
HR_FUNCTION bool is_in_transition_window(struct doublet from, struct doublet to, float steep,
                                         float z_margin)
{
    const float luminous = with_sign_of(from.z, LUMINOUS_Z), dz = to.z - from.z;
    const float blur = with_sign_of(from.z, z_margin), pitch = pitch_of(layer_of(to));
    const float shortest = from.z - blur - luminous, longest = from.z + blur + luminous;
    const float least_lever = shortest * from.z < 0 ? with_sign_of(from.z, 0.1f) : shortest;
    return (from.z * to.z > 0) & is_within(to.r,
                                           from.r * (1 + (dz - blur) / (longest * steep)) - pitch,
                                           from.r * (1 + (dz + blur) / least_lever) + pitch);
}

/* The angle of multiple scattering between two hits, for 1 GeV. */
HR_FUNCTION float scattering_between(struct doublet from, struct doublet to)
{
    const float crossing = is_in_disc(from) ? 1 : distance_of(from) / from.r;
    return 0.015f * hr_sqrt((0.1f + 0.004f * (to.r - from.r)) * crossing);
}

/* What the windows allow for it. */
HR_FUNCTION float scattering_allowed(float scattering, float pt_cut)
{
    return scattering * (12 / pt_cut);
}

/* The variance of z that this causes over a step in r. */
HR_FUNCTION float scattering_variance(float allowed, float dr, float cosh_eta)
{
    return square(allowed * dr * cosh_eta) / 3;
}

/* The length that turns an error in eta into one in r, over a step in z. */
HR_FUNCTION float lever_in_disc(float dz, float cosh_eta)
{
    return dz * cosh_eta / (square(cosh_eta) - 1);
}

/* Whether c is in line with the luminous region, and with the segment from a to b. Among discs,
 * the segment counts only if it `can_point`. */
HR_FUNCTION bool points_at(struct doublet a, struct doublet b, struct doublet c, bool can_point,
                           float pt_cut)
{
    const float margin = pitch_of(layer_of(a)) + pitch_of(layer_of(c));
    const float steep = steepening(c.r, pt_cut);
    const float allowed = scattering_allowed(scattering_between(a, c), pt_cut);
    const float cosh_eta = (distance_of(b) - distance_of(a)) / (b.r - a.r);
    const float r_ratio = (c.r - a.r) / (b.r - a.r), z_ratio = (c.z - a.z) / (b.z - a.z);

    const float z_variance = 2 * square(margin) + scattering_variance(allowed, c.r - a.r, cosh_eta);
    const float rise = (b.z - a.z) * r_ratio, z_margin = hr_sqrt(z_variance) * r_ratio + margin;
    const bool in_barrel = is_in_barrel_window(a, c.r, c.z, steep, margin) &
                           is_near_in_z(c.z, a.z, rise, rise, steep, z_margin);

    const bool in_transition = is_in_transition_window(a, c, steep, margin) & (z_ratio >= 0);

    const float lever = lever_in_disc(c.z - a.z, cosh_eta);
    const float r_variance =
        2 * square(PS_PITCH * z_ratio) + scattering_variance(allowed, lever, cosh_eta);
    const float spread = (b.r - a.r) * z_ratio, r_margin = hr_sqrt(r_variance) + margin;
    const bool is_pointed_at =
        (z_ratio >= 0) & is_within(c.r - a.r, spread / steep - r_margin, spread + r_margin);
    const bool in_discs = (a.z * c.z > 0) & is_in_disc_window(a, c.r, c.z, steep, margin) &
                          (is_pointed_at | !can_point);

    const bool starts_in_disc = is_in_disc(a), ends_in_disc = is_in_disc(c);
    return (!ends_in_disc & in_barrel) | (ends_in_disc & !starts_in_disc & in_transition) |
           (starts_in_disc & in_discs);
}

/* The largest angle between the segment from a to b and a longer chord from a. */
HR_FUNCTION float inner_beta_limit(struct doublet a, struct doublet b, float chord, float pt_cut)
{
    return half_turn(chord - length_of(minus(b.at, a.at)), pt_cut) + RESOLUTION / (b.r - a.r);
}

#endif
