"""Measures LST on events with two dense jets, against ordinary ones at pile-up 200.

Usage: jets.py BUILD-FOLDER [JET-PT]
"""

import json
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from framework import EXAMPLES, Lab, best

EVENTS = 8
JOB = EXAMPLES / "lst.ini"
COMMON = ["tracker.coverage=1", "events.pileup=200", "job.threads=1", "job.batch_events=1"]


def count_quintuplets(lab: Lab) -> str:
    command = [str(lab.build / "bin/hetreco"), "inspect", "out.h5"]
    contents = subprocess.check_output(command, cwd=lab.folder, text=True)
    return str(re.findall(r"\(lst\.t5\): (\d+) rows", contents)[0])


def measure(lab: Lab, jet_pt: str, event: int) -> None:
    ordinary = [*COMMON, "events.events=2"]
    dense = [*COMMON, f"events.jet_pt={jet_pt}", f"job.skip_events={event}", "job.max_events=1"]
    usual, seconds = best(partial(lab.bench, JOB, *ordinary), partial(lab.bench, JOB, *dense))
    problems = json.loads((lab.folder / "b.json").read_text())["problems"]
    megabytes = lab.peak_megabytes(JOB, *dense, "out.keep=lst_tc, lst_t5")
    print(
        f"event {event + 1}: {count_quintuplets(lab)} quintuplets in {1e3 * seconds:.0f} ms, "
        f"{seconds / usual:.1f} times {1e3 * usual:.0f} ms; {megabytes:.0f} MB; "
        + (", ".join(problems) or "whole")
    )


def main(build: str, jet_pt: str = "1500") -> None:
    with tempfile.TemporaryDirectory() as folder:
        for event in range(EVENTS):
            measure(Lab(Path(build).resolve(), Path(folder)), jet_pt, event)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
