"""from-root flat, and through it what all kinds share: lists of files, shards and damage."""

import shutil
from unittest import mock

import awkward as ak
import hetreco
import numpy as np
from hetreco.root import tree
from support import DATA
from support.events import read_events
from support.package import PackageTest, jagged, lists, with_ids

MAPPING = """\
; Hits of a test stand.
[ids]
event = trigger

[product lst_hits]
column.det_id = sensor      ; a double, as such trees have them
column.x = hx
column.y = 2.5
column.z = stage

[product pairs]
type = stand.pairs
column.both = hx, sensor
"""
STAND = {
    "trigger": np.array([5, 6], "i4"),
    "stage": np.array([10.0, 20.0]),
    "sensor": lists([[1, 2], [3]], "f8"),
    "hx": lists([[0.1, 0.2], [0.3]], "f8"),
}
BY_MAPPING = "from-root flat in.root --mapping map.ini -o out.h5"


class ByRule(PackageTest):
    def test_tables_are_found_as_in_nanoaod(self):
        branches = {
            "Jet": ak.zip({"pt": lists([[1, 2], []], "f4"), "is_b": ak.Array([[True, False], []])}),
            "Proton_multiRP": ak.zip({"xi": lists([[], [3]], "f4")}),
            "PSWeight": lists([[4], [5, 6]], "f8"),
            "MET_pt": np.array([7, 8], "f4"),
            "Jet_total": np.array([9, 10], "i2"),
            "genWeight": np.array([1, -1], "f4"),
            "comment": ak.Array(["a", "b"]),
        }
        self.write_tree("in.root", with_ids(branches))
        output = self.convert("flat", "in.root")
        found = {
            label: {name: each.lists(name) for name in each.columns}
            for label, each in output.products.items()
        }
        wanted = {
            "Jet": {"pt": [[1, 2], []], "is_b": [[1, 0], []]},
            "Proton_multiRP": {"xi": [[], [3]]},
            "PSWeight": {"PSWeight": [[4], [5, 6]]},
            "MET": {"pt": [[7], [8]]},
            "Jet_total": {"Jet_total": [[9], [10]]},
            "genWeight": {"genWeight": [[1], [-1]]},
        }
        self.assertEqual((found, output.ids), (wanted, [(7, 3, 1), (7, 3, 2)]))
        self.assertIn("cannot be read as numbers: comment", self.said)
        self.assertEqual(
            set(self.convert("flat", "in.root", "--keep", "J*,MET").products),
            {"Jet", "Jet_total", "MET"},
        )
        self.assert_refused("from-root flat in.root --keep Jets -o out.h5", "did you mean 'Jet'")

    def test_names_that_only_look_like_ids_and_counters(self):
        branches = {
            "lumi": np.array([0.5], "f4"),
            "run": np.array([3], "f4"),
            "event": np.array([-1], "i4"),
        }
        self.write_tree("in.root", branches)
        self.assert_refused("from-root flat in.root -o out.h5", "[ids]", "-1 does not fit")
        self.write("map.ini", "[ids]\nevent =\n[product a]\ncolumn.x = lumi")
        self.assertEqual(self.convert("flat", "in.root", "--mapping=map.ini").ids, [(3, 1, 1)])

        self.write_rntuple("in.root", {"nhit": np.array([7], "i4"), "hit_x": lists([[1, 2]], "f4")})
        self.assert_refused(
            "from-root flat in.root -o out.h5", "'nhit' is not the length of 'hit_x'"
        )

    def test_branches_that_only_a_later_file_has_are_named(self):
        self.write_tree("a.root", with_ids({"HLT_Old": np.array([True])}))
        self.write_tree(
            "b.root", with_ids({"HLT_Old": np.array([True]), "HLT_New": np.array([True])})
        )
        self.convert("flat", "a.root", "b.root")
        self.assertIn("the first file lacks them: HLT_New", self.said)

    def test_objects_leaf_lists_and_packed_arrays_as_root_writes_them(self):
        output = self.convert("flat", DATA / "objects.root")
        self.assertEqual(output["mu1"].lists("fCoordinates_fPt"), [[50], [51]])
        self.assertEqual(output["mu2"].lists("fCoordinates_fPt"), [[20], [21]])
        self.assertEqual(output["header"].lists("energy"), [[0.5], [1.5]])
        self.assertEqual(output["Jet"].lists("fX"), [[7], [7, 8]])
        self.assertIn("cannot be read as numbers: packed", self.said)
        self.assertIn("need a --mapping: pairs", self.said)

        self.write("map.ini", "[ids]\nrun = header.run\n[product a]\ncolumn.both = pairs")
        output = self.convert("flat", DATA / "objects.root", "--mapping", "map.ini")
        self.assertEqual(
            (output.ids[0], output["a"].lists("both")), ((9, 1, 1), [[[0, -1]], [[0, -1], [1, -1]]])
        )

    def test_an_rntuple_of_any_name_with_no_ids(self):
        for name in ("a.root", "b.root"):
            self.write_rntuple(name, {"hit": ak.zip({"x": lists([[1], [2, 3]], "f4")})}, "mine")
        output = self.convert("flat", "a.root", "b.root")
        self.assertEqual(output.ids, [(1, 1, 1), (1, 1, 2), (1, 2, 1), (1, 2, 2)])
        self.assertEqual(output["hit"].lists("x"), [[1], [2, 3]] * 2)
        self.assertIn("events are numbered", self.said)


