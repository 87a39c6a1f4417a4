"""What a report is made from, and what it is made of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from matplotlib.figure import Figure

from ..errors import Error
from ..events import Events
from ..schema import declared_columns
from ..sums import Sums
from ..table import columns_of


@dataclass
class Sample:
    """One of the one or two files."""

    name: str
    colour: str
    events: Events  # those to draw
    events_in_files: int
    kept: Sequence[str]  # the labels to draw
    chosen_event: Events | None = None

    @cached_property
    def sums(self) -> dict[str, Sums]:
        return {label: each for label, each in self.events.sums.items() if label in self.kept}

    def labels_of(self, type_name: str) -> list[str]:
        """Of the products that have this type, with all its columns."""
        columns = declared_columns(type_name).keys()
        labels = [label for label, each in self.events.types.items() if each == type_name]
        return [label for label in labels if columns <= self.events.dtypes(label).keys()]

    def chunks(self, label: str) -> Iterator[Events]:
        return self.events.chunks([label])

    def event_to_display(self, label: str) -> Events | None:
        if self.chosen_event is not None:
            return self.chosen_event
        for chunk in self.chunks(label):
            if len(filled := np.flatnonzero(chunk.counts(label))):
                return chunk[filled[0] : filled[0] + 1]
        return None

    def choose_event(self, numbers: Sequence[int]) -> None:
        """By its run, lumi and event, or by the last alone."""
        for chunk in self.events.chunks([]):
            ids = list(columns_of(chunk.ids).values())[-len(numbers) :]
            matches = [each == number for each, number in zip(ids, numbers, strict=True)]
            if len(found := np.flatnonzero(np.all(matches, axis=0))):
                self.chosen_event = chunk[found[0] : found[0] + 1]
                return
        wanted = ":".join(map(str, numbers))
        raise Error(f"--display: {self.name} has no event {wanted} among its {len(self.events)}")


def products_of(samples: Sequence[Sample], *type_names: str) -> dict[str, list[Sample]]:
    """The labels to draw that have one of these types, each with the samples that have it."""
    found: dict[str, list[Sample]] = {}
    for sample in samples:
        for label in (label for name in type_names for label in sample.labels_of(name)):
            if label in sample.kept and len(sample.events) > 0:
                found.setdefault(label, []).append(sample)
    return found


def id_of(event: Events) -> str:
    return "event {run}:{lumi}:{event}".format(**event.ids[0].to_list())


@dataclass(frozen=True)
class Picture:
    name: str  # of its file
    title: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Listing:
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the others have numbers


Item: TypeAlias = Picture | Listing | str
