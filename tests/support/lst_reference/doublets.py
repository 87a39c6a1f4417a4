"""Mini-doublets and line segments."""

import numpy as np

from .common import (
    BEAM_LENGTH,
    BOTH_ENDS,
    PIXEL_PITCH,
    STRIP_PITCH,
    Rows,
    angle,
    as_complex,
    chord_angle,
    equal_pairs,
    half_turn,
    outwards,
    points,
    sign,
    stretch,
    within,
)
from .windows import in_beam_window

# By layer code, from 1.
SCATTERING = np.array([0.0052, 0.0038, 0.0034, 0.0034, 0.0032, 0.0034] + [0.006] * 10)
NOMINAL_DISTANCE = np.array(
    [25.007152, 37.218699, 52.310427, 68.665866, 85.977037, 108.30177]
    + [130.99283, 154.81388, 185.35260, 221.63512, 265.02208] * 2
)


def scattering(md, pt_cut):
    return SCATTERING[md.layer - 1] * 3 / pt_cut


def tilt_error(md):
    return PIXEL_PITCH / 2 * md.drdz / np.hypot(1, md.drdz) / md.gap


def either(condition, first, second):
    xy = np.where(condition, first.xy, second.xy)
    return points(xy, np.where(condition, first.z, second.z))


def slid_hit(module, lower, upper):
    """One hit, moved along its strip to the line of sight of the other."""
    is_lower_fixed = module.is_2s | (module.is_lower_strip != module.is_disc)
    fixed, moved = either(is_lower_fixed, lower, upper), either(is_lower_fixed, upper, lower)
    sight = abs(np.arctan(fixed.r / fixed.z))
    slope = np.where(module.is_disc, np.pi / 2, np.arctan(module.drdz))
    path = np.where(module.is_lower_strip, -1, 1) * module.gap / np.sin(sight + slope)
    aim = fixed.xy + path * np.sin(sight) * outwards(module, fixed.xy)
    xy = aim + module.across * ((moved.xy - aim) * np.conj(module.across)).real
    step = np.where(module.is_lower_strip, -1, 1) * abs(path * np.cos(sight))
    return points(xy, sign(fixed.z) * (abs(fixed.z) + step))


def outward_chord_angle(a, b):
    return np.where(a.r < b.r, chord_angle(a.xy, b.xy), chord_angle(b.xy, a.xy))


def describe_md(tracker, hits, rows):
    """`rows` has the anchor and the other hit. The result has the columns of its module too."""
    sensor = hits["det_id"][rows[:, 0]]
    module = tracker.modules[np.searchsorted(tracker.det_id >> 2, sensor >> 2)]
    everywhere = points(as_complex(hits["x"], hits["y"]), hits["z"])
    anchor, other = everywhere[rows[:, 0]], everywhere[rows[:, 1]]
    lower = either(module.is_lower_strip, other, anchor)
    upper = either(module.is_lower_strip, anchor, other)

    slid = slid_hit(module, lower, upper)
    is_flat = ~module.is_disc & ~module.is_tilted
    dphi = np.select(
        [is_flat, module.is_lower_strip],
        [angle(lower.xy, upper.xy), angle(slid.xy, upper.xy)],
        angle(lower.xy, slid.xy),
    )
    dz = np.where(module.is_2s, lower.z - upper.z, anchor.z - slid.z)
    bend = np.select(
        [is_flat, module.is_disc, module.is_lower_strip],
        [
            chord_angle(lower.xy, upper.xy),
            dphi * (1 + abs(lower.z / dz)),
            outward_chord_angle(lower, slid),
        ],
        outward_chord_angle(slid, upper),
    )
    md = module.plus(**vars(anchor), hits=rows, other_xy=other.xy)
    return md.plus(
        dphi=dphi,
        dz=dz,
        bend=bend,
        gap_r=lower.r - upper.r,
        gap_z=lower.z - upper.z,
        lower_z=lower.z,
        upper_r=upper.r,
    )


