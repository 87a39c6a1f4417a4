"""from-root: takes a list of files, or a shard of it, through a conversion."""

import os
import socket
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .. import __version__, paths
from ..progress import progress_bar
from ..schema import PROBLEMS, PROBLEMS_TYPE
from ..shards import Shard
from ..table import Table, Values
from .conversion import Conversion
from .full_writer import FullWriter
from .tree import Shape, open_tree

WHOLE = Shard(0, 1)


@dataclass
class Request:
    conversion: Conversion
    files: Sequence[str]
    output: Path
    settings: str  # all else that decides the products, in words
    side_files: dict[str, Path] = field(default_factory=dict)  # by their options' names
    shard: Shard | None = None
    gzip: bool = False


@dataclass(frozen=True)
class _Piece:
    place: int  # in the list of files
    entries: range
    takes_totals: bool = True


@dataclass(frozen=True)
class _Share:
    pieces: list[_Piece]
    begins: str
    ends: str


def from_root(request: Request) -> tuple[Path, int, Counter[str]]:
    """Returns the file that it has written, its events, and the problems' totals."""
    paths.refuse_repeats(request.files)
    path = request.shard.only_part(request.output) if request.shard else request.output
    paths.refuse_input_as_output(path, [*request.files, *request.side_files.values()])
    shapes: dict[str, Shape] = {}

    def look_into(place: int) -> int:
        with open_tree(request.files[place], request.conversion.trees) as tree:
            shapes.update({} if shapes else request.conversion.plan(tree))
            tree.check(shapes, request.conversion.advice)
            return tree.entries

    share = _share_of(request.shard or WHOLE, len(request.files), look_into)
    if request.shard:
        with paths.writing(path.parent):
            path.parent.mkdir(exist_ok=True)
    with FullWriter(path, compression="gzip" if request.gzip else None) as writer:
        writer.provenance = _provenance(request, share)
        totals = _convert(request, share.pieces, list(shapes), writer)
    return path, writer.events, totals


def _share_of(shard: Shard, files: int, look_into: Callable[[int], int]) -> _Share:
    """Every file that it needs is checked first, so that a bad one costs no time."""
    is_by_files = files >= shard.count
    places = shard.share_of(files) if is_by_files else range(files)
    with progress_bar("checking", len(places), "files", places) as counted:
        sizes = {place: look_into(place) for place in counted}
    if is_by_files:
        pieces = [_Piece(place, range(size)) for place, size in sizes.items()]
        return _Share(pieces, f"file {places.start}", f"file {places.stop}")

    total = sum(sizes.values())
    ours = shard.share_of(total)
    pieces, first = [], 0
    for place, size in sizes.items():
        begin, end = (min(max(at - first, 0), size) for at in (ours.start, ours.stop))
        is_last_empty = first == total and shard.index == shard.count - 1
        pieces.append(_Piece(place, range(begin, end), first in ours or is_last_empty))
        first += size
    return _Share(pieces, f"event {ours.start} of {total}", f"event {ours.stop} of {total}")


def _convert(
    request: Request, pieces: list[_Piece], branches: list[str], writer: FullWriter
) -> Counter[str]:
    conversion = request.conversion
    writer.problem_names = [f"from_root.{name}" for name in conversion.problems]
    totals: Counter[str] = Counter()
    with progress_bar("converting", sum(len(each.entries) for each in pieces), "events") as bar:
        for piece in pieces:
            with open_tree(request.files[piece.place], conversion.trees) as tree:
                conversion.begin_file(tree, piece.place, writer, takes_totals=piece.takes_totals)
                for chunk in tree.chunks(branches, piece.entries, conversion.added_bytes):
                    converted = conversion.convert(chunk)
                    counts = [converted.problems[name] for name in conversion.problems]
                    products = {PROBLEMS: _problem_rows(counts, len(chunk))} | converted.products
                    writer.append(products, ids=converted.ids)
                    totals.update({name: int(n.sum()) for name, n in converted.problems.items()})
                    bar.update(len(chunk))
    return +totals


def _problem_rows(counts_by_code: list[Values], events: int) -> Table:
    counts = np.array(counts_by_code, np.int64).reshape(len(counts_by_code), events).T
    codes = np.nonzero(counts)[1]
    columns = {"code": codes, "count": counts[counts > 0]}
    return Table(PROBLEMS_TYPE, np.count_nonzero(counts, axis=1), columns)


def _checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"


def _provenance(request: Request, share: _Share) -> dict[str, str]:
    names = [name if paths.is_url(name) else os.path.abspath(name) for name in request.files]
    facts = {"from_root": request.settings, "from_root.files": "\n".join(names)}
    checksums = {name: _checksum(path.read_bytes()) for name, path in request.side_files.items()}
    facts |= {f"crc32.from_root.{name}": checksum for name, checksum in checksums.items()}
    if request.shard is None:
        return facts
    # What `hetreco merge` and the readers need, to tell that shards belong together.
    recipe = [__version__, request.settings, *checksums.values(), *map(os.path.basename, names)]
    return facts | {
        "host": socket.gethostname(),
        "shard": f"{request.shard.index}/{request.shard.count}",
        "shard.folder": os.path.dirname(names[0]),
        "shard.output": "from_root",
        "shard.recipe": _checksum(os.fsencode("\n".join(recipe))),
        "part": "0, the last",
        "part.begins": share.begins,
        "part.ends": share.ends,
    }
