"""Gathers what to-root has put beside the tables of its files: the names of the problems, the
sums, the conditions and the skipped events."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import Error, about
from ..events import are_identical
from ..table import Values
from . import manifest
from .full_writer import FullWriter


class Restorer:
    def __init__(self, sums_labels: Sequence[str]) -> None:
        self._sums_labels = sums_labels
        self._codes = np.empty(0, "u4")  # the writer's, by those of the file in hand

    def take_file(self, file: Any, writer: FullWriter, *, takes_totals: bool) -> None:
        its = manifest.read_manifest(file)
        if its is None or not its.sums.keys() >= set(self._sums_labels):
            raise Error("it is not from to-root, with the same sums as the first file")
        writer.problem_names = list(dict.fromkeys([*writer.problem_names, *its.problem_names]))
        self._codes = np.array([writer.problem_names.index(n) for n in its.problem_names], "u4")

        for type_name, facts in its.conditions.items():
            table = manifest.read_conditions(file, type_name, facts)
            if not are_identical(writer.conditions.setdefault(type_name, table), table):
                raise Error(f"its table {type_name} is not that of the first file")
        for label in self._sums_labels:
            sums = manifest.read_sums(file, label, its.sums[label])
            sums = sums if takes_totals else replace(sums, values=np.zeros_like(sums.values))
            with about(f"'{label}'"):
                writer.sums[label] = writer.sums[label] + sums if label in writer.sums else sums
        if takes_totals:
            for name, values in manifest.read_skipped(file).items():
                values = self.renumber(values) if name == "code" else values
                writer.skipped[name] = np.append(writer.skipped.get(name, values[:0]), values)

    def renumber(self, codes: Values) -> Values:
        if np.any(codes >= len(self._codes)):
            raise Error(f"the problem code {codes.max()} has no name")
        return self._codes[codes]
