"""The product types of the standard plugins. `make reference` writes schema.json from their own
declarations."""

import json
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from .errors import Error, suggestion

PROBLEMS = "problems"
PROBLEMS_TYPE = "hetreco.problems"
ID_DTYPES: dict[str, np.dtype[Any]] = {
    "run": np.dtype("u4"),
    "lumi": np.dtype("u4"),
    "event": np.dtype("u8"),
}


@dataclass(frozen=True)
class Column:
    dtype: np.dtype[Any]  # with a shape, if a row has several values
    unit: str
    help: str


@cache
def _schema() -> Any:
    return json.loads(resources.files(__package__).joinpath("schema.json").read_text("utf-8"))


@cache
def declared_columns(type_name: str) -> dict[str, Column]:
    """There are none if no standard plugin declares the type."""
    columns = _schema()["types"].get(type_name, {})
    return {name: Column(np.dtype(code), *texts) for name, (code, *texts) in columns.items()}


def check_type(type_name: str) -> None:
    """Any name will do, but for a standard plugin's that this one does not declare."""
    types = _schema()["types"]
    plugins = {name.partition(".")[0] for name in types}
    if type_name.partition(".")[0] in plugins and type_name not in types:
        raise Error(f"there is no type {type_name}{suggestion(type_name, types)}")


def usual_type(label: str) -> str | None:
    """The type that has this label in the standard chains."""
    type_name: str | None = _schema()["labels"].get(label)
    return type_name
