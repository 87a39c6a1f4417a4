"""Input past a limit, or with an absurd header, is refused at once and in little memory."""

import resource
import struct

import h5py
import numpy as np
from support import BUILD, READER, JobTest, module, pixel, section
from support.events import Product, numbers, read_events
from support.shards import counter

COUNTER = section("source", "probe.counter", "events", events=1)
# Sanitizers reserve terabytes of addresses.
CAN_CAP_MEMORY = "-fsanitize" not in (BUILD / "config.log").read_text().split("\n## -")[0]


def cap():
    if CAN_CAP_MEMORY:
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


class Limits(JobTest):
    def assert_refused(self, status, *phrases, **keywords):
        self.assert_fails(status, *phrases, preexec_fn=cap, **keywords)

    def assert_tools_refuse(self, phrase):
        for arguments in (["inspect"], ["dump", "*"], ["compare", "in.h5"]):
            done = self.hetreco(arguments[0], "in.h5", *arguments[1:], status=2, preexec_fn=cap)
            self.assertIn(phrase, done.stderr)

    def write_sparse(self, name, size):
        with open(self.folder / name, "wb") as file:
            file.truncate(size)

    def test_the_text_of_a_job(self):
        self.assert_refused(2, "/dev/zero", "at most 16 MiB", job="/dev/zero")
        for name in "ab":
            self.write(name, ";" * (9 << 20))
        keys = "".join(f"k{n} = 1\n" for n in range(1001))
        for text, phrase in [
            ("[job]\ninclude = a, b\n", "at most 16 MiB"),
            ("".join(f"[module m{n}]\n" for n in range(10001)), ":10001: a job may have 10000 sec"),
            ("[job]\n" + keys, ":1002: a job may have"),
            ("".join(f"[module m{n}]\n{keys[:-10]}" for n in range(101)), ":100102: a job may"),
            (READER.replace("in.h5", "x," * 100001), "a list may have at most 100000 items"),
        ]:
            self.write("job.ini", text)
            self.assert_refused(2, phrase)

    def test_a_job_at_the_limits_runs(self):
        sections = section("source", "hgcal.generator", events=1, run=9998)
        for run in range(1, 9999):
            sections += section(
                "conditions", "hgcal.generated_conditions", run, valid=run, modules=1
            )
        self.prepare(sections, "hgcal_digis," * 99999 + "hgcal_digis")
        self.run_as_is(preexec_fn=cap)
        self.assertEqual(read_events(self.folder / "out.h5")["hgcal_digis"].counts(), [222])

    def test_conditions_files(self):
        self.prepare(COUNTER + module("select.lumis", file="x"), "lumis")
        for text in ("[" * 10**6, '{"1":' * 10**6):
            self.write("x", text)
            self.assert_refused(2, "x:1: not valid JSON: nesting too deep")
        self.write_sparse("x", 2**30 + 1)
        self.assert_refused(2, "x: larger than 1 GiB")
        conditions = pixel.CABLING + pixel.GAINS + pixel.GEOMETRY
        self.prepare(conditions + section("source", "pixel.generator"), "*")
        self.write("cpefast.bin", pixel.geometry_file(pixel.random_modules(self.random)))
        self.write("cabling.bin", pixel.cabling_file())
        self.write("feds.bin", struct.pack("<2I", 2**32 - 1, 1200))
        self.write_sparse("gain.bin", 2**40)
        self.assert_refused(2, "feds.bin: truncated", "gain.bin: larger than 1 GiB")

    def test_raw_files_that_claim_too_much(self):
        self.prepare(section("source", "pixel.raw_file", files="x"), "*")
        for header, phrase in [
            ((2**32 - 1,), "claims over 65536 fragments"),
            ((1, 1200, 2**32 - 8), "claims over 1 GiB"),
            ((1, 1200, 2**30), "the file is truncated"),
        ]:
            self.write("x", struct.pack(f"<{len(header)}I", *header) + bytes(64))
            self.assert_refused(1, "x: from event 1 on", phrase)

    def test_event_files_that_claim_too_much(self):
        for rows, paths in [
            (2**60, ["events/run", "events/lumi", "events/event"]),
            (2**28, ["products/numbers/value"]),
        ]:
            self.prepare("", "numbers", {"numbers": numbers([1])})
            with h5py.File(self.folder / "in.h5", "a") as file:
                file["products/numbers/offsets"][1] = rows
                for path in paths:
                    del file[path]
                    file.create_dataset(path, (rows,), "u4", chunks=(1024,))
            self.assert_refused(1, "in.h5", f"{paths[0]} claims {4 * rows} bytes")
            self.assert_tools_refuse(f"{paths[0]} claims")

    def test_rows_in_one_event(self):
        self.prepare("", "x", {"x": Product("my.own", np.array([0, 2**28 + 1]), {})})
        self.assert_refused(1, "in.h5", "more than 268435456 rows")

    def test_sums_that_claim_too_much(self):
        for shape, phrase in [((2**27,), "/sums/x claims"), ((2**20,) * 3, "is not an array of")]:
            self.prepare("", "numbers", {"numbers": numbers([1])})
            with h5py.File(self.folder / "in.h5", "a") as file:
                file.create_dataset("sums/x", shape, "i8", chunks=(1,) * len(shape))
            self.assert_tools_refuse(phrase)


class KindsOfProblem(JobTest):
    def prepare_modules(self, count):
        """Each has two."""
        modules = (module("probe.repeat", f"m{i}", out_numbers=f"r{i}") for i in range(count))
        self.prepare(counter(1) + "".join(modules), "r*")

    def test_as_many_as_a_file_may_name(self):
        self.prepare_modules(2048)
        self.run_as_is()

    def test_more_are_refused_before_the_work(self):
        self.prepare_modules(2049)
        self.assert_fails(1, "the job has 4098 kinds of problem, but a file may name 4096")
