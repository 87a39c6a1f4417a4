"""What each kind of ROOT file must provide, to be converted."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from ..schema import ID_DTYPES, declared_columns
from ..table import Columns, Table, Values
from .full_writer import FullWriter
from .tree import INTEGER, INTEGERS, NUMBERS, Chunk, Shape, Tree

ALL_ROWS = slice(None)
NTUPLE_ROW = "ntuple_row"
NANO_IDS = {"run": "run", "lumi": "luminosityBlock", "event": "event"}


@dataclass
class Converted:
    ids: Columns
    products: dict[str, Table]
    problems: dict[str, Values] = field(default_factory=dict)  # a count for each event


class Conversion(ABC):
    trees: tuple[str, ...]  # of which a file must have one; "*" is its only tree
    problems: dict[str, str] = {}  # what each means, by name
    advice: dict[str, str] = {}  # for missing branches, by how their names begin
    added_bytes = 0  # that an event takes beyond its branches

    @abstractmethod
    def plan(self, tree: Tree) -> dict[str, Shape]:
        """Looks at the first file, and returns the branches that all must have."""

    @abstractmethod
    def convert(self, chunk: Chunk) -> Converted:
        """The chunk may be empty."""

    def begin_file(self, tree: Tree, place: int, writer: FullWriter, *, takes_totals: bool) -> None:  # noqa: B027
        """Comes before a file's chunks. If shards share a file, just one takes its totals."""


def id_shapes(branches: dict[str, str]) -> dict[str, Shape]:
    return dict.fromkeys(branches.values(), INTEGER)


def read_ids(chunk: Chunk, branches: dict[str, str]) -> Columns:
    return {name: chunk.values(branch, ID_DTYPES[name]) for name, branch in branches.items()}


def column_shapes(type_name: str, branches: dict[str, str]) -> dict[str, Shape]:
    """`branches` has the one that each column of this declared type is copied from."""
    declared = declared_columns(type_name)
    return {
        branch: NUMBERS if declared[name].dtype.kind == "f" else INTEGERS
        for name, branch in branches.items()
    }


def read_columns(
    chunk: Chunk, type_name: str, branches: dict[str, str], rows: Values | slice = ALL_ROWS
) -> Columns:
    declared = declared_columns(type_name)
    chunk.counts(*branches.values())
    return {
        name: chunk.values(branch, declared[name].dtype)[rows] for name, branch in branches.items()
    }
