"""LST's track candidates in one event, and its efficiency."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..events import Events
from ..sums import Sums
from ..table import Columns, Values
from .content import Item, Listing, Picture, Sample, id_of, products_of
from .drawing import COLOURS, new_figure, panels, plain
from .filling import Series

_TYPES = {8: "pLS", 7: "pT5", 5: "pT3", 4: "T5"}  # in the order of drawing
_TYPE_COLOURS = {7: COLOURS[0], 5: COLOURS[2], 4: COLOURS[1], 8: COLOURS[3]}
_CM_PER_GEV = 100 / (0.299792458 * 3.8)  # of a track's radius
_OUTER_RADII = {7: 108, 4: 108, 5: 52, 8: 16}  # cm, at which a helix of each type is ended
_ARC_OF_PHI = 13  # cm from the origin, where a track has about the direction that is stored
_HALF_LENGTH = 265  # cm

# lst.efficiency counts five things along its last axis; a rate is one of them over another.
_RATES = {"efficiency": (1, 0), "fake rate": (3, 2), "duplicate rate": (4, 2)}
_AXIS_LABELS = {"log10(pT/GeV)": "$p_T$ [GeV]", "eta": "η"}


def are_rates(sums: Sums) -> bool:
    known_axes = [("count",), *((name, "count") for name in _AXIS_LABELS)]
    return sums.axes in known_axes and sums.values.shape[-1] == 5 and "fakes" in sums.help


def items(samples: Sequence[Sample]) -> Iterator[Item]:
    for number, sample in enumerate(samples, 1):
        for label in products_of([sample], "lst.tc"):
            if (event := sample.event_to_display(label)) is not None:
                yield _display(sample, number, event, label)
    rates: dict[str, list[Sample]] = {}
    for sample in samples:
        for label in (label for label, sums in sample.sums.items() if are_rates(sums)):
            rates.setdefault(label, []).append(sample)
    for label, having in rates.items():
        if having[0].sums[label].values.ndim == 1:
            yield _overall_rates(having, label)
        else:
            yield _curves(having, label)


# One event ----------------------------------------------------------------------------------------


def _display(sample: Sample, number: int, event: Events, label: str) -> Picture:
    hits, seeds = (next(iter(sample.labels_of(name)), None) for name in ("lst.hits", "lst.seeds"))
    if hits and seeds:
        caption = "Each runs from its seed through its hits. All hits of the event are in grey."
        draw_from = (hits, seeds)
    else:
        caption = (
            "Each is drawn as an ideal helix from the origin, which is rough. To see them on their "
            "hits, keep lst_hits and lst_seeds in the job's output."
        )
        draw_from = None
    title = f"{label} in {id_of(event)} of {sample.name}"
    draw = partial(_draw_tracks, event, label, draw_from, plain(title, 120))
    return Picture(f"tracks-{label}-{number}", title, caption, draw)


def paths_through_hits(tracks: Columns, hits: Columns, seeds: Columns) -> list[Values]:
    """For each track, points in x, y and z."""
    places = np.column_stack([hits["x"], hits["y"], hits["z"]])
    phi = np.arctan2(seeds["py"], seeds["px"])
    starts = np.column_stack([-seeds["dxy"] * np.sin(phi), seeds["dxy"] * np.cos(phi), seeds["dz"]])
    lasts = np.column_stack([seeds["last_x"], seeds["last_y"], seeds["last_z"]])
    paths = []
    for seed, rows in zip(tracks["seed"], tracks["hits"], strict=True):
        inner = [starts[seed], lasts[seed]] if 0 <= seed < len(starts) else []
        # The two hits of a mini-doublet are on strips of different lengths, and would zigzag.
        pairs = rows.reshape(-1, 2)
        outer = places[pairs[(pairs < len(places)).all(axis=1), 0]]
        paths.append(np.vstack([*inner, outer]))
    return paths


def _helices(tracks: Columns) -> list[Values]:
    paths = []
    rows = zip(*(tracks[name] for name in ("type", "pt", "eta", "phi", "charge")), strict=True)
    for kind, pt, eta, phi, charge in rows:
        radius, slope = _CM_PER_GEV * np.float64(pt), np.sinh(np.float64(eta))
        length = 2 * radius * np.arcsin(min(1, _OUTER_RADII.get(kind, 108) / (2 * radius)))
        arc = np.linspace(0, min(length, _HALF_LENGTH / abs(slope)), 16)
        chord = 2 * radius * np.sin(arc / (2 * radius))
        direction = phi + charge * (_ARC_OF_PHI - arc / 2) / radius
        paths.append(
            np.column_stack([chord * np.cos(direction), chord * np.sin(direction), arc * slope])
        )
    return paths


def _from_the_side(points: Values) -> Values:
    return np.column_stack([points[:, 2], np.hypot(points[:, 0], points[:, 1])])


def _draw_tracks(
    event: Events, label: str, draw_from: tuple[str, str] | None, title: str
) -> Figure:
    tracks = event.table(label).columns
    figure = new_figure(title, 4.9)
    side, front = figure.subplots(1, 2, width_ratios=[1.7, 1])
    if draw_from:
        hits, seeds = (event.table(each).columns for each in draw_from)
        paths = paths_through_hits(tracks, hits, seeds)
        dots = {"s": 1.2, "color": "#b4b8c0", "linewidths": 0, "zorder": 1}
        side.scatter(hits["z"], np.hypot(hits["x"], hits["y"]), **dots)
        front.scatter(hits["x"], hits["y"], **dots)
    else:
        paths = _helices(tracks)

    width = float(np.clip(12 / np.sqrt(len(paths) + 1), 0.25, 1.2))
    for kind, name in _TYPES.items():
        chosen = [paths[row] for row in np.flatnonzero(tracks["type"] == kind)]
        lines = partial(LineCollection, color=_TYPE_COLOURS[kind], linewidth=width, alpha=0.85)
        side.add_collection(lines([_from_the_side(each) for each in chosen]))
        front.add_collection(lines([each[:, :2] for each in chosen]))
        side.plot([], [], color=_TYPE_COLOURS[kind], linewidth=2, label=f"{len(chosen)} {name}")
    side.set(xlabel="z [cm]", ylabel="r [cm]", xlim=(-285, 285), ylim=(0, 120))
    front.set(xlabel="x [cm]", ylabel="y [cm]", xlim=(-120, 120), ylim=(-120, 120), aspect="equal")
    figure.legend(loc="outside lower center", ncols=len(_TYPES))
    return figure


# Rates --------------------------------------------------------------------------------------------


def rate_of(counts: Values, name: str) -> tuple[Values, Values]:
    """In percent, with its distances to the two ends of Wilson's interval of one sigma."""
    passed, total = (counts[..., index].astype(float) for index in _RATES[name])
    total = np.where(total > 0, total, np.nan)
    rate = passed / total
    middle = (passed + 0.5) / (total + 1)
    reach = np.sqrt(passed * (1 - rate) + 0.25) / (total + 1)
    bars = np.array([rate - (middle - reach), middle + reach - rate])
    return 100 * rate, 100 * np.maximum(bars, 0)


