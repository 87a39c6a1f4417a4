"""Input files that cannot be read: on_bad_file."""

import json
import shutil

import h5py
from support import WRITER, pixel, section
from support.shards import ShardTest

SKIP = "job.on_bad_file=skip"


def spoil_a_chunk(path):
    with h5py.File(path) as file:
        values = file["products/numbers/value"].id
        start = values.get_chunk_info(values.get_num_chunks() - 1).byte_offset
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 8)


def spoil_a_header(path, name):
    with h5py.File(path) as file:
        start = h5py.h5o.get_info(file[name].id).addr
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 8)


class BadFiles(ShardTest):
    def test_a_damaged_header_does_not_pass_for_something_absent(self):
        for name in "products/numbers", "products/numbers/value":
            with self.subTest(name):
                self.prepare_files(5, 3)
                spoil_a_header(self.inputs[0], name)
                self.assertRegex(self.run_as_is(status=None).stderr, "in/00.h5: cannot .* header")
                self.assertFalse((self.folder / "out.h5").exists())
                self.assertEqual(len(self.run_job(SKIP).ids), 3)
                (self.folder / "out.h5").unlink()

    def test_one_fails_its_own_shard_by_name(self):
        self.prepare_files(5, 5, 5)
        self.inputs[1].write_bytes(self.inputs[1].read_bytes()[:-100])
        self.assertIn("in/01.h5: cannot be read as HDF5", self.shard("1/3", status=1))
        listed = "events.files=in/00.h5, in/gone.h5, in/02.h5"
        self.assertIn("in/gone.h5: cannot be read", self.shard("1/3", listed, status=1))
        self.assertEqual(self.shards(), [])
        self.shard("0/3")
        self.shard("2/3", listed)

    def test_a_repair_moves_no_border(self):
        self.prepare_files(*[500] * 6)
        self.run_single()
        whole = self.inputs[2].read_bytes()
        self.inputs[2].write_bytes(whole * 4)  # a border that went by the new size would move
        with self.inputs[2].open("r+b") as file:
            file.write(b"spoilt")
        for index, status in enumerate((0, 1, 0)):
            self.shard(f"{index}/3", status=status)
        self.inputs[2].write_bytes(whole)
        for index in range(3):
            self.resume(f"{index}/3")
        self.assert_merges_to_single()
        self.assertEqual(self.files_of_shards(), [[0, 1], [2], [3, 4, 5]])

    def test_they_are_skipped_and_listed_on_request(self):
        self.prepare_files(5, 5, 5, 5, 5)
        self.inputs[0].write_text("no HDF5")
        spoil_a_chunk(self.write_input(2, 50, compression="gzip", chunks=(10,)))
        self.inputs[3].unlink()
        self.inputs[3].symlink_to("nowhere")
        self.assertIn(
            "in/02.h5: cannot read", self.run_as_is("events.files=in/02.h5", status=1).stderr
        )
        self.run_single("events.files=in/01.h5, in/04.h5")
        bad = {str(self.inputs[index]) for index in (0, 2, 3)}

        report = self.run_with_report(SKIP)
        self.assertEqual({file["path"] for file in report["skipped_files"]}, bad)
        self.assertIn("cannot be read as HDF5", report["skipped_files"][0]["cause"])
        outputs = [self.assert_is_single("out.h5")]
        for count in (5, 6):
            self.remove_shards()
            self.run_shards(count, SKIP)
            outputs.append(self.assert_merges_to_single())
        for output in outputs:
            listed = {key for key in output.provenance if key.startswith("skipped.")}
            self.assertEqual(listed, {f"skipped.{path}" for path in bad})

    def test_the_rest_is_submitted_with_skip_after_a_failure(self):
        self.prepare_files(5, 5)
        self.inputs[1].write_text("no HDF5")
        self.run_single(SKIP)
        self.shard("0/2")
        self.shard("1/2", status=1)
        self.assertIn("finished already", self.resume("0/2", SKIP))
        self.shard("1/2", SKIP, flags=["--resume", "--report", "report.json"])
        report = json.loads((self.folder / "report.json").read_text())
        self.assertEqual([file["path"] for file in report["skipped_files"]], [str(self.inputs[1])])
        merge = self.hetreco("merge", "-o", "out.h5", *self.shards())
        self.assertIn("1 of the input files were skipped", merge.stderr)
        self.assert_is_single("out.h5")
        self.assertIn("on_bad_file = skip", self.hetreco("inspect", "out.h5", "--job").stdout)

    def test_skip_would_move_borders_that_are_counted_in_events(self):
        self.prepare_files(5, 5)
        self.shard("0/3")
        self.assertIn("'job.on_bad_file = stop'", self.resume("0/3", SKIP, status=2))

    def test_a_file_that_only_lacks_what_its_shard_began_with_is_not_lost(self):
        self.prepare_files(500, 500, 500, 500)
        with h5py.File(self.inputs[2], "r+") as file:
            file.copy("products/numbers", "products/extra")
        self.run_shards(2, SKIP, "out.keep=*")
        refusal = self.hetreco("merge", "-o", "out.h5", *self.shards(), status=2)
        self.assertIn("name the products in 'keep'", refusal.stderr)
        self.assertFalse((self.folder / "out.h5").exists())

    def test_a_job_with_no_readable_file_fails(self):
        self.prepare_files(1, 1)
        for path in self.inputs:
            shutil.copy(self.folder / "job.ini", path)
        self.assert_fails(1, "in/00.h5", "nor can any other input be read", settings=[SKIP])

    def test_a_raw_file_is_read_up_to_its_damage(self):
        whole = pixel.raw_file([[(1200, [n] * 8)] for n in range(3)])
        self.write("a.bin", whole[:-4])
        self.write("c.bin", whole)
        source = section("source", "pixel.raw_file", "events", files="a.bin, b.bin, c.bin")
        self.write("job.ini", source + WRITER.format(keep="pixel_fed*"))
        output = self.run_job(SKIP)
        self.assertEqual([id[1:] for id in output.ids], [(1, 1), (1, 2), (3, 1), (3, 2), (3, 3)])
        words = output["pixel_fed_words"].lists("word")
        self.assertEqual(words[:2], words[2:4])
        self.assertIn("from event 3 on", output.provenance[f"skipped.{self.folder}/a.bin"])
        self.assertIn("No such file", output.provenance[f"skipped.{self.folder}/b.bin"])
