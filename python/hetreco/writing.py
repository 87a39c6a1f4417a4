"""Event files from arrays."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, TypeVar

import awkward as ak
import h5py
import numpy as np

from . import paths
from .errors import Error, about, suggestion
from .event_file import FORMAT, FORMAT_VERSION
from .schema import ID_DTYPES, PROBLEMS, check_type, usual_type
from .storage import StoredColumn, StoredProduct
from .table import Columns, Table, check_name, conform, convert, table_of

UNDECLARED_TYPE = "user.table"
_SIGNATURE = b"\x89HDF"
_Self = TypeVar("_Self", bound="Writer")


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
    that its label has in the standard chains."""

    _reserved_labels: tuple[str, ...] = (PROBLEMS,)

    def __init__(
        self,
        path: paths.PathLike,
        *,
        types: Mapping[str, str] | None = None,
        compression: Literal["gzip"] | None = None,
    ) -> None:
        self.path = Path(path).expanduser()
        self.events = 0
        self._types = dict(types or {})
        if compression not in (None, "gzip"):
            raise Error(f"the compression must be None or 'gzip', not {compression!r}")
        self._filters = {"compression": 1, "shuffle": True} if compression else {}
        self._ids: dict[str, StoredColumn] = {}
        self._products: dict[str, StoredProduct] | None = None

    def __enter__(self: _Self) -> _Self:
        with ExitStack() as stack:
            temporary = stack.enter_context(paths.staged(self.path, _SIGNATURE))
            with paths.writing(self.path):
                # With no cache, a full disk shows at the write that meets it.
                self._file = h5py.File(temporary, "w", locking=False, rdcc_nbytes=0)
            stack.push(self._close)
            group = self._file.create_group("events")
            self._ids = {
                n: StoredColumn(group, n, dtype, self._filters) for n, dtype in ID_DTYPES.items()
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
            if not isinstance(products, Mapping):
                raise Error("give the products as a dict: {label: array}")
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

    def _table(self, label: str, array: Any) -> Table:
        check_name(label, "label")
        if label in self._reserved_labels:
            raise Error(f"the label '{label}' is for what jobs record")
        with about(f"the product '{label}'"):
            if isinstance(array, Table):
                table = array
            elif isinstance(array, Mapping):
                table = table_of(array, self._type_of(label, None))
            else:
                array = ak.Array(array)
                named = array.layout.purelist_parameter("__record__")
                if array.ndim == 1 and "." in (named or ""):
                    raise Error(
                        "it has rows with no list for each event; for one event, give rows[None]"
                    )
                table = table_of(_fields_of(array), self._type_of(label, named))
            check_type(table.type)
            return Table(table.type, table.counts, conform(table.columns, table.type))

    def _type_of(self, label: str, record_name: str | None) -> str:
        # Other libraries name their records too, but with no dot.
        read_with = record_name if record_name and "." in record_name else None
        return self._types.get(label) or read_with or usual_type(label) or UNDECLARED_TYPE

    def _id_columns(self, ids: Any, tables: Mapping[str, Table]) -> Columns:
        given = {} if ids is None else _fields_of(ids)
        if ids is not None and not given:
            raise Error('give the ids by name, as in {"event": numbers}')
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

    def _create_products(self, tables: Mapping[str, Table]) -> dict[str, StoredProduct]:
        group = self._file.create_group("products")
        return {
            label: StoredProduct(group.create_group(label), table, self._filters)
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

    def _finish(self, ids: Mapping[str, StoredColumn]) -> None:
        from . import __version__

        for column in ids.values():
            column.finish()
        for product in (self._products or {}).values():
            product.finish()
        self._file.require_group("products")
        self._file.create_group("provenance").attrs["hetreco"] = __version__
        self._write_more(self._file)
        # The format is named last, so that no reader takes what a killed process has left.
        self._file.flush()
        self._file.attrs.update(complete=1, format_version=FORMAT_VERSION, format=FORMAT)

    def _write_more(self, file: Any) -> None:
        """For those that write more than products."""


def _fields_of(records: Any) -> dict[str, Any]:
    if isinstance(records, Mapping):
        return dict(records)
    records = ak.Array(records)
    return {name: records[name] for name in records.fields}
