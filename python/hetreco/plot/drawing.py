"""Panels: curves over their ratio, and maps beside theirs."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib.style
import mplhep
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter, NullLocator

from ..table import Values
from .content import Picture, Sample
from .filling import Series

# These differ for those who cannot tell red from green too.
COLOURS = ("#3f7fd9", "#d9331f", "#f09a1a", "#832db6", "#717581")
GREY = "#8a8f99"
WIDTH = 12  # inches, of every figure

# The second is hollow, so that it does not hide an equal first.
_MARKERS: list[dict[str, Any]] = [{"fmt": "o", "ms": 3.5}, {"fmt": "s", "ms": 6, "mfc": "none"}]
_SIZES: dict[str, Any] = {
    "font.size": 10.5,
    "axes.labelsize": 10.5,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.linewidth": 0.8,
    "axes.formatter.limits": (-3, 5),
    "xaxis.labellocation": "center",
    "yaxis.labellocation": "center",
    "figure.titlesize": 13,
    "legend.fontsize": 10,
    "savefig.transparent": False,
}
_TICKS = {
    "labelsize": 9.5,
    "major.size": 4,
    "minor.size": 2.5,
    "minor.visible": False,
    "major.pad": 4,
}


@contextmanager
def style() -> Iterator[None]:
    """That of CMS's figures, at the size of a screen. Ranges at the ends of floats overflow."""
    ticks = {f"{axis}tick.{key}": value for axis in "xy" for key, value in _TICKS.items()}
    styles = ["default", mplhep.style.CMS, _SIZES, ticks]
    with matplotlib.style.context(styles), np.errstate(all="ignore"):
        yield


def plain(text: str, length: int = 60) -> str:
    """A name from a file, so that matplotlib does not take it for a formula."""
    printable = "".join(each if each.isprintable() else "?" for each in text)
    shortened = printable if len(printable) <= length else f"…{printable[1 - length :]}"
    return shortened.replace("$", r"\$")


def product_picture(
    subject: str,
    label: str,
    caption: str,
    draw: Callable[[Sequence[Sample], str, str], Figure],
    samples: Sequence[Sample],
) -> Picture:
    """`draw` gets the samples, the label and a title."""
    name, title = f"{subject.lower().replace(' ', '-')}-{label}", f"{subject} of {label}"
    return Picture(name, title, caption, partial(draw, samples, label, plain(title)))


def new_figure(
    title: str, height: float, samples: Sequence[Sample] = (), *, lays_out: bool = True
) -> Figure:
    """With a legend, if there are two samples."""
    figure = Figure((WIDTH, height), layout="constrained" if lays_out else None)
    top = None if lays_out else 1 - 0.05 / height
    figure.suptitle(title, x=0.005, y=top, ha="left", fontweight="bold")
    if len(samples) > 1:
        lines = [Line2D([], [], color=sample.colour, linewidth=2) for sample in samples]
        names = [f" {plain(sample.name)}" for sample in samples]
        figure.legend(lines, names, loc="outside lower center", ncols=2)
    return figure


