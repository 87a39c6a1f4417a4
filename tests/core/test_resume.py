"""A shard's parts, and --resume. tests/cluster/test_kills.py kills it at random."""

import os
import resource
import shutil
import signal

import h5py
from support import module, section
from support.events import read_events
from support.shards import SMALL_PARTS, ShardTest, counter, wait_for

SECOND_OUTPUT = section("output", "hdf5.writer", "second", file="second.h5", keep="repeated")


class Parts(ShardTest):
    def test_their_size_is_bounded(self):
        self.prepare_counter(30000)
        self.run_single()
        self.shard("0/1", "job.part_size=200K", "job.batch_events=64")
        sizes = [part.stat().st_size for part in self.parts()]
        self.assertGreater(len(sizes), 5)
        self.assertLess(max(sizes), 240 << 10)  # with HDF5's own
        self.assertGreater(min(sizes[:-1]), 180 << 10)
        self.assert_merges_to_single()

    def test_their_duration_is_bounded(self):
        self.prepare_files(12)
        self.shard("0/1", "job.part_seconds=0", "job.batch_events=4")
        self.assertEqual([len(read_events(part).ids) for part in self.parts()], [4, 4, 4])

    def test_memory_does_not_grow_with_them(self):
        self.environment["ASAN_OPTIONS"] = "quarantine_size_mb=0:intercept_tls_get_addr=0"
        # With more threads, ThreadSanitizer's own peak varies by 20 MB from run to run.
        settings = ["job.threads=1", "job.part_seconds=0", "job.batch_events=40000"]
        peaks = []
        for parts in (4, 24):
            self.prepare_counter(1 + (parts - 1) * 40000)
            self.remove_shards()
            process = self.start("0/1", *settings)
            peaks.append(os.wait4(process.pid, 0)[2].ru_maxrss)
            self.assertEqual(len(self.parts()), parts)
        self.assertLess(peaks[1], peaks[0] + 12 * 1024)

    def test_a_failure_keeps_the_parts_before_it(self):
        self.prepare_files(8, 5000)
        self.run_single()
        limit = (40000, 40000)
        stderr = self.shard(
            "0/1",
            "job.part_seconds=0",
            status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
        )
        self.assertIn("File too large", stderr)
        names = sorted(path.name for path in self.shards()[0].iterdir())
        self.assertEqual(names, ["checkpoint0000", "part0000.h5", "share"])
        self.resume("0/1")
        self.assert_merges_to_single()


