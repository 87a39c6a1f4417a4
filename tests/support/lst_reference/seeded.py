"""Pixel line segments, and the quintuplets and triplets that they point at."""

import numpy as np

from . import limits
from .common import (
    Helix,
    K,
    Rows,
    angle,
    as_complex,
    circle_residual,
    curvature_range,
    equal_pairs,
    eta_of,
    overlap,
    points,
    rphi_chi2,
    widened,
)
from .quintuplets import line_residual
from .two_segments import seed_agrees

SUPERBINS = 25 * 72 * 25
HIGH_PT, LOW_PT_POSITIVE, LOW_PT_NEGATIVE = range(3)
UNCUT_PT = 5  # from which no chi2 is cut


def superbin_of(p, pz, dz):
    """No axis is checked by itself, and the bins are truncated towards zero."""
    eta_bin = np.trunc((eta_of(abs(p), pz) + 2.6) / 0.208)
    phi_bin = np.trunc((np.angle(p) + np.pi) / (2 * np.pi / 72))
    return (1800 * eta_bin + 25 * phi_bin + np.trunc((dz + 30) / 2.4)).astype(int)


def describe_pls(seeds, rows):
    """`rows` are those of the seeds."""
    seed = Rows(**{name: column.astype(float) for name, column in seeds.items()})[rows]
    first_p, p = as_complex(seed.px, seed.py), as_complex(seed.last_px, seed.last_py)
    heading, share = first_p / abs(first_p), seed.dz / (abs(first_p) ** 2 + seed.pz**2)
    first = points(1j * heading * seed.dxy - share * seed.pz * first_p, share * abs(first_p) ** 2)
    last = points(as_complex(seed.last_x, seed.last_y), seed.last_z)

    radius = abs(first_p) / (2 * K)
    right, left = first.xy - 1j * heading * radius, first.xy + 1j * heading * radius
    is_left = abs(abs(last.xy - left) - radius) < abs(abs(last.xy - right) - radius)
    low_pt_kind = np.where(angle(p, last.xy) >= 0, LOW_PT_POSITIVE, LOW_PT_NEGATIVE)
    hits, is_quad = seeds["hits"][rows], seed.n_hits == 4
    return Rows(
        seed=rows,
        first=first,
        last=last,
        p=p,
        pz=seed.last_pz,
        pt=abs(p),
        last_radius=abs(p) / (2 * K),
        pt_err=seed.pt_err,
        eta_err=seed.eta_err,
        eta=eta_of(abs(p), seed.last_pz),
        phi=np.angle(p),
        charge=seed.charge,
        score=(first.z + (last.r - first.r) * seed.pz / abs(first_p) - last.z) ** 2,
        centre=np.where(is_left, left, right),
        radius=radius,
        superbin=superbin_of(first_p, seed.pz, seed.dz),
        kind=np.where(abs(p) >= 2, HIGH_PT, low_pt_kind),
        is_quad=is_quad,
        pixel_hits=hits,
        hits=hits[:, [0, 2, 1, 3]],
    )


def build_pls(tracker, seeds):
    pls = describe_pls(seeds, np.arange(len(seeds["px"])))
    return pls[pls.pt > tracker.pt_cut - 2 * pls.pt_err]


def mapped_pairs(tracker, pls, is_free_pls, pieces, is_free_piece):
    """All (pLS, piece) that the pixel map allows."""
    free = np.flatnonzero(is_free_pls & (pls.superbin >= 0) & (pls.superbin < SUPERBINS))
    i, module = tracker.listed(tracker.pixel_map[pls.kind[free] * SUPERBINS + pls.superbin[free]])
    entry, piece = equal_pairs(module, np.where(is_free_piece, pieces.module, -1))
    return free[i[entry]], piece


def seed_fits_triplet(seed, t3, mds, pt_cut):
    a, b, c = mds[:3]
    discs = sum(md.is_disc.astype(int) for md in (a, b, c))
    tolerances = limits.SEEDED_CURVATURES[discs, (seed.pt > 2).astype(int)]
    measured = 2 * K / (seed.pt + seed.pt_err), 2 * K / (seed.pt - seed.pt_err)
    of_seed = widened(curvature_range(seed.last_radius, tolerances[:, 1]), *measured)
    fits = overlap(curvature_range(t3.radius, tolerances[:, 0]), of_seed)
    return fits & seed_agrees(seed, a, b, pt_cut) & seed_agrees(seed, b, c, pt_cut)


def rz_deviation(mds, residuals):
    pulls = [
        each * np.hypot(1, md.drdz) / md.pitch for md, each in zip(mds, residuals, strict=True)
    ]
    return np.sqrt(0.2 * sum(np.square(pulls)))


def inward_chi2(seed, centre, radius):
    return sum(circle_residual(end.xy, centre, radius) ** 2 for end in (seed.first, seed.last)) / 2


def build_pt5(tracker, md, pls, is_free_pls, t5, is_free_t5):
    i, j = mapped_pairs(tracker, pls, is_free_pls, t5, is_free_t5 & ~md.is_2s[t5.md[:, 0]])
    seed, piece = pls[i], t5[j]
    mds = [md[each] for each in piece.md.T]
    slope = (seed.last.z - seed.first.z) / (seed.last.r - seed.first.r)
    rz = rz_deviation(mds, [line_residual(m, seed.first, slope, m.is_disc) for m in mds])
    rphi = rphi_chi2(mds, seed.centre, seed.radius)
    inward = inward_chi2(seed, piece.fit_centre, piece.fit_radius)

    limit = limits.look_up(limits.PT5, mds, [limits.ANY] * 3)
    is_below = limits.is_below(np.array([rz, rphi, inward]), limit)
    passes = seed_fits_triplet(seed, piece, mds, tracker.pt_cut)
    passes &= (is_below[0] & is_below[1]) | (2 * K * seed.radius >= UNCUT_PT)
    passes &= is_below[2] | (2 * K * piece.fit_radius >= UNCUT_PT)
    return Rows(pls=i, t5=j, score=rphi, pt=seed.pt)[passes]


def build_pt3(tracker, md, pls, is_free_pls, t3, is_free_t3):
    may_join = (md.number[t3.md[:, 0]] <= 2) & ~md.is_2s[t3.md[:, :2]].any(axis=1)
    i, j = mapped_pairs(tracker, pls, is_free_pls, t3, is_free_t3 & may_join)
    seed, piece = pls[i], t3[j]
    mds = [md[each] for each in piece.md.T]
    helix = Helix(seed.last, seed.p, seed.pz, seed.charge)
    residuals = [np.where(m.is_disc, helix.r_residual(m), helix.z_residual(m)) for m in mds]
    rphi = rphi_chi2(mds, seed.centre, seed.radius)
    inward = inward_chi2(seed, piece.centre, piece.radius)

    limit = limits.look_up(limits.PT3, mds, [limits.ANY] * 3)
    is_below = limits.is_below(np.array([rz_deviation(mds, residuals), rphi, inward]), limit)
    passes = seed_fits_triplet(seed, piece, mds, tracker.pt_cut)
    passes &= is_below.all(axis=0) | (seed.pt >= UNCUT_PT)
    pt3 = Rows(pls=i, t3=j, score=rphi + inward, pt=piece.pt, eta=piece.eta, phi=piece.phi)
    return pt3.plus(inward=inward, first_layer=mds[0].number + 6 * mds[0].is_disc)[passes]
