"""What the files say of their jobs: contents, sums, problems, times and provenance."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import awkward as ak
import numpy as np
from matplotlib.figure import Figure

from ..schema import PROBLEMS
from . import lst
from .content import Item, Listing, Picture, Sample
from .drawing import new_figure, plain
from .spectra import sums_picture

_TIME_PREFIX = "microseconds."
_MOST_BARS = 40


def contents(samples: Sequence[Sample]) -> Iterator[Item]:
    types = {k: v for each in samples for k, v in each.events.types.items() if k in each.kept}
    rows = [["events", "", *(f"{len(each.events):,}" for each in samples)]]
    for label, type_name in types.items():
        rows.append([label, type_name, *(_mean_rows(each, label) for each in samples)])
    yield Listing(["product", "type", *(each.name for each in samples)], rows, text_columns=2)


def _mean_rows(sample: Sample, label: str) -> str:
    if label not in sample.events:
        return "absent"
    rows = sum(int(chunk.counts(label).sum()) for chunk in sample.chunks(label))
    return f"{rows / max(1, len(sample.events)):,.1f} an event"


def sums(samples: Sequence[Sample]) -> Iterator[Item]:
    found = {k: v for each in samples for k, v in each.sums.items() if not lst.are_rates(v)}
    numbers = []
    for label in found:
        having = [each for each in samples if label in each.sums]
        if having[0].sums[label].values.ndim > 0:
            yield sums_picture(having, label)
        else:
            totals = (
                f"{each.sums[label].values.sum():,}" if label in each.sums else "absent"
                for each in samples
            )
            numbers.append([label, *totals])
    if numbers:
        yield Listing(["total", *(each.name for each in samples)], numbers)


def count_problems(sample: Sample) -> tuple[Counter[str], Counter[str]]:
    """For each problem, how often it was met, and in how many events, the skipped ones included."""
    names, skipped = sample.events.problem_names, sample.events.skipped
    totals, events = np.zeros(len(names), np.int64), np.zeros(len(names), np.int64)

    def add(codes: ak.Array, counts: ak.Array) -> None:
        np.add.at(totals, np.asarray(codes), np.asarray(counts))
        np.add.at(events, np.asarray(codes), 1)

    add(skipped["code"], skipped["count"])
    for chunk in sample.chunks(PROBLEMS):
        add(chunk.column(PROBLEMS, "code"), chunk.column(PROBLEMS, "count"))
    return (
        +Counter(dict(zip(names, totals.tolist(), strict=True))),
        +Counter(dict(zip(names, events.tolist(), strict=True))),
    )


def problems(samples: Sequence[Sample]) -> Iterator[Item]:
    totals, events = zip(*map(count_problems, samples), strict=True)
    names = [name for name, _ in sum(events, Counter[str]()).most_common()]
    if not names:
        yield "None is recorded."
        return
    heading, columns = ["problem"], [names]
    for sample, total, seen in zip(samples, totals, events, strict=True):
        heading += [f"{sample.name}: times", "in events"]
        columns += [[f"{counter[name]:,}" for name in names] for counter in (total, seen)]
    yield Listing(heading, list(zip(*columns, strict=True)))
    caption = "Events that were skipped count too."
    draw = partial(_draw_bars, "Problems", "events that have it", samples, events)
    yield Picture("problems", "Problems", caption, draw)


def times_of(sample: Sample) -> dict[str, float]:
    """Milliseconds for each event in the files, by step."""
    events = max(1, sample.events_in_files)
    times: dict[str, float] = {}
    for key, text in (item for facts in sample.events.provenance for item in facts.items()):
        if key.startswith(_TIME_PREFIX) and text.isdecimal():
            step = key.removeprefix(_TIME_PREFIX)
            times[step] = times.get(step, 0) + float(text) / 1000 / events
    return times


def times(samples: Sequence[Sample]) -> Iterator[Item]:
    found = [times_of(each) for each in samples]
    if not any(found):
        yield "None is recorded: 'hetreco run' records it, and this is not its output."
        return
    caption = (
        "Added over the threads, for each event in the file. On a GPU it is by that one's clock, "
        "without the transfers."
    )
    draw = partial(_draw_bars, "Time of each module", "ms an event", samples, found)
    yield Picture("time", "Time of each module", caption, draw)


def _draw_bars(
    title: str, unit: str, samples: Sequence[Sample], values: Sequence[Mapping[str, float]]
) -> Figure:
    """The longest first. The second sample's have their ratio to the first's."""
    names = list(dict.fromkeys(name for each in values for name in each))
    names = sorted(names, key=lambda name: -max(each.get(name, 0) for each in values))[:_MOST_BARS]
    figure = new_figure(
        title, 1.0 + 0.3 * len(samples) + (0.1 + 0.16 * len(samples)) * len(names), samples
    )
    axes = figure.subplots()
    thickness = 0.76 / len(samples)
    for index, (sample, its) in enumerate(zip(samples, values, strict=True)):
        places = np.arange(len(names)) + thickness * (index + 0.5) - 0.38
        bars = axes.barh(
            places, [its.get(name, 0) for name in names], thickness, color=sample.colour
        )
        texts = [_bar_text(its.get(name), values[0].get(name) if index else None) for name in names]
        axes.bar_label(bars, texts, padding=4, size=9)
    axes.set_yticks(range(len(names)), [plain(name) for name in names])
    axes.tick_params(axis="y", which="both", left=False, right=False)
    axes.set(xlabel=unit, ylim=(len(names) - 0.4, -0.6), xlim=(0, 1.12 * axes.get_xlim()[1]))
    return figure


def _bar_text(value: float | None, reference: float | None) -> str:
    if value is None:
        return ""
    text = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{text}  (× {value / reference:.2f})" if reference else text


def provenance(samples: Sequence[Sample]) -> Iterator[Item]:
    """That of each sample's first file."""
    facts = [each.events.provenance[0] for each in samples]
    keys = sorted({key for each in facts for key in each if not key.startswith(_TIME_PREFIX)})
    if keys:
        rows = [[key, *(each.get(key, "") for each in facts)] for key in keys]
        yield Listing(["", *(each.name for each in samples)], rows, text_columns=1 + len(samples))