class Panel:
    """Axes for curves. For two samples, those for their ratio are below."""

    def __init__(self, axes: Axes, ratio: Axes | None) -> None:
        self.axes, self.ratio = axes, ratio

    def label(self, x: str, y: str = "", title: str = "") -> None:
        (self.ratio or self.axes).set_xlabel(x)
        self.axes.set(ylabel=y, title=title)

    def steps(self, series: Sequence[Series], *, may_be_log: bool = True) -> None:
        edges = series[0].edges[0]
        for index, each in enumerate(series):
            colour = each.sample.colour
            self.axes.stairs(each.values, edges, color=colour, lw=1.2)
            if index == 0:
                self.axes.stairs(each.values, edges, fill=True, color=colour, alpha=0.2, lw=0)
        filled = np.concatenate([each.values[each.values > 0] for each in series])
        if may_be_log and len(filled) and filled.max() > 30 * np.quantile(filled, 0.3):
            self.axes.set(yscale="log", ylim=(filled.min() / 2, filled.max() * 4))
        elif all(np.all(each.values >= 0) for each in series):
            self.axes.set_ylim(0, 1.2 * filled.max() if len(filled) else 1)
        self._finish(series)

    def points(self, series: Sequence[Series]) -> None:
        for each, marker in zip(series, _MARKERS, strict=False):
            x, bars = _centres(each.edges[0]), each.errors if each.bars is None else each.bars
            self.axes.errorbar(x, each.values, bars, color=each.sample.colour, lw=0.9, **marker)
        self.axes.grid(color="#e4e6ea", linestyle="-", linewidth=0.6)
        self._finish(series)

    def _finish(self, series: Sequence[Series]) -> None:
        _lay_out_x(self.axes, series[0].edges[0])
        self.axes.yaxis.set_minor_locator(NullLocator())
        if any(each.beyond > 0 for each in series):
            shares = (f"{100 * each.beyond:.{3 if each.beyond > 0.1 else 2}g}%" for each in series)
            self.axes.set_title(f"{' and '.join(shares)} beyond", loc="right", size=8.5, color=GREY)
        if self.ratio and len(series) > 1:
            _draw_ratio(self.ratio, *series)


def _lay_out_x(axes: Axes, edges: Values) -> None:
    """With a margin, so that the frame does not hide the end bins."""
    widths = np.diff(edges)
    if edges[0] > 0 and widths[-1] > 1.5 * widths[0]:
        margin = (edges[-1] / edges[0]) ** 0.02
        axes.set(xscale="log", xlim=(edges[0] / margin, edges[-1] * margin))
        axes.xaxis.set_minor_formatter(NullFormatter())
        return
    margin = 0.02 * (edges[-1] - edges[0])
    axes.set_xlim(edges[0] - margin, edges[-1] + margin)
    is_whole = bool(edges[0] % 1 == 0.5)
    ticks = MaxNLocator(
        4 if max(abs(edges)) > 9999 else 6, steps=[1, 2, 5, 10], integer=is_whole, min_n_ticks=1
    )
    axes.xaxis.set_major_locator(ticks)


def _centres(edges: Values) -> Values:
    centres: Values = (edges[1:] + edges[:-1]) / 2
    return centres


def ratio_of(first: Series, second: Series) -> tuple[Values, Values]:
    """And its error, if the samples are independent. Both are NaN where the first has nothing."""
    divisor = np.where(first.values == 0, np.nan, first.values)
    ratio = second.values / divisor
    return ratio, np.hypot(second.errors, ratio * first.errors) / abs(divisor)


def _draw_ratio(axes: Axes, first: Series, second: Series) -> None:
    ratio, errors = ratio_of(first, second)
    axes.axhline(1, color=first.sample.colour, linewidth=0.8)
    centres, size = _centres(first.edges[0]), np.interp(len(ratio), [30, 60, 400], [3.5, 2, 0.8])
    axes.errorbar(centres, ratio, errors, fmt="o", color=second.sample.colour, ms=size, lw=size / 4)
    low, high = np.quantile(np.append(ratio[np.isfinite(ratio)], 1), [0.05, 0.95], method="nearest")
    low, high = min(low, 0.95), max(high, 1.05)
    margin = (high - low) / 3
    axes.set_ylim(low - margin, high + margin)
    # The few bins that differ most are those that one looks for.
    is_above = (ratio > high + margin) | ((first.values == 0) & (second.values > 0))
    for is_off, place, marker in ((is_above, 0.92, "^"), (ratio < low - margin, 0.08, "v")):
        x, y = centres[is_off], np.full(is_off.sum(), place)
        axes.plot(
            x, y, marker, color=second.sample.colour, ms=4, transform=axes.get_xaxis_transform()
        )
    axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.set_ylabel("ratio")


