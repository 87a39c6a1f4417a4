"""Whichever allocation or write fails, there is no crash, no leak and no damaged output."""

import re
import shutil

from support import DISTANT, READER, SOURCE, WRITER, options, released, section, shards
from support.events import numbers, write_events
from support.sweep import CHAINS, SweepTest

OLDER = "an older output"


class PlantedFaults(SweepTest):
    def chosen_calls(self, kind, stacks):
        numbers = (n for n, stack in enumerate(stacks, 1) if stack.startswith("careless.so"))
        return [(number, number) for number in numbers]

    def found(self, fault):
        output = section("output", "careless.writer", file="out.txt", fault=fault, keep="numbers")
        self.write("job.ini", shards.counter(1) + output)
        self.write("out.txt", OLDER)
        self.remember_folder()
        kinds = "allocation", "write"
        return "".join(what for kind in kinds for what, _ in self.faults(["run", "job.ini"], kind))

    def test_are_found(self):
        self.assertEqual(self.found("none"), "")
        self.assertIn("it crashed", self.found("crashes"))
        self.assertIn("it leaked", self.found("leaks"))
        self.assertIn("it damaged out.txt", self.found("ignores_write"))
        self.assertIn("it damaged out.txt", self.found("writes_in_place"))


class ProbeTest(SweepTest):
    """A job with problems, bad events and sums, on two files."""

    def setUp(self):
        super().setUp()
        self.write("in/0.h5", "")
        write_events(self.folder / "in/0.h5", {"numbers": numbers([1, 2], [5], [], [3])})
        write_events(self.folder / "in/1.h5", {"numbers": numbers([4], [1, 1], [6], [2])}, 5)
        self.write("job.ini", shards.FILES + shards.CHAIN + shards.OUTPUT)

    def shard(self, which):
        in_parts = options(["job.part_size=1", "job.batch_events=2"])
        return "run", "job.ini", "--shard", which, "--resume", *in_parts


class Run(ProbeTest):
    def sweep_job(self, *settings, flags=()):
        self.write("out.h5", OLDER)
        self.sweep("run", "job.ini", *options(settings), *flags)

    def test_from_file_to_file(self):
        self.sweep_job("job.on_bad_event=skip")

    def test_on_threads_with_a_report_and_a_trace(self):
        flags = "--report=report.json", "--trace=trace.json"
        self.sweep_job("job.threads=3", "job.batch_events=1", flags=flags)

    def test_on_a_device(self):
        self.sweep_job(*DISTANT)

    def test_with_batches_that_do_not_fit(self):
        self.sweep_job("job.memory_limit=1K", "job.batch_events=8")

    def test_with_columns_of_several_chunks(self):
        write_events(self.folder / "in.h5", {"numbers": numbers(range(70000), range(70000))})
        self.write("job.ini", READER + WRITER.format(keep="numbers"))
        self.sweep_job()
        self.sweep_job("out.compression=gzip")

    def sweep_shard(self, which):
        """The others are done."""

        def resume_and_merge(outcome):
            if not outcome.files:
                return None
            self.hetreco(*self.shard(which))
            self.hetreco("merge", "-o", "merged.h5", *self.folder.glob("out.h5.shard*"))
            if left := list(self.folder.rglob("*.tmp")):
                return f"its next run left {left[0].name}"
            is_same = released.results(self.folder / "merged.h5") == wanted
            return None if is_same else "its next run ended with other results"

        self.run_as_is()
        wanted = released.results(self.folder / "out.h5")
        self.sweep(*self.shard(which), then=resume_and_merge)

    def test_a_shard(self):
        self.hetreco(*self.shard("1/2"))
        self.sweep_shard("0/2")

    def test_a_shard_that_resumes(self):
        for which in "0/3", "1/3", "2/3":
            self.hetreco(*self.shard(which))
        for kind in "part", "checkpoint":
            max(self.folder.glob(f"out.h5.shard1*/{kind}*")).unlink()
        self.sweep_shard("1/3")

    def test_a_shard_that_was_killed_before_it_named_a_part(self):
        self.hetreco(*self.shard("0/1"))
        (folder,) = self.folder.glob("out.h5.shard*")
        checkpoint = max(folder.glob("checkpoint*"))
        token = re.search(r"token (\w+)", checkpoint.read_text())[1]
        max(folder.glob("part*")).rename(folder / f"new{checkpoint.name[-4:]}.{token}.tmp")
        self.sweep_shard("0/1")

    def test_from_shards(self):
        for which in "0/2", "1/2":
            self.hetreco(*self.shard(which))
        self.write("job.ini", READER + WRITER.format(keep="*"))
        self.sweep_job("events.files=out.h5.shard*")


class Commands(ProbeTest):
    def test_check(self):
        self.sweep("check", "job.ini", "--list-files")
        self.sweep("check", "job.ini", "--job")

    def test_graph(self):
        self.sweep("graph", "job.ini")
        self.sweep("graph", "job.ini", "--format=dot")

    def test_bench(self):
        self.sweep("bench", "job.ini", "--seconds=0.001", "--json=report.json", is_timed=True)

    def test_validate(self):
        self.sweep("validate", "job.ini", *options(DISTANT))

    def test_list_and_describe(self):
        self.sweep("list")
        self.sweep("describe", "select", "job")

    def test_devices_and_selftest(self):
        self.sweep("devices")
        self.sweep("selftest", "ecal", "--seconds=0")

    def test_new_plugin(self):
        self.sweep("new-plugin", "strips")

    def test_submit(self):
        for system in "slurm", "htcondor":
            self.sweep("submit", "job.ini", "--shards=2", "--to", system, "--dry-run")

    def test_merge(self):
        for which in "0/2", "1/2":
            self.hetreco(*self.shard(which))
        self.write("out.h5", OLDER)
        self.sweep("merge", "-o", "out.h5", *self.folder.glob("out.h5.shard*"))

    def test_compare(self):
        def failure_as_difference(outcome):
            is_mistaken = outcome.status == 1 and "error: " in outcome.stderr
            return "it gave the status of a difference" if is_mistaken else None

        self.run_as_is()
        shutil.copy(self.folder / "out.h5", self.folder / "same.h5")
        self.run_as_is("repeat.noted_value=2", "tally.shift=1", "out.file=other.h5")
        self.sweep("compare", "out.h5", "same.h5", then=failure_as_difference)
        self.sweep("compare", "out.h5", "other.h5", status=1)

    def test_dump_and_inspect(self):
        self.run_as_is()
        self.sweep("dump", "out.h5", "repeated", "--events=1-3")
        self.sweep("dump", "out.h5", "problems", "--format=json")
        self.sweep("dump", "out.h5", "spectrum", "--format=csv")
        self.sweep("inspect", "out.h5")


class Subsystems(SweepTest):
    def test_on_generated_events(self):
        for name, settings in CHAINS.items():
            with self.subTest(name):
                self.write("out.h5", OLDER)
                settings = [*settings, "events.events=2", "out.file=out.h5"]
                self.sweep("run", SOURCE / f"examples/{name}.ini", *options(settings))

    def test_on_files_of_data_and_conditions(self):
        released.lay_out_jobs(self.folder)
        for job in sorted(set(released.JOBS) - {"generated.ini", "sharded.ini"}):
            with self.subTest(job):
                self.sweep("run", job, "--set=job.on_bad_file=stop")

    def test_with_a_report_of_rates(self):
        settings = [*CHAINS["lst"], "events.events=1", "out.file=rates.txt"]
        self.write("rates.txt", OLDER)
        self.sweep("run", SOURCE / "examples/lst_efficiency.ini", *options(settings))