def is_md(md, pt_cut):
    reach = np.where(md.is_2s, 10, 2)
    points_inwards = (abs(md.gap_z) > 2) & (md.gap_z * md.lower_z > 0)
    in_barrel = (abs(md.gap_z) < reach) & ~points_inwards
    in_disc = (abs(md.gap_z) < 1) & (abs(md.gap_r) < reach)

    turn = half_turn(np.where(md.is_2s, md.upper_r, md.r), pt_cut)
    variance = scattering(md, pt_cut) ** 2 + (0.1 / NOMINAL_DISTANCE[md.layer - 1]) ** 2
    variance += np.where(md.is_disc, BEAM_LENGTH * md.dphi / md.dz, tilt_error(md) * turn) ** 2
    limit = turn + np.sqrt(variance)
    return (
        np.where(md.is_disc, in_disc, in_barrel) & (abs(md.dphi) < limit) & (abs(md.bend) < limit)
    )


def build_md(tracker, hits):
    on_lower = np.flatnonzero(np.isin(hits["det_id"], tracker.det_id))
    i, upper = equal_pairs(hits["det_id"][on_lower] ^ 3, hits["det_id"])
    rows = np.transpose([on_lower[i], upper])
    module = tracker.modules[np.searchsorted(tracker.det_id, hits["det_id"][rows[:, 0]])]
    md = describe_md(tracker, hits, np.where(module.is_lower_strip[:, None], rows[:, ::-1], rows))
    return md[is_md(md, tracker.pt_cut)]


def segment_bend(a, b):
    """The angle from the radial direction to the segment, at its first mini-doublet."""
    in_disc = angle(a.xy, b.xy) * b.z / (b.z - a.z)
    return np.where(b.is_disc, in_disc, chord_angle(a.xy, b.xy))


def strip_ends(md):
    """They coincide with the anchor, except in a disc's 2S module."""
    return md.xy + BOTH_ENDS * md.strip_end


def segment_bends_at_ends(a, b):
    """For a segment that ends in a disc."""
    return angle(a.xy, strip_ends(b)) * b.z / (b.z - a.z)


def in_disc_window(a, b, pt_cut):
    margin = sum(np.where(md.r < 60, PIXEL_PITCH, STRIP_PITCH) for md in (a, b))
    beam = BEAM_LENGTH * sign(a.z)
    low = a.r * (1 + (b.z - a.z) / (a.z + beam) / stretch(b.r, pt_cut)) - margin
    high = a.r * (b.z - beam) / (a.z - beam) + margin
    return (a.z * b.z >= 0) & within(np.maximum(low, a.r - margin / 2), b.r, high)


def bends_agree(a, b, pt_cut):
    bend, turn = segment_bend(a, b), half_turn(abs(b.xy - a.xy), pt_cut)
    resolution = 0.02 / a.gap * sum(np.where(md.is_disc, abs(md.z) / md.r, 1) for md in (a, b))
    variance = resolution**2 + scattering(a, pt_cut) ** 2
    agree = abs(a.bend - b.bend) < turn + np.sqrt(variance)
    for md in (a, b):
        error = np.where(md.is_disc, BEAM_LENGTH * md.dphi / md.gap_r, tilt_error(md) * turn)
        agree &= abs(md.bend - bend) < turn + np.sqrt(variance + error**2)
    return agree


def is_ls(a, b, pt_cut):
    margin = 2 * np.where(a.layer <= 2, PIXEL_PITCH, STRIP_PITCH)
    fits = np.where(b.is_disc, in_disc_window(a, b, pt_cut), in_beam_window(a, b, margin, pt_cut))
    limit = half_turn(b.r, pt_cut)
    limit += np.where(b.is_disc, 0, np.hypot(scattering(a, pt_cut), 0.1 / b.r))
    fits &= (abs(angle(a.xy, b.xy)) <= limit) & (abs(segment_bend(a, b)) <= limit)
    return fits & bends_agree(a, b, pt_cut)


def build_ls(tracker, md):
    inner, module = tracker.listed(tracker.links[md.module])
    link, outer = equal_pairs(module, md.module)
    ls = Rows(md=np.transpose([inner[link], outer]))
    return ls[is_ls(md[inner[link]], md[outer], tracker.pt_cut)]
