"""hetreco from-root"""

import argparse
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import paths
from ..shards import MAX_SHARDS, Shard
from .common import Parser, comma_list, count, events_in_words, say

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
_MAP_FILES = ("module_locator", "silicon_cell_map", "scintillator_cell_map")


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
        metavar="LIST",
        help="a text file with a further FILE on each line",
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


def _add_own_options(parser: Parser) -> dict[str, list[argparse.Action]]:
    """Returns them by kind. They have no defaults, so that one of another kind is noticed."""
    own: dict[str, list[argparse.Action]] = {kind: [] for kind in _KINDS}
    groups = {kind: parser.add_argument_group(kind) for kind in _KINDS}

    def add(kind: str, name: str, meaning: str, **keywords: Any) -> None:
        own[kind].append(groups[kind].add_argument(name, help=meaning, default=None, **keywords))

    a_file = {"type": Path, "metavar": "FILE"}
    add("tracking-ntuple", "--no-truth", "hits and seeds alone", action="store_true")
    add(
        "tracking-ntuple",
        "--seed-algos",
        "the values of see_algo to keep; default: 4, 22",
        type=_counts,
        metavar="LIST",
    )
    add("hgcal-nano", "--module-locator", "the run's table of modules; required", **a_file)
    add(
        "hgcal-nano", "--silicon-cell-map", "the table of each board's channels; required", **a_file
    )
    add("hgcal-nano", "--scintillator-cell-map", "the same, if there are tile boards", **a_file)
    add(
        "hgcal-rechits",
        "--ecut",
        "the least energy, in units of the noise; default: 3",
        type=_threshold,
        metavar="X",
    )
    add(
        "raw",
        "--for",
        "whose products to make: pixel (the default) or hgcal",
        choices=["pixel", "hgcal"],
        dest="subsystem",
        metavar="NAME",
    )
    add("raw", "--feds", "such as 1200-1349; default: all", type=_ranges, metavar="LIST")
    add("raw", "--collection", "such as rawDataCollector, if there are several", metavar="LABEL")
    add(
        "flat",
        "--mapping",
        "which branches become which columns; default: NanoAOD's rules",
        **a_file,
    )
    add(
        "flat",
        "--keep",
        "only these products; shell patterns are allowed",
        type=comma_list,
        action="extend",
        metavar="LABELS",
    )
    return own


def _conversion(options: argparse.Namespace) -> "Conversion":
    from ..root import flat, hgcal_layout, hgcal_nano, hgcal_rechits, mapping, raw, tracking_ntuple

    match options.kind:
        case "tracking-ntuple":
            algorithms = options.seed_algos or tracking_ntuple.USUAL_ALGORITHMS
            return tracking_ntuple.TrackingNtuple(algorithms, with_truth=not options.no_truth)
        case "hgcal-nano":
            map_files = {key: vars(options)[key] for key in _MAP_FILES if vars(options)[key]}
            return hgcal_nano.HgcalNano(hgcal_layout.Layout(map_files))
        case "hgcal-rechits":
            return hgcal_rechits.HgcalRechits(3 if options.ecut is None else options.ecut)
        case "raw":
            return raw.Raw(options.subsystem or "pixel", options.feds or [], options.collection)
    return flat.Flat(options.mapping and mapping.read_mapping(options.mapping), options.keep or [])


def _parse(words: Sequence[str]) -> tuple[argparse.Namespace, dict[str, Any]]:
    """Also returns the values of the kind's own options, by their names."""
    parser = Parser("from-root", _DESCRIPTION, usage="%(prog)s KIND FILE... -o OUT [OPTION]...")
    _add_common_options(parser)
    own = _add_own_options(parser)
    options = parser.parse_intermixed_args(words)
    given = {}
    for kind, actions in own.items():
        for action in actions:
            name, value = action.option_strings[0], vars(options)[action.dest]
            if value is not None and kind != options.kind:
                parser.error(f"{name} is an option of {kind}, not of {options.kind}")
            if value is not None:
                given[name.removeprefix("--")] = value
    if options.kind == "hgcal-nano" and not (options.module_locator and options.silicon_cell_map):
        parser.error("hgcal-nano needs the run's --module-locator and --silicon-cell-map")
    if not options.files and not options.file_list:
        parser.error("expected some ROOT files, or --file-list")
    return options, given


def main(words: Sequence[str]) -> None:
    options, given = _parse(words)
    listed = [name for each in options.file_list for name in paths.read_list(each)]
    files = paths.expand([*options.files, *listed], may_be_missing=options.shard is not None)

    from ..root.importing import Request, from_root

    conversion = _conversion(options)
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
