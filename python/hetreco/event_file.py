"""One event file. It is open only while something is read, so there may be any number of them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .errors import Error, about, cause_of
from .schema import ID_DTYPES, PROBLEMS, declared_columns
from .sums import Sums
from .table import Columns, Values, convert, row_dtype

FORMAT = "hetreco-events"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Product:
    type: str
    columns: dict[str, np.dtype[Any]]
    rows: int

    @property
    def row_bytes(self) -> int:
        return sum(dtype.itemsize for dtype in self.columns.values())


def _texts(attribute: Any) -> list[str]:
    if isinstance(attribute, h5py.Empty):
        return []
    items = np.ravel(attribute).tolist()
    return [
        item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items
    ]


def _text(attributes: Any, name: str) -> str:
    return "".join(_texts(attributes.get(name, "")))


def _is_column(item: Any) -> bool:
    return isinstance(item, h5py.Dataset) and item.dtype.kind in "biuf" and item.ndim in (1, 2)


def _dataset(parent: Any, name: str) -> Any:
    item = parent.get(name)
    where = f"{parent.name.rstrip('/')}/{name}"
    if not _is_column(item):
        raise Error(f"{where} is missing, or is no table of numbers")
    if item.is_virtual or item.external:
        raise Error(f"{where} has its data in other files, which HDF5 would take for 0 if missing")
    return item


def _columns_of(group: Any) -> Columns:
    datasets = {name: _dataset(group, name) for name in group}
    if len({len(each) for each in datasets.values()}) > 1:
        raise Error(f"the columns of {group.name} differ in length")
    return {name: convert(each[:], row_dtype(each)) for name, each in datasets.items()}


def _sums_of(dataset: Any) -> Sums:
    shape, attributes = dataset.shape, dataset.attrs
    values = convert(np.ravel(dataset[()]), np.dtype("i8")).reshape(shape)
    return Sums(
        values,
        axes=tuple(_texts(attributes.get("axes", [f"axis {i}" for i in range(len(shape))]))),
        low=tuple(map(float, attributes.get("low", [0] * len(shape)))),
        high=tuple(map(float, attributes.get("high", shape))),
        help=_text(attributes, "help"),
    )


class EventFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._absolute = path.absolute()
        self._stamp: tuple[int, int] | None = None
        with self._opened() as file:
            self._check_format(file)
            lengths = {len(_dataset(file, f"events/{name}")) for name in ID_DTYPES}
            if len(lengths) > 1:
                raise Error("the columns of /events differ in length")
            self.events: int = lengths.pop()
            self.products = {
                label: self._describe(label, group)
                for label, group in file.get("products", {}).items()
                if isinstance(group, h5py.Group) and ("offsets" in group or "type" in group.attrs)
            }
            facts = file["provenance"].attrs if "provenance" in file else {}
            self.provenance = {key: _text(facts, key) for key in facts}
            problems = file[f"products/{PROBLEMS}"].attrs if PROBLEMS in self.products else {}
            self.problem_names = _texts(problems.get("names", []))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        with about(self.path):
            try:
                self._check_unchanged()
                # Cluster file systems often have no locks.
                with h5py.File(self._absolute, "r", locking=False) as file:
                    yield file
            except (OSError, KeyError, RuntimeError) as error:
                raise Error(self._explain(error)) from None

    def _check_unchanged(self) -> None:
        """Else a job that is run again would mix its columns with the offsets of the last."""
        status = self._absolute.stat()
        stamp = (status.st_size, status.st_mtime_ns)
        if self._stamp not in (None, stamp):
            raise Error("it has changed since it was opened; open it again")
        self._stamp = stamp

    def _explain(self, error: Exception) -> str:
        if "signature not found" not in str(error):
            return cause_of(error)
        with self._absolute.open("rb") as file:
            is_root = file.read(4) == b"root"
        return "it is a ROOT file; see 'hetreco from-root'" if is_root else "it is no HDF5 file"

    def _check_format(self, file: Any) -> None:
        if _text(file.attrs, "format") != FORMAT:
            raise Error(f"it is no event file: its attribute 'format' is not '{FORMAT}'")
        version = np.ravel(file.attrs.get("format_version", 0))[0]
        if version != FORMAT_VERSION:
            raise Error(f"it has format version {version}, and this package reads {FORMAT_VERSION}")
        if not np.all(file.attrs.get("complete", 1)):
            warnings.warn(f"{self.path} is from a job that was stopped early", stacklevel=2)

    def _describe(self, label: str, group: Any) -> Product:
        offsets = _dataset(group, "offsets")
        if offsets.shape != (self.events + 1,) or offsets[0] != 0:
            raise Error(f"the offsets of '{label}' must be 0, and then one for each event")
        type_name, rows = _text(group.attrs, "type"), int(offsets[-1])
        declared = list(declared_columns(type_name))
        names = [name for name in declared if name in group]
        names += [name for name in group if name not in (*declared, "offsets")]
        columns = {}
        for name in names:
            item = group.get(name)
            if _is_column(item) and len(item) == rows:
                columns[name] = row_dtype(item)
            elif name in declared:
                raise Error(f"{label}.{name} must be a table of numbers with {rows} rows")
            else:
                cause = f"it is no table of numbers with {rows} rows"
                warnings.warn(f"{self.path}: {label}.{name} is left out: {cause}", stacklevel=2)
        return Product(type_name, columns, rows)

    def read(self, name: str, begin: int, end: int, dtype: np.dtype[Any]) -> Values:
        """Rows of the dataset of that path."""
        with self._opened() as file:
            values = _dataset(file, name)[begin:end]
            with about(f"/{name}"):
                return convert(values, dtype)

    def offsets(self, label: str, begin: int, end: int) -> Values:
        """The rows at which these events begin, and at which the last ends."""
        offsets = self.read(f"products/{label}/offsets", begin, end + 1, np.dtype("i8"))
        if np.any(np.diff(offsets, prepend=0, append=self.products[label].rows) < 0):
            raise Error(f"{self.path}: the offsets of '{label}' go backwards")
        return offsets

    def sums(self) -> dict[str, Sums]:
        with self._opened() as file:
            items = file.get("sums", {}).items()
            return {
                label: _sums_of(item) for label, item in items if isinstance(item, h5py.Dataset)
            }

    def conditions(self) -> dict[str, Columns]:
        with self._opened() as file:
            items = file.get("conditions", {}).items()
            return {name: _columns_of(item) for name, item in items if isinstance(item, h5py.Group)}

    def skipped(self) -> Columns:
        with self._opened() as file:
            return _columns_of(file["skipped"]) if "skipped" in file else {}