def panels(
    title: str, samples: Sequence[Sample], count: int, columns: int, height: float = 1.9
) -> tuple[Figure, list[Panel]]:
    """Placed by hand, in inches: matplotlib's own layout of so many axes would take seconds."""
    ratio_height = height / 3 if len(samples) > 1 else 0
    left, right, above, below = 0.72, 0.16, 0.27, 0.5
    cell_width, cell_height = WIDTH / columns, above + height + ratio_height + below
    total_height = 0.35 + math.ceil(count / columns) * cell_height + (0.3 if ratio_height else 0)
    figure = new_figure(title, total_height, samples, lays_out=False)

    def add_axes(x: float, top: float, its_height: float, **keywords: Any) -> Axes:
        width = cell_width - left - right
        bottom = total_height - top - its_height
        place = (x / WIDTH, bottom / total_height, width / WIDTH, its_height / total_height)
        return figure.add_axes(place, **keywords)

    made = []
    for row, column in (divmod(index, columns) for index in range(count)):
        x, top = column * cell_width + left, 0.35 + row * cell_height + above
        axes, ratio = add_axes(x, top, height), None
        if ratio_height:
            ratio = add_axes(x, top + height + 0.07, ratio_height - 0.07, sharex=axes)
            axes.tick_params(which="both", labelbottom=False)
            axes.xaxis.get_offset_text().set_visible(False)
        made.append(Panel(axes, ratio))
    return figure, made


def map_count(samples: Sequence[Sample]) -> int:
    """Two samples have a third map, of their ratio."""
    return 2 * len(samples) - 1


def _colour_scale(values: Values, log_from: float | None) -> Normalize:
    """A logarithmic one begins at that quantile of the positive values."""
    if log_from is not None and np.any(values > 0):
        low, high = np.quantile(values[values > 0], [log_from, 0.999])
        return LogNorm(min(low, high / 10), high)
    low, high = np.quantile(values, [0.001, 0.999]) if len(values) else (0, 1)
    return Normalize(min(low, 0), max(high, 0))


def draw_maps(
    row: Sequence[Axes],
    series: Sequence[Series],
    labels: tuple[str, str, str],
    title: str = "",
    *,
    log_from: float | None = None,
) -> None:
    """On the same scale of colours, with empty bins in white. The labels are of x, y and colour."""
    maps = [np.ma.masked_equal(each.values, 0) for each in series]
    scale = _colour_scale(np.concatenate([each.compressed() for each in maps]), log_from)
    maps = [np.ma.maximum(each, scale.vmin or 0) for each in maps]
    names = [plain(each.sample.name) if len(series) > 1 else "" for each in series]
    pictures = [(each, scale, "viridis", labels[2]) for each in maps]
    if len(series) > 1:
        ratio = np.ma.masked_invalid(ratio_of(*series)[0])
        reach = np.clip(np.quantile(np.append(abs(ratio.compressed() - 1), 0), 0.9), 0.05, 1)
        ratio[(series[0].values == 0) & (series[1].values > 0)] = 1 + reach
        ratio[np.maximum(series[0].values, series[1].values) < (scale.vmin or 0)] = np.ma.masked
        pictures.append((ratio, Normalize(1 - reach, 1 + reach), "coolwarm", "ratio"))
        names.append("the second over the first")

    x_edges, y_edges = series[0].edges
    extent = (x_edges[0], x_edges[-1], y_edges[0], y_edges[-1])
    for axes, name, (values, norm, colours, meaning) in zip(row, names, pictures, strict=True):
        image = axes.imshow(
            values.T,
            colours,
            norm,
            aspect="auto",
            origin="lower",
            extent=extent,
            interpolation="nearest",
        )
        axes.figure.colorbar(image, ax=axes, pad=0.01, aspect=25).set_label(meaning)
        axes.set(xlabel=labels[0], ylabel=labels[1], title=": ".join(filter(None, [title, name])))
