"""hetreco.open"""

import re
import shutil
from unittest import mock

import awkward as ak
import h5py
import hetreco
import numpy as np
from hetreco.event_file import EventFile
from support import SOURCE, options
from support.events import Product, numbers, product, read_events, write_events
from support.package import PackageTest
from support.shards import SMALL_PARTS, ShardTest

LISTS = [[1, 2], [], [3], [4, 5, 6], []]


class OneFile(PackageTest):
    def setUp(self):
        super().setUp()
        self.samples = self.random.integers(0, 4096, (3, 16))
        digis = [
            {"id": [5, 6], "samples": self.samples[:2]},
            {},
            {},
            {},
            {"id": [7], "samples": self.samples[2:]},
        ]
        products = {"numbers": numbers(*LISTS), "digis": product("ecal.digis", digis)}
        write_events("in.h5", products, first_event=2**63)

    def test_products_are_lists_of_records(self):
        events = hetreco.open("in.h5")
        self.assertEqual(events.types, {"digis": "ecal.digis", "numbers": "probe.numbers"})
        self.assertEqual(events["numbers"].value.to_list(), LISTS)
        self.assertEqual(str(events["digis"].samples.type), "5 * var * 16 * uint16")
        self.assertEqual(ak.flatten(events["digis"].samples).to_list(), self.samples.tolist())
        self.assertEqual(events.ids[4].to_list(), {"run": 1, "lumi": 1, "event": 2**63 + 4})
        self.assertEqual(events["problems"].to_list(), [[]] * 5)
        self.assertEqual([event["numbers"].value.to_list() for event in events], LISTS)
        self.assertEqual(events[-2]["numbers"].value.to_list(), [4, 5, 6])
        self.assertIn("5 events of in.h5", repr(events))
        self.assertEqual(str(events["numbers"].value), str(LISTS))

    @mock.patch("hetreco.events._SMALL_BYTES", 0)
    def test_only_the_columns_and_rows_that_are_used_are_read(self):
        events = hetreco.open("in.h5")
        with mock.patch.object(
            EventFile, "read", autospec=True, side_effect=EventFile.read
        ) as read:
            digis = events[1:]["digis"]
            self.assertEqual(ak.num(digis).to_list(), [0, 0, 0, 1])
            self.assertEqual(ak.sum(digis.id), 7)
        reads = [call.args[1:4] for call in read.call_args_list if "offsets" not in call.args[1]]
        self.assertEqual(reads, [("products/digis/id", 2, 3)])

    @mock.patch("hetreco.events._SMALL_BYTES", 0)
    def test_a_file_that_was_written_again_is_not_mixed_with_the_old_one(self):
        waiting = hetreco.open("in.h5")["numbers"]
        write_events("in.h5", {"numbers": numbers(*LISTS[::-1])})
        with self.assertRaisesRegex(hetreco.Error, "in.h5: it has changed"):
            ak.sum(waiting.value)

    def test_mistyped_names(self):
        events = hetreco.open("in.h5")
        with self.assertRaisesRegex(KeyError, "no product 'Number'; did you mean 'numbers'"):
            events["Number"]
        with self.assertRaisesRegex(KeyError, "did you mean 'samples'"):
            events.column("digis", "sample")
        with self.assertRaisesRegex(IndexError, "5 events"):
            events[5]

    def test_what_h5py_users_write(self):
        with h5py.File("in.h5", "r+") as file:
            file.attrs["format"] = np.bytes_("hetreco-events")
            group = file["products/numbers"]
            group.attrs["type"] = np.bytes_("probe.numbers")
            group.create_dataset("big", data=np.arange(6, dtype=">f8"), compression="gzip")
            group["flag"] = np.arange(6) > 3
            group["note"] = "text"
        with self.assertWarnsRegex(UserWarning, "numbers.note is left out"):
            rows = hetreco.open("in.h5")["numbers"]
        self.assertEqual(rows[3].to_list()[-1], {"big": 5.0, "flag": 1, "value": 6})

    def test_damage_is_named(self):
        def set_offset(file):
            file["products/numbers/offsets"][2] = 5

        def make_virtual(file):
            del file["products/numbers/value"]
            layout = h5py.VirtualLayout((6,), "u4")
            layout[:] = h5py.VirtualSource("gone.h5", "value", (6,))
            file.create_virtual_dataset("products/numbers/value", layout)

        def shorten(file):
            del file["products/digis/id"]
            file["products/digis/id"] = [1]

        cases = {
            "go backwards": set_offset,
            "in other files": make_virtual,
            "digis.id must be a table of numbers with 3 rows": shorten,
            "format version 2": lambda file: file.attrs.modify("format_version", 2),
            "no event file": lambda file: file.attrs.pop("format"),
            "/events/lumi is missing": lambda file: file.pop("events/lumi"),
        }
        for cause, damage in cases.items():
            with self.subTest(cause):
                with h5py.File(shutil.copy("in.h5", "bad.h5"), "r+") as file:
                    damage(file)
                with self.assertRaisesRegex(hetreco.Error, f"bad.h5: .*{cause}"):
                    hetreco.open("bad.h5").table("numbers")

    def test_files_that_are_no_event_files(self):
        self.write("cut.h5", (self.folder / "in.h5").read_bytes()[:-100])
        self.write("a.root", b"root" + bytes(1000))
        cases = {"cut.h5": "truncated", "a.root": "from-root", "gone.h5": "no such file"}
        for name, cause in (cases | {".": "directory"}).items():
            with self.assertRaisesRegex(hetreco.Error, f"{name}: .*{cause}"):
                hetreco.open(name)
        with self.assertRaisesRegex(hetreco.Error, "listed twice"):
            hetreco.open(["in.h5", "i*.h5"])

    def test_a_later_file_must_fit_the_first(self):
        wide = numbers([1])
        wide.columns["value"] = np.array([2**40])
        write_events("wide.h5", {"numbers": wide})
        events = hetreco.open(["in.h5", "wide.h5"])
        with self.assertRaisesRegex(hetreco.Error, "wide.h5: .*1099511627776 does not fit uint32"):
            events.column("numbers", "value")
        with self.assertRaisesRegex(hetreco.Error, "wide.h5: it has no product 'digis'"):
            events["digis"]

    def test_problems_are_numbered_anew_for_files_that_differ(self):
        rows = {"code": [1], "count": [9]}
        for name, names in (("a.h5", ["m.x", "m.y"]), ("b.h5", ["m.z", "m.x"])):
            write_events(name, {"problems": Product("hetreco.problems", [0, 1], rows)})
            with h5py.File(name, "r+") as file:
                file["products/problems"].attrs["names"] = names
        events = hetreco.open("[ab].h5")
        codes = events.column("problems", "code")
        self.assertEqual([events.problem_names[code] for code in codes], ["m.y", "m.x"])


