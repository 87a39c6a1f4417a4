"""HGCal's layers: their energy, and one event's hits with their clusters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..events import Events
from ..table import Columns, Values
from .content import Picture, Sample, id_of, products_of
from .drawing import COLOURS, GREY, new_figure, panels, plain
from .filling import fill, unit_bins

_PLANES = 47
_CLUSTERS, _HITS = "hgcal.layer_clusters", "hgcal.clue_hits"
_CLOSE_UPS = 7
_HALF_WINDOW, _FOLLOWED_REACH = 10.0, 20.0  # cm
_FARTHEST = 1e5  # cm; further out, a window would have no width in floats
_CELL_SIZES = np.array([0.80, 1.20, 1.20, 0.80])  # cm, by wafer type
_CLUSTER_COLOUR = COLOURS[1]


def pictures(samples: Sequence[Sample]) -> Iterator[Picture]:
    for number, sample in enumerate(samples, 1):
        labels = list(products_of([sample], _CLUSTERS) or products_of([sample], _HITS))
        if labels and (event := sample.event_to_display(labels[0])) is not None:
            hits = next(iter(sample.labels_of(_HITS)), None)
            clusters = labels[0] if sample.events.types[labels[0]] == _CLUSTERS else None
            title = f"HGCal's layers in {id_of(event)} of {sample.name}"
            caption = (
                "The layer with the most energetic deposit, and close-ups of the layers around it. "
                "Red rings are clusters."
            )
            caption += "" if hits else " To see their hits, keep clue_hits in the job's output."
            draw = partial(_draw_layers, event, hits, clusters, plain(title, 120))
            yield Picture(f"hgcal-layers-{number}", title, caption, draw)
    if products := products_of(samples, "hgcal.hits", _HITS, _CLUSTERS):
        caption = "In an average event, with the two endcaps added."
        draw = partial(_draw_profiles, samples, products)
        yield Picture("hgcal-energy-by-layer", "Energy by layer", caption, draw)


def _planes_and_energies(label: str, chunk: Events) -> list[Values]:
    layers = chunk.column(label, "layer")
    planes = layers if chunk.types[label] == "hgcal.hits" else layers % _PLANES + 1
    return [planes, chunk.column(label, "energy")]


def _draw_profiles(samples: Sequence[Sample], products: dict[str, list[Sample]]) -> Figure:
    figure, its_panels = panels(
        "Energy by layer", samples, len(products), min(len(products), 3), 2.2
    )
    for panel, (label, having) in zip(its_panels, products.items(), strict=True):
        energies = partial(_planes_and_energies, label)
        bins = [unit_bins(1, _PLANES)]
        series = [fill(each, label, bins, energies, is_weighted=True) for each in having]
        panel.steps(series, may_be_log=False)
        panel.label("layer", "energy per event [GeV]", plain(label))
        last = max(np.flatnonzero(each.values).max(initial=0) for each in series) + 1
        panel.axes.set_xlim(0, last + 1)
    return figure


@dataclass(frozen=True)
class _Deposits:
    """Hits or clusters."""

    layer: Values
    x: Values
    y: Values
    energy: Values
    size: Values

    def select(self, rows: Values) -> "_Deposits":
        return _Deposits(*(values[rows] for values in vars(self).values()))

    def near(self, x: float, y: float, reach: float) -> "_Deposits":
        return self.select((abs(self.x - x) < reach) & (abs(self.y - y) < reach))


def _deposits(event: Events, label: str | None) -> _Deposits:
    if label is None:
        return _Deposits(*[np.empty(0)] * 5)
    columns: Columns = event.table(label).columns
    ids = columns.get("det_id", columns.get("seed_det_id", 0))
    x, y, energy = (columns[name].astype(float) for name in ("x", "y", "energy"))
    every = _Deposits(columns["layer"].astype(int), x, y, energy, _CELL_SIZES[ids >> 26 & 3])
    return every.select((np.hypot(x, y) < _FARTHEST) & np.isfinite(energy) & (energy > 0))


def _draw_layers(
    event: Events, hits_label: str | None, clusters_label: str | None, title: str
) -> Figure:
    hits, clusters = _deposits(event, hits_label), _deposits(event, clusters_label)
    figure = new_figure(title, 6.2)
    guides = clusters if len(clusters.energy) else hits
    if len(guides.energy) == 0:
        figure.text(0.5, 0.5, "This event has no hit or cluster.", ha="center")
        return figure
    energies = hits.energy if len(hits.energy) else clusters.energy
    scale = LogNorm(min(np.quantile(energies, 0.02), energies.max() / 10), energies.max())
    overview, *close_ups = figure.subplots(2, (_CLOSE_UPS + 1) // 2).flat
    top = guides.energy.argmax()
    layer = guides.layer[top]
    nearby = guides.select(guides.layer // _PLANES == layer // _PLANES)
    nearby = nearby.near(guides.x[top], guides.y[top], _FOLLOWED_REACH)
    x, y = _middle_of(hits if len(hits.energy) else clusters, guides.x[top], guides.y[top])

    _draw_overview(overview, hits if len(hits.energy) else clusters, layer, scale)
    corner = (x - _HALF_WINDOW, y - _HALF_WINDOW)
    overview.add_patch(
        Rectangle(corner, *[2 * _HALF_WINDOW] * 2, fill=False, color=_CLUSTER_COLOUR)
    )
    layers = _layers_around(np.unique(nearby.layer), layer)
    for axes, each in zip(close_ups, layers, strict=False):
        centre = _follow(nearby.select(nearby.layer == each), x, y)
        _draw_close_up(axes, hits, clusters, each, centre, scale)
    for axes in close_ups[len(layers) :]:
        axes.remove()
    if len(hits.energy):
        colours = ScalarMappable(scale, "viridis")
        bar = figure.colorbar(colours, ax=figure.axes, pad=0.01, aspect=35)
        bar.set_label("energy of a hit [GeV]")
    return figure


def _middle_of(deposits: _Deposits, x: float, y: float) -> tuple[float, float]:
    """Of what is around this point, so that a lone module is seen whole."""
    around = deposits.near(x, y, 2 * _HALF_WINDOW - 2)
    xs, ys = np.append(around.x, x), np.append(around.y, y)
    return (xs.min() + xs.max()) / 2, (ys.min() + ys.max()) / 2


def _follow(in_layer: _Deposits, x: float, y: float) -> tuple[float, float]:
    """The window stays where it is, unless the shower has left it."""
    top = in_layer.energy.argmax()
    is_inside = max(abs(in_layer.x[top] - x), abs(in_layer.y[top] - y)) < _HALF_WINDOW
    return (x, y) if is_inside else (in_layer.x[top], in_layer.y[top])


def _layers_around(layers: Values, layer: int) -> Values:
    """Every second one, if there are many."""
    if len(layers) >= 2 * _CLOSE_UPS:
        layers = layers[np.searchsorted(layers, layer) % 2 :: 2]
    return np.sort(layers[np.argsort(abs(layers - layer), kind="stable")[:_CLOSE_UPS]])


def _name_axes(axes: Axes, layer: int, prefix: str = "") -> None:
    title = f"{prefix}layer {layer % _PLANES + 1} at {'+' if layer >= _PLANES else '−'}z"
    axes.set(xlabel="x [cm]", ylabel="y [cm]", title=title, aspect="equal")


def _draw_overview(axes: Axes, deposits: _Deposits, layer: int, scale: LogNorm) -> None:
    shown = deposits.select(deposits.layer == layer)
    shown = shown.select(np.argsort(shown.energy))
    axes.scatter(shown.x, shown.y, 5, shown.energy, norm=scale, cmap="viridis", linewidths=0)
    _name_axes(axes, layer, "all of ")
    axes.set_adjustable("datalim")
    axes.set_box_aspect(1)


def _draw_close_up(
    axes: Axes,
    hits: _Deposits,
    clusters: _Deposits,
    layer: int,
    centre: tuple[float, float],
    scale: LogNorm,
) -> None:
    hits = hits.select(hits.layer == layer).near(*centre, _HALF_WINDOW + 1)
    cells = EllipseCollection(
        hits.size,
        hits.size,
        0,
        units="xy",
        offsets=np.column_stack([hits.x, hits.y]),
        offset_transform=axes.transData,
        array=hits.energy,
        norm=scale,
        cmap="viridis",
    )
    axes.add_collection(cells)
    clusters = clusters.select(clusters.layer == layer).near(*centre, _HALF_WINDOW)
    axes.scatter(clusters.x, clusters.y, 170, facecolors="none", edgecolors=_CLUSTER_COLOUR, lw=1.6)
    for row in np.argsort(-clusters.energy)[:5]:
        side = 1 if clusters.x[row] < centre[0] + _HALF_WINDOW / 10 else -1
        axes.annotate(
            f"{clusters.energy[row]:.3g} GeV",
            (clusters.x[row], clusters.y[row]),
            (14 * side, 16),
            ha="left" if side > 0 else "right",
            arrowprops={"arrowstyle": "-", "color": _CLUSTER_COLOUR, "lw": 0.6, "shrinkB": 6},
            textcoords="offset points",
            color=_CLUSTER_COLOUR,
            size=9,
            bbox={"boxstyle": "round,pad=0.15", "fc": "white", "ec": GREY, "lw": 0.4, "alpha": 0.9},
        ).set_in_layout(False)
    x, y = centre
    axes.set(xlim=(x - _HALF_WINDOW, x + _HALF_WINDOW), ylim=(y - _HALF_WINDOW, y + _HALF_WINDOW))
    _name_axes(axes, layer)
