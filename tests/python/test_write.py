"""hetreco.write and hetreco.Writer"""

import os

import awkward as ak
import hetreco
import numpy as np
from support import READER, WRITER, module
from support.events import read_events
from support.package import PackageTest, jagged


class Write(PackageTest):
    def test_a_job_reads_plain_lists_under_their_usual_label(self):
        digis = [[{"id": 1, "samples": [0] * 4 + [100] + [0] * 11}], []]
        hetreco.write("in.h5", {"ecal_digis": digis}, ids={"run": 5, "event": [10, 2**63 - 1]})
        self.assertEqual(read_events("in.h5")["ecal_digis"]["samples"].dtype, "u2")
        self.write("job.ini", READER + module("ecal.weights") + WRITER.format(keep="ecal_uncalib"))
        output = self.run_job()
        self.assertNotIn("warning", self.stderr)
        self.assertEqual(output.ids, [(5, 1, 10), (5, 1, 2**63 - 1)])
        self.assertAlmostEqual(output["ecal_uncalib"]["amplitude"][0], 261.041, places=3)

    def test_types_come_from_the_argument_the_array_or_the_label(self):
        rows = {"is_dup": [[True, False], []]}
        products = {"lst_pt3_dup": rows, "mine": rows, "given": rows, "one": {"x": [0.5, 1.5]}}
        hetreco.write("a.h5", products, types={"given": "strips.flags"})
        events = hetreco.open("a.h5")
        wanted = {"lst_pt3_dup": "lst.dup_flags", "mine": "user.table", "given": "strips.flags"}
        self.assertEqual(events.types, wanted | {"one": "user.table"})
        self.assertEqual(events["one"].x.to_list(), [[0.5], [1.5]])

        flags = events[:1]["given"]
        hetreco.write("b.h5", {"chosen": flags[flags.is_dup > 0]}, ids=events[:1].ids)
        chosen = read_events("b.h5")["chosen"]
        self.assertEqual((chosen.type, chosen.lists("is_dup")), ("strips.flags", [[1]]))

    def test_pieces_of_any_size_make_the_same_file(self):
        counts = self.random.integers(0, 3000, 100)
        rows = {"x": jagged(self.random.random(counts.sum()), counts)}
        rows["pair"] = jagged(self.random.integers(0, 99, (counts.sum(), 2), "i2"), counts)
        array = ak.zip(rows, depth_limit=2)
        hetreco.write("whole.h5", {"rows": array}, compression="gzip")
        with hetreco.Writer("pieces.h5") as writer:
            for piece in (slice(0, 0), slice(0, 1), slice(1, 60), slice(60, 60), slice(60, 100)):
                writer.append({"rows": array[piece]})
            self.assertFalse(os.path.exists("pieces.h5"))
        self.hetreco("compare", "whole.h5", "pieces.h5")
        self.assert_same_bits(
            read_events("pieces.h5")["rows"]["pair"], ak.flatten(rows["pair"]).to_numpy()
        )

    def test_what_cannot_be_held_is_refused_and_the_old_file_stays(self):
        hetreco.write("out.h5", {"old": {"x": [[1]]}})
        labels = {"particle": [[1]]}
        cases = {
            "-1 does not fit uint32": {"lst_hit_links": labels | {"hit": [[-1]]}},
            "0.5 does not fit uint32": {"lst_hit_links": labels | {"hit": [[0.5]]}},
            "nan does not fit uint32": {"lst_hit_links": labels | {"hit": [[np.nan]]}},
            "1e\\+60 does not fit float32": {
                "lst_hits": dict.fromkeys("xyz", [[1e60]]) | {"det_id": [[1]]}
            },
            "needs the column 'hit'; is it 'hits'": {"lst_hit_links": labels | {"hits": [[1]]}},
            "must have 16 values, not 2": {"ecal_digis": {"id": [[1]], "samples": [[[1, 2]]]}},
            "'x' and 'y' differ in their numbers of rows": {"a": {"x": [[1]], "y": [[1, 2]]}},
            "'a' has 1 events, but 'b' has 2": {"a": {"x": [[1]]}, "b": {"x": [[1], []]}},
            "ak.fill_none": {"a": {"x": [[1, None]]}},
            "no table of numbers": {"a": {"x": [[[1], [2, 3]]]}},
            "column 'x'.* number": {"a": {"x": [["text"]]}},
            "has no columns": {"a": [[1, 2]]},
            "label 'a/b' must be": {"a/b": {"x": [[1]]}},
            "no list for each event": {"a": ak.Array([{"x": 1}], with_name="my.rows")},
            "did you mean 'lst.hits'": {"a": ak.Array([[{"x": 1}]], with_name="lst.hit")},
            "for what jobs record": {"problems": {"code": [[1]], "count": [[1]]}},
            "called 'offsets'": {"a": {"offsets": [[1]]}},
        }
        for cause, products in cases.items():
            with self.subTest(cause), self.assertRaisesRegex(hetreco.Error, f"out.h5: .*{cause}"):
                hetreco.write("out.h5", products)
        with self.assertRaisesRegex(hetreco.Error, "id 'run'.*-1 does not fit"):
            hetreco.write("out.h5", {"a": {"x": [[1]]}}, ids={"run": -1})
        with self.assertRaisesRegex(hetreco.Error, "give the ids by name"):
            hetreco.write("out.h5", {"a": {"x": [[1]]}}, ids=[5])
        with self.assertRaisesRegex(hetreco.Error, "'b' has a type, but is no product"):
            hetreco.write("out.h5", {"a": {"x": [[1]]}}, types={"b": "my.type"})
        self.assertEqual(os.listdir(), ["out.h5"])
        self.assertEqual(list(hetreco.open("out.h5").types), ["old"])

    def test_a_refused_piece_leaves_the_others_whole(self):
        with hetreco.Writer("out.h5") as writer:
            writer.append({"a": {"x": [[1]]}, "b": {"y": [[2]]}})
            for products in ({"a": {"x": [[3]]}}, {"a": {"x": [[3]]}, "b": {"y": [[0.5]]}}):
                with self.assertRaisesRegex(hetreco.Error, "product 'b'"):
                    writer.append(products)
            writer.append({"a": {"x": [[4]]}, "b": {"y": [[]]}})
        written = read_events("out.h5")
        self.assertEqual((written["a"].lists("x"), written.ids[1]), ([[1], [4]], (1, 1, 2)))

    def test_no_events(self):
        hetreco.write("out.h5", {"ecal_digis": {"id": [], "samples": []}})
        self.assertEqual(read_events("out.h5")["ecal_digis"]["samples"].shape, (0, 16))
        self.assertIn("0 events", self.hetreco("inspect", "out.h5").stdout)