def _rate_series(sample: Sample, label: str, name: str, edges: Values) -> Series:
    rates, bars = rate_of(sample.sums[label].values, name)
    return Series(sample, rates, bars.mean(axis=0), (edges,), bars=bars)


def _overall_rates(samples: Sequence[Sample], label: str) -> Listing:
    rows = []
    for sample in samples:
        counts = sample.sums[label].values
        rates = [rate_of(counts, name) for name in _RATES]
        texts = [f"{rate:.1f} ± {bars.mean():.1f}%" if rate >= 0 else "" for rate, bars in rates]
        rows.append([sample.name, f"{counts[0]:,}", f"{counts[2]:,}", *texts])
    return Listing([label, "selected particles", "candidates", *_RATES], rows)


def _curves(samples: Sequence[Sample], label: str) -> Picture:
    first = samples[0].sums[label]
    alike = [each for each in samples if each.sums[label].has_bins_of(first)]
    caption = "Of the whole job, with no cut on this axis. The end bins also hold what lies beyond."
    if len(alike) < len(samples):
        caption += f" {samples[1].name} has other bins, and is not shown."
    return Picture(f"efficiency-{label}", label, caption, partial(_draw_curves, alike, label))


def _draw_curves(samples: Sequence[Sample], label: str) -> Figure:
    first = samples[0].sums[label]
    edges = first.edges() if first.axes[0] == "eta" else 10 ** first.edges()
    figure, its_panels = panels(plain(label), samples, len(_RATES), len(_RATES), 2.6)
    for panel, name in zip(its_panels, _RATES, strict=True):
        series = [_rate_series(each, label, name, edges) for each in samples]
        panel.points(series)
        panel.label(_AXIS_LABELS[first.axes[0]], f"{name} [%]")
        highest = max(np.nanmax(each.values, initial=0) for each in series)
        top = 100 if name == "efficiency" else np.clip(1.3 * highest, 1, 100)
        panel.axes.set_ylim(-0.03 * top, 1.05 * top)
    return figure
