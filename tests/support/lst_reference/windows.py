"""Where in r and z a track through the points a, and perhaps b, may have the point c."""

import numpy as np

from .common import BEAM_LENGTH, PIXEL_PITCH, sign, stretch, within


def scattering_angle(a, c, is_inclined=True):
    """Times pT, from a to c. An inclined track crosses more material."""
    path = np.where(is_inclined, np.hypot(a.r, a.z) / a.r, 1)
    return 0.015 * np.sqrt((0.1 + 0.004 * (c.r - a.r)) * path)


def worst_scattering(a, c, pt_cut, is_inclined=True):
    return scattering_angle(a, c, is_inclined) * 12 / pt_cut


def cosh_eta(a, b):
    return (np.hypot(b.r, b.z) - np.hypot(a.r, a.z)) / (b.r - a.r)


def stretched_window(a, c, low, high, margin, pt_cut):
    """For a straight track, c.z - a.z would be from low to high. A bent one gets further out."""
    low = low * np.where(a.z > 0, 1, stretch(c.r, pt_cut))
    high = high * np.where(a.z < 0, 1, stretch(c.r, pt_cut))
    return within(low - margin, c.z - a.z, high + margin)


def in_beam_window(a, c, margin, pt_cut):
    low, high = ((a.z + beam) * (c.r / a.r - 1) for beam in (-BEAM_LENGTH, BEAM_LENGTH))
    return stretched_window(a, c, low, high, margin, pt_cut)


def in_beam_window_on_disc(a, c, margin, pt_cut):
    """For an `a` that is uncertain in z, by the margin."""
    beam, shift = BEAM_LENGTH * sign(a.z), margin * sign(a.z)
    nearest = a.z - shift - beam
    nearest = np.where(nearest * a.z < 0, 0.1 * sign(a.z), nearest)
    low = a.r * (1 + (c.z - a.z - shift) / (a.z + shift + beam) / stretch(c.r, pt_cut))
    high = a.r * (1 + (c.z - a.z + shift) / nearest)
    return (a.z * c.z > 0) & within(low - c.pitch, c.r, high + c.pitch)


def points_within_barrel(a, b, c, pt_cut):
    margin, lever = a.pitch + c.pitch, (c.r - a.r) / (b.r - a.r)
    scattered = worst_scattering(a, c, pt_cut) * (c.r - a.r) * cosh_eta(a, b)
    window = lever * np.sqrt(2 * margin**2 + scattered**2 / 3) + margin
    rise = lever * (b.z - a.z)
    return in_beam_window(a, c, margin, pt_cut) & stretched_window(a, c, rise, rise, window, pt_cut)


def points_to_disc(a, b, c, pt_cut):
    goes_on = (c.z - a.z) / (b.z - a.z) >= 0
    return goes_on & in_beam_window_on_disc(a, c, a.pitch + c.pitch, pt_cut)


def points_between_discs(a, b, c, is_precise, pt_cut):
    margin, beam, bent = a.pitch + c.pitch, BEAM_LENGTH * sign(a.z), stretch(c.r, pt_cut)
    dr, dz = c.r - a.r, c.z - a.z
    from_beam = within(
        a.r * dz / (a.z + beam) / bent - margin, dr, a.r * dz / (a.z - beam) + margin
    )

    lever, cosh = dz / (b.z - a.z), cosh_eta(a, b)
    scattered = worst_scattering(a, c, pt_cut, False) * dz * cosh**2 / (cosh**2 - 1)
    window = np.sqrt(2 * (PIXEL_PITCH * lever) ** 2 + scattered**2 / 3) + margin
    rise = lever * (b.r - a.r)
    from_segment = (lever >= 0) & within(rise / bent - window, dr, rise + window)
    return (a.z * c.z > 0) & from_beam & (from_segment | ~is_precise)


def segment_points_at(a, b, c, is_precise, pt_cut):
    """Between discs, the segment's direction counts only where it `is_precise`."""
    return np.select(
        [a.is_disc, c.is_disc],
        [points_between_discs(a, b, c, is_precise, pt_cut), points_to_disc(a, b, c, pt_cut)],
        points_within_barrel(a, b, c, pt_cut),
    )


def seed_points_within_barrel(seed, c, pt_cut):
    last, margin = seed.last, 0.05 + c.pitch
    dr, cosh = c.r - last.r, np.hypot(seed.pt, seed.pz) / seed.pt
    variance = 9 * ((dr * seed.eta_err * cosh) ** 2 + 0.03**2) + margin**2
    variance += (worst_scattering(last, c, pt_cut) * dr * cosh) ** 2 / 3
    window = np.sqrt(variance) * dr / (last.r - seed.first.r) + margin
    rise = seed.pz / seed.pt * dr * (1 + (dr / seed.last_radius) ** 2 / 24)
    fits = in_beam_window(last, c, margin, pt_cut) & (abs(c.z - last.z - rise) <= window)
    return fits & ((c.xy * np.conj(last.xy)).real >= 0)


def seed_points_to_disc(seed, c, pt_cut):
    last, cosh = seed.last, np.hypot(seed.pt, seed.pz) / seed.pt
    dr, dz = c.r - last.r, abs(c.z - last.z)
    lever = dz * cosh / (cosh**2 - 1)
    variance = 9 * ((lever * seed.eta_err) ** 2 + 0.03**2)
    variance += (worst_scattering(last, c, pt_cut) * lever * cosh) ** 2 / 3
    rise = abs(seed.pt / seed.pz) * dz * (1 - (dr / seed.last_radius) ** 2 / 24)
    fits = in_beam_window_on_disc(last, c, 0.05 + c.pitch, pt_cut)
    return fits & (abs(dr - rise) <= np.sqrt(variance) + c.pitch)


def seed_points_at(seed, c, pt_cut):
    on_disc = seed_points_to_disc(seed, c, pt_cut)
    return np.where(c.is_disc, on_disc, seed_points_within_barrel(seed, c, pt_cut))
