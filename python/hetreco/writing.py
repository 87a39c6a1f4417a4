"""Event files from arrays."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Any, Literal

import awkward as ak
import h5py
import numpy as np

from . import paths
from .errors import Error, about, suggestion
from .event_file import FORMAT, FORMAT_VERSION
from .schema import ID_DTYPES, PROBLEMS, PROBLEMS_TYPE, usual_type
from .sums import Sums
from .table import Columns, Table, Values, check_name, conform, convert, row_dtype, table_of

UNDECLARED_TYPE = "user.table"
_SIGNATURE = b"\x89HDF"
_CHUNK_BYTES = 256 << 10


def write(
    path: paths.PathLike,
    products: Mapping[str, Any],
    *,
    ids: Any = None,
    types: Mapping[str, str] | None = None,
    compression: Literal["gzip"] | None = None,
) -> None:
    """Writes an event file. The arguments are those of Writer and of its append()."""
    with Writer(path, types=types, compression=compression) as writer:
        writer.append(products, ids=ids)


class Writer:
    """Writes an event file in pieces. It gets its name at the end of `with`, if nothing has failed.

    A product's type is that in `types`; or else the one that it was read with; or else the one
    that its label has in the standard chains. Before the end, these may be filled in:

    sums            Sums, by label
    conditions      arrays of records, by type
    provenance      texts, by key
    problem_names   by the `code` of the product `problems`
    skipped         as in Events
    """

    def __init__(
        self,
        path: paths.PathLike,
        *,
        types: Mapping[str, str] | None = None,
        compression: Literal["gzip"] | None = None,
    ) -> None:
        self.path = Path(path).expanduser()
        self.events = 0
        self.sums: dict[str, Sums] = {}
        self.conditions: dict[str, Any] = {}
        self.provenance: dict[str, str] = {}
        self.problem_names: Sequence[str] = ()
        self.skipped: Any = {}
        self._types = dict(types or {})
        if compression not in (None, "gzip"):
            raise Error(f"the compression must be None or 'gzip', not {compression!r}")
        self._filters = {"compression": 1, "shuffle": True} if compression else {}
        self._ids: dict[str, _Column] = {}
        self._products: dict[str, _Product] | None = None
        self._greatest_code = -1

    def __enter__(self) -> "Writer":
        with ExitStack() as stack:
            temporary = stack.enter_context(paths.staged(self.path, _SIGNATURE))
            with paths.writing(self.path):
                # With no cache, a full disk shows at the write that meets it.
                self._file = h5py.File(temporary, "w", locking=False, rdcc_nbytes=0)
            stack.push(self._close)
            group = self._file.create_group("events")
            self._ids = {
                n: _Column(group, n, dtype, self._filters) for n, dtype in ID_DTYPES.items()
            }
            self._stack = stack.pop_all()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._stack.__exit__(kind, error, trace)

    def append(self, products: Mapping[str, Any], *, ids: Any = None) -> None:
        """Adds events, with the same products each time. Each is an awkward array with a list of
        records for each event, or a dict of such a list for each column.

        `ids` has `run`, `lumi` and `event`, each an array or one number. By default the run and
        the lumi are 1, and the events count from 1."""
        if not self._ids:
            raise Error("use a Writer in a `with` statement")
        with about(self.path):
            tables = {label: self._table(label, array) for label, array in products.items()}
            id_columns = self._id_columns(ids, tables)
            tables = self._match_earlier(tables)
        # Nothing is written until all has been checked, so a refused call leaves the file whole.
        with paths.writing(self.path):
            if self._products is None:
                self._products = self._create_products(tables)
            for name, values in id_columns.items():
                self._ids[name].append(values)
            for label, table in tables.items():
                self._products[label].append(table)
        self.events += len(id_columns["event"])
        if PROBLEMS in tables and len(codes := tables[PROBLEMS].columns["code"]):
            self._greatest_code = max(self._greatest_code, int(codes.max()))

    def _table(self, label: str, array: Any) -> Table:
        check_name(label, "label")
        with about(f"the product '{label}'"):
            if isinstance(array, Table):
                table = array
            elif isinstance(array, Mapping):
                table = table_of(array, self._type_of(label, None))
            else:
                array = ak.Array(array)
                named = array.layout.purelist_parameter("__record__")
                table = table_of(_fields_of(array), self._type_of(label, named))
            return Table(table.type, table.counts, conform(table.columns, table.type))

    def _type_of(self, label: str, record_name: str | None) -> str:
        if label == PROBLEMS:
            return PROBLEMS_TYPE
        # Other libraries name their records too, but with no dot.
        read_with = record_name if record_name and "." in record_name else None
        return self._types.get(label) or read_with or usual_type(label) or UNDECLARED_TYPE

    def _id_columns(self, ids: Any, tables: Mapping[str, Table]) -> Columns:
        given = {} if ids is None else _fields_of(ids)
        lengths = {f"'{label}'": len(table.counts) for label, table in tables.items()}
        for name, values in given.items():
            if name not in ID_DTYPES:
                raise Error(f"the ids are run, lumi and event, and not '{name}'")
            if np.ndim(values):
                lengths[f"the id '{name}'"] = len(values)
        first, count = next(iter(lengths.items()), ("", 0))
        for other, length in lengths.items():
            if length != count:
                raise Error(f"{first} has {count} events, but {other} has {length}")

        columns = {}
        defaults: dict[str, Any] = {
            "run": 1,
            "lumi": 1,
            "event": np.arange(1, count + 1) + self.events,
        }
        for name, values in (defaults | given).items():
            with about(f"the id '{name}'"):
                spread = np.asarray(values) if np.ndim(values) else np.full(count, values)
                columns[name] = convert(spread, ID_DTYPES[name])
        return columns

    def _match_earlier(self, tables: dict[str, Table]) -> dict[str, Table]:
        for label in self._types.keys() - tables.keys():
            raise Error(f"'{label}' has a type, but is no product{suggestion(label, tables)}")
        if self._products is None:
            return tables
        for label in tables.keys() ^ self._products.keys():
            raise Error(f"the product '{label}' must be in all events, or in none")
        matched = {}
        for label, table in tables.items():
            with about(f"the product '{label}'"):
                matched[label] = self._products[label].match(table)
        return matched

    def _create_products(self, tables: Mapping[str, Table]) -> dict[str, "_Product"]:
        group = self._file.create_group("products")
        return {
            label: _Product(group.create_group(label), table, self._filters)
            for label, table in tables.items()
        }

    def _close(self, kind: type[BaseException] | None, *_: object) -> None:
        ids, self._ids = self._ids, {}
        with paths.writing(self.path):
            try:
                if kind is None:
                    self._finish(ids)
            finally:
                self._file.close()

    def _finish(self, ids: Mapping[str, "_Column"]) -> None:
        from . import __version__

        for column in ids.values():
            column.finish()
        for product in (self._products or {}).values():
            product.finish()
        products = self._file.require_group("products")
        if PROBLEMS in products:
            if self._greatest_code >= len(self.problem_names):
                raise Error(f"{self.path}: problem_names lacks the code {self._greatest_code}")
            products[PROBLEMS].attrs["names"] = np.array(self.problem_names, h5py.string_dtype())
        for label, sums in self.sums.items():
            self._write_sums(label, sums)
        for type_name, table in self.conditions.items():
            self._write_table(f"conditions/{type_name}", table)
        self._write_table("skipped", self.skipped)
        # Tracking the order lets an object have thousands of attributes.
        provenance = self._file.create_group("provenance", track_order=True)
        for key, text in ({"hetreco": __version__} | self.provenance).items():
            provenance.attrs[_printable(key)] = _printable(text)
        # The format is named last, so that no reader takes what a killed process has left.
        self._file.flush()
        self._file.attrs.update(complete=1, format_version=FORMAT_VERSION, format=FORMAT)

    def _write_sums(self, label: str, sums: Sums) -> None:
        check_name(label, "label")
        with about(f"{self.path}: the sums '{label}'"):
            values = convert(sums.values.reshape(-1), np.dtype("i8")).reshape(sums.values.shape)
        attributes = self._file.create_dataset(f"sums/{label}", data=values).attrs
        attributes["help"] = sums.help
        attributes["axes"] = np.array(sums.axes, h5py.string_dtype())
        attributes["low"] = np.array(sums.low, "f4")
        attributes["high"] = np.array(sums.high, "f4")

    def _write_table(self, name: str, table: Any) -> None:
        for column, values in _fields_of(table).items():
            self._file[f"{name}/{column}"] = np.asarray(values)


def _fields_of(records: Any) -> dict[str, Any]:
    if isinstance(records, Mapping):
        return dict(records)
    records = ak.Array(records)
    return {name: records[name] for name in records.fields}


def _printable(text: str) -> str:
    """A file's name need not be UTF-8, but an attribute must."""
    return text.encode(errors="backslashreplace").decode()


class _Column:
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


class _Product:
    def __init__(self, group: Any, table: Table, filters: Any) -> None:
        group.attrs["type"] = self._type = table.type
        self._rows = 0
        self._offsets = _Column(group, "offsets", np.dtype("u8"), filters)
        self._offsets.append(np.zeros(1, "u8"))
        self._columns = {
            name: _Column(group, name, row_dtype(values), filters)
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
