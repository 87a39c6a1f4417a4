"""The ECAL barrel, unrolled."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from ..events import Events
from ..schema import declared_columns
from ..table import Values
from .content import Picture, Sample, products_of
from .drawing import draw_maps, map_count, new_figure, product_picture
from .filling import fill, unit_bins

_RINGS, _CRYSTALS_A_RING = 85, 360
_BARREL = 0x19  # the upper seven bits of its DetIds
_SIGNALS = {
    "ecal.rechits": "energy",
    "ecal.multifit_rechits": "amplitude",
    "ecal.uncalib_rechits": "amplitude",
    "ecal.digis": "samples",
}


def pictures(samples: Sequence[Sample]) -> Iterator[Picture]:
    caption = "Each crystal in an average event. White ones have no hit, or are excluded."
    for label, having in products_of(samples, *_SIGNALS).items():
        yield product_picture("Eta-phi map", label, caption, _draw_map, having)


def crystals(label: str, chunk: Events) -> list[Values]:
    """CMSSW's iphi and ieta, and the signal."""
    ids = chunk.column(label, "id").astype(np.int64)
    name = _SIGNALS[chunk.types[label]]
    signals = chunk.column(label, name)
    if name == "samples":
        signals = (signals & 0xFFF).max(axis=1)
    is_shown = (ids >> 25 == _BARREL) & ~((name == "energy") & (signals == -1))
    rings = (ids >> 9 & 0x7F) * np.where(ids & 0x10000, 1, -1)
    return [each[is_shown] for each in (ids & 0x1FF, rings, signals)]


def _draw_map(samples: Sequence[Sample], label: str, title: str) -> Figure:
    bins = [unit_bins(1, _CRYSTALS_A_RING), unit_bins(-_RINGS, _RINGS)]
    series = [
        fill(each, label, bins, partial(crystals, label), is_weighted=True) for each in samples
    ]
    type_name = samples[0].events.types[label]
    name = _SIGNALS[type_name]
    unit = declared_columns(type_name)[name].unit
    meaning = "largest sample [count]" if name == "samples" else f"{name} [{unit}]"

    figure = new_figure(title, 5.6 if len(samples) == 1 else 12)
    column = list(figure.subplots(map_count(samples), squeeze=False)[:, 0])
    # Most crystals have only noise.
    draw_maps(
        column,
        series,
        ("iφ", "iη", f"{meaning} per event"),
        log_from=None if name == "samples" else 0.5,
    )
    # A job on a few rings would be a thin line in all 170.
    filled = np.flatnonzero(sum(np.count_nonzero(each.values, axis=0) for each in series)) - _RINGS
    for axes in column if len(filled) else []:
        axes.set_ylim(filled[0] - 0.5, filled[-1] + 0.5)
    return figure
