"""CLUE by trying all pairs, its clusters by plain loops, and events that are hard on both."""

import numpy as np

from .events import product
from .extremes import ODD_FLOATS, sprinkle

f32 = np.float32
FLT_MAX = np.finfo(f32).max


def fma(a, b, c):
    """Rounds the sum in float64 to odd, so that the second rounding does no harm."""
    exact, c = a.astype("f8") * b, c.astype("f8")
    total = exact + c
    error = (exact - (total - (total - exact))) + (c - (total - exact))
    moves = np.isfinite(total) & (error != 0) & (total.view("i8") & 1 == 0)
    return np.where(moves, np.nextafter(total, np.copysign(np.inf, error)), total).astype(f32)


def usable(hits):
    values = [hits[name] for name in ("x", "y", "energy", "sigma_noise")]
    return np.isfinite(values).all(axis=0) & (hits["energy"] >= 0) & (hits["sigma_noise"] >= 0)


def canonical_order(hits, rows):
    tiles = [np.clip((hits[axis][rows] + f32(285)) * f32(0.2), 0, 113).astype(int) for axis in "yx"]
    return rows[np.lexsort([hits["det_id"][rows], *tiles])]


def nearest_higher(i, d2, rho, ids):
    rivals = np.flatnonzero((rho > rho[i]) | ((rho == rho[i]) & (ids > ids[i])))
    if not len(rivals):
        return None
    rivals = rivals[d2[rivals] == d2[rivals].min()]
    rivals = rivals[rho[rivals] == rho[rivals].max()]
    larger = rivals[ids[rivals] > ids[i]]
    return larger[-1] if len(larger) else rivals[0]


def search_layer(hits, rows, points, dc, dm):
    x, y, energy, ids = (hits[name][rows] for name in ("x", "y", "energy", "det_id"))
    dx, dy = x[:, None] - x, y[:, None] - y
    d2 = fma(dx, dx, dy * dy)
    terms = np.where(np.eye(len(rows), dtype=bool), energy, f32(0.5) * energy)
    rho = f32(0) + np.cumsum(np.where(d2 < dc * dc, terms, f32(0)), axis=1, dtype=f32)[:, -1]
    points["rho"][rows] = rho
    for i, row in enumerate(rows):
        j = nearest_higher(i, d2[i], rho, ids)
        if j is not None and np.sqrt(d2[i, j]) <= dm:
            points["delta"][row], points["nearest_higher"][row] = np.sqrt(d2[i, j]), rows[j]


@np.errstate(all="ignore")
def points_of(hits, dc=1.3, kappa=9, outlier_factor=2):
    count, dc, is_usable = len(hits["x"]), f32(dc), usable(hits)
    points = {
        "rho": np.zeros(count, f32),
        "delta": np.full(count, FLT_MAX),
        "nearest_higher": np.full(count, -1, "i4"),
        "cluster_index": np.full(count, -1, "i4"),
    }
    for layer in np.unique(hits["layer"][is_usable]):
        rows = canonical_order(hits, np.flatnonzero(is_usable & (hits["layer"] == layer)))
        search_layer(hits, rows, points, dc, f32(outlier_factor) * dc)

    is_seed = is_usable & (points["delta"] > dc)
    is_seed &= points["rho"] >= f32(kappa) * hits["sigma_noise"]
    seeds = [row for row in np.lexsort([hits["det_id"], hits["layer"]]) if is_seed[row]]
    points["cluster_index"][seeds] = range(len(seeds))
    for row in np.lexsort([hits["det_id"], points["rho"]])[::-1]:
        if not is_seed[row] and points["nearest_higher"][row] >= 0:
            points["cluster_index"][row] = points["cluster_index"][points["nearest_higher"][row]]
    return {**points, "is_seed": is_seed.astype("u1")}


