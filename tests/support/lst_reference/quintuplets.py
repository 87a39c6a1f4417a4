"""Quintuplets."""

import itertools

import numpy as np

from . import limits
from .common import (
    Helix,
    K,
    angle,
    circle_error,
    circle_residual,
    circle_through,
    curvature_range,
    equal_pairs,
    eta_of,
    overlap,
    rphi_chi2,
    widened,
)
from .doublets import either, strip_ends
from .triplets import describe_t3
from .two_segments import segments_agree

PS_STRIP_LENGTH = 2.4


def following(value, a, b, c):
    """With the sign of the steps from a to b and to c, if they have the same."""
    return np.select([(a < b) & (b < c), (a > b) & (b > c)], [abs(value), -abs(value)], value)


def inner_helix(mds, t3):
    """It starts at the third mini-doublet, or at the second if the third is 2S."""
    before, start, after = (either(mds[2].is_2s, mds[i], mds[i + 1]) for i in range(3))
    p = -1j * t3.charge * t3.pt * (start.xy - t3.centre) / t3.radius
    px = following(p.real, before.xy.real, start.xy.real, after.xy.real)
    py = following(p.imag, before.xy.imag, start.xy.imag, after.xy.imag)
    path = t3.radius * abs(angle(mds[0].xy - t3.centre, start.xy - t3.centre))
    return Helix(start, px + 1j * py, t3.pt * (start.z - mds[0].z) / path, t3.charge)


def helix_chi2(mds, t3):
    helix, terms = inner_helix(mds, t3), []
    for md in mds[1:]:
        is_steep = md.is_disc | (md.drdz >= 1)
        residual = np.where(is_steep, helix.r_residual(md), helix.z_residual(md))
        error = md.pitch * np.maximum(md.drdz, 1) / np.hypot(1, md.drdz)
        terms.append(12 * (residual / error) ** 2)
    return np.where(mds[2].is_2s, terms[1], terms[0]) + terms[2] + terms[3]


def line_residual(md, start, slope, is_in_r):
    dr, dz = md.r - start.r, md.z - start.z
    return np.where(is_in_r, dr - dz / slope, dz - dr * slope)


def line_chi2(mds):
    """The fourth mini-doublet decides the axis of the fifth's residual too."""
    a, b, c, d, e = mds
    end = either(~a.is_2s & ~b.is_2s & c.is_2s, b, c)
    slope = (end.z - a.z) / (end.r - a.r)
    return sum(12 * (line_residual(md, a, slope, d.is_disc) / md.pitch) ** 2 for md in (d, e))


def curvatures_between_strip_ends(mds):
    choices = [(md.xy, *strip_ends(md)) for md in mds]
    curvatures = [1 / circle_through(*each)[1] for each in itertools.product(*choices)]
    return np.min(curvatures, axis=0), np.max(curvatures, axis=0)


def curvatures_agree(mds, t3):
    discs = sum(md.is_disc.astype(int) for md in mds)
    tolerances = limits.T5_CURVATURES[discs, (t3.pt > 2).astype(int)]
    tolerances[(discs == 2) & (mds[0].layer == 2)] = limits.T5_CURVATURES_FROM_LAYER_2_TO_TWO_DISCS
    inner = curvature_range(t3.radius, tolerances[:, 0])
    inner = np.where(discs >= 4, widened(inner, *curvatures_between_strip_ends(mds[:3])), inner)
    bridge = curvature_range(circle_through(*(md.xy for md in mds[1:4]))[1], tolerances[:, 1])
    return overlap(inner, widened(bridge, *curvatures_between_strip_ends(mds[1:4])))


def fitted_circle(mds):
    """As upstream's, its covariances lack the division by the sum of the weights."""
    xy = np.array([md.xy for md in mds])
    weights = np.array([circle_error(md, md.xy) ** -2 for md in mds])

    def covariance(u, v):
        return sum(weights * u * v) - sum(weights * u) * sum(weights * v)

    x, y, square = xy.real, xy.imag, abs(xy) ** 2
    xx, yy, mixed = covariance(x, x), covariance(y, y), covariance(x, y)
    xs, ys = covariance(x, square), covariance(y, square)
    centre = (xs * yy - ys * mixed + 1j * (ys * xx - xs * mixed)) / (2 * (xx * yy - mixed**2))
    return centre, np.sqrt(sum(weights * abs(xy - centre) ** 2) / sum(weights))


def describe_t5(md, rows):
    """With the columns of its inner triplet, and whether it `fits` a track."""
    mds, t3 = [md[each] for each in rows.T], describe_t3(md, rows[:, :3])
    rz_limit, tight_limit, rphi_limit = limits.look_up(limits.T5, mds, (limits.ANY, 0, limits.ANY))
    rz = helix_chi2(mds, t3)
    is_straight = (t3.pt > 100) | np.isnan(rz)
    fits = np.where(is_straight, line_chi2(mds) < 4.677, limits.is_below(rz, rz_limit))

    centre, radius = fitted_circle(mds)
    rphi = rphi_chi2(mds, centre, radius)
    fits &= limits.is_below(rphi, rphi_limit) | (2 * K * radius >= 5)
    others = [
        circle_residual(each.other_xy, centre, radius)
        / circle_error(each, each.other_xy, PS_STRIP_LENGTH)
        for each in mds
    ]
    return t3.plus(
        md=rows,
        fits=fits & curvatures_agree(mds, t3),
        tight=~is_straight & (rz < tight_limit),
        score=rphi + sum(np.square(others)),
        fit_centre=centre,
        fit_radius=radius,
        first_phi=np.angle(mds[0].xy),
        last_eta=eta_of(mds[4].r, mds[4].z),
    )


def is_t5(md, rows, pt_cut):
    t5 = describe_t5(md, rows)
    a, b, c, d, e = (md[each] for each in rows.T)
    passes = segments_agree(a, b, c, d, pt_cut) & segments_agree(a, b, d, e, pt_cut)
    return passes & t5.fits & (t5.pt >= 0.95 * pt_cut)


def build_t5(tracker, md, t3):
    """`t3` has the three mini-doublets of each triplet."""
    may_start = np.flatnonzero((md.number[t3[:, 0]] == 1) | (md.layer[t3[:, 0]] == 2))
    i, outer = equal_pairs(t3[may_start, 2], t3[:, 0])
    inner = may_start[i]
    rows = np.column_stack([t3[inner], t3[outer, 1:]])
    parts = np.array_split(rows, 1 + len(rows) // 10000)  # a jet has millions, too many for memory
    passes = np.concatenate([is_t5(md, part, tracker.pt_cut) for part in parts])
    return describe_t5(md, rows[passes]).plus(t3=np.transpose([inner, outer])[passes])
