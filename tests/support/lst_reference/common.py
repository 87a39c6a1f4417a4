"""Tables, the tracker, and the geometry of tracks."""

from types import SimpleNamespace

import numpy as np

K = 2.99792458e-3 * 3.8 / 2  # pT = 2 K radius
HELIX_FIELD = 2.99792e-3 * 3.8112  # pT = this * radius, in the r-z tests alone
BEAM_LENGTH = 15  # the luminous region is |z| < this
PIXEL_PITCH, STRIP_PITCH = 0.15, 5.0
BOTH_ENDS = np.array([[1], [-1]])  # of a strip, along a further first axis


class Rows(SimpleNamespace):
    """Columns of one length, each an array or further Rows. An index picks rows of them all."""

    def __getitem__(self, index):
        return Rows(**{name: column[index] for name, column in vars(self).items()})

    def plus(self, **columns):
        return Rows(**vars(self) | columns)


def equal_pairs(left, right):
    """All (i, j) with left[i] == right[j], in rising order, as two arrays."""
    order = np.argsort(right, kind="stable")
    begin, end = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    i, place = spans(begin, end)
    return i, order[place]


def spans(begin, end):
    """All (i, j) with begin[i] <= j < end[i]."""
    counts = end.astype(int) - begin.astype(int)
    i = np.repeat(np.arange(len(counts)), counts)
    return i, begin.astype(int)[i] + np.arange(len(i)) - (np.cumsum(counts) - counts)[i]


def as_complex(x, y):
    return x.astype(float) + 1j * y.astype(float)


def points(xy, z):
    return Rows(xy=xy, z=z.astype(float), r=abs(xy))


class Tracker:
    """From an lst_geometry.Tracker."""

    def __init__(self, geometry):
        self.runs, self.pixel_map = geometry.runs, geometry.pixel_map
        self.pt_cut = float(geometry.pt_cut)
        self.det_id, self.links = geometry["det_id"], geometry["links"]
        layer = geometry["layer"].astype(int)
        is_2s = np.isin(layer, (4, 5, 6)) | (layer >= 12)
        self.modules = Rows(
            module=np.arange(len(layer)),
            layer=layer,
            number=np.where(layer <= 6, layer, (layer - 7) % 5 + 1),  # of the layer or the disc
            is_disc=layer >= 7,
            is_2s=is_2s,
            is_tilted=geometry["drdz"] > 0,
            is_lower_strip=geometry["is_lower_strip"] == 1,
            pitch=np.where(is_2s, STRIP_PITCH, PIXEL_PITCH),
            gap=geometry["gap"].astype(float),
            drdz=geometry["drdz"].astype(float),
            across=as_complex(*geometry["across"].T),
            strip_end=as_complex(*geometry["strip_end"].T),
        )

    def listed(self, lists):
        """All (i, module) with the module in lists[i]."""
        i, run = spans(*lists.T)
        which, module = spans(*self.runs[run].T)
        return i[which], module


def angle(u, w):
    """From u to w, anticlockwise."""
    return np.angle(w * np.conj(u))


def chord_angle(u, w):
    return angle(u, w - u)


def eta_of(r, z):
    return np.arcsinh(z / r)


def sign(x):
    return np.where(x < 0, -1, 1)


def within(low, x, high):
    return (low <= x) & (x <= high)


def half_turn(chord, pt):
    return np.arcsin(np.minimum(chord * K / abs(pt), 0.95))


def stretch(r, pt_cut):
    """How much more z a track at the cut gains on its way to r than a straight one."""
    return np.tan(half_turn(r, pt_cut)) / half_turn(r, pt_cut)


def circle_through(a, b, c):
    """Its centre and radius."""
    w = (c - a) / (b - a)
    centre = a + (b - a) * (w - abs(w) ** 2) / (2j * w.imag)
    return centre, abs(a - centre)


def curvature_range(radius, tolerance):
    return np.maximum((1 - tolerance) / radius, 0), (1 + tolerance) / radius


def widened(interval, low, high):
    return np.minimum(interval[0], low), np.maximum(interval[1], high)


def overlap(first, second):
    return (first[0] < second[1]) & (second[0] < first[1])


def outwards(md, xy):
    """The unit vector along the strips of a tilted or a disc's module, in the quadrant of xy."""
    return sign(xy.real) * abs(md.across.imag) + 1j * sign(xy.imag) * abs(md.across.real)


def circle_error(md, xy, length=PIXEL_PITCH):
    """Of |xy - centre|^2 - radius^2, for a hit of this length if it is in a PS module."""
    is_flat = ~md.is_disc & ~md.is_tilted
    first = np.where(md.is_2s, 1, 0.01 / 0.009)
    second = np.where(md.is_2s, STRIP_PITCH, length) / 0.009
    second *= np.where(md.is_tilted, md.drdz / np.hypot(1, md.drdz), 1)
    turned = xy * np.conj(outwards(md, xy))
    return 2 * np.where(
        is_flat, abs(xy) * first, np.hypot(turned.real * first, turned.imag * second)
    )


def circle_residual(xy, centre, radius):
    return abs(xy - centre) ** 2 - radius**2


def rphi_chi2(mds, centre, radius):
    return sum(
        (circle_residual(md.xy, centre, radius) / circle_error(md, md.xy)) ** 2 for md in mds
    )


class Helix:
    """From a point, with a momentum. A positive particle turns clockwise."""

    def __init__(self, start, p, pz, charge):
        self.z = start.z
        self.z_per_turn = pz / (-HELIX_FIELD * charge)
        self.arm = -1j * p / (-HELIX_FIELD * charge)  # from the centre to the start
        self.centre = start.xy - self.arm

    def r_residual(self, hit):
        turn = (hit.z - self.z) / self.z_per_turn
        return hit.r - abs(self.centre + self.arm * np.exp(1j * turn))

    def z_residual(self, hit):
        """At the better of the two crossings of the hit's radius; NaN if there is none. A turn is
        known only by its sine."""
        cosine = hit.r**2 - abs(self.centre) ** 2 - abs(self.arm) ** 2
        cosine /= 2 * abs(self.centre) * abs(self.arm)
        turns = angle(self.arm, self.centre) + BOTH_ENDS * np.arccos(cosine)
        return abs(self.z + np.arcsin(np.sin(turns)) * self.z_per_turn - hit.z).min(axis=0)
