"""FED fragments from CMSSW's own RAW files. uproot cannot decode their classes, so we do."""

import re
import struct
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ..errors import Error, about
from ..schema import ID_DTYPES
from ..table import Table, offsets_of
from .conversion import Conversion, Converted
from .tree import OBJECT, Chunk, Shape, Tree

# The label and type of the list of fragments, and of their words.
PRODUCTS = {
    "pixel": (("pixel_feds", "pixel.feds"), ("pixel_fed_words", "pixel.fed_words")),
    "hgcal": (
        ("hgcal_raw_fragments", "hgcal.raw_fragments"),
        ("hgcal_raw_words", "hgcal.raw_words"),
    ),
}
_IDS = "EventAuxiliary"
_COLLECTION = re.compile(r"FEDRawDataCollection_([^_]*)_[^_]*_[^_]*\.obj")
_WORD_BYTES = 8
_UNKNOWN_LAYOUT = "it is not laid out as in CMSSW 4 to 13"
_T = TypeVar("_T")


class Raw(Conversion):
    trees = ("Events",)
    problems = {"no_fragment": "events have no fragment of the FEDs that were asked for"}
    advice = {_IDS: "this is not one of CMSSW's own event files"}

    def __init__(self, subsystem: str, feds: Sequence[range], collection: str | None) -> None:
        self._products = PRODUCTS[subsystem]
        self._feds = feds
        self._wanted = collection

    def plan(self, tree: Tree) -> dict[str, Shape]:
        found = [match for match in map(_COLLECTION.fullmatch, tree.branches) if match]
        if not found and any(name.startswith("RawDataBuffer_") for name in tree.branches):
            raise Error("its raw data is a RawDataBuffer, and only a FEDRawDataCollection is read")
        if not found:
            raise Error("it has no branch FEDRawDataCollection_*.obj")
        chosen = [each[0] for each in found if self._wanted in (None, each[0], each[1])]
        if len(chosen) != 1:
            names = ", ".join(each[0] for each in found)
            raise Error(f"--collection must name one of its branches, or that one's label: {names}")
        self._branch = chosen[0]
        return {_IDS: OBJECT, self._branch: OBJECT}

    def convert(self, chunk: Chunk) -> Converted:
        ids = _decode_each(chunk, _IDS, _event_id)
        events = _decode_each(chunk, self._branch, self._wanted_fragments)
        counts = np.array([len(event) for event in events], np.int64)
        sizes = [[len(part) // _WORD_BYTES for part in event.values()] for event in events]
        listing = {
            "fed_id": np.array([fed for event in events for fed in event], np.int64),
            "n_words": np.array([size for event in sizes for size in event], np.int64),
        }
        words = np.frombuffer(b"".join(part for event in events for part in event.values()), "<u8")
        word_counts = np.array([sum(event) for event in sizes], np.int64)
        (list_label, list_type), (words_label, words_type) = self._products
        products = {
            list_label: Table(list_type, counts, listing),
            words_label: Table(words_type, word_counts, {"word": words}),
        }
        id_columns = dict(zip(ID_DTYPES, np.array(ids, "u8").reshape(-1, 3).T, strict=True))
        return Converted(id_columns, products, {"no_fragment": counts == 0})

    def _wanted_fragments(self, data: memoryview) -> dict[int, memoryview]:
        return {
            fed: fragment
            for fed, fragment in _fragments(data)
            if not self._feds or any(fed in each for each in self._feds)
        }


def _decode_each(chunk: Chunk, branch: str, decode: Callable[[memoryview], _T]) -> list[_T]:
    sizes, data = chunk.tree.branches[branch].read_bytes(chunk.begin, chunk.end)
    decoded = []
    for entry, (begin, end) in enumerate(pairwise(offsets_of(sizes)), chunk.begin):
        with about(f"entry {entry}: the branch '{branch}'"):
            decoded.append(decode(data[begin:end].data))
    return decoded


class _Stream:
    """ROOT's serialisation: big-endian, with a byte count and a version before each object."""

    _HAS_COUNT = 0x4000_0000

    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def take(self, size: int) -> memoryview:
        if size > len(self.rest):
            raise Error("it ends too soon")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def integer(self, size: int) -> int:
        return int.from_bytes(self.take(size), "big")

    def object(self) -> "_Stream":
        count = self.integer(4)
        if count >> 30 != 1:
            raise Error(_UNKNOWN_LAYOUT)
        return _Stream(self.take(count - self._HAS_COUNT))

    def skip_version(self) -> "_Stream":
        """A class with no version has a checksum instead."""
        if self.integer(2) == 0:
            self.take(4)
        return self

    def second_object(self) -> "_Stream":
        self.object()
        return self.object()


def _event_id(data: memoryview) -> tuple[int, int, int]:
    stream = _Stream(data).second_object().skip_version()
    run, lumi = stream.integer(4), stream.integer(4)
    if len(stream.rest) not in (4, 8):
        raise Error(_UNKNOWN_LAYOUT)
    return run, lumi, stream.integer(len(stream.rest))


def _fragments(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Of the FEDs that have sent something."""
    memberwise = 0x4000
    stream = _Stream(data).object().skip_version().second_object()
    if not stream.integer(2) & memberwise:
        raise Error(_UNKNOWN_LAYOUT)
    slots = stream.skip_version().integer(4)
    if slots == 0:
        return
    body = stream.object().skip_version().rest
    at = 0
    # There are thousands of slots in each event, so this loop does without the stream.
    for fed in range(slots):
        begin = at + 4
        at = begin + (struct.unpack_from(">I", body, at)[0] if begin <= len(body) else 0)
        if at > len(body):
            raise Error(f"it ends within FED {fed}")
        if (at - begin) % _WORD_BYTES:
            raise Error(f"FED {fed} has {at - begin} bytes, which are no whole 64-bit words")
        if at > begin:
            yield fed, body[begin:at]
    if at < len(body):
        raise Error("it goes on after its last FED")
