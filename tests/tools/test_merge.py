"""hetreco merge. The tests of shards hold its result against a single run's, too."""

import json
import resource
import shutil

import h5py
from support import DISTANT, section
from support.events import read_events
from support.shards import SMALL_PARTS, ShardTest


class Result(ShardTest):
    def test_the_order_and_the_form_of_the_operands_do_not_matter(self):
        self.prepare_files(20, 20, 20)
        single = self.run_single("job.on_bad_event=skip")
        self.run_shards(3, "job.on_bad_event=skip", *SMALL_PARTS)
        first, second, third = self.shards()
        self.hetreco("merge", f"{third}/", *self.parts(second.name)[::-1], first, "--output=m.h5")
        self.assert_is_single("m.h5")
        self.assertGreater(single.sums["spectrum"].sum(), 0)
        with (
            h5py.File(self.folder / "m.h5") as ours,
            h5py.File(self.folder / "single.h5") as theirs,
        ):
            self.assertGreater(len(ours["skipped/event"]), 0)
            self.assertEqual(dict(ours.attrs), dict(theirs.attrs))
            for name, value in theirs["sums/spectrum"].attrs.items():
                self.assertEqual(list(ours["sums/spectrum"].attrs[name]), list(value))

    def test_problems_that_came_with_the_inputs_keep_their_names(self):
        self.prepare_files(20, 20)
        for index, path in enumerate(self.inputs):
            with h5py.File(path, "r+") as file:
                group = file.create_group("products/problems")
                group.attrs.update(type="hetreco.problems", names=[f"earlier.kind{index}"])
                group.update(offsets=[0] + [1] * 20, code=[0], count=[7])
        self.run_single()
        self.run_shards(2)
        self.assertEqual(self.assert_merges_to_single().problems[20], {"events.earlier.kind1": 7})

    def test_the_first_input_says_which_columns_there_are(self):
        self.prepare_files(5, 5)
        with h5py.File(self.inputs[1], "r+") as file:
            file["products/numbers/extra"] = file["products/numbers/value"][:]
        self.run_single()
        self.run_shards(2)
        stderr = self.hetreco("merge", "-o", "m.h5", *self.shards()).stderr
        self.assertIn(
            "part0000-last.h5: the products and columns that the first file lacks", stderr
        )
        self.assert_is_single("m.h5")

    def test_shards_from_two_folders_give_a_warning(self):
        self.prepare_files(5, 5)
        shutil.copytree(self.folder, self.folder / "other")
        self.shard("0/2")
        self.shard("1/2", job="other/job.ini")
        done = self.hetreco("merge", "-o", "m.h5", "out.h5.shard0of2", "other/out.h5.shard1of2")
        self.assertIn(f"is from a job in {self.folder}/other, but", done.stderr)

    def test_it_replaces_the_output_of_the_job_but_no_input(self):
        self.prepare_files(5, 5)
        self.run_as_is()
        self.run_shards(2)
        self.assertNotIn("warning", self.hetreco("merge", "-o", "out.h5", *self.shards()).stderr)
        for path in self.inputs:
            refusal = self.hetreco("merge", "-o", path, *self.shards(), status=2)
            self.assertIn("is an input of the shards' job", refusal.stderr)
            self.assertEqual(len(read_events(path).ids), 5)

    def test_it_is_compressed_as_the_shards_are(self):
        self.prepare_files(0, 50)
        self.run_single()
        self.run_shards(2, "out.compression=gzip", "out.compression_level=4")
        self.assert_merges_to_single()
        with h5py.File(self.folder / "merged.h5") as file:
            self.assertEqual(file["products/repeated/value"].compression_opts, 4)

    def test_the_times_of_the_parts_add_up_to_the_reports_and_the_merged_files(self):
        self.prepare_files(40, 40)
        reported = 0
        for shard in ("0/2", "1/2"):
            self.shard(shard, *SMALL_PARTS, flags=["--report", "report.json"])
            report = json.loads((self.folder / "report.json").read_text())
            reported += report["steps"]["events"]["seconds"]
        self.hetreco("merge", "-o", "out.h5", *self.shards())
        paths = [self.folder / "out.h5", *self.parts()]
        merged, *parts = (int(read_events(p).provenance["microseconds.events"]) for p in paths)
        self.assertGreater(len(parts), 4)
        self.assertEqual(merged, sum(parts))
        self.assertGreater(merged, 0)
        self.assertAlmostEqual(merged, 1e6 * reported, delta=len(parts))

    def test_the_provenance_has_each_shards_hardware(self):
        self.prepare_files(20, 20)
        self.shard("0/2", *DISTANT)
        self.shard("1/2", *SMALL_PARTS)
        folder = self.shards()[1]
        for path in sorted(folder.glob("part*"))[1:] + sorted(folder.glob("checkpoint*"))[1:]:
            path.unlink()
        self.resume("1/2", *DISTANT)
        self.hetreco("merge", "-o", "out.h5", *self.shards())
        facts = read_events(self.folder / "out.h5").provenance
        backends = {
            key: facts[key].split(";")[0] for key in facts if key.startswith(("shard", "part"))
        }
        wanted = {"shard0of2": "distant", "shard1of2": "cpu", "shard1of2.part0001": "distant"}
        self.assertEqual(backends, {key: f"backend = {name}" for key, name in wanted.items()})
        self.assertEqual(facts["backend"], "several")
        self.assertIn(f"processor = {facts['processor']}", facts["shard0of2"])

        self.write("again.ini", self.hetreco("inspect", "out.h5", "--job").stdout)
        self.run_as_is("out.file=single.h5", job="again.ini")
        self.assert_is_single("out.h5")


