"""Any flat tree: by a mapping, by NanoAOD's rules, or as to-root has described it."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import Error, about
from ..events import are_identical
from ..schema import PROBLEMS, declared_columns
from ..selection import matching_labels
from ..table import Columns, Table, Values, convert
from . import manifest
from .conversion import Conversion, Converted, read_ids
from .full_writer import FullWriter
from .mapping import ProductMapping, TreeMapping, infer_mapping, usual_ids, warn_of_left_out
from .tree import ANY_NUMBERS, INTEGER, NUMBER, Chunk, Shape, Tree

_NO_MANIFEST = (
    f"this looks like a skim of what to-root has written, without its string '{manifest.KEY}': "
    "the problems are left out, and the products need a --mapping to get their types back"
)


class Flat(Conversion):
    trees = ("Events", "*")

    def __init__(self, mapping: TreeMapping | None, keep: Sequence[str]) -> None:
        self._given = mapping
        self._keep = keep
        self._manifest: manifest.Manifest | None = None
        self._place = 0
        self._codes = np.empty(0, "u4")  # ours, by those of the file in hand

    def plan(self, tree: Tree) -> dict[str, Shape]:
        self._manifest = None if self._given else manifest.read_manifest(tree.file)
        mapping = self._given or (self._manifest.mapping if self._manifest else infer_mapping(tree))
        labels = [*mapping.products, *(self._manifest.sums if self._manifest else [])]
        self._kept = [*matching_labels(labels, self._keep), PROBLEMS]
        self._products = {k: v for k, v in mapping.products.items() if k in self._kept}
        self._ids = {name: each for name, each in (usual_ids(tree) | mapping.ids).items() if each}
        self._first_branches = set(tree.branches)
        if not (self._given or self._manifest) and "Problems_code" in tree.branches:
            self._products.pop("Problems", None)
            warnings.warn(_NO_MANIFEST, stacklevel=2)
        if "event" not in self._ids:
            warnings.warn(
                f"'{tree.name}' has no branch 'event', so events are numbered", stacklevel=2
            )

        shapes: dict[str, Shape] = {}
        for product in self._products.values():
            shapes |= dict.fromkeys(product.branches, ANY_NUMBERS)
            if product.counter:
                shapes[product.counter] = INTEGER
        return shapes | dict.fromkeys(self._ids.values(), NUMBER)

    def begin_file(self, tree: Tree, place: int, writer: FullWriter, *, takes_totals: bool) -> None:
        self._place = place
        if not (self._given or self._keep) and (
            more := tree.branches.keys() - self._first_branches
        ):
            warn_of_left_out(sorted(more), "the first file lacks them")
        if self._manifest is None:
            return
        its = manifest.read_manifest(tree.file)
        if its is None or its.sums.keys() != self._manifest.sums.keys():
            raise Error("it is not from to-root, with the same sums as the first file")
        writer.problem_names = list(dict.fromkeys([*writer.problem_names, *its.problem_names]))
        self._codes = np.array([writer.problem_names.index(n) for n in its.problem_names], "u4")
        self._take_conditions(tree, its, writer)
        self._take_sums(tree, its, writer, weight=int(takes_totals))
        if takes_totals and (skipped := manifest.read_skipped(tree.file)):
            skipped["code"] = self._renumber(skipped["code"])
            earlier = writer.skipped or {name: values[:0] for name, values in skipped.items()}
            writer.skipped = {name: np.append(earlier[name], skipped[name]) for name in skipped}

    def convert(self, chunk: Chunk) -> Converted:
        products = {label: _table(chunk, label, each) for label, each in self._products.items()}
        if PROBLEMS in products:
            columns = products[PROBLEMS].columns
            columns["code"] = self._renumber(columns["code"])
        with about("for the ids, which [ids] in a --mapping can change"):
            ids = read_ids(chunk, self._ids)
        if "event" not in ids:
            ids["event"] = np.arange(chunk.begin, chunk.end) + 1
            ids.setdefault("lumi", np.full(len(chunk), self._place + 1))
        return Converted(ids, products)

    def _renumber(self, codes: Values) -> Values:
        if np.any(codes >= len(self._codes)):
            raise Error(f"the problem code {codes.max()} has no name")
        return self._codes[codes]

    def _take_conditions(self, tree: Tree, its: manifest.Manifest, writer: FullWriter) -> None:
        for type_name, facts in its.conditions.items():
            table = manifest.read_conditions(tree.file, type_name, facts)
            if not are_identical(writer.conditions.setdefault(type_name, table), table):
                raise Error(f"its table {type_name} is not that of the first file")

    def _take_sums(
        self, tree: Tree, its: manifest.Manifest, writer: FullWriter, weight: int
    ) -> None:
        for label in its.sums.keys() & self._kept:
            sums = manifest.read_sums(tree.file, label, its.sums[label])
            sums = replace(sums, values=np.asarray(sums.values * weight))
            with about(f"'{label}'"):
                writer.sums[label] = writer.sums[label] + sums if label in writer.sums else sums


def _table(chunk: Chunk, label: str, product: ProductMapping) -> Table:
    """Beside lists, an event's lone value is repeated for each row."""
    lists = [name for name in product.branches if chunk.array(name).ndim > 1]
    counts = _count_rows(chunk, label, product, lists)
    declared = declared_columns(product.type)

    def values_of(source: str | float) -> Values:
        if not isinstance(source, str):
            return np.full(counts.sum(), source)
        return chunk.values(source) if source in lists else np.repeat(chunk.values(source), counts)

    columns: Columns = {}
    for name, sources in product.columns.items():
        parts = [values_of(source) for source in sources]
        with about(f"{label}.{name}, from {', '.join(map(str, sources))}"):
            if len(parts) > 1 and any(part.ndim > 1 for part in parts):
                raise Error("a branch with several values for each row must stand alone")
            values = _side_by_side(parts) if len(parts) > 1 else parts[0]
            if name in declared:
                values = convert(values, declared[name].dtype, may_round=True)
            elif name in product.dtypes:
                values = convert(values, np.dtype((product.dtypes[name], values.shape[1:])))
            columns[name] = values
    return Table(product.type, counts, columns)


def _count_rows(chunk: Chunk, label: str, product: ProductMapping, lists: list[str]) -> Values:
    stated = chunk.values(product.counter, "u4") if product.counter else None
    if not lists:
        return np.ones(len(chunk), np.int64) if stated is None else stated
    with about(f"'{label}' needs a --mapping with branches of equal length"):
        counts = chunk.counts(*lists)
        if stated is not None:
            cause = f"'{product.counter}' is not the length of '{lists[0]}'"
            chunk.refuse(stated != counts, np.ones_like(counts), cause)
    return counts


def _side_by_side(parts: list[Values]) -> Values:
    """numpy would make floats of 64-bit integers with and without a sign, and not say so."""
    dtype = np.result_type(*parts)
    return np.stack([convert(part, dtype) for part in parts], axis=1)
