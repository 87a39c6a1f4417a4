/* The test of two segments that share no hit: a to b, and c to d. On a circle, the track meets the
 * chord between the outermost hits at the same angle, beta, at both ends. */
#ifndef PLUGINS_LST_TRACKLET_KERNEL_H
#define PLUGINS_LST_TRACKLET_KERNEL_H

#include "pointing.kernel.h"

#define STRAIGHT_PT 7.0f /* scattering is taken as no less than at this */

struct betas {
    float in, out;
    float pt;
    float chord;
    float out_at_ends[2]; /* of the last strip; `out` began as something between them */
    float scattering;     /* for 1 GeV */
    float luminous_blur, strip_blur;
};

HR_FUNCTION float azimuth_limit(struct doublet c, float scattering, float pt_cut)
{
    return half_turn(c.r, pt_cut) +
           hr_hypot(scattering_allowed(scattering, pt_cut), BEAM_OFFSET / c.r);
}

/* Against the radial direction, half way from a to c. */
HR_FUNCTION float bend_midway(struct vector a, struct vector c)
{
    return angle_between(plus(a, c), minus(c, a));
}

/* In a disc, a bend is only as well known as the z of the collision. */
HR_FUNCTION float luminous_blur(struct doublet at, float bend)
{
    return hr_max(hr_abs(bend), half_turn(at.r, 3)) * LUMINOUS_Z / hr_abs(at.z);
}

HR_FUNCTION float strip_blur(struct doublet d, float bend, float chord)
{
    const float dr = length_of(plus(d.at, d.strip_end)) - length_of(minus(d.at, d.strip_end));
    return dr * hr_sin(bend) / chord;
}

/* From the segment c-d to the chord from `start`, if d is at an end of its strip. */
HR_FUNCTION float beta_at_strip_end(struct vector start, struct doublet c, struct doublet d,
                                    float end)
{
    const struct vector last = plus(d.at, scaled(d.strip_end, end));
    return angle_between(minus(last, c.at), minus(last, start));
}

HR_FUNCTION bool betas_agree(struct betas beta, float inner_dr, float outer_dr, float pt_cut)
{
    const float end_sum = hr_abs(beta.out_at_ends[0] + beta.out_at_ends[1]);
    const float end_difference = beta.out_at_ends[0] - beta.out_at_ends[1];
    const float end_blur = end_sum > 0 ? end_difference * beta.out / end_sum : 0;
    const float scattering = 4 * beta.scattering / hr_min(beta.pt, STRAIGHT_PT);
    const float common = square(beta.luminous_blur) + square(scattering);
    const float variance = common + 2 * square(RESOLUTION / hr_min(inner_dr, outer_dr)) +
                           square(beta.strip_blur) + square(end_blur);
    const float most = half_turn(beta.chord, pt_cut) + RESOLUTION / outer_dr + hr_sqrt(common);
    return (hr_abs(beta.out) < most) & (square(beta.in - beta.out) <= variance);
}

/* Within the outer tracker ------------------------------------------------------------------- */

HR_FUNCTION float pt_of_beta(float beta, float chord)
{
    return GEV_PER_CM / 2 * chord / hr_abs(hr_sin(beta));
}

/* A segment is a chord too, so each beta lacks that one's half turn, which depends on the pT that
 * the betas give. An outer beta that is much too small is not trusted for that. */
HR_FUNCTION struct betas refine_betas(struct betas beta, float inner_length, float outer_length,
                                      bool starts_in_disc)
{
    const float rough_pt = pt_of_beta((beta.in + beta.out) / 2, beta.chord);
    const bool trusts_both =
        (beta.in * beta.out > 0) & (rough_pt < (starts_in_disc ? 8 : 4) * STRAIGHT_PT);
    const bool trusts_inner = !starts_in_disc & (hr_abs(beta.out) < 0.2f * hr_abs(beta.in)) &
                              (rough_pt < 12 * STRAIGHT_PT);
    const float sign = (trusts_both | trusts_inner) ? with_sign_of(beta.in, 1) : 0;
    float in = beta.in, out = beta.out;
    HR_UNROLLED (round, 2) {
        const float pt = pt_of_beta(trusts_both ? (in + out) / 2 : in, beta.chord);
        in = beta.in + sign * half_turn(inner_length, pt);
        out = beta.out + sign * half_turn(outer_length, pt);
    }
    beta.in = in;
    beta.out = out;
    beta.pt = pt_of_beta((in + out) / 2, beta.chord);
    return beta;
}

/* Where c is in a disc, the direction at d comes from the azimuths, not from the segment. */
HR_FUNCTION float outer_beta_at_end(struct doublet a, struct doublet c, struct doublet d, float end)
{
    const float dphi = hr_delta_phi(d.phi, c.phi), dphi_at_end = dphi + turn_to_strip_end(d, end);
    const float direction = bend_in_disc(c, d, dphi_at_end) - (is_in_disc(a) ? dphi : dphi_at_end);
    const float in_discs = angle_between(d.at, minus(d.at, a.at)) - direction;
    return is_in_disc(c) ? in_discs : beta_at_strip_end(a.at, c, d, end);
}

/* All but the windows in r-z. Neither a nor b may be in a disc's 2S module. */
HR_FUNCTION bool is_tracklet(struct doublet a, struct doublet b, struct doublet c, struct doublet d,
                             float pt_cut)
{
    const bool starts_in_disc = is_in_disc(a);
    const struct vector chord = minus(d.at, a.at), outer = minus(d.at, c.at);
    const float inner_bend = segment_bend(a, b), midway = bend_midway(a.at, c.at);
    const float outer_dphi = hr_delta_phi(d.phi, c.phi),
                outer_bend = bend_in_disc(c, d, outer_dphi);

    struct betas beta;
    beta.chord = length_of(chord);
    beta.in = inner_bend - angle_between(a.at, chord);
    beta.out = angle_between(either_vector(starts_in_disc, d.at, outer), chord) -
               (starts_in_disc ? outer_bend - outer_dphi : 0);
    beta.out_at_ends[0] = outer_beta_at_end(a, c, d, 1);
    beta.out_at_ends[1] = outer_beta_at_end(a, c, d, -1);
    beta.scattering = scattering_between(a, c);
    const float blur_at_a = luminous_blur(a, inner_bend);
    const float blur_at_c = luminous_blur(c, is_in_disc(c) ? inner_bend : outer_bend);
    beta.luminous_blur = (starts_in_disc ? blur_at_a : 0) +
                         ((is_in_disc(c) | is_disc_2s(layer_of(d))) ? blur_at_c : 0);
    beta.strip_blur = starts_in_disc ? 0 : strip_blur(d, midway, beta.chord);

    const float limit = azimuth_limit(c, beta.scattering, pt_cut);
    const bool is_in_reach = (hr_abs(hr_delta_phi(d.phi, b.phi)) <= limit) &
                             (hr_abs(midway) <= limit) &
                             (hr_abs(beta.in) < inner_beta_limit(a, b, beta.chord, pt_cut));
    beta = refine_betas(beta, length_of(minus(b.at, a.at)), length_of(outer), starts_in_disc);
    return is_in_reach & betas_agree(beta, b.r - a.r, d.r - c.r, pt_cut);
}

#endif