class Resume(ShardTest):
    def cut_back(self, kept):
        """Leaves the shards as if they had been killed after so many parts."""
        for folder in self.shards("*"):
            for pattern in ("part*", "checkpoint*"):
                for path in sorted(folder.glob(pattern))[kept:]:
                    path.unlink()

    def begin(self, which="0/1", more=""):
        self.prepare_files(20, 20, more=more)
        self.shard(which, *SMALL_PARTS)
        self.cut_back(2)

    def assert_refuses(self, *phrases, settings=(), which="0/1", status=2):
        before = self.snapshot()
        stderr = self.resume(which, *settings, status=status)
        for phrase in phrases:
            self.assertIn(phrase, stderr)
        self.assertEqual(self.snapshot(), before)

    def test_it_goes_on_after_the_last_part(self):
        self.prepare_files(40, 40, more=SECOND_OUTPUT)
        self.run_single("second.file=wanted.h5")
        for count in (2, 3):
            self.remove_shards()
            self.run_shards(count, *SMALL_PARTS)
            self.cut_back(1)
            kept = self.snapshot()
            for index in range(count):
                stderr = self.resume(f"{index}/{count}", "job.threads=3", "job.backend=cpu")
                self.assertIn("after the 1 that it had", stderr)
            self.assertLessEqual(kept.items(), self.snapshot().items())
            self.assert_merges_to_single()
            self.hetreco("merge", "-o", "second.h5", *self.shards("second.h5"))
            self.hetreco("compare", "wanted.h5", "second.h5")

    def test_a_signal_ends_the_part_in_hand(self):
        self.prepare_counter(10**12)
        process = self.start("0/1", "job.part_size=100K")
        wait_for(self.parts)
        process.terminate()
        self.assertEqual(process.wait(), 128 + signal.SIGTERM)
        stderr = process.stderr.read()
        ids = self.ids_of(self.shards()[0])
        self.assertIn(f"{len(ids)} events in", stderr)
        self.assertIn(f"--resume goes on after the {len(self.parts())} parts", stderr)
        self.assertEqual([id[2] for id in ids], list(range(1, len(ids) + 1)))
        self.assertEqual(list(self.folder.rglob("*.tmp")) + list(self.folder.rglob("*last*")), [])

    def test_on_a_finished_shard_it_does_nothing(self):
        self.prepare_files(5, 5)
        flags = ["--resume", "--report", "report.json"]
        self.shard("1/2", flags=flags)
        before = self.snapshot()
        self.assertIn("shard1of2 is finished", self.shard("1/2", "job.backend=gpu", flags=flags))
        self.assertEqual(self.snapshot(), before)

    def test_without_it_parts_are_not_replaced(self):
        self.begin()
        self.assertIn("go on with --resume, or delete it", self.shard("0/1", status=2))

    def test_a_part_that_was_recorded_but_not_yet_named(self):
        self.begin(more=SECOND_OUTPUT)
        self.run_single()
        heading = (self.shards()[0] / "checkpoint0001").read_text().splitlines()[0]
        token = int(heading.split("token ")[1].split(",")[0], 16)
        late = self.parts("second.h5.shard*")[1]
        late.rename(late.with_name(f"new0001.{token:08x}.tmp"))
        late.with_name("new0002.0badf00d.tmp").write_text("of a part that never came to count")
        self.resume("0/1")
        self.assertTrue(late.exists())
        self.assertEqual(list(self.folder.rglob("*.tmp")), [])
        self.assert_merges_to_single()

    def test_a_changed_job_is_refused(self):
        self.begin()
        for setting, phrase in {
            "repeat.noted_value=2": "noted_value = 1', and now has 'repeat.noted_value = 2'",
            "out.keep=repeated": "out.keep",
            "job.on_bad_event=skip": "job.on_bad_event",
            "job.max_events=30": "job.max_events",
            "events.files=in/01.h5, in/00.h5": "events.files",
        }.items():
            self.assert_refuses("cannot resume", "out.h5.shard0of1", phrase, settings=[setting])

    def test_a_changed_file_of_a_module_is_refused(self):
        self.write("list.txt", "1-5\n")
        self.begin(more="select = chosen\n" + module("select.events", "chosen", file="list.txt"))
        self.write("list.txt", "1-6\n")
        self.assert_refuses("chosen.file = list.txt: 4 bytes")

    def test_a_changed_input_is_refused(self):
        for which in ("1/2", "0/3"):
            self.remove_shards()
            self.begin(which)
            status = self.inputs[1].stat()
            os.utime(self.inputs[1], ns=(0, status.st_mtime_ns + 1))
            self.assert_refuses("in/01.h5 has been modified", which=which)
            with h5py.File(self.inputs[1], "r+") as file:
                file["products/numbers/value"][0] += 1
            os.utime(self.inputs[1], ns=(0, status.st_mtime_ns))
            self.assert_refuses(f"01.h5: {status.st_size} bytes, checksum", which=which)

    def test_other_events_are_refused_even_if_the_files_seem_the_same(self):
        self.prepare_files(50000)
        self.shard("0/1", "job.part_size=1M", "job.batch_events=100")
        self.cut_back(1)
        status = self.inputs[0].stat()
        with h5py.File(self.inputs[0], "r+") as file:
            file["events/lumi"][5000] = 2  # between the blocks that are sampled
        os.utime(self.inputs[0], ns=(0, status.st_mtime_ns))
        self.assert_refuses("do not give the events that they gave before", status=1)

    def test_a_copy_in_another_place_is_the_same_job(self):
        self.begin()
        self.run_single()
        original, self.folder = self.folder, self.folder / "copy"
        shutil.copytree(original, self.folder, copy_function=shutil.copy)
        self.resume("0/1")
        self.assert_merges_to_single()

    def test_any_path_to_the_job_file_is_the_same_job(self):
        self.prepare_files(5, 5)
        (self.folder / "link").symlink_to(self.folder)
        self.write(
            "job.ini", (self.folder / "job.ini").read_text().replace("in/", f"{self.folder}/in/")
        )
        self.shard("0/2")
        for job in (f"{self.folder}/link/job.ini", f"{self.folder}/./job.ini"):
            self.assertIn("finished already", self.resume("0/2", job=job))
        self.assertIn("finished already", self.resume("0/2", "events.files=./in/*.h5"))

    def test_damage_to_the_shard_is_refused(self):
        self.begin(more=SECOND_OUTPUT)
        part, checkpoint = self.parts()[0], self.shards()[0] / "checkpoint0001"
        for path, content, phrase in (
            (part, None, "part0000.h5 is missing"),
            (part, b"short", "has changed in size"),
            (checkpoint, None, "has parts that no checkpoint records"),
            (checkpoint, b"", "checkpoint0001 is damaged"),
            (checkpoint, b"events 1, ids\xff\n", "checkpoint0001 is damaged"),
            (checkpoint, checkpoint.read_bytes()[:150], "cannot resume"),
        ):
            whole = path.read_bytes()
            path.unlink()
            if content is not None:
                path.write_bytes(content)
            self.assert_refuses(phrase)
            path.write_bytes(whole)

    def test_a_copy_that_has_been_overtaken_gives_way(self):
        self.prepare_counter(10**12)
        slow = self.start("0/1", "job.batch_events=1", "job.threads=1")
        wait_for(lambda: list(self.folder.rglob("*.tmp")))
        slow.send_signal(signal.SIGSTOP)
        quick = self.start("0/1", "job.part_size=100K")
        wait_for(self.parts)
        quick.terminate()
        self.assertEqual(quick.wait(), 128 + signal.SIGTERM)
        before = {path: stamp for path, stamp in self.snapshot().items() if path.suffix != ".tmp"}
        slow.terminate()
        slow.send_signal(signal.SIGCONT)
        self.assertEqual(slow.wait(), 1)
        self.assertIn("another process has written part 0", slow.stderr.read())
        self.assertEqual(self.snapshot(), before)