class ByMapping(PackageTest):
    def setUp(self):
        super().setUp()
        self.write_tree("in.root", STAND, "stand")

    def test_branches_constants_and_lone_values_make_columns(self):
        saved_on_windows = "\ufeff" + MAPPING.replace("column.y", "\tcolumn.y").replace(
            "\n", " \r\n"
        )
        for text in (MAPPING, saved_on_windows, MAPPING.replace("hx", '"hx"')):
            self.write("map.ini", text)
            output = self.convert("flat", "in.root", "--mapping", "map.ini")
            hits = output["lst_hits"]
            self.assertEqual((hits.type, output.ids), ("lst.hits", [(1, 1, 5), (1, 1, 6)]))
            self.assert_same_bits(hits["det_id"], np.array([1, 2, 3], "u4"))
            self.assert_same_bits(hits["x"], np.array([0.1, 0.2, 0.3], "f4"))
            self.assertEqual(
                (hits.lists("y"), hits.lists("z")), ([[2.5, 2.5], [2.5]], [[10, 10], [20]])
            )
            self.assertEqual(output["pairs"].lists("both")[1], [[0.3, 3]])

    def test_shards_of_different_mappings_are_not_taken_for_one_file(self):
        for index, text in enumerate([MAPPING, MAPPING.replace("2.5", "3.5")]):
            self.write("map.ini", text)
            self.command(*BY_MAPPING.split(), "--shard", f"{index}/2")
        with self.assertRaisesRegex(hetreco.Error, "different jobs"):
            hetreco.open("out.h5.shard*")

    def test_mistakes_are_named(self):
        cases = {
            ("= hx\n", "= hX\n"): "the branch 'hX' is missing",
            ("= sensor ", "= hx "): "lst_hits.det_id, from hx: its value 0.1 does not fit uint32",
            (
                "column.y = 2.5\n",
                "",
            ): "map.ini: [product lst_hits]: the type lst.hits also needs column.y",
            ("column.y", "colum.y"): "unknown key 'colum.y'",
            ("column.y", "column.x"): "'map.ini' [line 8]",
            ("stand.pairs", "lst.hit"): "did you mean 'lst.hits'",
            ("[ids]", "[id]"): "expected [ids]",
            ("= trigger", "= hx"): "'hx' must hold a number, but is double[]",
        }
        for (old, new), cause in cases.items():
            with self.subTest(cause):
                self.write("map.ini", MAPPING.replace(old, new))
                self.assert_refused(BY_MAPPING, cause)
        self.write("map.ini", MAPPING.encode("utf-16"))
        self.assert_refused(BY_MAPPING, "map.ini: it is not text in UTF-8")


