"""One branch of a TTree, or field of an RNTuple: what it holds, and reading it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import awkward as ak
import numpy as np
import uproot

from ..errors import Error, cause_of
from ..table import Values, unnest
from . import nested

# Such as x[n]/d[0,100,20]. uproot 5.7 reads these as if they had no range, and does not say so.
_PACKED_ARRAY = re.compile(r"\]/[df]\[")


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Damage shows as any exception of uproot, or of the decompressors and drivers under it."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except Exception as error:
        raise Error(f"cannot read {what}: {cause_of(error)}") from None


@dataclass
class Branch:
    name: str
    source: Any  # uproot's
    leaf: str | None = None  # if it is one of a list of leaves

    @property
    def is_in_ttree(self) -> bool:
        return isinstance(self.source, uproot.TBranch)

    @property
    def is_group(self) -> bool:
        return bool(self.source.keys())

    @property
    def description(self) -> str:
        if self._is_packed:
            return "an array of Double32_t or Float16_t with a range, which uproot misreads"
        return str(self._type if self.leaf else self.source.typename)

    @cached_property
    def depth_and_kind(self) -> tuple[int, str]:
        """Of the nested lists in an event, and numpy's letter for what is in them."""
        depth, inner = 0, self._type
        while isinstance(inner, ak.types.ListType | ak.types.RegularType):
            if inner.parameter("__array__"):
                return depth, "S"
            depth, inner = depth + 1, inner.content
        is_number = isinstance(inner, ak.types.NumpyType) and not self._is_packed
        return depth, np.dtype(inner.primitive).kind if is_number else "O"

    def read(self, begin: int, end: int) -> ak.Array:
        with reading(f"the branch '{self.name}'"):
            if self.is_in_ttree and self.source.typename == nested.TYPE_NAME:
                return nested.decode(*self.read_bytes(begin, end))
            array = self.source.array(entry_start=begin, entry_stop=end)
            return array[self.leaf] if self.leaf else array

    def read_bytes(self, begin: int, end: int) -> tuple[Values, Values]:
        """Of objects that we decode ourselves: the size of each entry, and all their bytes."""
        with reading(f"the branch '{self.name}'"):
            return unnest(self.source.array(uproot.AsJagged(uproot.AsDtype("u1")), begin, end))

    @property
    def _is_packed(self) -> bool:
        return self.is_in_ttree and bool(_PACKED_ARRAY.search(self.source.title))

    @property
    def _type(self) -> Any:
        if not self.is_in_ttree:
            return self.read(0, 0).type.content
        try:
            form = self.source.interpretation.awkward_form(self.source.file)
            return (form.content(self.leaf) if self.leaf else form).type
        except Exception:  # each class that uproot cannot decode has an exception of its own
            return None


def branches_of(tree: Any) -> dict[str, Branch]:
    """A member of a split object is OBJECT.MEMBER, and a leaf of a list is BRANCH.LEAF."""
    found: dict[str, Branch] = {}
    for path, source in tree.items():
        name = path
        if isinstance(source, uproot.TBranch):
            top = path.removesuffix(source.name).partition("/")[0]
            is_named_in_full = not top or source.name.startswith(top.rstrip(".") + ".")
            name = source.name if is_named_in_full else f"{top}.{source.name}"
            name = path if name in found else name
        leaves = source.member("fLeaves") if isinstance(source, uproot.TBranch) else []
        if len(leaves) > 1:
            for leaf in (each.member("fName") for each in leaves):
                found[f"{name}.{leaf}"] = Branch(f"{name}.{leaf}", source, leaf)
        else:
            found[name] = Branch(name, source)
    return found
