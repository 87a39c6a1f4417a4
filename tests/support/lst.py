"""Inputs for the lst plugin."""

import numpy as np

from . import module
from .events import product
from .extremes import ODD_FLOATS, sprinkle

LABELS = {
    "t5_after_build": "lst_t5_after_build",
    "t5_before_tc": "lst_t5_before_tc",
    "pls_pass1": "lst_pls_pass1",
    "pls_pass2": "lst_pls_pass2",
    "pt3": "lst_pt3_dup",
    "pt5": "lst_pt5_dup",
}
MODULES = "".join(module(f"lst.dedup_{step}", step) for step in LABELS)
KEEP = ", ".join(LABELS.values())


def random_pieces(random, rows, slots, has_repeats, is_odd):
    """Families of rows that share most hits and lie close together, many across phi = pi."""
    families = max(rows // 4, 1)
    family = random.integers(0, families, rows)
    hits = family[:, None] * 64 + np.arange(slots) * 2 + (random.random((rows, slots)) < 0.1)
    borrowed = random.random((rows, slots)) < 0.05
    hits[borrowed] = (hits[borrowed] + 64) % (64 * families)
    if has_repeats:
        repeated = random.random((rows, slots)) < 0.15
        hits = np.where(repeated, hits[:, :1], hits)
    hits = (random.permuted(hits, axis=1) * 2654435761) % 2**32

    spread = random.choice([0.002, 0.03, 0.08], rows)
    centres = sprinkle(random, random.uniform(-0.4, 0.4, families), [np.pi], 0.3)
    phi = centres[family] + spread * random.normal(size=rows)
    columns = {
        "hits": hits,
        "eta": random.uniform(-0.3, 0.3, families)[family] + spread * random.normal(size=rows),
        "phi": (phi + np.pi) % (2 * np.pi) - np.pi,
        "score": random.choice([-2.0, -1.0, -0.0, 0.0, 1.0, 2.0], rows),
        "module": np.sort(random.choice(3, rows, p=[0.1, 0.8, 0.1])),
        "first_layer": random.choice([1, 2, 7], rows),
        "part_of_pt5": random.random(rows) < 0.3,
        "is_quad": random.random(rows) < 0.7,
        "is_dup": sprinkle(random, np.zeros(rows, int), [1, 2]),
    }
    if is_odd:
        columns["phi"] += 2 * np.pi * random.integers(-1, 3, rows)
        for name in ("eta", "phi", "score"):
            columns[name] = sprinkle(random, columns[name], ODD_FLOATS, 0.15)
    return columns


def random_events(random, sizes):
    def pieces(kind, slots):
        events = [random_pieces(random, n, slots, e % 2, e % 3 == 2) for e, n in enumerate(sizes)]
        return product(f"lst.{kind}", events)

    widths = {"t5": 10, "pls": 4, "pt3": 10, "pt5": 14}
    return {f"lst_{kind}": pieces(kind, slots) for kind, slots in widths.items()}
