"""Totals over a job, such as histograms."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import Error
from .table import Values

if TYPE_CHECKING:
    import hist


@dataclass(frozen=True)
class Sums:
    """`values` has a dimension for each axis, whose bins are even from `low` to `high`."""

    values: Values
    axes: tuple[str, ...] = ()
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    help: str = ""

    def __post_init__(self) -> None:
        if not self.values.ndim == len(self.axes) == len(self.low) == len(self.high):
            raise Error("sums need a name, a low end and a high end for each dimension")

    def __add__(self, other: "Sums") -> "Sums":
        if not self.has_bins_of(other):
            raise Error("the sums have different bins")
        return replace(self, values=np.asarray(self.values + other.values))

    def has_bins_of(self, other: "Sums") -> bool:
        return (self.values.shape, self.low, self.high) == (
            other.values.shape,
            other.low,
            other.high,
        )

    def edges(self, axis: int = 0) -> Values:
        return np.linspace(self.low[axis], self.high[axis], self.values.shape[axis] + 1)

    def to_hist(self) -> "hist.Hist[Any]":
        """A single number gets one bin."""
        import hist

        ranges = zip(self.values.shape, self.low, self.high, self.axes, strict=True)
        axes = [
            hist.axis.Regular(bins, low, high, label=name, flow=False)
            for bins, low, high, name in ranges
        ]
        axes = axes or [hist.axis.Regular(1, 0, 1, flow=False)]
        return hist.Hist(*axes, label=self.help, data=np.atleast_1d(self.values).astype(float))