class Shards(PackageTest, ShardTest):
    def setUp(self):
        super().setUp()
        self.prepare_files(30, 0, 25)
        self.run_shards(3, "job.on_bad_event=skip", *SMALL_PARTS)

    def test_they_read_as_one_run_in_any_slices(self):
        single = self.run_single("job.on_bad_event=skip")
        events = hetreco.open("out.h5.shard*")
        self.assertGreater(len(events.files), 4)
        wanted = single["repeated"].lists("value")
        for piece in (slice(None), slice(7, 41), slice(-3, None), slice(9, 2), slice(20, 999)):
            self.assertEqual(events[piece]["repeated"].value.to_list(), wanted[piece])
        self.assertEqual(events[5:40][3:-2].ids.event.to_list(), [id[2] for id in single.ids[8:38]])
        chunks = list(events.chunks(["repeated"], max_bytes=150))
        self.assertGreater(len(chunks), len(events.files))
        self.assertEqual(
            [row for each in chunks for row in each["repeated"].value.to_list()], wanted
        )

        self.assertEqual(events.sums["spectrum"].values.tolist(), single.sums["spectrum"].tolist())
        self.assertEqual(events.sums["spectrum"].to_hist().sum(), single.sums["spectrum"].sum())
        self.assertEqual(events.skipped.to_list(), hetreco.open("single.h5").skipped.to_list())
        self.assertEqual(len(set(events.skipped.event.to_list())), 55 - len(single.ids))
        self.assertEqual(read_events(events.files[0]).provenance, events.provenance[0])

    def test_missing_unfinished_and_foreign_ones(self):
        with self.assertWarnsRegex(UserWarning, "1 of the 3 shards .* out.h5.shard1of3"):
            hetreco.open("out.h5.shard[02]of3")
        shutil.rmtree("out.h5.shard2of3")
        self.shard("2/3", "repeat.noted_value=2")
        with self.assertRaisesRegex(hetreco.Error, "shard2of3.* from different jobs"):
            hetreco.open("out.h5.shard*")
        self.shard("0/1")
        with self.assertRaisesRegex(hetreco.Error, "different divisions"):
            hetreco.open("out.h5.shard*")
        self.parts("out.h5.shard0of3")[-1].unlink()
        with self.assertRaisesRegex(hetreco.Error, "shard0of3 is unfinished"):
            hetreco.open("out.h5.shard0of3")


class Manual(PackageTest):
    def test_its_examples_run(self):
        settings = options(["out.file=pixel.h5", "events.events=12", "events.hits=300"])
        self.hetreco("run", SOURCE / "examples/pixel.ini", *settings)
        names = {"print": lambda *_: None}
        for block in re.findall(
            "```python\n(.*?)```", (SOURCE / "docs/python.md").read_text(), re.S
        ):
            exec(block, names)
        self.assertEqual(names["total"], read_events("pixel.h5")["pixel_digis"]["adc"].sum())
        self.assertGreater(read_events("bright.h5")["bright_hits"]["charge"].min(), 50000)
        self.assertEqual(read_events("links.h5").ids, [(5, 1, 11), (5, 1, 12)])
        self.assertLess(abs(read_events("central.h5")["pixel_rec_hits"]["z_global"]).max(), 10)
