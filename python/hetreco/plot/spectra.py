"""For any product, a histogram of each column; and for any sums, their bins."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from ..events import Events
from ..schema import declared_columns
from ..table import Values
from .content import Picture, Sample
from .drawing import Panel, draw_maps, map_count, new_figure, panels, plain
from .filling import Series, fill, suitable_bins, survey

_COLUMNS, _MOST_PANELS = 4, 20
_ROWS = None  # in place of a column's name


def pictures(samples: Sequence[Sample]) -> Iterator[Picture]:
    labels = dict.fromkeys(
        label for each in samples for label in each.events.types if label in each.kept
    )
    for label in labels:
        yield from _spectra(samples, label)


def _spectra(samples: Sequence[Sample], label: str) -> Iterator[Picture]:
    having = [each for each in samples if label in each.events and len(each.events) > 0]
    if not having:
        return
    type_name = having[0].events.types[label]
    columns = dict.fromkeys(name for each in having for name in each.events.dtypes(label))
    has_rows = any(chunk.counts(label).any() for each in having for chunk in each.chunks(label))
    names = [_ROWS, *(columns if has_rows else [])]
    caption = f"Of the type {type_name}. Each histogram has the entries of an average event."
    if len(having) < len(samples):
        caption += f" Only {having[0].name} has it."
    for page, first in enumerate(range(0, len(names), _MOST_PANELS), 1):
        title = label if page == 1 else f"{label} ({page})"
        draw = partial(_draw_spectra, having, label, names[first : first + _MOST_PANELS], title)
        yield Picture(f"spectra-{label}" + (f".{page}" if page > 1 else ""), title, caption, draw)


def _draw_spectra(
    samples: Sequence[Sample], label: str, names: Sequence[str | None], title: str
) -> Figure:
    figure, its_panels = panels(plain(title), samples, len(names), _COLUMNS, height=1.55)
    declared = declared_columns(samples[0].events.types[label])
    for panel, name in zip(its_panels, names, strict=True):
        if name is _ROWS:
            _draw_spectrum(
                panel, samples, label, lambda chunk: chunk.counts(label), are_integers=True
            )
            panel.label("rows in an event", "share of events")
            continue
        having = [each for each in samples if name in each.events.dtypes(label)]
        are_integers = all(each.events.dtypes(label)[name].base.kind != "f" for each in having)
        _draw_spectrum(
            panel, having, label, partial(_values, label, name), are_integers=are_integers
        )
        unit = declared[name].unit if name in declared else ""
        panel.label(plain(name) + (f" [{unit}]" if unit else ""), "per event")
    return figure


def _values(label: str, name: str, chunk: Events) -> Values:
    return chunk.column(label, name).reshape(-1)


def _draw_spectrum(
    panel: Panel,
    samples: Sequence[Sample],
    label: str,
    values_of: Callable[[Events], Values],
    *,
    are_integers: bool,
) -> None:
    """Reads the values twice: to choose the bins, and to fill them."""
    surveyed = [survey(map(values_of, each.chunks(label))) for each in samples]
    bins = suitable_bins(np.concatenate(surveyed), are_integers=are_integers)
    panel.steps([fill(each, label, [bins], lambda chunk: [values_of(chunk)]) for each in samples])


def sums_picture(samples: Sequence[Sample], label: str) -> Picture:
    """Of sums with at least one axis."""
    first = samples[0].sums[label]
    alike = [each for each in samples if each.sums[label].has_bins_of(first)]
    caption = (
        f"Totals of the whole job: {first.help}." if first.help else "Totals of the whole job."
    )
    if first.values.ndim > 2:
        caption += " They are added over all axes but the first two."
    if len(alike) < len(samples):
        caption += f" {samples[1].name} has other bins, and is not shown."
    return Picture(f"sums-{label}", label, caption, partial(_draw_sums, alike, label))


def _draw_sums(samples: Sequence[Sample], label: str) -> Figure:
    first = samples[0].sums[label]
    shown = range(min(first.values.ndim, 2))
    series = []
    for sample in samples:
        values = sample.sums[label].values.sum(tuple(range(2, first.values.ndim)), np.float64)
        series.append(Series(sample, values, np.sqrt(abs(values)), tuple(map(first.edges, shown))))
    if len(shown) == 1:
        figure, (panel,) = panels(plain(label), samples, 1, 1, height=2.8)
        panel.steps(series)
        panel.label(plain(first.axes[0]), "total")
        return figure
    figure = new_figure(plain(label), 4.2)
    row = figure.subplots(1, map_count(samples), squeeze=False)[0]
    draw_maps(list(row), series, (plain(first.axes[0]), plain(first.axes[1]), "total"))
    return figure