class ConditionsInAFolder(ShardTest):
    def write_table(self, path, scale):
        with h5py.File(self.write(path, ""), "w") as file:
            file["pairs"], file.attrs["scale"] = [[1, 2]], scale

    def test_only_the_files_that_were_read_count(self):
        self.write_table("table.h5", 1)
        conditions = section("conditions", "probe.table", file=".", member="table.h5")
        self.prepare(counter(4) + conditions + module("probe.show_table"), "shown")
        self.run_single()
        self.shard("0/1", "job.part_seconds=0", "job.batch_events=1")
        for pattern in ("part*", "checkpoint*"):
            for path in sorted(self.shards()[0].glob(pattern))[2:]:
                path.unlink()
        (self.folder / "moved").mkdir()
        shutil.copy(self.folder / "table.h5", self.folder / "moved")
        self.write_table("table.h5", 2)
        self.assertIn("table.h5 has changed", self.resume("0/1", status=2))
        submit = ["submit", "job.ini", "--to=slurm", "--shards=1", "--dry-run"]
        self.assertIn("table.file/table.h5 has changed", self.hetreco(*submit, status=2).stderr)
        self.resume("0/1", "table.file=moved/.")
        self.assertIn("crc32.table.file/table.h5", self.assert_merges_to_single().provenance)
