"""hetreco plot"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from .. import events, shards
from .common import Parser, count, say

_DESCRIPTION = """\
Draws an event file as one web page that needs no other file: the spectra of each product, maps
and event displays of the detectors, efficiencies, problems, and the time of each module.
Two files are laid over each other, with ratios."""
_NOT_HTML = {".eps", ".jpg", ".pdf", ".png", ".root", ".svg"}


def _event(text: str) -> list[int]:
    if text.count(":") not in (0, 2):
        raise argparse.ArgumentTypeError(f"'{text}' is not EVENT or RUN:LUMI:EVENT")
    return [count(each) for each in text.split(":")]


def main(words: Sequence[str]) -> None:
    parser = Parser("plot", _DESCRIPTION, usage="%(prog)s FILE [FILE] -o OUT [OPTION]...")
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="an event file, its shards, or a quoted pattern")
    parser.add_output("the HTML file to write")
    add("--png", type=Path, metavar="FOLDER", help="also write each picture there")
    parser.add_keep()
    add("--max-events", type=count, metavar="N", help="only the first N of each file")
    add("--display", type=_event, metavar="ID", help="the event to draw: EVENT, or RUN:LUMI:EVENT")
    options = parser.parse_intermixed_args(words)
    if Path(options.output).suffix.lower() in _NOT_HTML:
        parser.error(f"--output: '{options.output}' would hold HTML; --png writes pictures")

    inputs: dict[str, list[str]] = {}
    for name in options.files:
        output = shards.output_of(name)
        inputs.setdefault(name if output == name else f"{output}.shard*", []).append(name)
    if len(inputs) > 2:
        parser.error("expected one file or two; to take several as one, quote their pattern")

    from ..plot.report import make_samples, write_report

    opened = {name: events.open(names) for name, names in inputs.items()}
    samples = make_samples(opened, options.keep, options.max_events)
    if options.display is not None:
        for sample in samples:
            sample.choose_event(options.display)
    pictures = write_report(samples, Path(options.output), options.png)
    say(f"Wrote {pictures} pictures to {options.output}.")
