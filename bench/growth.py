"""Measures how each chain's time and memory grow when its events are ten times as large.

Usage: growth.py BUILD-FOLDER
"""

import json
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from framework import EXAMPLES, Lab, best

ENDCAP = "detector.modules=14650"
SUPPRESSED = "events.zs_threshold=3"


@dataclass
class Chain:
    name: str
    example: str
    label: str
    key: str  # that sets the size of an event
    size: float
    others: tuple[str, ...] = ()

    def settings(self, factor: int) -> list[str]:
        size = f"{self.key}={self.size * factor:g}"
        return [size, f"out.keep={self.label}", "events.events=2", "job.threads=1", *self.others]


CHAINS = [
    Chain("pixel", "pixel", "pixel_rec_hits", "events.hits", 12000),
    Chain("HGCal, passed through", "hgcal", "hgcal_digis", "detector.modules", 1465),
    Chain("HGCal, channels", "hgcal", "layer_clusters", "detector.modules", 1465, (SUPPRESSED,)),
    Chain(
        "HGCal, showers",
        "hgcal",
        "layer_clusters",
        "events.shower_fraction",
        0.1,
        (ENDCAP, SUPPRESSED),
    ),
    Chain("HGCal simulation", "hgcal_simulation", "layer_clusters", "events.showers", 250),
]


def measure(lab: Lab, chain: Chain) -> None:
    job = EXAMPLES / f"{chain.example}.ini"
    usual, large = (chain.settings(factor) for factor in (1, 10))
    times = best(partial(lab.bench, job, *usual), partial(lab.bench, job, *large))
    steps = json.loads((lab.folder / "b.json").read_text())["steps"]
    total = sum(step["seconds"] for step in steps.values())
    shares = ", ".join(f"{name} {step['seconds'] / total:.0%}" for name, step in steps.items())
    peaks = [lab.peak_megabytes(job, *settings) for settings in (usual, large)]
    print(
        f"{chain.name}, from {chain.key} = {chain.size:g}: "
        f"{1e3 * times[0]:.3g} and {1e3 * times[1]:.3g} ms an event, {times[1] / times[0]:.1f} "
        f"times; peak {peaks[0]:.0f} and {peaks[1]:.0f} MB; {shares}"
    )


def main(build: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for chain in CHAINS:
            measure(Lab(Path(build).resolve(), Path(folder)), chain)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
