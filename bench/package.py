"""Measures the Python package on generated pixel events, against copying their file.

Usage: package.py BUILD-FOLDER [SCRATCH-FOLDER]     (after `make venv`)
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from framework import EXAMPLES, Lab

ROUNDS = 3
READ_ALL = """import hetreco
for chunk in hetreco.open("out.h5").chunks():
    for label in chunk.types:
        chunk.table(label)"""


def measure(folder: Path, command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def measure_all(lab: Lab, events: int) -> None:
    lab.run(EXAMPLES / "pixel.ini", f"events.events={events}")
    megabytes = (lab.folder / "out.h5").stat().st_size / 1e6
    program = str(lab.build / "bin/hetreco")
    commands = {
        "cp and sync": ["sh", "-c", "cp --reflink=never out.h5 copy && sync copy && rm copy"],
        "hetreco.open": [str(lab.build / "venv/bin/python"), "-c", READ_ALL],
        "to-root": [program, "to-root", "out.h5", "-o", "out.root"],
        "from-root flat": [program, "from-root", "flat", "out.root", "-o", "back.h5"],
        "plot": [program, "plot", "out.h5", "-o", "out.html"],
    }
    rounds = [[measure(lab.folder, each) for each in commands.values()] for _ in range(ROUNDS)]
    print(f"{events} events, {megabytes:.0f} MB:")
    for name, results in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds, peak = min(results)
        print(f"  {name}: {seconds:.1f} s, {megabytes / seconds:.0f} MB/s; peak {peak:.0f} MB")


def main(build: str, scratch: str | None = None) -> None:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        for events in (100, 1000):
            measure_all(Lab(Path(build).resolve(), Path(folder).resolve()), events)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
