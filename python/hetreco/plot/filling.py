"""Histograms, filled a chunk at a time."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import hist
import numpy as np

from ..events import Events
from ..table import Values
from .content import Sample

_MOST_BINS = 60
_SURVEYED_VALUES = 200_000


@dataclass(frozen=True)
class Series:
    """What one sample has in each bin."""

    sample: Sample
    values: Values
    errors: Values
    edges: tuple[Values, ...]
    beyond: float = 0  # the share of the entries that no bin has
    bars: Values | None = None  # down and up, if the errors are not the same both ways


def fill(
    sample: Sample,
    label: str,
    axes: Sequence[Any],
    coordinates: Callable[[Events], Sequence[Values]],
    *,
    is_weighted: bool = False,
) -> Series:
    """For each event. `coordinates` gives a chunk's values on each axis, and then its weights."""
    storage = hist.storage.Weight() if is_weighted else hist.storage.Double()
    histogram = hist.Hist(*axes, storage=storage)
    for chunk in sample.chunks(label):
        arrays = [np.asarray(each, np.float64) for each in coordinates(chunk)]
        if is_weighted:
            is_finite = np.isfinite(arrays[-1])
            *arrays, weights = (each[is_finite] for each in arrays)
        histogram.fill(*arrays, weight=weights if is_weighted else None)
    values, variances = histogram.values(), histogram.variances()
    assert variances is not None
    entries = histogram.values(flow=True).sum()
    beyond = 0 if is_weighted or entries == 0 else 1 - values.sum() / entries
    events = max(1, len(sample.events))
    edges = tuple(axis.edges for axis in histogram.axes)
    return Series(sample, values / events, np.sqrt(variances) / events, edges, beyond)


def unit_bins(first: int, last: int, width: int = 1) -> Any:
    """For integers, each in the middle of its bin."""
    bins = math.ceil((last - first + 1) / width)
    return hist.axis.Regular(bins, first - 0.5, first - 0.5 + bins * width)


def even_bins(bins: int, low: float, high: float) -> Any:
    return hist.axis.Regular(bins, low, high)


def survey(pieces: Iterable[Values]) -> Values:
    """Some of the finite values, spread evenly over all, with the least and the greatest."""
    taken, ends, stride = np.empty(0), np.empty(0), 1
    for piece in pieces:
        finite = piece[np.isfinite(piece)] if piece.dtype.kind == "f" else piece
        if len(finite):
            ends = np.array(
                [min(finite.min(), *ends, np.inf), max(finite.max(), *ends, -np.inf)], float
            )
            taken = np.append(taken, finite[::stride])
        while len(taken) > _SURVEYED_VALUES:
            # An odd step does not fall in with arrays of 2, 4 or 16 values.
            taken, stride = taken[::3], stride * 3
    return np.append(taken, ends)


def suitable_bins(surveyed: Values, *, are_integers: bool) -> Any:
    """They leave out the far tails, and lone values far away, which stand for 'none'."""
    values = np.sort(surveyed)
    if len(values) == 0:
        return unit_bins(0, 0)
    bins = int(np.clip(1.5 * math.sqrt(len(values)), 15, _MOST_BINS))
    if not (are_integers and values[-1] - values[0] < _MOST_BINS):
        values = _without_tails(_without_markers(values))
    low, high = float(values[0]), float(values[-1])
    if are_integers and low == high:
        low, high = low - 2, high + 2
    if are_integers and max(-low, high) < 2**50:
        return unit_bins(
            int(low),
            int(high),
            1 if high - low < _MOST_BINS else math.ceil((high - low + 1) / bins),
        )
    if low > 0 and high > 20 * np.median(values):
        low = max(low, float(np.quantile(values, 0.001, method="lower")))
        return hist.axis.Regular(bins, low, high * 1.001, transform=hist.axis.transform.log)
    low, high = np.clip([low, high], -1e300, 1e300)
    margin = (high - low) * 1e-6 + max(abs(low), abs(high)) * 1e-9
    if high - low <= margin:
        margin = max(abs(high) / 10, 1 if high == 0 else 1e-300)
    return even_bins(bins, low - margin, high + margin)


def _without_markers(values: Values) -> Values:
    distinct = np.unique(values)
    for _ in range(2):
        if len(distinct) > 3 and distinct[-1] - distinct[-2] > 4 * (distinct[-2] - distinct[1]):
            distinct = distinct[:-1]
        if len(distinct) > 3 and distinct[1] - distinct[0] > 4 * (distinct[-1] - distinct[1]):
            distinct = distinct[1:]
    kept: Values = values[(values >= distinct[0]) & (values <= distinct[-1])]
    return kept


def _without_tails(values: Values) -> Values:
    low, high = np.quantile(values, [0.002, 0.998], method="nearest")
    reach = (high - low) / 2 or np.inf
    kept: Values = values[(values >= low - reach) & (values <= high + reach)]
    return kept
