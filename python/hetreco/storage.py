"""The datasets of an event file that is being written."""

from typing import Any

import numpy as np

from .errors import Error, about
from .table import Table, Values, convert, row_dtype

_CHUNK_BYTES = 256 << 10


class StoredColumn:
    """Holds rows back until they fill a chunk, so that a small column takes no more than it has."""

    def __init__(self, group: Any, name: str, dtype: np.dtype[Any], filters: Any) -> None:
        self.dtype = dtype
        self._group, self._name, self._filters = group, name, filters
        self._chunk_rows = max(1, _CHUNK_BYTES // max(1, dtype.itemsize))
        self._pending = np.empty(0, dtype)
        self._dataset: Any = None

    def append(self, values: Values) -> None:
        values = np.concatenate([self._pending, values]) if len(self._pending) else values
        whole = len(values) - len(values) % self._chunk_rows
        if whole:
            self._write(values[:whole])
        self._pending = values[whole:].copy()

    def finish(self) -> None:
        if self._dataset is not None:
            self._write(self._pending)
        else:
            filters = self._filters if self._pending.size else {}
            self._group.create_dataset(self._name, data=self._pending, **filters)

    def _write(self, values: Values) -> None:
        row = self.dtype.shape
        if self._dataset is None:
            sizes = {"maxshape": (None, *row), "chunks": (self._chunk_rows, *row)}
            self._dataset = self._group.create_dataset(
                self._name, (0, *row), self.dtype.base, **sizes, **self._filters
            )
        written = len(self._dataset)
        self._dataset.resize(written + len(values), axis=0)
        self._dataset[written:] = values


class StoredProduct:
    def __init__(self, group: Any, table: Table, filters: Any) -> None:
        group.attrs["type"] = self._type = table.type
        self._rows = 0
        self._offsets = StoredColumn(group, "offsets", np.dtype("u8"), filters)
        self._offsets.append(np.zeros(1, "u8"))
        self._columns = {
            name: StoredColumn(group, name, row_dtype(values), filters)
            for name, values in table.columns.items()
        }

    def match(self, table: Table) -> Table:
        if table.type != self._type:
            raise Error(f"it has the type {table.type}, but had {self._type} in earlier events")
        for name in table.columns.keys() ^ self._columns.keys():
            raise Error(f"the column '{name}' must be in all events, or in none")
        columns = {}
        for name, column in self._columns.items():
            with about(f"the column '{name}', as earlier events had it"):
                columns[name] = convert(table.columns[name], column.dtype)
        return Table(table.type, table.counts, columns)

    def append(self, table: Table) -> None:
        self._offsets.append((self._rows + np.cumsum(table.counts, dtype="i8")).astype("u8"))
        self._rows += int(table.counts.sum())
        for name, column in self._columns.items():
            column.append(table.columns[name])

    def finish(self) -> None:
        for column in (self._offsets, *self._columns.values()):
            column.finish()
