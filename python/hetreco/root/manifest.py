"""What to-root leaves beside its tables, so that from-root gives back the same event file."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..errors import Error
from ..sums import Sums
from ..table import Columns
from .branch import reading
from .mapping import ProductMapping, TreeMapping

KEY = "hetreco"
VERSION = 1
SKIPPED_TREE = "Skipped"


@dataclass
class Manifest:
    mapping: TreeMapping
    problem_names: list[str]
    sums: dict[str, dict[str, Any]]  # all but the values, and their `shape`
    conditions: dict[str, dict[str, Any]]  # the `rows` of each, and its columns' `dtypes`

    def to_json(self) -> str:
        return json.dumps({"version": VERSION} | asdict(self))


def sums_tree(label: str) -> str:
    return f"sums/{label}"


def conditions_tree(type_name: str) -> str:
    return f"conditions/{type_name.replace('.', '_')}"


def describe_sums(sums: Sums) -> dict[str, Any]:
    facts = {"axes": sums.axes, "low": sums.low, "high": sums.high, "help": sums.help}
    return facts | {"shape": sums.values.shape}


def read_manifest(file: Any) -> Manifest | None:
    """`hadd` keeps that of each file which it has joined."""
    with reading(f"its '{KEY}'"):
        keys = file.keys(recursive=False, filter_name=KEY, filter_classname="TObjString")
        texts = {str(file[key]) for key in keys}
        if not texts:
            return None
        if len(texts) > 1:
            raise Error("it was joined from the files of unlike jobs; give those files instead")
        facts = json.loads(texts.pop())
        if facts["version"] != VERSION:
            raise Error("it was written by a later version of hetreco")
        products = facts["mapping"]["products"].items()
        mapping = TreeMapping(
            {label: ProductMapping(**each) for label, each in products}, facts["mapping"]["ids"]
        )
        return Manifest(mapping, facts["problem_names"], facts["sums"], facts["conditions"])


def read_sums(file: Any, label: str, facts: dict[str, Any]) -> Sums:
    """`hadd` puts the bins of its files end to end."""
    with reading(f"the sums '{label}'"):
        counts = file[sums_tree(label)]["count"].array(library="np")
        values = np.asarray(counts.reshape(-1, *facts["shape"]).sum(axis=0))
        axes, low, high = (tuple(facts[key]) for key in ("axes", "low", "high"))
        return Sums(values, axes, low, high, facts["help"])


def read_conditions(file: Any, type_name: str, facts: dict[str, Any]) -> Columns:
    """`hadd` repeats the table for each of its files."""
    table = {}
    with reading(f"the table {type_name}"):
        for name, dtype in facts["dtypes"].items():
            copies = file[conditions_tree(type_name)][name].array(library="np").astype(dtype)
            table[name] = copies[: facts["rows"]]
            if copies.tobytes() != np.resize(table[name], copies.shape).tobytes():
                raise Error(f"it was joined from files whose tables {type_name} differ")
    return table


def read_skipped(file: Any) -> Columns:
    with reading(f"the tree '{SKIPPED_TREE}'"):
        return dict(file[SKIPPED_TREE].arrays(library="np")) if SKIPPED_TREE in file else {}
