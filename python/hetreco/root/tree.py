"""A TTree or an RNTuple, read in chunks, with errors that name the file and the branch."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from ..errors import Error, about, suggestion
from ..events import CHUNK_BYTES
from ..paths import is_url
from ..table import Values, convert, offsets_of, owners_of, unnest
from .branch import Branch, branches_of, reading

_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")
_MOST_FAULTS = 12


@dataclass(frozen=True)
class Shape:
    """What a branch must hold for each event."""

    description: str
    depths: tuple[int, ...] = ()  # of nested lists; none, if we decode its bytes ourselves
    kinds: str = "biuf"


INTEGER = Shape("an integer", (0,), "iu")
INTEGERS = Shape("a list of integers", (1,), "iu")
NUMBERS = Shape("a list of numbers", (1,))
INTEGER_LISTS = Shape("lists of lists of integers", (2,), "iu")
NUMBER = Shape("a number", (0,))
ANY_NUMBERS = Shape("numbers", (0, 1, 2))
OBJECT = Shape("an object")


@contextmanager
def open_tree(name: str, wanted: Sequence[str]) -> Iterator["Tree"]:
    """The first of the wanted trees that the file has. If any will do, it must have just one."""
    with about(name):
        with reading("it as a ROOT file"):
            # As a key, the name is not searched for a colon and an object after it.
            file = uproot.open({name if is_url(name) else Path(name): None}, array_cache=None)
        with file:
            with reading("its trees"):
                if (size := file.file.source.num_bytes) < file.file.fEND:
                    raise Error(f"it is cut short: it has {size} of its {file.file.fEND} bytes")
                tree = Tree(file, _choose_tree(file, wanted))
            yield tree


def _choose_tree(file: Any, wanted: Sequence[str]) -> str:
    classes = file.classnames(cycle=False)
    trees: list[str] = [name for name, kind in classes.items() if kind in _TREE_CLASSES]
    for name in wanted:
        if name in trees:
            return name
        if name == "*" and len(trees) == 1:
            return trees[0]
    names = " or ".join(f"'{name}'" for name in wanted if name != "*")
    hint = f"; --tree can name one of {', '.join(trees)}" if trees else ", nor any other"
    raise Error(f"it has no tree {names}{hint}")


class Tree:
    def __init__(self, file: Any, name: str) -> None:
        self.file = file
        self.name = name
        self._tree = file[name]
        self._is_ttree = isinstance(self._tree, uproot.TTree)
        self.entries = int(self._tree.num_entries)

    @cached_property
    def branches(self) -> dict[str, Branch]:
        with reading("its branches"):
            return branches_of(self._tree)

    def fault_of(self, name: str, shape: Shape) -> str | None:
        if name not in self.branches:
            return f"the branch '{name}' is missing"
        if shape.depths:
            depth, kind = self.branches[name].depth_and_kind
            if depth not in shape.depths or kind not in shape.kinds:
                found = self.branches[name].description
                return f"the branch '{name}' must hold {shape.description}, but is {found}"
        return None

    def check(self, shapes: Mapping[str, Shape], advice: Mapping[str, str]) -> None:
        """Names all faults at once. `advice` is for missing branches, by how their names begin."""
        faults: list[str] = []
        hints: dict[str, None] = {}
        spare = self.branches.keys() - shapes.keys()
        for name, shape in shapes.items():
            if (fault := self.fault_of(name, shape)) is None:
                continue
            if name not in self.branches:
                fault += suggestion(name, spare) if len(faults) < _MOST_FAULTS else ""
                hints |= {text: None for start, text in advice.items() if name.startswith(start)}
            faults.append(fault)
        if len(faults) > _MOST_FAULTS:
            faults[_MOST_FAULTS:] = [f"and {len(faults) - _MOST_FAULTS} more"]
        if faults:
            raise Error("\n  ".join([f"in the tree '{self.name}':", *faults, *hints]))

    def chunks(self, names: Sequence[str], entries: range, more_bytes: int) -> Iterator["Chunk"]:
        """At least one. Each has about CHUNK_BYTES of these branches, and `more_bytes` an entry."""
        with reading("the sizes of its branches"):
            knots, sizes = self._basket_sizes(names) if self._is_ttree else self._cluster_sizes()
        sizes = sizes + knots * (1.0 + more_bytes)
        first, last = np.interp([entries.start, entries.stop], knots, sizes)
        steps = np.linspace(first, last, math.ceil((last - first) / CHUNK_BYTES) + 1)[1:-1]
        inner = {int(entry) for entry in np.interp(steps, sizes, knots)}
        borders = [entries.start, *sorted(inner - {entries.start, entries.stop}), entries.stop]
        for begin, end in pairwise(borders):
            yield Chunk(self, begin, end)

    def _basket_sizes(self, names: Sequence[str]) -> tuple[Values, Values]:
        """The entries at which baskets begin, and the bytes before each: events may be uneven."""
        branches = [self.branches[name].source for name in names]
        knots = np.unique(np.concatenate([[0, self.entries], *(b.entry_offsets for b in branches)]))
        sizes = np.zeros(len(knots))
        for branch in branches:
            stored = np.resize(branch.member("fBasketBytes"), len(branch.entry_offsets) - 1)
            unpacked = offsets_of(stored) * (branch.uncompressed_bytes / max(1, stored.sum()))
            sizes += np.interp(knots, branch.entry_offsets, unpacked)
        return knots, sizes

    def _cluster_sizes(self) -> tuple[Values, Values]:
        """uproot reads an RNTuple's clusters whole, so each is a chunk."""
        knots = offsets_of(np.array([each.num_entries for each in self._tree.cluster_summaries]))
        return knots, np.arange(len(knots)) * float(CHUNK_BYTES)


