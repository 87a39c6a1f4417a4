"""Whether an inner segment (a, b), or a seed, and an outer segment (c, d) lie on one track.

On a circle, the chord from the first point to the last makes equal angles with the track at its two
ends. These are beta_in and beta_out. Each is measured against a segment, and then corrected for
the turn along that segment."""

import numpy as np

from .common import BEAM_LENGTH, K, angle, chord_angle, half_turn, sign
from .doublets import segment_bend, segment_bends_at_ends, strip_ends
from .triplets import beta_in_limit
from .windows import scattering_angle, seed_points_at, segment_points_at, worst_scattering

HIGHEST_PT = 7  # above which scattering is not taken to fall further


def crossing_angle(a, c):
    """Of the chord from a to c with the radial direction, at its middle."""
    return angle(a.xy + c.xy, c.xy - a.xy)


def azimuth_limit(c, scattering, pt_cut):
    return half_turn(c.r, pt_cut) + np.hypot(scattering, 0.1 / c.r)


def beam_error(md, bend):
    """Of a bend that is measured between discs."""
    return np.maximum(abs(bend), half_turn(md.r, 3)) * BEAM_LENGTH / abs(md.z)


def strip_error(a, c, d, chord):
    return np.subtract(*abs(strip_ends(d))) * np.sin(crossing_angle(a, c)) / abs(chord)


def spread(beta, at_ends):
    """The range of a beta between a strip's ends, scaled as the beta was by its correction."""
    total = abs(at_ends.sum(axis=0))
    return np.where(total > 0, abs(np.subtract(*at_ends) * 2 * beta / total), 0)


def corrected_betas(beta_in, beta_out, lengths, chord, is_in_discs):
    """Both betas, and the pT that they give."""

    def pt_of(beta):
        return abs(K * chord / np.sin(beta))

    def turned(pt, signs):
        return np.array([beta_in, beta_out]) + signs * half_turn(lengths, pt)

    pt, signs = pt_of((beta_in + beta_out) / 2), sign(np.array([beta_in, beta_out]))
    from_both = turned(pt_of(turned(pt, signs).mean(axis=0)), signs)
    from_inner = turned(pt_of(turned(pt_of(beta_in), signs[0])[0]), signs[0])
    trusts_both = (beta_in * beta_out > 0) & (pt < np.where(is_in_discs, 8, 4) * HIGHEST_PT)
    trusts_inner = ~is_in_discs & (abs(beta_out) < 0.2 * abs(beta_in)) & (pt < 12 * HIGHEST_PT)
    betas = np.select([trusts_both, trusts_inner], [from_both, from_inner], [beta_in, beta_out])
    return *betas, pt_of(betas.mean(axis=0))


def betas_agree(beta_in, beta_out, chord, steps, variance, further_variance, pt_cut):
    """`steps` are the two segments' lengths in r. The further variance is of the difference."""
    is_stiff = abs(beta_out) < half_turn(abs(chord), pt_cut) + 0.02 / steps[1] + np.sqrt(variance)
    resolution = 0.02 / np.minimum(*steps)
    return is_stiff & ((beta_in - beta_out) ** 2 <= 2 * resolution**2 + variance + further_variance)


def beta_in_at_ends(a, b, beta_in):
    """From the barrel to a disc, upstream shifts it the other way."""
    shifts = segment_bends_at_ends(a, b) - segment_bend(a, b)
    return beta_in + np.select([a.is_disc, b.is_disc], [shifts, -shifts], 0)


def beta_out_and_its_ends(a, c, d):
    """Between discs, a segment's direction at d comes from its bend at c."""
    chord, ends, dphi = d.xy - a.xy, strip_ends(d), angle(c.xy, d.xy)
    direction = np.where(a.is_disc, segment_bend(c, d) - dphi, angle(d.xy, d.xy - c.xy))
    directions = segment_bends_at_ends(c, d) - np.where(a.is_disc, dphi, angle(c.xy, ends))
    from_discs, from_barrel = angle(d.xy, chord) - directions, angle(ends - c.xy, ends - a.xy)
    return angle(d.xy, chord) - direction, np.where(c.is_disc, from_discs, from_barrel)


def segments_agree(a, b, c, d, pt_cut):
    fits = segment_points_at(a, b, c, ~a.is_2s & ~b.is_2s, pt_cut)
    limit = azimuth_limit(c, worst_scattering(a, c, pt_cut, ~a.is_disc), pt_cut)
    fits &= (abs(angle(b.xy, d.xy)) <= limit) & (abs(crossing_angle(a, c)) <= limit)

    chord, bend = d.xy - a.xy, segment_bend(a, b)
    beta_in = bend - chord_angle(a.xy, d.xy)
    in_ends = beta_in_at_ends(a, b, np.array([beta_in, beta_in]))
    beta_out, out_ends = beta_out_and_its_ends(a, c, d)
    fits &= abs(in_ends).min(axis=0) < beta_in_limit(a, b, d, pt_cut)

    lengths = abs(np.array([b.xy - a.xy, d.xy - c.xy]))
    beta_in, beta_out, pt = corrected_betas(beta_in, beta_out, lengths, abs(chord), a.is_disc)
    scattering = 4 * scattering_angle(a, c, ~a.is_disc) / np.minimum(pt, HIGHEST_PT)
    beam = np.where(a.is_disc, beam_error(a, bend), 0) + np.select(
        [c.is_disc, d.is_disc & d.is_2s],
        [beam_error(c, bend), beam_error(c, segment_bend(c, d))],
        0,
    )
    strips = np.where(a.is_disc, 0, strip_error(a, c, d, chord)) ** 2
    strips += (spread(beta_in, in_ends) + spread(beta_out, out_ends)) ** 2 / 4
    steps, variance = (b.r - a.r, d.r - c.r), scattering**2 + beam**2
    return fits & betas_agree(beta_in, beta_out, chord, steps, variance, strips, pt_cut)


def seed_agrees(seed, c, d, pt_cut):
    a, b = seed.first, seed.last
    fits = seed_points_at(seed, c, pt_cut)
    fits &= abs(crossing_angle(a, c)) <= azimuth_limit(c, worst_scattering(b, c, pt_cut), pt_cut)

    chord, ends = d.xy - b.xy, strip_ends(d)
    beta_in, beta_out = angle(chord, seed.p), angle(d.xy - c.xy, chord)
    beta_out += sign(beta_out) * half_turn(abs(d.xy - c.xy), seed.pt)
    scattering = 4 * scattering_angle(b, c) / np.minimum(seed.pt, HIGHEST_PT)
    beam = np.where(d.is_disc & d.is_2s, beam_error(c, segment_bend(c, d)), 0)
    strips = strip_error(a, c, d, chord) ** 2
    strips += spread(beta_out, angle(ends - c.xy, ends - b.xy)) ** 2 / 4
    steps, variance = (b.r - a.r, d.r - c.r), scattering**2 + beam**2
    return fits & betas_agree(beta_in, beta_out, chord, steps, variance, strips, pt_cut)
