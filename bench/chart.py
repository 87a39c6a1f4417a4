"""Draws the ratios of the first table of the manual's page on performance, as SVG.

Usage: chart.py <docs/performance.md >docs/speed.svg     (part of `make reference`)
"""

import math
import sys
from collections.abc import Iterator
from html import escape
from itertools import dropwhile, takewhile

WIDTH, LEFT, TOP, ROW, DECADE = 720, 270, 44, 24, 140
TICKS = (1, 3, 10, 30, 100, 300, 1000)
INK, FAINT, MARK = "#1f2328", "#d8dee4", "#2a6fb0"


def is_in_table(line: str) -> bool:
    return line.startswith("|")


def ratios_of(page: str) -> dict[str, str]:
    lines = dropwhile(lambda line: not is_in_table(line), page.splitlines())
    table = [line.strip("| ").split(" | ") for line in takewhile(is_in_table, lines)]
    column = table[0].index("ratio")
    return {cells[0].replace("`", ""): cells[column] for cells in table[2:]}


def place_of(ratio: float) -> int:
    return LEFT + round(DECADE * math.log10(ratio))


def text(x: int, y: int, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def shapes(ratios: dict[str, str]) -> Iterator[str]:
    bottom = TOP + ROW * len(ratios)
    yield text(16, 24, "How many times faster than CMSSW, on one core")
    for tick in TICKS:
        yield f'<path d="M{place_of(tick)} {TOP}V{bottom}" stroke="{FAINT}"/>'
        yield text(place_of(tick), bottom + 18, str(tick), "middle")
    for row, name in enumerate(sorted(ratios, key=lambda name: -float(ratios[name]))):
        x, y = place_of(float(ratios[name])), TOP + ROW * row + ROW // 2
        yield text(LEFT - 10, y + 4, name, "end")
        yield f'<path d="M{LEFT} {y}H{x}" stroke="{MARK}" stroke-width="12"/>'
        yield text(x + 6, y + 4, ratios[name])


def main() -> None:
    ratios = ratios_of(sys.stdin.read())
    height = TOP + ROW * len(ratios) + 30
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    print('<rect width="100%" height="100%" fill="white"/>')
    print(*shapes(ratios), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
