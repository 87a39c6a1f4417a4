"""hetreco from-root"""

import argparse
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import paths
from ..shards import MAX_SHARDS, Shard
from .common import KEEP_HELP, Parser, comma_list, count, events_in_words, say

if TYPE_CHECKING:
    from ..root.conversion import Conversion

_KINDS = {
    "tracking-ntuple": "CMSSW's trackingNtuple, to LST's hits and seeds with their truth",
    "hgcal-nano": "HGCal's test-beam NANO, to digis, triggers and CMSSW's channel hits",
    "hgcal-rechits": "reco-ntuples or nanoML, to the hits that CLUE takes",
    "raw": "CMSSW's RAW files, to FED fragments",
    "flat": "any flat tree, such as NanoAOD or what to-root has written",
}
_DESCRIPTION = "Converts ROOT files to one event file. KIND is one of:\n\n" + "\n".join(
    f"    {kind:<17}{meaning}" for kind, meaning in _KINDS.items()
)


def _shard(text: str) -> Shard:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not int(match[1]) < int(match[2]) <= MAX_SHARDS:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not I/N, such as 0/10, with I from 0 to N - 1 and N up to {MAX_SHARDS}"
        )
    return Shard(int(match[1]), int(match[2]))


def _counts(text: str) -> list[int]:
    return [count(item) for item in comma_list(text)]


def _ranges(text: str) -> list[range]:
    ends = [item.split("-", 1) for item in comma_list(text)]
    ranges = [range(count(each[0].strip()), count(each[-1].strip()) + 1) for each in ends]
    if not all(ranges):
        raise argparse.ArgumentTypeError(f"'{text}' has a range that goes backwards")
    return ranges


def _threshold(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1e6:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 0 to 1e6")
    return value


def _add_common_options(parser: Parser) -> None:
    add = parser.add_argument
    add("kind", choices=_KINDS, metavar="KIND", help=argparse.SUPPRESS)
    add("files", nargs="*", metavar="FILE", help="ROOT files in order: names, patterns or URLs")
    parser.add_output("the event file to write")
    add(
        "--file-list",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a text file with a further ROOT file on each line",
    )
    add(
        "--shard",
        type=_shard,
        metavar="I/N",
        help="do share I of N, from 0, or auto, as 'hetreco run' does",
    )
    add("--tree", metavar="NAME", help="if it is not the usual one")
    add(
        "--compression", choices=["none", "gzip"], metavar="NAME", help="none (the default) or gzip"
    )


def _subsystem(text: str) -> str:
    if text not in ("pixel", "hgcal"):
        raise argparse.ArgumentTypeError(f"'{text}' is not pixel or hgcal")
    return text


# By kind: each one's name and value, what parses that, and its help. They have no defaults here,
# so that one of another kind is noticed.
_OWN_OPTIONS: dict[str, list[tuple[str, Callable[[str], Any] | None, str]]] = {
    "tracking-ntuple": [
        ("--no-truth", None, "hits and seeds alone"),
        ("--seed-algos LIST", _counts, "the values of see_algo to keep; default: 4, 22"),
    ],
    "hgcal-nano": [
        ("--module-locator FILE", Path, "the run's table of modules; required"),
        ("--silicon-cell-map FILE", Path, "the table of each board's channels; required"),
        ("--scintillator-cell-map FILE", Path, "the same, if there are tile boards"),
    ],
    "hgcal-rechits": [("--ecut X", _threshold, "the least energy over noise; default: 3")],
    "raw": [
        ("--for NAME", _subsystem, "whose products to make: pixel (the default) or hgcal"),
        ("--feds LIST", _ranges, "such as 1200-1349; default: all"),
        ("--collection LABEL", str, "such as rawDataCollector, if there are several"),
    ],
    "flat": [
        ("--mapping FILE", Path, "which branches become which columns; default: NanoAOD's rules"),
        ("--keep LABELS", comma_list, KEEP_HELP),
    ],
}


def _add_own_options(parser: Parser) -> dict[str, str]:
    """Returns the kind of each, by its name."""
    kinds = {}
    for kind, options in _OWN_OPTIONS.items():
        add = parser.add_argument_group(kind).add_argument
        for usage, parse, meaning in options:
            flag, _, value = usage.partition(" ")
            name = flag.removeprefix("--")
            kinds[name] = kind
            if parse is None:
                add(flag, dest=name, action="store_true", default=None, help=meaning)
            else:
                action = "extend" if value in ("LIST", "LABELS") else "store"
                add(flag, dest=name, action=action, type=parse, metavar=value, help=meaning)
    return kinds


def _conversion(kind: str, given: dict[str, Any]) -> "Conversion":
    from ..root import flat, hgcal_layout, hgcal_nano, hgcal_rechits, mapping, raw, tracking_ntuple

    match kind:
        case "tracking-ntuple":
            algorithms = given.get("seed-algos", tracking_ntuple.USUAL_ALGORITHMS)
            return tracking_ntuple.TrackingNtuple(algorithms, with_truth="no-truth" not in given)
        case "hgcal-nano":
            map_files = {name.replace("-", "_"): path for name, path in given.items()}
            return hgcal_nano.HgcalNano(hgcal_layout.Layout(map_files))
        case "hgcal-rechits":
            return hgcal_rechits.HgcalRechits(given.get("ecut", 3))
        case "raw":
            return raw.Raw(
                given.get("for", "pixel"), given.get("feds", []), given.get("collection")
            )
    columns = mapping.read_mapping(given["mapping"]) if "mapping" in given else None
    return flat.Flat(columns, given.get("keep", []))


def _parse(words: Sequence[str]) -> tuple[argparse.Namespace, dict[str, Any]]:
    """Also returns the values of the kind's own options, by their names."""
    parser = Parser("from-root", _DESCRIPTION, usage="%(prog)s KIND FILE... -o OUT [OPTION]...")
    _add_common_options(parser)
    kinds = _add_own_options(parser)
    options = parser.parse_intermixed_args(words)
    given = {name: vars(options)[name] for name in kinds if vars(options)[name] is not None}
    for name in given:
        if kinds[name] != options.kind:
            parser.error(f"--{name} is an option of {kinds[name]}, not of {options.kind}")
    if options.kind == "hgcal-nano" and not {"module-locator", "silicon-cell-map"} <= given.keys():
        parser.error("hgcal-nano needs the run's --module-locator and --silicon-cell-map")
    if not options.files and not options.file_list:
        parser.error("expected some ROOT files, or --file-list")
    return options, given


def main(words: Sequence[str]) -> None:
    options, given = _parse(words)
    listed = [name for each in options.file_list for name in paths.read_list(each)]
    files = paths.expand([*options.files, *listed], may_be_missing=options.shard is not None)

    from ..root.importing import Request, from_root

    conversion = _conversion(options.kind, given)
    if options.tree:
        conversion.trees = (options.tree,)
        given["tree"] = options.tree
    side_files = {name: value for name, value in given.items() if isinstance(value, Path)}
    settings = [f"{name} = {value}" for name, value in given.items() if name not in side_files]
    request = Request(
        conversion,
        files,
        Path(options.output),
        settings="; ".join([options.kind, *settings]),
        side_files=side_files,
        shard=options.shard,
        gzip=options.compression == "gzip",
    )
    path, events, problems = from_root(request)
    say(f"Wrote {events_in_words(events)} to {path}.")
    for name, total in problems.items():
        say(f"  from_root.{name}: {total} {conversion.problems[name]}")