class Files(PackageTest):
    def write_files(self, *sizes):
        (self.folder / "in [1]").mkdir()
        self.names = [f"in [1]/run:{index}.root" for index in range(len(sizes))]
        for index, (name, size) in enumerate(zip(self.names, sizes, strict=True)):
            counts = self.random.integers(0, 5, size)
            rows = {"Hit": ak.zip({"x": jagged(self.random.random(counts.sum()), counts)})}
            self.write_tree(name, with_ids(rows, first_event=1000 * index), step=7)

    def test_lists_and_patterns(self):
        self.write_files(3, 0, 2)
        wanted = self.convert("flat", *self.names)
        self.assertEqual([id[2] for id in wanted.ids], [0, 1, 2, 2000, 2001])
        self.write("in [1]/list.txt", "\ufeff# the first\r\n run:0.root \r\n\r\nrun:[12].root")
        self.assert_same_events(self.convert("flat", "--file-list", "in [1]/list.txt"), wanted)
        self.assert_same_events(self.convert("flat", "*/run*.root", "--compression=gzip"), wanted)
        self.assert_refused(
            "from-root flat */*.root */*2.root -o out.h5", "run:2.root is listed twice"
        )

    def test_shards_by_files_and_by_events_merge_to_the_whole(self):
        self.write_files(20, 0, 9)
        self.convert("flat", *self.names)
        for count in (2, 3, 5):
            for index in range(count):
                self.command(
                    "from-root", "flat", *self.names, "-o", count, "--shard", f"{index}/{count}"
                )
            self.hetreco("merge", "-o", "merged.h5", *self.folder.glob(f"{count}.shard*"))
            self.hetreco("compare", "out.h5", "merged.h5")
            self.assertEqual(len(hetreco.open(f"{count}.shard*")), 29)
        self.command("from-root", "flat", *self.names[::-1], "-o", "2", "--shard", "1/2")
        done = self.hetreco("merge", "-o", "merged.h5", "2.shard0of2", "2.shard1of2", status=2)
        self.assertIn("is foreign", done.stderr)

    def test_a_missing_file_fails_its_own_shard_alone(self):
        self.write_files(2)
        shutil.copy(self.names[0], "a.root")
        self.command("from-root", "flat", "a.root", "gone.root", "-o", "s", "--shard", "0/2")
        self.assert_refused(
            "from-root flat a.root gone.root -o s --shard 1/2", "gone.root", "No such"
        )

    def test_chunks_follow_the_bytes_where_events_are_uneven(self):
        counts = np.array([0] * 2000 + [1000] * 40)
        rows = {"Hit": ak.zip({"x": jagged(self.random.random(counts.sum()), counts)})}
        self.write_tree("in.root", with_ids(rows), step=20)
        with (
            mock.patch.object(tree, "CHUNK_BYTES", 40000),
            tree.open_tree("in.root", ["Events"]) as opened,
        ):
            sizes = [
                len(chunk.values("Hit_x")) for chunk in opened.chunks(["Hit_x"], range(2040), 0)
            ]
            self.assertEqual(self.convert("flat", "in.root")["Hit"].counts(), counts.tolist())
        self.assertEqual(sum(sizes), 40000)
        self.assertLess(8 * max(sizes), 2 * 40000)

    def test_damaged_files_are_named_and_the_old_output_stays(self):
        counts = np.full(50, 100)
        self.write_tree("in.root", with_ids({"Hit_x": jagged(np.arange(5000), counts)}))
        self.convert("flat", "in.root")
        whole = (self.folder / "in.root").read_bytes()
        middle = whole.rindex(b"ZL\x08") + 100
        cases = [
            (b"", "cannot read it as a ROOT file"),
            (b"a,b\n" * 200, "cannot read it as a ROOT file"),
            (whole[: middle + 100], "it is cut short"),
            (whole[:middle] + bytes(50) + whole[middle + 50 :], "cannot read the branch 'Hit_x'"),
        ]
        for content, cause in cases:
            with self.subTest(cause):
                self.write("bad.root", content)
                self.assert_refused(
                    "from-root flat in.root bad.root -o out.h5", f"bad.root: {cause}"
                )
        self.write_tree("bad.root", with_ids({"Hit_y": jagged(np.arange(5000), counts)}))
        self.assert_refused(
            "from-root flat in.root bad.root -o out.h5", "bad.root", "'Hit_x' is missing"
        )
        self.assert_refused("from-root flat in.root --tree t -o out.h5", "no tree 't'", "Events")
        self.assertEqual(len(read_events("out.h5").ids), 50)

    def test_no_slip_overwrites_a_root_file(self):
        self.write_files(1, 1)
        for name, copy in zip(self.names, ("a.root", "b.root"), strict=True):
            shutil.copy(name, copy)
        self.assert_refused("from-root flat -o a.root b.root", "a.root exists, and is another kind")
        self.assert_refused("from-root flat a.root -o a.root", "is also an input")
        self.assert_refused(
            "from-root flat a.root -o no/out.h5", "cannot write no/out.h5", status=1
        )
