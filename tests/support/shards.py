"""Jobs in shards."""

import shutil
import subprocess
import time

import h5py
import numpy as np

from . import HETRECO, WRITER, JobTest, module, options, section
from .events import numbers, read_events, write_events

FILES = "[source events]\ntype = hdf5.reader\nfiles = in/*.h5\n"
# It has problems, bad events and sums, all of which must survive the division.
CHAIN = module("probe.repeat", rejected_value=5, noted_value=1)
CHAIN += module("probe.tally", in_numbers="repeated")
OUTPUT = WRITER.format(keep="numbers, repeated, spectrum, signed_total")
SMALL_PARTS = ["job.part_size=600", "job.batch_events=2"]


def counter(events):
    return section("source", "probe.counter", "events", events=events)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(condition)
        time.sleep(0.002)


class ShardTest(JobTest):
    def write_input(self, index, events, **storage):
        lists = [self.random.integers(0, 7, n % 4).tolist() for n in range(events)]
        path = self.folder / f"in/{index:02}.h5"
        path.parent.mkdir(exist_ok=True)
        write_events(path, {"numbers": numbers(*lists)}, first_event=100000 * index, **storage)
        return path

    def write_long_input(self, index, events):
        """In batches of one, a million events take some seconds."""
        offsets = np.arange(events + 1, dtype="u4")
        with h5py.File(self.write_input(index, 1), "r+") as file:
            for name in ("events/run", "events/lumi", "events/event", "products/numbers/value"):
                del file[name]
                file[name] = (offsets[1:] % 7).astype("u1")
            del file["products/numbers/offsets"]
            file["products/numbers/offsets"] = offsets

    def prepare_files(self, *sizes, more=""):
        self.inputs = [self.write_input(index, events) for index, events in enumerate(sizes)]
        self.write("job.ini", FILES + CHAIN + OUTPUT + more)

    def prepare_counter(self, events, more=""):
        self.write("job.ini", counter(events) + CHAIN + OUTPUT + more)

    def shard(self, which, *settings, flags=(), job="job.ini", **keywords):
        """Returns what it has printed."""
        arguments = ["--shard", which, *flags, *options(settings)]
        return self.hetreco("run", job, *arguments, **keywords).stderr

    def resume(self, which, *settings, **keywords):
        return self.shard(which, *settings, flags=["--resume"], **keywords)

    def start(self, which, *settings):
        process = subprocess.Popen(
            [*HETRECO, "run", "job.ini", "--shard", which, "--resume", *options(settings)],
            cwd=self.folder,
            env=self.environment,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def run_shards(self, count, *settings):
        for index in range(count):
            self.shard(f"{index}/{count}", *settings)

    def shards(self, output="out.h5"):
        return sorted(self.folder.glob(f"{output}.shard*"))

    def parts(self, pattern="out.h5.shard*"):
        return sorted(self.folder.glob(f"{pattern}/part*"))

    def remove_shards(self):
        for folder in self.shards("*"):
            shutil.rmtree(folder)

    def ids_of(self, shard):
        return [each for part in self.parts(shard.name) for each in read_events(part).ids]

    def files_of_shards(self):
        return [sorted({id[2] // 100000 for id in self.ids_of(each)}) for each in self.shards()]

    def run_single(self, *settings):
        self.run_as_is("out.file=single.h5", *settings)
        return read_events(self.folder / "single.h5")

    def assert_is_single(self, name):
        self.hetreco("compare", "single.h5", name)
        merged = read_events(self.folder / name)
        self.assert_same_events(merged, read_events(self.folder / "single.h5"))
        return merged

    def assert_merges_to_single(self):
        self.hetreco("merge", "-o", "merged.h5", *self.shards())
        return self.assert_is_single("merged.h5")

    def snapshot(self):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in files}
