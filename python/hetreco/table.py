"""A product of some events as flat numpy columns, which is how files hold it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from .errors import Error, about, cause_of, suggestion
from .schema import declared_columns

Values: TypeAlias = NDArray[Any]
Columns: TypeAlias = dict[str, Values]


@dataclass(frozen=True)
class Table:
    type: str
    counts: Values  # of rows, for each event
    columns: Columns


def columns_of(records: ak.Array) -> Columns:
    return {name: ak.to_numpy(records[name]) for name in records.fields}


def check_name(name: str, what: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,255}", name):
        raise Error(f"the {what} {name!r} must be made of at most 255 letters, digits, _ and -")


def offsets_of(counts: Values) -> Values:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def owners_of(counts: Values) -> Values:
    """For each row, the number of the event or list that it is in."""
    return np.repeat(np.arange(len(counts)), counts)


def places_of(counts: Values) -> Values:
    """For each row, its place in its event or list."""
    offsets = offsets_of(counts)
    places: Values = np.arange(offsets[-1]) - np.repeat(offsets[:-1], counts)
    return places


def count_where(counts: Values, is_counted: Values) -> Values:
    """For each event or list, how many of its rows are marked."""
    return np.bincount(owners_of(counts)[is_counted], minlength=len(counts))


def row_dtype(values: Any) -> np.dtype[Any]:
    """Of one row of an array or a dataset, as we hold it: in native order, and with no booleans."""
    dtype = np.dtype("u1" if values.dtype.kind == "b" else values.dtype.str).newbyteorder("=")
    return np.dtype((dtype, values.shape[1:]))


def convert(values: Values, dtype: np.dtype[Any], *, may_round: bool = False) -> Values:
    """The same values as rows of another dtype. One that would change is an error."""
    if len(values) == 0:
        return np.empty(0, dtype)
    if values.dtype.kind not in "biuf":
        raise Error("it does not hold numbers")
    if values.shape[1:] != dtype.shape:
        had, wanted = (int(np.prod(shape)) for shape in (values.shape[1:], dtype.shape))
        if had != 1 or wanted != 1:
            raise Error(f"a row must have {wanted} values, not {had}")
        values = values.reshape(-1, *dtype.shape)
    if values.dtype == dtype.base:
        return values

    with np.errstate(invalid="ignore", over="ignore"):
        converted = values.astype(dtype.base)
        if may_round and values.dtype.kind == dtype.base.kind == "f":
            changed = np.isinf(converted) & ~np.isinf(values)
        else:
            # A 64-bit integer is compared with a float only roughly, so go back as well.
            changed = (converted != values) | (converted.astype(values.dtype) != values)
            changed &= ~(np.isnan(converted) & np.isnan(values))
    if changed.any():
        raise Error(f"its value {values[changed][0]} does not fit {dtype.base}")
    return converted


def conform(columns: Columns, type_name: str) -> Columns:
    """Gives the columns that the type declares their dtypes. Further ones keep their own."""
    declared = declared_columns(type_name)
    for name in declared:
        if name not in columns:
            hint = suggestion(name, columns.keys() - declared.keys()).replace(
                "did you mean", "is it"
            )
            raise Error(f"the type {type_name} needs the column '{name}'{hint}")
    conformed = {}
    for name, values in columns.items():
        check_name(name, "column")
        if name == "offsets":
            raise Error("a column cannot be called 'offsets'")
        with about(f"the column '{name}'"):
            if values.dtype.kind not in "biuf" or values.ndim > 2:
                raise Error("it must have a number, or a fixed count of them, for each row")
            dtype = declared[name].dtype if name in declared else _storable(row_dtype(values))
            conformed[name] = convert(values, dtype, may_round=True)
    return conformed


def _storable(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(("f4", dtype.shape)) if dtype.base == np.float16 else dtype


def unnest(array: Any) -> tuple[Values, Values]:
    """The counts and the flat values of an array of events. A lone value is one row."""
    try:
        array = ak.Array(array)
        if array.ndim == 1:
            return np.ones(len(array), np.int64), ak.to_numpy(array, allow_missing=False)
        counts = ak.to_numpy(ak.num(array, axis=1), allow_missing=False)
        return counts, ak.to_numpy(ak.flatten(array, axis=1), allow_missing=False)
    except (TypeError, ValueError) as error:
        if "allow_missing" in str(error):
            raise Error("it has None, which a file cannot hold; see ak.fill_none") from None
        raise Error(f"it is no table of numbers: {cause_of(error)}") from None


def table_of(arrays: Mapping[str, Any], type_name: str) -> Table:
    """From an array of events for each column."""
    if not arrays:
        raise Error("it has no columns: give an awkward array of records, or a dict of arrays")
    counts, columns = None, {}
    for name, array in arrays.items():
        with about(f"the column '{name}'"):
            its_counts, columns[name] = unnest(array)
        if counts is None:
            counts = its_counts
        elif not np.array_equal(counts, its_counts):
            first = next(iter(arrays))
            raise Error(f"the columns '{first}' and '{name}' differ in their numbers of rows")
    assert counts is not None
    return Table(type_name, counts, columns)
