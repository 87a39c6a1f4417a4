"""Measures what the framework itself costs, on the examples' generated events.

Usage: framework.py BUILD-FOLDER [SCRATCH-FOLDER]     (after `make check`, for the probe plugin)

Each figure is the best of several rounds, and the two sides of a ratio take turns.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
ROUNDS = 5
READER = "[source events]\ntype = hdf5.reader\nfiles = in.h5\n"
IDLE_JOB = """
[source events]
type = probe.counter
[module nothing]
type = probe.nothing
[output out]
type = hdf5.writer
file = out.h5
keep = same
"""


@dataclass
class Example:
    name: str
    inputs: str  # the labels that its sources make
    events: int  # enough for about 200 MB of them

    @property
    def job(self) -> Path:
        return EXAMPLES / f"{self.name}.ini"


ALL = [
    Example("pixel", "pixel_fed*, pixel_truth", 500),
    Example("hgcal", "hgcal_raw_*, hgcal_truth", 4000),
    Example("ecal", "ecal_digis, ecal_truth", 1000),
    Example("lst", "lst_hits, lst_seeds", 700),
]


def best(*timers: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    turns = [[timer() for timer in timers] for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


@dataclass
class Lab:
    build: Path
    folder: Path

    def command(self, verb: str, job: Path, settings: list[str]) -> list[str]:
        settings = ["out.file=out.h5", *settings]
        options = [word for setting in settings for word in ("--set", setting)]
        return [str(self.build / "bin/hetreco"), verb, str(job), *options]

    def seconds(self, *commands: list[str]) -> float:
        start = time.perf_counter()
        for command in commands:
            subprocess.run(command, cwd=self.folder, capture_output=True, check=True)
        return time.perf_counter() - start

    def run(self, job: Path, *settings: str) -> float:
        (self.folder / "out.h5").unlink(missing_ok=True)
        return self.seconds(self.command("run", job, list(settings)))

    def bench(self, job: Path, *settings: str, working_set: int = 0) -> float:
        """Seconds an event."""
        options = ["--seconds=1", "--json=b.json", f"--working-set={working_set}"]
        self.seconds([*self.command("bench", job, list(settings)), *options])
        figures = json.loads((self.folder / "b.json").read_text())
        return float(figures["seconds"] / figures["events"])

    def copy(self) -> float:
        """Like a job's output, the copies are flushed to the disk."""
        copies = ["in.copy", "out.copy"]
        commands = [["cp", "--reflink=never", f"{name[:-5]}.h5", name] for name in copies]
        seconds = self.seconds(*commands, ["sync", *copies])
        for name in copies:
            (self.folder / name).unlink()
        return seconds

    def peak_megabytes(self, job: Path, *settings: str) -> float:
        command = self.command("run", job, list(settings))
        process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        return usage.ru_maxrss * 1024 / 1e6

    def write_job(self, text: str) -> Path:
        job = self.folder / "job.ini"
        job.write_text(text)
        return job

    def from_file(self, example: Example) -> Path:
        """Stores the example's input, and returns a job that reads it."""
        self.run(example.job, f"out.keep={example.inputs}", f"events.events={example.events}")
        (self.folder / "out.h5").rename(self.folder / "in.h5")
        sections = [f"[{text}" for text in example.job.read_text().split("\n[")[1:]]
        return self.write_job("\n".join([READER, *(s for s in sections if "[source" not in s)]))


def measure_overheads(lab: Lab) -> None:
    job = lab.write_job(f"[job]\nplugin_path = {lab.build}/tests/lib/plugins\n{IDLE_JOB}")
    usual, single = best(
        partial(lab.bench, job, "job.threads=1"),
        partial(lab.bench, job, "job.threads=1", "job.batch_events=1"),
    )
    print(
        f"a job whose one module does nothing: {1e6 * usual:.3f} us an event, "
        f"and {1e6 * single:.2f} us in batches of one"
    )
    for example in ALL:
        (start,) = best(partial(lab.run, example.job, "job.max_events=0"))
        print(f"{example.name}: a job of no events takes {1e3 * start:.0f} ms")


def measure_example(lab: Lab, example: Example) -> None:
    job = lab.from_file(example)
    one, two = best(
        lambda: lab.bench(job, "job.threads=1"), lambda: lab.bench(job, "job.threads=2")
    )
    run, copy = best(lambda: lab.run(job, "job.threads=1"), lab.copy)
    bench = one * example.events
    few, many = (
        lab.peak_megabytes(job, "job.threads=2", f"job.max_events={events}")
        for events in (example.events // 10, example.events)
    )
    print(
        f"{example.name}: two threads {one / two:.2f} times one; "
        f"run {run:.2f} s, bench {bench:.2f} s, copy {copy:.2f} s, "
        f"run / (bench + copy) {run / (bench + copy):.2f}; "
        f"peak {few:.0f} MB, and {many:.0f} MB for ten times the events"
    )


def main(build: str, scratch: str | None = None) -> None:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        lab = Lab(Path(build).resolve(), Path(folder).resolve())
        measure_overheads(lab)
        for example in ALL:
            measure_example(lab, example)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
