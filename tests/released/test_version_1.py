"""The job files and event files of the first release still work, and give the same results."""

import json
import re
import shutil

import h5py
import numpy as np
from support import WRITER, JobTest, released, section
from support.events import read_events


class ReleasedTest(JobTest):
    def setUp(self):
        super().setUp()
        self.old = self.folder / "old"
        released.lay_out_jobs(self.folder)
        released.lay_out_results(self.old)

    def assert_has_all_of(self, new, old):
        """Later versions may add columns, problems and the like."""
        if old.suffix != ".h5":
            self.assertEqual(new.read_text(), old.read_text())
            return
        self.assertEqual(read_events(new).problems, read_events(old).problems)
        got, wanted = released.results(new), released.results(old)
        by_code = re.compile("products/problems|skipped/code")
        kept = {path for path in wanted if not by_code.match(path)}
        self.assertEqual([path for path in released.differences(got, wanted) if path in kept], [])


class Jobs(ReleasedTest):
    def test_give_the_same_results(self):
        for job in released.JOBS:
            self.hetreco("check", job)
            self.run_as_is(job=job)
        outputs = [path for path in self.old.iterdir() if path.is_file()]
        self.assertEqual(len(outputs), 11)
        for old in outputs:
            with self.subTest(old.name):
                self.assert_has_all_of(self.folder / old.name, old)

    def test_those_in_the_provenance_which_spell_out_every_key_do_too(self):
        for old in self.old.glob("*.h5"):
            with self.subTest(old.name):
                job = self.hetreco("inspect", old, "--job").stdout
                old_folder = re.search(rf"(/\S+)/{old.name}", job)[1]
                self.write("again.ini", job.replace(old_folder, str(self.folder)))
                self.hetreco("run", "again.ini")
                self.assert_has_all_of(self.folder / old.name, old)

    def test_used_every_module_type_and_job_key_of_their_day(self):
        jobs = "".join(read_events(old).provenance["job"] for old in self.old.glob("*.h5"))
        used = set(re.findall(r"^type = (\S+)", jobs, re.MULTILINE))
        selection = (self.folder / "selection.ini").read_text()
        used |= set(re.findall(r"^(\w+) =", selection, re.MULTILINE))
        names = (released.V1 / "names.txt").read_text().split()
        self.assertGreater(len(names), 70)
        self.assertEqual(set(names) - used, set())


class EventFiles(ReleasedTest):
    def test_are_read_whole(self):
        reader = section("source", "hdf5.reader", "events", files="old/events.h5")
        copy, old = self.process(reader, "*"), read_events(self.old / "events.h5")
        self.assertEqual(self.stderr.count("warning"), 0)
        self.assertTrue(any(old.problems))
        old.problems = [{f"events.{name}": n for name, n in each.items()} for each in old.problems]
        old.sums = {}  # the reader does not carry them over
        self.assert_same_events(copy, old)

    def test_feed_the_chains(self):
        """With the checks of their types, which a plain copy does not load."""
        job = (self.folder / "generated.ini").read_text()
        job = re.sub(r"^\[(source|output) [^[]*", "", job, flags=re.MULTILINE)
        job += section("source", "hdf5.reader", "events", files="old/events.h5")
        self.write("job.ini", job + WRITER.format(keep="*"))
        again, old = self.run_job(), read_events(self.old / "events.h5")
        for label, product in old.products.items():
            self.assert_same_product(again[label], product, label)

    def test_are_inspected_dumped_and_compared(self):
        path = self.old / "events.h5"
        old = read_events(path)
        shown = self.hetreco("inspect", path).stdout
        for name in *old.products, *old.sums, "hgcal.cells", "pixel_charge_cut.too_many_clusters":
            self.assertIn(name, shown)
        rows = json.loads(self.hetreco("dump", path, "lst_tc", "--format=json").stdout)
        self.assert_same_bits(np.array([row["pt"] for row in rows], "f4"), old["lst_tc"]["pt"])

        changed = shutil.copy(path, self.folder / "changed.h5")
        self.hetreco("compare", path, changed)
        with h5py.File(changed, "r+") as file:
            file["products/lst_tc/pt"][0] *= 2
        self.assertIn("lst_tc.pt", self.hetreco("compare", path, changed, status=1).stdout)


class Shards(ReleasedTest):
    def setUp(self):
        super().setUp()
        self.shards = [shutil.move(each, self.folder) for each in self.old.glob("*.shard*")]

    def test_a_finished_one_is_read(self):
        reader = section("source", "hdf5.reader", "events", files=min(self.shards))
        copy, whole = self.process(reader, "ecal_rechits"), read_events(self.old / "sharded.h5")
        self.assert_same_product(copy["ecal_rechits"], whole["ecal_rechits"].part(0, 6))

    def test_an_unfinished_one_is_resumed_by_its_version_and_refused_by_others(self):
        self.hetreco("merge", "-o", "merged.h5", *self.shards, status=2)
        resume = "run", "sharded.ini", "--shard=1/2", "--resume"
        version = read_events(self.old / "sharded.h5").provenance["hetreco"]
        if self.hetreco("--version").stdout.split() != ["hetreco", version]:
            self.assertIn(version, self.hetreco(*resume, status=2).stderr)
            return
        self.hetreco(*resume)
        self.hetreco("merge", "-o", "merged.h5", *self.shards)
        self.assert_has_all_of(self.folder / "merged.h5", self.old / "sharded.h5")
