"""Measures shards, parts, planning and merging, on the pixel example's generated events.

Usage: cluster.py BUILD-FOLDER [SCRATCH-FOLDER]     (it needs about 15 GB)

Each figure is the best of several rounds, and the two sides of a ratio take turns.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from framework import ALL, Lab, best

PIXEL = ALL[0]
FILES, EVENTS_A_FILE = 8, 500
RAW_DATA = "out.keep=pixel_fed*"
OUTPUTS = {"modules": "out.keep=pixel_clusters", "digis": "out.keep=pixel_digis,pixel_clusters"}


def hetreco(lab: Lab, *arguments: str) -> list[str]:
    return [str(lab.build / "bin/hetreco"), *arguments]


def clear(lab: Lab, pattern: str = "out.h5*") -> None:
    for path in lab.folder.glob(pattern):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    os.sync()


def side_by_side(lab: Lab, commands: list[list[str]]) -> float:
    clear(lab)
    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lab.seconds, commands))
    return time.perf_counter() - start


def in_shards(command: list[str], count: int) -> list[list[str]]:
    return [[*command, f"--shard={index}/{count}"] for index in range(count)]


def output_bytes(lab: Lab) -> int:
    return sum(part.stat().st_size for part in lab.folder.glob("out.h5.shard*/part*"))


def prepare_inputs(lab: Lab) -> Path:
    job = lab.from_file(PIXEL)
    for index in range(FILES):
        sized = [f"events.events={EVENTS_A_FILE}", f"events.seed={index}"]
        lab.run(PIXEL.job, RAW_DATA, *sized, f"out.file=in{index}.h5")
    return lab.write_job(job.read_text().replace("in.h5", "in?.h5"))


def measure_shards(lab: Lab, job: Path) -> None:
    events = FILES * EVENTS_A_FILE
    print(f"input: {(lab.folder / 'in0.h5').stat().st_size / EVENTS_A_FILE / 1e3:.0f} kB an event")
    for name, keep in OUTPUTS.items():
        run = lab.command("run", job, ["job.backend=cpu", "job.threads=1", keep])
        one, parts, small_parts, two = best(
            partial(side_by_side, lab, [run]),
            partial(side_by_side, lab, in_shards(run, 1)),
            partial(side_by_side, lab, in_shards([*run, "--set=job.part_seconds=0.5"], 1)),
            partial(side_by_side, lab, in_shards(run, 2)),
        )
        print(
            f"keeping {name}, {output_bytes(lab) / events / 1e3:.0f} kB an event:\n"
            f"  one process takes {1e3 * one / events:.2f} ms an event\n"
            f"  two shards are {one / two:.2f} times as fast\n"
            f"  parts take {parts / one:.3f} times as long; {small_parts / one:.3f} at two a second"
        )


def measure_planning(lab: Lab, job: Path) -> None:
    clear(lab)
    (lab.folder / "many").mkdir()
    lab.run(PIXEL.job, RAW_DATA, "events.events=1", "out.file=one.h5")
    for index in range(10000):
        shutil.copy(lab.folder / "one.h5", lab.folder / f"many/{index:05}.h5")
    settings = ["events.files=many/*.h5", "job.backend=cpu", OUTPUTS["modules"]]
    shards = in_shards(lab.command("run", job, settings), 1000)
    submit = [*lab.command("submit", job, settings), "--shards=1000", "--to=slurm", "--dry-run"]
    shard, first = best(partial(side_by_side, lab, shards[500:501]), partial(lab.seconds, submit))
    side_by_side(lab, shards)
    (again,) = best(partial(lab.seconds, submit))
    print(
        f"10,000 files in 1,000 shards: one shard, with its 10 events, takes {shard:.2f} s; "
        f"submit takes {first:.2f} s, and {again:.2f} s when all are done"
    )
    clear(lab, "many")


def merge(lab: Lab, shards: list[str]) -> float:
    clear(lab, "merged.h5")
    return lab.seconds(hetreco(lab, "merge", "-o", "merged.h5", *shards))


def copy(lab: Lab, shards: list[str]) -> float:
    """Like the merged file, the copies are flushed to the disk."""
    clear(lab, "copies")
    command = ["cp", "-r", "--reflink=never", *shards, "copies"]
    return lab.seconds(["mkdir", "copies"], command, ["sync", "--file-system", "copies"])


def measure_merge(lab: Lab, events_a_shard: int) -> None:
    events = f"events.events={1000 * events_a_shard}"
    run = lab.command("run", PIXEL.job, ["job.backend=cpu", events, OUTPUTS["digis"]])
    side_by_side(lab, in_shards(run, 1000))
    shards = [path.name for path in lab.folder.glob("out.h5.shard*")]
    merging, copying = best(partial(merge, lab, shards), partial(copy, lab, shards))
    command = hetreco(lab, "merge", "-o", "merged.h5", *shards)
    process = subprocess.Popen(command, cwd=lab.folder, stderr=subprocess.DEVNULL)
    peak = os.wait4(process.pid, 0)[2].ru_maxrss * 1024
    size = output_bytes(lab)
    print(
        f"merging 1,000 shards of {size / 1e9:.1f} MB: {size / merging / 1e6:.0f} MB/s, "
        f"{copying / merging:.2f} of the speed of copying them, in {peak / 1e6:.0f} MB of memory"
    )


def main(build: str, scratch: str | None = None) -> None:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        lab = Lab(Path(build).resolve(), Path(folder).resolve())
        job = prepare_inputs(lab)
        measure_shards(lab, job)
        measure_planning(lab, job)
        for events_a_shard in (1, 4):
            measure_merge(lab, events_a_shard)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
