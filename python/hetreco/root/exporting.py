"""to-root: an event file as a TTree in the style of NanoAOD."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from .. import paths
from ..errors import Error
from ..events import Events
from ..progress import progress_bar
from ..schema import ID_DTYPES, PROBLEMS, PROBLEMS_TYPE
from ..selection import matching_labels
from ..sums import Sums
from ..table import Columns, Table, Values, columns_of, offsets_of, row_dtype
from . import manifest
from .conversion import NANO_IDS
from .mapping import SCALARS_TYPE, TABLE_TYPE, ProductMapping, TreeMapping

_SIGNATURE = b"root"
_COMPRESSIONS = {
    "zstd": uproot.ZSTD(1),
    "zlib": uproot.ZLIB(1),
    "lz4": uproot.LZ4(1),
    "lzma": uproot.LZMA(1),
    "none": None,
}
_MOST_HISTOGRAM_AXES = 3


def to_root(events: Events, output: Path, keep: Sequence[str], compression: str) -> None:
    paths.refuse_input_as_output(output, events.files)
    sums = events.sums
    labels = matching_labels([*events.types, *sums], keep)
    sums = {label: each for label, each in sums.items() if label in labels}
    types = {label: each for label, each in events.types.items() if label in labels}
    mapping = _name_branches(events, types | {PROBLEMS: PROBLEMS_TYPE})
    conditions = {name: columns_of(table) for name, table in events.conditions.items()}

    with (
        paths.staged(output, _SIGNATURE) as temporary,
        paths.writing(output),
        temporary.open("r+b") as sink,
        uproot.recreate(sink, compression=_COMPRESSIONS[compression]) as file,
    ):
        _write_events(file, events, mapping)
        for label, each in sums.items():
            _write_sums(file, label, each)
        for type_name, table in conditions.items():
            _write_table(file, manifest.conditions_tree(type_name), table)
        _write_table(file, manifest.SKIPPED_TREE, columns_of(events.skipped))
        file[manifest.KEY] = _describe(events, mapping, sums, conditions).to_json()
        file["provenance"] = json.dumps(events.provenance[0], indent=2)


def _table_name(label: str, type_name: str) -> str:
    """pixel_digis becomes PixelDigis, since NanoAOD's tools take a table's name to end at a _."""
    if type_name in (TABLE_TYPE, SCALARS_TYPE):
        return label
    return "".join(word[:1].upper() + word[1:] for word in re.split("[_-]", label)) or label


def _name_branches(events: Events, types: dict[str, str]) -> TreeMapping:
    mapping = TreeMapping(ids=NANO_IDS)
    owners = dict.fromkeys(NANO_IDS.values(), "the event's id")

    def claim(branch: str, owner: str) -> str:
        if owners.setdefault(branch, owner) != owner:
            raise Error(f"{owners[branch]} and {owner} would both be the branch '{branch}'")
        return branch

    for label, type_name in types.items():
        table = _table_name(label, type_name)
        counter = None if type_name == SCALARS_TYPE else claim(f"n{table}", f"'{label}'")
        product = mapping.products[label] = ProductMapping(type_name, counter=counter)
        for name, dtype in events.dtypes(label).items():
            stem = table if name == table else f"{table}_{name.replace('-', '_')}"
            # uproot writes a list of arrays with no complaint, but nothing can read it.
            branches = [f"{stem}{i}" for i in range(dtype.shape[0])] if dtype.shape else [stem]
            product.columns[name] = [claim(each, f"'{label}.{name}'") for each in branches]
            if dtype.base == np.int8:
                product.dtypes[name] = dtype.base.name
    return mapping


def _write_events(file: Any, events: Events, mapping: TreeMapping) -> None:
    types = {name: _type_of(array) for name, array in _branches(events[:0], mapping).items()}
    tree = file.mktree("Events", types, counter_name=str.strip, field_name=lambda _, name: name)
    with progress_bar("converting", len(events), "events") as bar:
        for chunk in events.chunks(mapping.products):
            tree.extend(_branches(chunk, mapping))
            bar.update(len(chunk))


def _type_of(array: Any) -> Any:
    return array.type.content if isinstance(array, ak.Array) else array.dtype


def _branches(events: Events, mapping: TreeMapping) -> dict[str, Any]:
    """A table's fields have their branches' names. It has its counter's, which uproot wants to
    differ from all others, with a space after it."""
    ids = events.ids
    branches = {NANO_IDS[name]: ak.to_numpy(ids[name]) for name in ID_DTYPES}
    for label, product in mapping.products.items():
        table = events.table(label)
        columns = _split(table, product)
        if product.counter is None:
            if np.any(table.counts != 1):
                raise Error(
                    f"'{label}' is of the type {SCALARS_TYPE}, so it needs one row an event"
                )
            branches |= columns
        elif columns:
            rows = ak.zip(columns).layout
            offsets = ak.index.Index64(offsets_of(table.counts))
            branches[f"{product.counter} "] = ak.Array(ak.contents.ListOffsetArray(offsets, rows))
        else:
            branches[product.counter] = table.counts.astype("i4")
    return branches


def _split(table: Table, product: ProductMapping) -> Columns:
    columns = {}
    for name, branches in product.columns.items():
        values = _widened(table.columns[name])
        for index, branch in enumerate(branches):
            columns[str(branch)] = values[:, index].copy() if values.ndim > 1 else values
    return columns


def _widened(values: Values) -> Values:
    """TTree::Draw and TTree::Scan take signed bytes for text."""
    return values.astype("i2") if values.dtype == np.int8 else values


def _write_table(file: Any, name: str, columns: Columns) -> None:
    """As a tree with an entry for each row."""
    columns = {key: _widened(values) for key, values in columns.items()}
    tree = file.mktree(name, {key: row_dtype(each) for key, each in columns.items()})
    if any(len(values) for values in columns.values()):
        tree.extend(columns)


def _write_sums(file: Any, label: str, sums: Sums) -> None:
    """A histogram has doubles and at most three axes, so the tree is what can be read back."""
    _write_table(file, manifest.sums_tree(label), {"count": sums.values.reshape(-1)})
    if sums.values.ndim <= _MOST_HISTOGRAM_AXES:
        file[f"histograms/{label}"] = sums.to_hist()


def _describe(
    events: Events, mapping: TreeMapping, sums: dict[str, Sums], conditions: dict[str, Columns]
) -> manifest.Manifest:
    return manifest.Manifest(
        mapping,
        events.problem_names,
        {label: manifest.describe_sums(each) for label, each in sums.items()},
        {
            name: {
                "rows": len(next(iter(table.values()))),
                "dtypes": {k: v.dtype.name for k, v in table.items()},
            }
            for name, table in conditions.items()
        },
    )
