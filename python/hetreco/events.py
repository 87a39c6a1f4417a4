"""The events of some files, as awkward arrays that are read when they are used."""

import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, SupportsIndex, overload

import awkward as ak
import numpy as np

from . import paths, shards
from .errors import Error, about, suggestion
from .event_file import EventFile, Product
from .schema import ID_DTYPES, PROBLEMS, PROBLEMS_TYPE
from .sums import Sums
from .table import Columns, Table, Values, convert, offsets_of

CHUNK_BYTES = 32 << 20
_SMALL_BYTES = 4 << 20  # so much is read at once, since awkward prints ?? for what is not
_CHUNK_EVENTS = 1 << 18
_NO_PROBLEMS = Product(PROBLEMS_TYPE, {"code": np.dtype("u4"), "count": np.dtype("u4")}, rows=0)


def open(files: paths.PathLike | Iterable[paths.PathLike]) -> "Events":
    """Opens event files or shards: a name, a shell pattern such as "out.h5.shard*", or a list."""
    patterns = [files] if isinstance(files, str | os.PathLike) else files
    names = shards.event_files(paths.expand(patterns))
    paths.refuse_repeats(names)
    opened = [EventFile(name) for name in names]
    shards.check_succession((file.path, file.provenance) for file in opened)
    return Events(_Files(opened), [_Span(file, 0, file.events) for file in opened])


class _Files(list[EventFile]):
    @cached_property
    def problem_codes(self) -> dict[str, int]:
        """Each file has codes of its own, so the files together get new ones."""
        names = dict.fromkeys(name for file in self for name in file.problem_names)
        return {name: code for code, name in enumerate(names)}

    def renumber(self, file: EventFile, codes: Values) -> Values:
        if np.any(codes >= len(file.problem_names)):
            raise Error(f"{file.path}: the problem code {codes.max()} has no name")
        ours = np.array([self.problem_codes[name] for name in file.problem_names], "u4")
        return ours[codes]


@dataclass(frozen=True)
class _Span:
    file: EventFile
    begin: int
    end: int


def _join(pieces: Sequence[Values], dtype: np.dtype[Any]) -> Values:
    return pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0, dtype), *pieces])


