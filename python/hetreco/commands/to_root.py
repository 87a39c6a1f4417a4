"""hetreco to-root"""

from collections.abc import Sequence
from pathlib import Path

from .. import events
from .common import Parser, events_in_words, say

_DESCRIPTION = """\
Writes event files or shards as the tree Events of one ROOT file, in the style of NanoAOD: the
product pixel_digis becomes nPixelDigis, PixelDigis_adc and so on.
'hetreco from-root flat' gives the event file back."""


def main(words: Sequence[str]) -> None:
    parser = Parser("to-root", _DESCRIPTION, usage="%(prog)s FILE... -o OUT [OPTION]...")
    parser.add_argument("files", nargs="+", metavar="FILE", help="event files or shards, in order")
    parser.add_output("the ROOT file to write")
    parser.add_keep()
    parser.add_argument(
        "--compression",
        choices=["zstd", "zlib", "lz4", "lzma", "none"],
        default="zstd",
        metavar="NAME",
        help="zstd (the default), zlib for a ROOT before 6.20, lz4, lzma or none",
    )
    options = parser.parse_intermixed_args(words)

    from ..root.exporting import to_root

    opened = events.open(options.files)
    to_root(opened, Path(options.output), options.keep, options.compression)
    say(f"Wrote {events_in_words(len(opened))} to {options.output}.")
