"""Measures the commands round a run, and what traces, selections and intervals cost.

Usage: commands.py BUILD-FOLDER [SCRATCH-FOLDER]

Each figure is the best of several rounds, and the two sides of a ratio take turns.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from framework import ALL, Lab, best

PIXEL = ALL[0]
DIGI_BYTES = 20
MASKS = """
[module half]
type = select.events
events = {odd_events}
[module hot]
type = select.column
in.product = pixel_digis
column = adc
min = 1e6
"""
INTERVAL = "[conditions r{0}]\ntype = pixel.generated_conditions\nseed = {0}\nvalid = {0}\n"
RUN = "[source events]\ntype = pixel.generator\nevents = 2\nhits = 100\n"
WRITER = "[output out]\ntype = hdf5.writer\nfile = out.h5\nkeep = {0}\n"


def hetreco(lab: Lab, *arguments: str) -> list[str]:
    return [str(lab.build / "bin/hetreco"), *arguments]


def measure_questions(lab: Lab) -> None:
    job = str(PIXEL.job)
    lab.run(PIXEL.job)
    for arguments in (
        ["list"],
        ["describe", "pixel"],
        ["graph", job],
        ["check", job],
        ["inspect", "out.h5"],
    ):
        (seconds,) = best(partial(lab.seconds, hetreco(lab, *arguments)))
        print(f"{arguments[0]}: {1e3 * seconds:.0f} ms")


def measure_files(lab: Lab) -> None:
    lab.run(PIXEL.job, "events.events=500")
    lab.seconds(["cp", "out.h5", "copy.h5"])
    ours, bytewise = best(
        partial(lab.seconds, hetreco(lab, "compare", "out.h5", "copy.h5")),
        partial(lab.seconds, ["cmp", "out.h5", "copy.h5"]),
    )
    size = (lab.folder / "out.h5").stat().st_size
    print(f"compare: {size / ours / 1e9:.1f} GB/s, in {ours / bytewise:.2f} of the time of cmp")
    dump = hetreco(lab, "dump", "out.h5", "pixel_digis", "--format=csv", "--max-events=10")
    rows = subprocess.check_output(dump, cwd=lab.folder).count(b"\n")
    (seconds,) = best(partial(lab.seconds, dump))
    print(f"dump: {rows / seconds / 1e6:.2f} million rows of pixel digis a second")


def seconds_a_digi(lab: Lab, job: Path) -> float:
    lab.bench(job, "job.threads=1", "out.select=hot")
    step = json.loads((lab.folder / "b.json").read_text())["steps"]["hot"]
    return float(step["seconds"] / (step["input_bytes"] / DIGI_BYTES))


def measure_trace_and_masks(lab: Lab) -> None:
    job = lab.from_file(PIXEL)
    command = lab.command("run", job, ["job.threads=1", "out.keep=pixel_clusters"])
    plain, traced = best(
        partial(lab.seconds, command),
        partial(lab.seconds, [*command, "--trace=trace.json", "--report=report.json"]),
    )
    print(f"with a trace and a report: {traced / plain:.3f} times as long")

    odd_events = ",".join(map(str, range(1, PIXEL.events, 2)))
    lab.write_job(job.read_text() + MASKS.format(odd_events=odd_events))
    whole, half = best(
        partial(lab.bench, job, "job.threads=1"),
        partial(lab.bench, job, "job.threads=1", "pixel_unpack.select=half"),
    )
    print(f"with every other event selected: {half / whole:.2f} times as long")
    (scan,) = best(partial(seconds_a_digi, lab, job))
    print(f"select.column: {1e9 * scan:.1f} ns a row")


def measure_intervals(lab: Lab) -> None:
    runs = range(1, 201)
    conditions = "".join(map(INTERVAL.format, runs))
    job = lab.write_job(RUN + conditions + WRITER.format("pixel_fed*"))
    for run in runs:
        lab.run(job, f"events.run={run}", f"out.file=run{run:03}.h5")
    modules = "[module unpack]\ntype = pixel.unpack\n[module calibrate]\ntype = pixel.calibrate\n"
    reader = "[source events]\ntype = hdf5.reader\nfiles = run*.h5\n"
    job = lab.write_job(reader + conditions + modules + WRITER.format("*_calibrated"))
    for count in (1, 10, len(runs)):
        lab.seconds(
            [*lab.command("run", job, [f"job.max_events={2 * count}"]), "--report=report.json"]
        )
        memory = json.loads((lab.folder / "report.json").read_text())["memory"]
        peak = memory["peak_resident_bytes"] / 1e6
        print(f"{count} intervals of pixel conditions: peak {peak:.0f} MB")


def main(build: str, scratch: str | None = None) -> None:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        lab = Lab(Path(build).resolve(), Path(folder).resolve())
        measure_questions(lab)
        measure_files(lab)
        measure_trace_and_masks(lab)
        measure_intervals(lab)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
