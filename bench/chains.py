"""Tables each chain's speed against its generic image, and against the machine's copy rate.

Usage: chains.py BUILD-FOLDER     (this is `make bench`)

The events are generated, and one thread replays copies of them, to leave the cache. All
measurements of a chain take turns, and the best round of each counts.
"""

import json
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from framework import EXAMPLES, Lab, best

GIGABYTE = 1 << 30
EVENTS, ROUNDS = 8, 3
HEADINGS = ["chain", "an event", "ms", "generic ms", "ratio", "MB in and out", "of the copy rate"]


@dataclass
class Chain:
    name: str
    event: str
    example: str
    labels: tuple[str, str]  # that go in, and that come out
    settings: tuple[str, ...] = ()
    working_set: int = GIGABYTE


ENDCAP = ("detector.modules=14650", "events.zs_threshold=3")
BARREL = ("events.crystals=61200", "events.showers=64")
SLOW = GIGABYTE // 16  # for chains that would take minutes over a whole one
PILEUP_200 = ("tracker.coverage=1", "events.pileup=200")
CHAINS = [
    Chain("pixel raw data to hits", "12,000 hits", "pixel", ("pixel_fed*", "pixel_rec_hits")),
    Chain(
        "HGCal raw data to digis", "an endcap", "hgcal", ("hgcal_raw_*", "hgcal_digis"), ENDCAP[:1]
    ),
    Chain(
        "HGCal raw data to clusters",
        "the same, suppressed",
        "hgcal",
        ("hgcal_raw_*", "layer_clusters"),
        ENDCAP,
        SLOW,
    ),
    Chain(
        "HGCal simulation to clusters",
        "250 showers",
        "hgcal_simulation",
        ("hgcal_*_uncalib_rechits", "layer_clusters"),
        (),
        SLOW,
    ),
    Chain("ECAL digis to rec hits", "the barrel", "ecal", ("ecal_digis", "ecal_rechits"), BARREL),
    Chain("ECAL multifit", "1,800 crystals", "ecal", ("ecal_digis", "ecal_multifit"), (), SLOW),
    Chain(
        "LST hits and seeds to tracks",
        "pile-up 200",
        "lst",
        ("lst_hits, lst_seeds", "lst_tc"),
        PILEUP_200,
        SLOW,
    ),
]


class Copier:
    def __init__(self) -> None:
        self.source = memoryview(bytearray(b"\1") * (GIGABYTE // 2))
        self.target = memoryview(bytearray(self.source))

    def seconds(self) -> float:
        """For GIGABYTE bytes: half are read, and half written."""
        start = time.perf_counter()
        self.target[:] = self.source
        return time.perf_counter() - start


def replay(lab: Lab, chain: Chain, isa: str, working_set: int) -> float:
    """Seconds an event."""
    settings = ["job.backend=cpu", "job.threads=1", f"events.events={EVENTS}", f"cpu.isa={isa}"]
    settings += [f"out.keep={chain.labels[1]}", *chain.settings]
    return lab.bench(EXAMPLES / f"{chain.example}.ini", *settings, working_set=working_set)


def last_report(lab: Lab) -> Any:
    return json.loads((lab.folder / "b.json").read_text())


def bytes_in_and_out(lab: Lab, chain: Chain) -> float:
    settings = ["job.backend=cpu", "events.events=2", f"out.keep={', '.join(chain.labels)}"]
    command = lab.command("run", EXAMPLES / f"{chain.example}.ini", [*settings, *chain.settings])
    lab.seconds([*command, "--report=b.json"])
    report = last_report(lab)
    return float(report["steps"]["out"]["input_bytes"] / report["events"])


def measure(lab: Lab, copier: Copier, chain: Chain) -> list[str]:
    # Arithmetic bounds the generic image, so it needs no copies.
    copying, generic, tuned = best(
        copier.seconds,
        partial(replay, lab, chain, "generic", 0),
        partial(replay, lab, chain, "auto", chain.working_set),
        rounds=ROUNDS,
    )
    moved = bytes_in_and_out(lab, chain)
    copy_rate = GIGABYTE / copying
    figures = [1e3 * tuned, 1e3 * generic, generic / tuned, moved / 1e6]
    share = f"{moved / tuned / copy_rate:.1%} of {copy_rate / 1e9:.0f} GB/s"
    return [chain.name, chain.event, *(f"{figure:.3g}" for figure in figures), share]


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main(build: str) -> None:
    copier = Copier()
    print_row(HEADINGS)
    print("|---" * len(HEADINGS) + "|")
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(build).resolve(), Path(folder))
        for chain in CHAINS:
            print_row(measure(lab, copier, chain))
        print(f"\nOne thread of {last_report(lab)['device']}.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
