"""Holds the first visible GPU against its speed targets, on the self-tests' generated events.

A kernel is timed alone, on one queue, by the GPU's clock. A whole job has the usual queues, and its
transfers count. The exit status is 1 if a target is missed.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PLUGINS = Path(__file__).resolve().parent.parent / "plugins"
LEAST_SHARE = 0.7
CLUE_POINT_BYTES = 17


@dataclass
class Stream:
    """A module that only moves bytes. The job keeps `label`, and runs what that needs."""

    name: str
    job: str
    module: str
    label: str
    bytes_a_row: int  # read and written by the kernel, without its constants
    downloaded_a_row: int  # from which the number of rows follows
    is_whole_job: bool = True


STREAMS = [
    Stream("ECAL f64", "ecal/selftest/weights.ini", "weights", "ecal_uncalib", 48, 16),
    Stream("ECAL f32", "ecal/selftest/weights.ini", "weights_f32", "ecal_uncalib_f32", 48, 16),
    Stream(
        "HGCal calibration",
        "hgcal/selftest/calibrate.ini",
        "calibrate",
        "hgcal_channel_hits",
        23,
        10,
    ),
    Stream(
        "HGCal rec hits", "../examples/hgcal_simulation.ini", "hgcal_ee", "hgcal_ee_rechits", 25, 13
    ),
    Stream(
        "pixel calibration",
        "pixel/selftest/hits.ini",
        "pixel_calibrate",
        "pixel_digis_calibrated",
        12,
        20,
        False,
    ),
]


@dataclass
class Figure:
    name: str
    value: float
    target: float  # the least
    unit: str


@dataclass
class Card:
    program: str
    backend: str
    working_set: str
    settings: list[str]

    def copy_rates(self) -> list[float]:
        """Up, down and within, in bytes a second."""
        listing = subprocess.check_output([self.program, "devices", "--copy-rates"], text=True)
        found = re.search(rf"^{self.backend} +0 +yes .*\n +GB/s: (.*)", listing, re.MULTILINE)
        if not found:
            sys.exit(f"{self.backend} has no usable device 0:\n{listing}")
        print(found[0])
        return [1e9 * float(rate.split()[0]) for rate in found[1].split(", ")]

    def bench(self, job: str, *settings: str) -> dict[str, Any]:
        device = [f"job.backend={self.backend}", f"{self.backend}.devices=0"]
        options = [f"--set={setting}" for setting in [*device, *settings, *self.settings]]
        with tempfile.NamedTemporaryFile("r") as file:
            command = [self.program, "bench", str(PLUGINS / job), *options, f"--json={file.name}"]
            subprocess.check_output([*command, f"--working-set={self.working_set}"])
            figures: dict[str, Any] = json.load(file)
        return figures


def measure_lst(card: Card) -> Iterator[Figure]:
    """With the whole circle, the built-in tracker has as many modules and hits as CMS's."""
    settings = ["tracker.coverage=1", "events.pileup=200", "events.jet_pt=30", "out.keep=lst_tc"]
    job = card.bench("lst/selftest/tracking.ini", *settings)
    yield Figure("LST hits to candidates", job["events"] / job["seconds"], 500, "events/s")
    alone = card.bench("lst/selftest/tracking.ini", *settings, f"{card.backend}.queues=1")
    steps = [step for step in alone["steps"].values() if step["type"].startswith("lst.dedup_")]
    seconds = sum(step["seconds"] for step in steps)
    yield Figure("LST duplicate removal, kernels", alone["events"] / seconds, 5000, "events/s")


def measure(card: Card) -> Iterator[Figure]:
    up, down, within = card.copy_rates()
    for stream in STREAMS:
        keep = f"out.keep={stream.label}"
        alone = card.bench(stream.job, keep, f"{card.backend}.queues=1")
        rows = alone["downloaded_bytes"] / stream.downloaded_a_row
        rate = rows * stream.bytes_a_row / alone["steps"][stream.module]["seconds"]
        yield Figure(f"{stream.name}, kernel", rate / within, LEAST_SHARE, "of the copy rate")
        if stream.is_whole_job:
            job = card.bench(stream.job, keep)
            busy = max(job["uploaded_bytes"] / up, job["downloaded_bytes"] / down)
            yield Figure(f"{stream.name}, job", busy / job["seconds"], LEAST_SHARE, "of the link")

    clusters = "out.keep=pixel_digis,pixel_clusters,pixel_digi_errors"
    for name, job_file, settings, target in [
        ("pixel raw data to clusters", "pixel/selftest/hits.ini", [clusters], 15000),
        ("pixel raw data to hits", "pixel/selftest/hits.ini", ["out.keep=pixel_rec_hits"], 10000),
    ]:
        job = card.bench(job_file, *settings)
        yield Figure(name, job["events"] / job["seconds"], target, "events/s")

    yield from measure_lst(card)

    large = ["out.keep=clue_points", "events.showers=1000", f"{card.backend}.queues=1"]
    job = card.bench("hgcal/selftest/simulation.ini", *large)
    hits = job["downloaded_bytes"] / CLUE_POINT_BYTES
    yield Figure(
        "CLUE, kernels", hits / job["steps"]["hgcal_clue"]["seconds"] / 1e6, 652, "hits/us"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of hetreco")
    parser.add_argument("backend")
    parser.add_argument("--working-set", default="1G", metavar="SIZE")
    parser.add_argument(
        "--set", action="append", default=[], dest="settings", metavar="NAME.KEY=VALUE"
    )
    missed = False
    for figure in measure(Card(**vars(parser.parse_args()))):
        verdict = "met" if figure.value >= figure.target else "MISSED"
        missed |= figure.value < figure.target
        print(f"{figure.name:32}{figure.value:10.2f} {figure.unit:18}{figure.target:8g}  {verdict}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