def position_of(x, y, energy, total, w0, window):
    peak = np.argmax(energy)
    dx, dy = x - x[peak], y - y[peak]
    counts = ((dx * dx + dy * dy).astype("f8") <= window) & (energy / total > 0)
    weights = np.maximum(w0 + np.log((energy[counts] / total).astype("f8")), 0)
    if not weights.any():
        return x[peak], y[peak]
    return np.average(x[counts], weights=weights), np.average(y[counts], weights=weights)


def has_time(hits):
    return (abs(hits["time"]) <= 1e9) & (hits["time_error"] >= 1e-9) & (hits["time_error"] <= 1e9)


def time_of(times, errors, least, width):
    order = np.argsort(times, kind="stable")
    times, errors = times[order], errors[order]
    tolerance, most, low, high = f32(0.05), 0, 0, 0
    for first, time in enumerate(times):
        count = np.sum(times[first:] - time <= width + tolerance)
        if count > most:
            most, low, high = count, time, times[first + count - 1]
            tolerance = min(tolerance, abs(width - (high - low)))
    margin = f32(0.5) * (high - low)
    kept = (times > low - margin) & (times < high + margin)
    if len(times) < least or not kept.any():
        return -99, -1
    weights = errors[kept].astype("f8") ** -2
    return np.average(times[kept], weights=weights), weights.sum() ** -0.5


@np.errstate(all="ignore")
def clusters_of(
    hits, points, threshold_w0=2.9, position_delta_rho2=1.69, min_hits_time=3, time_window=0.21
):
    """Positions and times are summed in float64."""
    names = ["seed_det_id", "layer", "n_hits", "energy", "x", "y", "z", "time", "time_error"]
    by_id, table = np.argsort(hits["det_id"]), []
    for cluster in range(points["is_seed"].sum()):
        rows = by_id[points["cluster_index"][by_id] == cluster]
        own = {name: values[rows] for name, values in hits.items()}
        seed, timed, energy = np.argmax(points["is_seed"][rows]), has_time(own), own["energy"]
        total = f32(0) + np.cumsum(energy, dtype=f32)[-1]
        x, y = position_of(own["x"], own["y"], energy, total, threshold_w0, position_delta_rho2)
        time = time_of(
            own["time"][timed], own["time_error"][timed], min_hits_time, f32(time_window)
        )
        z = own["z"][np.argmax(energy)]
        table.append([own["det_id"][seed], own["layer"][seed], len(rows), total, x, y, z, *time])
    return dict(zip(names, np.array(table, "f8").reshape(-1, len(names)).T, strict=True))


def random_hits(random, count, pitch=0.65, in_order=False):
    """Cells of a lattice, some of them hit twice, with few energies: ties of every kind. The
    patches lie across the edges of tiles, and of the whole grid."""
    patches = random.choice([-400, -280, 0, 2.5, 100, 280], (3, 2))
    patch = random.integers(0, 3, count)
    half_side = int(np.sqrt(count) / 2) + 1
    x, y = (patches[patch] + pitch * random.integers(-half_side, half_side, (count, 2))).T
    layer = random.choice([0, 1, 93, 65535], 3)[patch]
    ids = 2**31 + 4097 * (random.permutation(count) - count // 2)
    hits = {
        "det_id": ids,
        "layer": layer,
        "x": x,
        "y": y,
        "z": random.normal(300, 1, count),
        "energy": random.choice([0, 0.1, 0.1, 0.1, 0.7, 1.3], count),
        "sigma_noise": random.choice([0, 0.05, 0.1, 1], count),
        "time": random.integers(-8, 8, count) * 0.035,
        "time_error": random.choice([-1, 0.03, 0.05, 0.2], count),
    }
    rows = np.lexsort([ids, layer]) if in_order else np.arange(count)
    return {name: values[rows] for name, values in hits.items()}


def with_odd_values(random, hits):
    names = ["x", "y", "energy", "sigma_noise", "time", "time_error"]
    return {**hits, **{name: sprinkle(random, hits[name], ODD_FLOATS, 0.03) for name in names}}


def as_products(events):
    return {"clue_hits": product("hgcal.clue_hits", events)}