class Events:
    """`events[label]` is a product: a list of records for each event. A column is read when it is
    first used, for all these events; so of a large file, take `events[begin:end]`, or `chunks()`.
    `events[i]` has the products of one event. The first file says which products there are."""

    def __init__(self, files: _Files, spans: Sequence[_Span]) -> None:
        self._files = files
        self._spans = [span for span in spans if span.end > span.begin]
        self._known_offsets: dict[tuple[_Span, str], Values] = {}

    def __len__(self) -> int:
        return sum(span.end - span.begin for span in self._spans)

    def __contains__(self, label: object) -> bool:
        return label in self.types

    def __enter__(self) -> "Events":
        return self

    def __exit__(self, *_: object) -> None:
        """No file stays open, so `with` is only for those who are used to it."""

    def __repr__(self) -> str:
        more = f" and {len(self._files) - 1} more files" if len(self._files) > 1 else ""
        lines = [f"  {label} ({type_name})" for label, type_name in self.types.items()]
        return "\n".join([f"{len(self)} events of {self._files[0].path}{more}", *lines])

    @overload
    def __getitem__(self, key: str) -> ak.Array: ...
    @overload
    def __getitem__(self, key: slice) -> "Events": ...
    @overload
    def __getitem__(self, key: SupportsIndex) -> dict[str, ak.Array]: ...

    def __getitem__(self, key: str | slice | SupportsIndex) -> Any:
        if isinstance(key, str):
            return self._array(key)
        if isinstance(key, slice):
            return self._slice(range(len(self))[key])
        try:
            index = operator.index(key)
        except TypeError:
            raise TypeError(
                "events take a label, a slice or a number; a mask is for arrays"
            ) from None
        if not -len(self) <= index < len(self):
            raise IndexError(f"there are {len(self)} events, so none is at {index}")
        event = self[index : index + 1 or None]
        return {label: event[label][0] for label in self.types}

    # Products -------------------------------------------------------------------------------------

    @property
    def types(self) -> dict[str, str]:
        """Of each product, by its label. The product `problems` is there too, but not listed."""
        products = self._files[0].products
        return {label: each.type for label, each in products.items() if label != PROBLEMS}

    def keys(self) -> list[str]:
        return list(self.types)

    def dtypes(self, label: str) -> dict[str, np.dtype[Any]]:
        """Of a product's columns."""
        return dict(self._product(label).columns)

    def counts(self, label: str) -> Values:
        """A product's number of rows in each event."""
        pieces = [np.diff(self._offsets(span, label)) for span in self._spans]
        return _join(pieces, np.dtype("i8"))

    def column(self, label: str, name: str) -> Values:
        """The rows of all these events, end to end."""
        columns = self._product(label).columns
        if name not in columns:
            raise KeyError(f"'{label}' has no column '{name}'{suggestion(name, columns)}")
        return _join([self._read(span, label, name) for span in self._spans], columns[name])

    def table(self, label: str) -> Table:
        """All of a product, read at once, as numpy arrays."""
        product = self._product(label)
        columns = {name: self.column(label, name) for name in product.columns}
        return Table(product.type, self.counts(label), columns)

    def chunks(
        self, labels: Iterable[str] | None = None, max_bytes: int = CHUNK_BYTES
    ) -> Iterator["Events"]:
        """Consecutive slices, in which these products have at most so many bytes, or one event."""
        labels = [labels] if isinstance(labels, str) else labels
        labels = list(self.types if labels is None else labels)
        for span in self._spans:
            for first in range(span.begin, span.end, _CHUNK_EVENTS):
                window = _Span(span.file, first, min(first + _CHUNK_EVENTS, span.end))
                bytes_before = self._bytes_before(window, labels)
                for begin, end in divide(bytes_before, max_bytes):
                    yield Events(self._files, [_Span(span.file, first + begin, first + end)])

    @property
    def ids(self) -> ak.Array:
        """A record of `run`, `lumi` and `event` for each event."""
        columns = {}
        for name, dtype in ID_DTYPES.items():
            path = f"events/{name}"
            pieces = [span.file.read(path, span.begin, span.end, dtype) for span in self._spans]
            columns[name] = _join(pieces, dtype)
        return ak.zip(columns)

    # What holds for the whole files, in a slice too -----------------------------------------------

    @property
    def files(self) -> list[Path]:
        return [file.path for file in self._files]

    @property
    def provenance(self) -> list[dict[str, str]]:
        """Of each file."""
        return [file.provenance for file in self._files]

    @property
    def problem_names(self) -> list[str]:
        """By the `code` of `events["problems"]`, and of `skipped`."""
        return list(self._files.problem_codes)

    @property
    def sums(self) -> dict[str, Sums]:
        """Added over the files."""
        totals = self._files[0].sums()
        for file in self._files[1:]:
            more = file.sums()
            for label in totals:
                with about(f"{file.path}: '{label}'"):
                    if label not in more:
                        raise Error("it lacks these sums of the first file")
                    totals[label] += more[label]
        return totals

    @property
    def conditions(self) -> dict[str, ak.Array]:
        """The tables that the job has kept, by their types."""
        tables = self._files[0].conditions()
        for file in self._files[1:]:
            more = file.conditions()
            for name, table in tables.items():
                if not are_identical(table, more.get(name, {})):
                    raise Error(f"{file.path}: its table {name} is not that of the first file")
        return {name: ak.Array(table) for name, table in tables.items() if table}

    @property
    def skipped(self) -> ak.Array:
        """The problems of the events that were left out: their ids, `code` and `count`."""
        dtypes = ID_DTYPES | _NO_PROBLEMS.columns
        pieces: dict[str, list[Values]] = {name: [] for name in dtypes}
        for file in self._files:
            table = file.skipped()
            for name in table.keys() & dtypes.keys():
                with about(f"{file.path}: /skipped/{name}"):
                    values = convert(table[name], dtypes[name])
                pieces[name].append(
                    self._files.renumber(file, values) if name == "code" else values
                )
        return ak.Array({name: _join(pieces[name], dtype) for name, dtype in dtypes.items()})

    # ----------------------------------------------------------------------------------------------

    def _slice(self, wanted: range) -> "Events":
        if wanted.step != 1:
            raise ValueError("a slice of events cannot have a step; slice the arrays for that")
        spans, passed = [], 0
        for span in self._spans:
            begin, end = (span.begin + max(0, at - passed) for at in (wanted.start, wanted.stop))
            spans.append(_Span(span.file, begin, min(end, span.end)))
            passed += span.end - span.begin
        return Events(self._files, spans)

    def _product(self, label: str) -> Product:
        if label == PROBLEMS:
            return _NO_PROBLEMS
        first = self._files[0]
        if label not in first.products:
            hint = suggestion(label, self.types) or f"; it has {', '.join(self.types) or 'none'}"
            raise KeyError(f"{first.path} has no product '{label}'{hint}")
        return first.products[label]

    def _read_offsets(self, span: _Span, label: str) -> Values:
        wanted, found = self._product(label), span.file.products.get(label)
        if label == PROBLEMS and found is None:
            return np.zeros(span.end - span.begin + 1, np.int64)
        if found is None or (found.type != wanted.type and label != PROBLEMS):
            raise Error(f"{span.file.path}: it has no product '{label}' of type {wanted.type}")
        return span.file.offsets(label, span.begin, span.end)

    def _offsets(self, span: _Span, label: str) -> Values:
        if (span, label) not in self._known_offsets:
            self._known_offsets[span, label] = self._read_offsets(span, label)
        return self._known_offsets[span, label]

    def _read(self, span: _Span, label: str, name: str) -> Values:
        dtype, offsets = self._product(label).columns[name], self._offsets(span, label)
        if offsets[0] == offsets[-1]:
            return np.empty(0, dtype)
        if name not in span.file.products[label].columns:
            raise Error(f"{span.file.path}: '{label}' has no column '{name}'")
        values = span.file.read(f"products/{label}/{name}", offsets[0], offsets[-1], dtype)
        is_code = (label, name) == (PROBLEMS, "code")
        return self._files.renumber(span.file, values) if is_code else values

    def _bytes_before(self, span: _Span, labels: Iterable[str]) -> Values:
        id_bytes = sum(dtype.itemsize for dtype in ID_DTYPES.values())
        total = id_bytes * np.arange(span.end - span.begin + 1)
        for label in labels:
            offsets = self._read_offsets(span, label)
            total += self._product(label).row_bytes * offsets + offsets.itemsize * np.arange(
                len(offsets)
            )
        return total

    def _array(self, label: str) -> ak.Array:
        product = self._product(label)
        buffers: dict[str, Values | Callable[[], Values]] = {}
        offsets = buffers["rows-offsets"] = offsets_of(self.counts(label))
        is_small = offsets[-1] * product.row_bytes <= _SMALL_BYTES
        forms = []
        for name, dtype in product.columns.items():
            read = partial(self._flat_column, label, name)
            buffers[f"column {name}-data"] = read() if is_small else read
            forms.append(
                ak.forms.NumpyForm(dtype.base.name, dtype.shape, form_key=f"column {name}")
            )
        # The record's name lets write() tell the type of what is selected from it.
        row = ak.forms.RecordForm(
            forms, list(product.columns), parameters={"__record__": product.type}
        )
        form = ak.forms.ListOffsetForm("i64", row, form_key="rows")
        return ak.from_buffers(form, len(self), buffers)

    def _flat_column(self, label: str, name: str) -> Values:
        return self.column(label, name).reshape(-1)


def divide(bytes_before: Values, max_bytes: float) -> Iterator[tuple[int, int]]:
    """Ranges of events, from the bytes before each and after the last."""
    begin = 0
    while begin < len(bytes_before) - 1:
        fitting = np.searchsorted(bytes_before, bytes_before[begin] + max_bytes, "right") - 1
        end = max(int(fitting), begin + 1)
        yield begin, end
        begin = end


def are_identical(first: Columns, second: Columns) -> bool:
    return first.keys() == second.keys() and all(
        values.tobytes() == second[name].tobytes() for name, values in first.items()
    )
