"""Turns the module reference, on standard input, into the Python package's schema.json."""

import json
import re
import sys
from collections.abc import Iterator

Row = dict[str, str]

# The core declares these two, and the reference has only the plugins.
CORE_TYPES = {
    "hetreco.mask": {"pass": ["u1", "", "1 if the event is selected, else 0"]},
    "hetreco.problems": {"code": ["u4", "", "of the problem's name"], "count": ["u4", "", ""]},
}


def cells_of(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line)[1:-1]
    return [re.sub(r"\\(.)", r"\1", cell.strip().strip("`")) for cell in cells]


def rows_of(text: str) -> Iterator[Row]:
    for table in re.findall(r"(?:^\|.*\n)+", text, re.M):
        heading, _, *lines = map(cells_of, table.splitlines())
        for cells in lines:
            yield dict(zip(heading, cells, strict=True))


def numpy_code(c_type: str) -> str:
    """Such as 16u2, for uint16_t[16]."""
    element, _, width = c_type.rstrip("]").partition("[")
    if integer := re.fullmatch(r"(u?)int(\d+)_t", element):
        return f"{width}{integer[1] or 'i'}{int(integer[2]) // 8}"
    return width + {"float": "f4", "double": "f8"}[element]


def block(members: dict[str, str], indent: str) -> str:
    lines = ",\n".join(f'{indent}  "{name}": {text}' for name, text in members.items())
    return f"{{\n{lines}\n{indent}}}"


def schema_of(reference: str) -> str:
    types = dict(CORE_TYPES)
    for name, text in re.findall(r"^### `(\S+)` \(product type\)\n([^#]*)", reference, re.M):
        types[name] = {
            row["column"]: [numpy_code(row["type"]), row.get("unit", ""), row.get("meaning", "")]
            for row in rows_of(text)
        }
    ports = (row for row in rows_of(reference) if row.get("type") in types)
    labels = {row.get("default label", ""): row["type"] for row in ports}

    typed_labels = {k: f'"{v}"' for k, v in sorted(labels.items()) if re.fullmatch(r"\w+", k)}
    declarations = {
        name: block({column: json.dumps(facts) for column, facts in columns.items()}, "    ")
        for name, columns in types.items()
    }
    return block({"labels": block(typed_labels, "  "), "types": block(declarations, "  ")}, "")


if __name__ == "__main__":
    print(schema_of(sys.stdin.read()))