class Chunk:
    """Some entries of a tree. Rows of all its events are end to end."""

    def __init__(self, tree: Tree, begin: int, end: int) -> None:
        self.tree, self.begin, self.end = tree, begin, end
        self._arrays: dict[str, ak.Array] = {}

    def __len__(self) -> int:
        return self.end - self.begin

    def array(self, name: str) -> ak.Array:
        if name not in self._arrays:
            self._arrays[name] = self.tree.branches[name].read(self.begin, self.end)
            if len(self._arrays[name]) != len(self):
                raise Error(f"the branch '{name}' has fewer entries than the tree")
        return self._arrays[name]

    def counts(self, first: str, *others: str) -> Values:
        """Of the rows in each event, on which these branches must agree."""
        counts: Values = ak.to_numpy(ak.num(self.array(first), axis=1))
        for other in others:
            differ = np.flatnonzero(self.counts(other) != counts)
            if len(differ):
                entry = self.begin + differ[0]
                raise Error(f"entry {entry}: '{first}' and '{other}' differ in length")
        return counts

    def values(self, name: str, dtype: Any = None) -> Values:
        """A lone value counts as one row. Floats are rounded, and nothing else may change."""
        array = self.array(name)
        with about(f"the branch '{name}'"):
            values = unnest(array)[1]
            return values if dtype is None else convert(values, np.dtype(dtype), may_round=True)

    def lists(self, name: str) -> tuple[Values, Values]:
        """Of a branch with a list for each row: the lists' lengths, and their values."""
        lengths, values = unnest(ak.flatten(self.array(name), axis=1))
        return lengths, values.astype(np.int64)

    def refuse(self, is_wrong: Values, counts: Values, cause: str) -> None:
        """Names the entry of the first wrong row, if there is one."""
        if is_wrong.any():
            entry = self.begin + owners_of(counts)[is_wrong.argmax()]
            raise Error(f"entry {entry}: {cause}")

    def follow(self, name: str, indices: Values, counts: Values, target: str) -> Values:
        """The branch `name` has these indices, so many in each event, into the rows of `target`.
        Returns those rows, counted from the chunk's first."""
        target_counts = self.counts(target)
        is_stray = (indices < 0) | (indices >= np.repeat(target_counts, counts))
        self.refuse(is_stray, counts, f"'{name}' names a row that '{target}' does not have")
        rows: Values = indices + np.repeat(offsets_of(target_counts)[:-1], counts)
        return rows
