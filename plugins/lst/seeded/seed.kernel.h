/* A pixel seed as the stages see it, and the tests of a seed against the outer tracker. */
#ifndef PLUGINS_LST_SEED_KERNEL_H
#define PLUGINS_LST_SEED_KERNEL_H

#include "../building/residuals.kernel.h"
#include "../building/tracklet.kernel.h"

#define PIXEL_PITCH 0.05f
#define PIXEL_RESOLUTION 0.03f

struct seed {
    struct vector first; /* near the beam line */
    float first_z;
    struct vector last;
    float last_z;
    struct vector forward; /* these are at the last hit */
    float pt, slope;
    float pt_error, eta_error, charge;
    struct circle circle; /* from the momentum at the beam line */
} __attribute__((aligned(16)));

/* Then it is no failed fit, nor in mm; and nothing that is made from it overflows, or divides by
 * zero. */
HR_FUNCTION bool is_seed_sound(const lst_seeds *s, size_t i)
{
    const float least = 1e-3f;
    const float sum = hr_abs(s->px[i]) + hr_abs(s->py[i]) + hr_abs(s->pz[i]) + hr_abs(s->dxy[i]) +
                      hr_abs(s->dz[i]) + hr_abs(s->pt_err[i]) + hr_abs(s->eta_err[i]) +
                      hr_abs(s->last_x[i]) + hr_abs(s->last_y[i]) + hr_abs(s->last_z[i]) +
                      hr_abs(s->last_px[i]) + hr_abs(s->last_py[i]) + hr_abs(s->last_pz[i]);
    const bool is_in_tracker =
        (hr_hypot(s->last_x[i], s->last_y[i]) < 50) & (hr_abs(s->last_z[i]) < 300);
    return (sum < 1e7f) & is_in_tracker & (s->pt_err[i] >= 0) & (s->eta_err[i] >= 0) &
           (hr_abs(s->px[i]) + hr_abs(s->py[i]) > least) &
           (hr_abs(s->last_px[i]) + hr_abs(s->last_py[i]) > least) &
           (hr_abs(s->last_x[i]) + hr_abs(s->last_y[i]) > least) &
           ((s->charge[i] == 1) | (s->charge[i] == -1)) &
           ((s->n_hits[i] == 3) | (s->n_hits[i] == 4));
}

/* Of the two circles that touch the direction at `first`, the one that passes nearer to `last`. */
HR_FUNCTION struct circle seed_circle(struct vector first, struct vector momentum,
                                      struct vector last)
{
    const struct vector to_centre = scaled(to_the_right(momentum), 1 / GEV_PER_CM);
    const float side = with_sign_of(dot(minus(last, first), to_centre), 1);
    const struct circle circle = {plus(first, scaled(to_centre, side)), length_of(to_centre)};
    return circle;
}

HR_FUNCTION struct seed seed_at(const lst_seeds *s, size_t i)
{
    const struct vector p = vector_of(s->px[i], s->py[i]);
    const struct vector last_p = vector_of(s->last_px[i], s->last_py[i]);
    const float back = s->dz[i] / (dot(p, p) + square(s->pz[i]));
    struct seed seed;
    seed.first =
        minus(scaled(to_the_right(p), -s->dxy[i] / length_of(p)), scaled(p, back * s->pz[i]));
    seed.first_z = back * dot(p, p);
    seed.last = vector_of(s->last_x[i], s->last_y[i]);
    seed.last_z = s->last_z[i];
    seed.pt = length_of(last_p);
    seed.forward = scaled(last_p, 1 / seed.pt);
    seed.slope = s->last_pz[i] / seed.pt;
    seed.pt_error = s->pt_err[i];
    seed.eta_error = s->eta_err[i];
    seed.charge = s->charge[i];
    seed.circle = seed_circle(seed.first, p, seed.last);
    return seed;
}

HR_FUNCTION float radial_length(const struct seed *seed)
{
    return length_of(seed->last) - length_of(seed->first);
}

HR_FUNCTION int32_t seed_bin(float value, float reach, int32_t bins)
{
    return (int32_t)hr_clamp((value + reach) / (2 * reach / (float)bins), -1e5f, 1e5f);
}

