"""Which branches of a flat tree become which columns: from a file, or by NanoAOD's rules."""

import configparser
import re
import warnings
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import Error, about
from ..paths import read_text
from ..schema import ID_DTYPES, PROBLEMS, check_type, declared_columns, usual_type
from ..table import check_name
from ..writing import UNDECLARED_TYPE
from .tree import INTEGER, NUMBER, Tree

TABLE_TYPE = "flat.table"
SCALARS_TYPE = "flat.scalars"  # one row an event
_ID_BRANCHES = {"run": "run", "lumi": "luminosityBlock", "event": "event"}


@dataclass
class ProductMapping:
    type: str
    # A column has a branch, or a constant, for each of the values in a row.
    columns: dict[str, list[str | float]] = field(default_factory=dict)
    counter: str | None = None  # the branch that has the number of rows
    dtypes: dict[str, str] = field(default_factory=dict)  # of columns that ROOT holds as another

    @property
    def branches(self) -> list[str]:
        sources = (source for sources in self.columns.values() for source in sources)
        return [source for source in sources if isinstance(source, str)]


@dataclass
class TreeMapping:
    products: dict[str, ProductMapping] = field(default_factory=dict)
    ids: dict[str, str] = field(default_factory=dict)


def usual_ids(tree: Tree) -> dict[str, str]:
    ids = {name: each for name, each in _ID_BRANCHES.items() if not tree.fault_of(each, NUMBER)}
    # As a float, it is more likely a luminosity.
    return ids if tree.fault_of("lumi", INTEGER) else {"lumi": "lumi"} | ids


# By NanoAOD's rules -------------------------------------------------------------------------------


def infer_mapping(tree: Tree) -> TreeMapping:
    """The branch X_y is the column y of the table X, whose rows nX may count."""
    mapping = TreeMapping(ids=usual_ids(tree))
    names: dict[int, list[str]] = {0: [], 1: []}  # by depth
    left_out: dict[str, list[str]] = {}  # by cause
    for name, branch in tree.branches.items():
        depth, kind = branch.depth_and_kind
        if branch.is_group:
            continue
        if kind in "biuf" and depth < 2:
            names[depth].append(name)
        else:
            cause = "need a --mapping" if kind in "biuf" else "cannot be read as numbers"
            left_out.setdefault(cause, []).append(name)
    for cause, listed in left_out.items():
        warn_of_left_out(listed, f"they {cause}")

    counted = [name[1:] for name in names[0] if name[0] == "n" and not tree.fault_of(name, INTEGER)]
    for name in names[1]:
        tables = [table for table in counted if f"{name}_".startswith(f"{table}_")]
        product = _add(mapping, name, max(tables, key=len, default=_prefix(name)), TABLE_TYPE)
        product.counter = f"n{max(tables, key=len)}" if tables else None
    lists = set(mapping.products)
    taken = {*mapping.ids.values(), *(each.counter for each in mapping.products.values())}
    for name in (name for name in names[0] if name not in taken):
        _add(mapping, name, name if _prefix(name) in lists else _prefix(name), SCALARS_TYPE)
    if not mapping.products:
        raise Error(f"the tree '{tree.name}' has no branch that can be a column")
    return mapping


def warn_of_left_out(branches: list[str], cause: str) -> None:
    listing = ", ".join(branches[:8]) + (", ..." if len(branches) > 8 else "")
    warnings.warn(f"these branches are left out, since {cause}: {listing}", stacklevel=2)


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _prefix(name: str) -> str:
    match = re.match(r"(.+?)_.", _plain(name))
    return match[1] if match else name


def _add(mapping: TreeMapping, branch: str, table: str, type_name: str) -> ProductMapping:
    """A branch that is a table by itself gives its name to the column too."""
    label = _plain(table)
    column = _plain(branch)[len(table) + 1 :] or label
    product = mapping.products.setdefault(label, ProductMapping(type_name))
    if column in product.columns or product.type != type_name or label == PROBLEMS:
        raise Error(
            f"the branch '{branch}' cannot be {label}.{column}, which is taken; use --mapping"
        )
    product.columns[column] = [branch]
    return product


# From a file --------------------------------------------------------------------------------------


class _Parser(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def read_mapping(path: Path) -> TreeMapping:
    parser = _Parser(delimiters=["="], inline_comment_prefixes=[";", "#"], default_section="")
    # An indented line would continue the one before it.
    lines = [line.strip() for line in read_text(path).splitlines()]
    try:
        parser.read_file(lines, str(path))
    except configparser.Error as error:
        raise Error(" ".join(str(error).split())) from None

    mapping = TreeMapping()
    for section in parser.sections():
        with about(f"{path}: [{section}]"):
            keys = {key: re.sub("['\"]", "", text) for key, text in parser[section].items()}
            match section.split():
                case ["ids"]:
                    mapping.ids = _read_ids(keys)
                case ["product", label] if label not in (*mapping.products, PROBLEMS):
                    mapping.products[label] = _read_product(label, keys)
                case _:
                    raise Error("expected [ids], or [product LABEL] with a label of its own")
    if not mapping.products:
        raise Error(f"{path}: it has no section [product LABEL]")
    return mapping


def _read_ids(keys: dict[str, str]) -> dict[str, str]:
    for key in keys.keys() - ID_DTYPES.keys():
        raise Error(f"unknown key '{key}'; there are run, lumi and event")
    return keys


def _read_product(label: str, keys: dict[str, str]) -> ProductMapping:
    check_name(label, "label")
    product = ProductMapping(keys.pop("type", "") or usual_type(label) or UNDECLARED_TYPE)
    check_type(product.type)
    for key, text in keys.items():
        name = key.removeprefix("column.")
        if name == key:
            raise Error(f"unknown key '{key}'; there are 'type' and 'column.NAME'")
        check_name(name, "column")
        product.columns[name] = [_source(item.strip()) for item in text.split(",")]

    declared = declared_columns(product.type)
    if missing := [name for name in declared if name not in product.columns]:
        raise Error(f"the type {product.type} also needs column.{', column.'.join(missing)}")
    if not product.branches:
        raise Error("at least one column must come from a branch")
    return product


def _source(text: str) -> str | float:
    if re.fullmatch(r"[-+]?\d+", text):
        return int(text)
    return float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) else text
