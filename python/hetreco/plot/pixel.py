"""The pixel detector's occupancy, and the charge of its clusters."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from ..events import Events
from ..table import Values, owners_of
from .content import Picture, Sample, products_of
from .drawing import GREY, draw_maps, map_count, new_figure, panels, product_picture
from .filling import even_bins, fill, unit_bins

_INVALID = 65534  # as a module's id, and as a cluster's
# Phase-1: the first module of each part, and the end of the last.
_BORDERS = (0, 96, 320, 672, 1184, 1520, 1856)
_PARTS = ("layer 1", "layer 2", "layer 3", "layer 4", "discs at +z", "discs at −z")
_BARREL_LAYERS = 4
_CLUSTERED = ("pixel_digis", "pixel_digis_clustered")
_CHARGE = "charge [1000 electrons]"


def pictures(samples: Sequence[Sample]) -> Iterator[Picture]:
    hits = products_of(samples, "pixel.rec_hits")
    for label, having in hits.items():
        caption = "Hits in an average event: the barrel's layers unrolled, and all from the side."
        yield product_picture("Occupancy", label, caption, _draw_hit_maps, having)
        caption = "Clusters in an average event, not corrected for the angle of the track."
        yield product_picture("Cluster charge", label, caption, _draw_charges, having)
    for label, having in products_of(samples, "pixel.digis").items():
        caption = "Valid digis in an average event."
        yield product_picture("Module occupancy", label, caption, _draw_modules, having)
        caption = "Valid digis in an average event, with all modules laid over each other."
        yield product_picture("Pixel occupancy", label, caption, _draw_pixels, having)
        if label in _CLUSTERED and not hits:
            caption = "Clusters in an average event, from the sums of their digis."
            yield product_picture("Cluster charge", label, caption, _draw_summed_charges, having)


def _hits_in(part: int, label: str, names: Sequence[str], chunk: Events) -> list[Values]:
    modules = chunk.column(label, "module_id")
    is_inside = (modules >= _BORDERS[part]) & (modules < _BORDERS[part + 1])
    return [chunk.column(label, name)[is_inside] for name in names]


def _unrolled(layer: int, label: str, chunk: Events) -> list[Values]:
    z, iphi = _hits_in(layer, label, ["z_global", "iphi"], chunk)
    return [z, iphi * (np.pi / 32768)]


def _draw_hit_maps(samples: Sequence[Sample], label: str, title: str) -> Figure:
    is_alone = len(samples) == 1
    figure = new_figure(title, 8 if is_alone else 12)
    if is_alone:
        named = figure.subplot_mosaic("01;23;44")
        rows = [[named[key]] for key in "01234"]
    else:
        rows = [list(row) for row in figure.subplots(_BARREL_LAYERS + 1, map_count(samples))]
    bins = [even_bins(120, -30, 30), even_bins(72, -np.pi, np.pi)]
    for layer in range(_BARREL_LAYERS):
        series = [fill(each, label, bins, partial(_unrolled, layer, label)) for each in samples]
        draw_maps(rows[layer], series, ("z [cm]", "φ [rad]", "hits per event"), _PARTS[layer])

    def from_the_side(chunk: Events) -> list[Values]:
        return [chunk.column(label, "z_global"), chunk.column(label, "r_global")]

    bins = [even_bins(360 if is_alone else 120, -60, 60), even_bins(60, 0, 18)]
    series = [fill(each, label, bins, from_the_side) for each in samples]
    draw_maps(
        rows[-1], series, ("z [cm]", "r [cm]", "hits per event"), "all modules", log_from=0.01
    )
    return figure


def _charges_in(part: int, label: str, chunk: Events) -> list[Values]:
    return [_hits_in(part, label, ["charge"], chunk)[0] / 1000]


def _draw_charges(samples: Sequence[Sample], label: str, title: str) -> Figure:
    figure, its_panels = panels(title, samples, len(_PARTS), 3)
    for part, panel in enumerate(its_panels):
        charges = partial(_charges_in, part, label)
        series = [fill(each, label, [even_bins(75, 0, 150)], charges) for each in samples]
        panel.steps(series, may_be_log=False)
        panel.label(_CHARGE, "clusters per event", _PARTS[part])
    return figure


def _valid_digis(label: str, names: Sequence[str], chunk: Events) -> list[Values]:
    is_valid = chunk.column(label, "module_id") < _INVALID
    return [chunk.column(label, name)[is_valid] for name in names]


def _greatest(samples: Sequence[Sample], label: str, name: str) -> int:
    chunks = (chunk for each in samples for chunk in each.chunks(label))
    return max(int(_valid_digis(label, [name], chunk)[0].max(initial=0)) for chunk in chunks)


def _draw_modules(samples: Sequence[Sample], label: str, title: str) -> Figure:
    figure, (panel,) = panels(title, samples, 1, 1, 2.2)
    last_module = max(_greatest(samples, label, "module_id"), _BORDERS[-1] - 1)
    modules = partial(_valid_digis, label, ["module_id"])
    panel.steps([fill(each, label, [unit_bins(0, last_module)], modules) for each in samples])
    panel.label("module", "digis per event")
    if last_module < _BORDERS[-1]:
        place = panel.axes.get_xaxis_transform()
        for name, (first, end) in zip(_PARTS, pairwise(_BORDERS), strict=True):
            panel.axes.axvline(first, color=GREY, linewidth=0.6)
            panel.axes.text((first + end) / 2, 1.02, name, transform=place, ha="center", size=9.5)
    return figure


def _draw_pixels(samples: Sequence[Sample], label: str, title: str) -> Figure:
    lasts = [_greatest(samples, label, name) for name in ("col", "row")]
    width = (1 + max(lasts) // 1024) * len(samples)
    bins = [unit_bins(0, last, width) for last in lasts]
    pixels = partial(_valid_digis, label, ["col", "row"])
    series = [fill(each, label, bins, pixels) for each in samples]
    figure = new_figure(title, 4.6 if len(samples) == 1 else 3)
    row = figure.subplots(1, map_count(samples), squeeze=False)[0]
    draw_maps(list(row), series, ("column", "row", "digis per event"))
    return figure


def _summed_charges(label: str, chunk: Events) -> list[Values]:
    modules, clusters = chunk.column(label, "module_id"), chunk.column(label, "cluster_id")
    is_clustered = (modules < _INVALID) & (clusters >= 0) & (clusters != _INVALID)
    keys = (owners_of(chunk.counts(label)) << 16 | modules) << 24 | clusters
    cluster_of_digi = np.unique(keys[is_clustered], return_inverse=True)[1]
    return [np.bincount(cluster_of_digi, chunk.column(label, "adc")[is_clustered]) / 1000]


def _draw_summed_charges(samples: Sequence[Sample], label: str, title: str) -> Figure:
    figure, (panel,) = panels(title, samples, 1, 1, 2.8)
    charges = partial(_summed_charges, label)
    series = [fill(each, label, [even_bins(150, 0, 150)], charges) for each in samples]
    panel.steps(series, may_be_log=False)
    panel.label(_CHARGE, "clusters per event")
    return figure