/* Its row in the pixel map, or -1. As in CMSSW, a bin beyond one axis spills into the next. */
HR_FUNCTION int32_t seed_map_row(const lst_seeds *s, size_t i, const struct seed *seed)
{
    const float eta = hr_eta(hr_hypot(s->px[i], s->py[i]), s->pz[i]);
    const int32_t eta_bin = seed_bin(eta, LST_ETA_REACH, LST_ETA_BINS);
    const int32_t phi_bin = seed_bin(hr_atan2(s->py[i], s->px[i]), (float)HR_PI, LST_PHI_BINS);
    const int32_t dz_bin = seed_bin(s->dz[i], LST_DZ_REACH, LST_DZ_BINS);
    const int32_t bin = (eta_bin * LST_PHI_BINS + phi_bin) * LST_DZ_BINS + dz_bin;
    const int32_t low_kind = cross(seed->forward, seed->last) >= 0 ? (int32_t)LST_LOW_PT_POSITIVE
                                                                   : (int32_t)LST_LOW_PT_NEGATIVE;
    const int32_t kind = seed->pt >= LST_LEAST_HIGH_PT ? (int32_t)LST_HIGH_PT : low_kind;
    return bin >= 0 && bin < LST_SUPERBINS ? kind * LST_SUPERBINS + bin : -1;
}

HR_FUNCTION struct doublet last_hit_of(const struct seed *seed)
{
    const struct doublet hit = {seed->last, seed->last_z, length_of(seed->last), 0, {0, 0}, 0};
    return hit;
}

/* Whether c is in line with the luminous region, and with the seed's direction in r-z. */
HR_FUNCTION bool seed_points_at(const struct seed *seed, struct doublet c, float pt_cut)
{
    const struct doublet b = last_hit_of(seed);
    const float pitch = pitch_of(layer_of(c)), margin = PIXEL_PITCH + pitch;
    const float steep = steepening(c.r, pt_cut), dr = c.r - b.r, dz = hr_abs(c.z - b.z);
    const float allowed = scattering_allowed(scattering_between(b, c), pt_cut);
    const float cosh_eta = hr_hypot(1, seed->slope);
    const float arc_excess = square(dr * GEV_PER_CM / seed->pt) / 24;
    const float lever = is_in_disc(c) ? lever_in_disc(dz, cosh_eta) : dr;
    const float eta_blur = seed->eta_error * lever * (is_in_disc(c) ? 1 : cosh_eta);
    const float variance = 9 * (square(eta_blur) + square(PIXEL_RESOLUTION)) +
                           scattering_variance(allowed, lever, cosh_eta);

    const float z_margin = hr_sqrt(variance + square(margin)) * dr / radial_length(seed) + margin;
    const float z_miss = c.z - b.z - seed->slope * dr * (1 + arc_excess);
    const bool in_barrel = (dot(b.at, c.at) >= 0) & (hr_abs(z_miss) <= z_margin) &
                           is_in_barrel_window(b, c.r, c.z, steep, margin);

    const float r_miss = dr - dz / hr_abs(seed->slope) * (1 - arc_excess);
    const bool in_disc = (hr_abs(r_miss) <= hr_sqrt(variance) + pitch) &
                         is_in_transition_window(b, c, steep, margin);
    return (is_in_disc(c) & in_disc) | (!is_in_disc(c) & in_barrel);
}

/* The rest of the test of two segments, with the seed for the inner one. */
HR_FUNCTION bool is_seeded_tracklet(const struct seed *seed, struct doublet c, struct doublet d,
                                    float pt_cut)
{
    const struct vector chord = minus(d.at, seed->last), outer = minus(d.at, c.at);
    const float midway = bend_midway(seed->first, c.at), rough_out = angle_between(outer, chord);
    const float blur = luminous_blur(c, bend_in_disc(c, d, hr_delta_phi(d.phi, c.phi)));

    struct betas beta;
    beta.chord = length_of(chord);
    beta.pt = seed->pt;
    beta.in = angle_between(chord, seed->forward);
    beta.out = rough_out + with_sign_of(rough_out, half_turn(length_of(outer), seed->pt));
    beta.out_at_ends[0] = beta_at_strip_end(seed->last, c, d, 1);
    beta.out_at_ends[1] = beta_at_strip_end(seed->last, c, d, -1);
    beta.scattering = scattering_between(last_hit_of(seed), c);
    beta.luminous_blur = is_disc_2s(layer_of(d)) ? blur : 0;
    beta.strip_blur = strip_blur(d, midway, beta.chord);

    return (hr_abs(midway) <= azimuth_limit(c, beta.scattering, pt_cut)) &
           betas_agree(beta, radial_length(seed), d.r - c.r, pt_cut);
}

/* The seed's two points against the circle of a piece. */
HR_FUNCTION float inward_chi2(const struct seed *seed, struct circle circle)
{
    return finite_score(
        (square(power_of(seed->first, circle)) + square(power_of(seed->last, circle))) / 2);
}

/* A hit's part in the seed's residual in r-z, which is the root of the sum of these. */
HR_FUNCTION float seed_rz_term(float miss, struct doublet hit, float drdz)
{
    return 0.2f * square(miss / pitch_of(layer_of(hit))) * (1 + square(drdz));
}

#endif
