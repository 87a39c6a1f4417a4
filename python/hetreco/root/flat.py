"""Any flat tree: by a mapping, by NanoAOD's rules, or as to-root has described it."""

import warnings
from collections.abc import Sequence

import numpy as np

from ..errors import Error, about
from ..schema import PROBLEMS, declared_columns
from ..selection import matching_labels
from ..table import Columns, Table, Values, convert
from . import manifest
from .conversion import Conversion, Converted, read_ids
from .full_writer import FullWriter
from .mapping import ProductMapping, TreeMapping, infer_mapping, usual_ids, warn_of_left_out
from .restoring import Restorer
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
        self._restorer: Restorer | None = None
        self._place = 0

    def plan(self, tree: Tree) -> dict[str, Shape]:
        mapping = self._kept_mapping(tree)
        self._products = mapping.products
        self._ids = {name: each for name, each in (usual_ids(tree) | mapping.ids).items() if each}
        self._first_branches = set(tree.branches)
        if "event" not in self._ids:
            warnings.warn("the tree has no branch 'event', so events are numbered", stacklevel=2)

        shapes: dict[str, Shape] = {}
        for product in self._products.values():
            shapes |= dict.fromkeys(product.branches, ANY_NUMBERS)
            if product.counter:
                shapes[product.counter] = INTEGER
        return shapes | dict.fromkeys(self._ids.values(), NUMBER)

    def _kept_mapping(self, tree: Tree) -> TreeMapping:
        described = None if self._given else manifest.read_manifest(tree.file)
        mapping = self._given or (described.mapping if described else infer_mapping(tree))
        sums = list(described.sums) if described else []
        kept = {*matching_labels([*mapping.products, *sums], self._keep), PROBLEMS}
        if described:
            self._restorer = Restorer([label for label in sums if label in kept])
        elif not self._given and "Problems_code" in tree.branches:
            kept.discard("Problems")
            warnings.warn(_NO_MANIFEST, stacklevel=2)
        products = {label: each for label, each in mapping.products.items() if label in kept}
        return TreeMapping(products, mapping.ids)

    def begin_file(self, tree: Tree, place: int, writer: FullWriter, *, takes_totals: bool) -> None:
        self._place = place
        more = tree.branches.keys() - self._first_branches
        if more and not self._given and not self._keep:
            warn_of_left_out(sorted(more), "the first file lacks them")
        if self._restorer:
            self._restorer.take_file(tree.file, writer, takes_totals=takes_totals)

    def convert(self, chunk: Chunk) -> Converted:
        products = {label: _table(chunk, label, each) for label, each in self._products.items()}
        if self._restorer:
            columns = products[PROBLEMS].columns
            columns["code"] = self._restorer.renumber(columns["code"])
        with about("for the ids, which [ids] in a --mapping can change"):
            ids = read_ids(chunk, self._ids)
        if "event" not in ids:
            ids["event"] = np.arange(chunk.begin, chunk.end) + 1
            ids.setdefault("lumi", np.full(len(chunk), self._place + 1))
        return Converted(ids, products)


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
