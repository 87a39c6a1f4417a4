"""Triplets."""

import numpy as np

from . import limits
from .common import K, Rows, angle, chord_angle, circle_through, equal_pairs, eta_of, half_turn
from .doublets import segment_bend, segment_bends_at_ends
from .windows import segment_points_at


def beta_in_limit(a, b, end, pt_cut):
    """Of the angle between the segment from a to b and the chord from a to the end."""
    return half_turn(abs(end.xy - a.xy) - abs(b.xy - a.xy), pt_cut) + 0.02 / (b.r - a.r)


def is_t3(a, b, c, pt_cut):
    residual = b.z - a.z - (c.z - a.z) * (b.r - a.r) / (c.r - a.r)
    fits = abs(residual) < limits.look_up(limits.T3_RZ, (a, b, c), 5)
    fits &= segment_points_at(a, b, c, ~a.is_2s & ~c.is_2s, pt_cut)
    bends = np.where(a.is_disc, segment_bends_at_ends(a, b), segment_bend(a, b))
    beta_in = abs(bends - chord_angle(a.xy, c.xy)).min(axis=0)
    return fits & (beta_in < beta_in_limit(a, b, c, pt_cut))


def build_t3(tracker, md, ls):
    """`ls` has the two mini-doublets of each segment."""
    inner, outer = equal_pairs(ls[:, 1], ls[:, 0])
    rows = np.column_stack([ls[inner], ls[outer, 1]])
    return Rows(md=rows)[is_t3(*(md[each] for each in rows.T), tracker.pt_cut)]


def describe_t3(md, rows):
    a, b, c = (md[each] for each in rows.T)
    centre, radius = circle_through(a.xy, b.xy, c.xy)
    marker = md[np.where(a.number == 1, rows[:, 1], rows[:, 0])]
    return Rows(
        md=rows,
        module=a.module,
        centre=centre,
        radius=radius,
        pt=2 * K * radius,
        charge=np.where(angle(b.xy - a.xy, c.xy - b.xy) < 0, 1, -1),
        eta=eta_of(marker.r, marker.z),
        phi=np.angle(marker.xy),
    )
