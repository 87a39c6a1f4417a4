"""The parts of an event file, beyond its products, that a conversion carries over."""

from typing import Any

import h5py
import numpy as np

from ..schema import PROBLEMS
from ..sums import Sums
from ..table import Columns
from ..writing import Writer


class FullWriter(Writer):
    """Its attributes may change until the end of `with`."""

    _reserved_labels = ()

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.problem_names: list[str] = []  # by the `code` of the product `problems`
        self.sums: dict[str, Sums] = {}
        self.conditions: dict[str, Columns] = {}
        self.skipped: Columns = {}
        self.provenance: dict[str, str] = {}

    def _write_more(self, file: Any) -> None:
        if PROBLEMS in file["products"]:
            file["products"][PROBLEMS].attrs["names"] = _texts(self.problem_names)
        for label, sums in self.sums.items():
            attributes = file.create_dataset(f"sums/{label}", data=sums.values, dtype="i8").attrs
            attributes.update(help=sums.help, axes=_texts(sums.axes))
            attributes.update(low=np.array(sums.low, "f4"), high=np.array(sums.high, "f4"))
        tables = {f"conditions/{name}": table for name, table in self.conditions.items()}
        for group, table in (tables | {"skipped": self.skipped}).items():
            for name, values in table.items():
                file[f"{group}/{name}"] = values
        for key, text in self.provenance.items():
            # A file's name need not be UTF-8, but an attribute must.
            file["provenance"].attrs[key] = text.encode(errors="backslashreplace").decode()


def _texts(texts: Any) -> Any:
    return np.array(texts, h5py.string_dtype())