class Refusals(ShardTest):
    def setUp(self):
        super().setUp()
        self.prepare_counter(120, section("output", "hdf5.writer", "two", file="two.h5", keep="*"))
        self.run_shards(4, *SMALL_PARTS)
        self.all = [shard.name for shard in self.shards()]

    def assert_refuses(self, operands, *phrases, output="m.h5", status=2, **keywords):
        before = self.snapshot()
        stderr = self.hetreco("merge", "-o", output, *operands, status=status, **keywords).stderr
        for phrase in phrases:
            self.assertIn(phrase, stderr)
        self.assertEqual(stderr.count("error"), len(phrases), stderr)
        self.assertEqual(self.snapshot(), before)

    def test_missing(self):
        self.write("m.h5", "an older file")
        self.assert_refuses(self.all[1:3], "shard0of4 is missing", "shard3of4 is missing")
        self.assert_refuses(self.all[::3], "shard1of4 to shard2of4 are missing")
        self.assert_refuses([*self.all, "none.shard*"], "none.shard*: No such file")
        self.parts(self.all[1])[0].unlink()
        self.parts(self.all[2])[1].unlink()
        self.assert_refuses(self.all, "part 0 of shard1of4 is missing", "part 1 of shard2of4 is")

    def test_repeated(self):
        copy = shutil.copy(self.parts(self.all[2])[0], self.folder / "copy.h5")
        self.assert_refuses([*self.all, copy], f"shard2of4 is repeated: {copy} and {self.all[2]}/")

    def test_unfinished(self):
        for name in self.all[1::2]:
            self.parts(name)[-1].unlink()
        self.assert_refuses(self.all, "shard1of4 is unfinished", "shard3of4 is unfinished")
        for part in self.parts(self.all[0]):
            part.unlink()
        self.assert_refuses(self.all, "out.h5.shard0of4: the shard is unfinished: it has no part")

    def test_foreign(self):
        elsewhere = ["out.file=x.h5", "two.file=y.h5"]
        self.shard("0/4", "events.seed=2", *elsewhere)
        self.shard("0/2", *elsewhere)
        self.shard("1/4", *elsewhere, "job.part_size=1200", "job.batch_events=2")
        last = "part0000-last.h5 is foreign"
        self.assert_refuses(["x.h5.shard0of4", *self.all[1:]], f"x.h5.shard0of4/{last}: its job")
        self.assert_refuses(["x.h5.shard0of2", *self.all], f"{last}: it is from one of 2 shards")
        self.assert_refuses([*self.all, "two.h5.shard3of4/part0000.h5"], "from the output 'two'")
        shutil.copy(self.parts("x.h5.shard1of4")[0], self.parts(self.all[1])[0])
        self.assert_refuses(self.all, f"{self.all[1]}/part0001.h5 is foreign: it begins at event")

    def test_conditions_that_changed_during_the_run(self):
        for index, part in enumerate(self.parts()[-2:]):
            with h5py.File(part, "r+") as file:
                file["provenance"].attrs["crc32.gains.file"] = f"0000000{index}"
        self.assert_refuses(
            self.all, "-last.h5 was made with other conditions: its crc32.gains.file"
        )

    def test_other_files_and_damaged_ones(self):
        self.run_single()
        self.assert_refuses(["single.h5", "job.ini"], "not a part of a shard", "job.ini: cannot be")
        with h5py.File(self.parts()[-1], "r+") as file:
            del file["products/repeated/value"]
        self.assert_refuses(self.all, "-last.h5: /products/repeated/value is missing")

    def test_an_output_that_cannot_be_written(self):
        self.assert_refuses(self.all, "is also one of the parts", output=self.parts()[0])
        self.assert_refuses(self.all, "cannot write no/m.h5", output="no/m.h5", status=1)
        self.assert_refuses(self.all, "not a regular file", output=self.all[0], status=1)
        self.assert_refuses(
            self.all,
            "File too large",
            status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        )
