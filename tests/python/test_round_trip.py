"""to-root, and back."""

import h5py
import hetreco
import numpy as np
import uproot
from support import SOURCE, options
from support.events import Product, write_events
from support.package import PackageTest, lists
from support.shards import SMALL_PARTS, ShardTest

SMALL_JOBS = {
    "pixel": ["events.hits=200"],
    "hgcal": ["detector.modules=3", "out.keep=*, hgcal.cells, hgcal.modules"],
    "ecal": ["events.crystals=50"],
    "lst_efficiency": ["events.pileup=2", "out.type=hdf5.writer"],
}


class RoundTrip(PackageTest, ShardTest):
    def assert_comes_back(self, *names, compare_with=None, flags=()):
        self.command("to-root", *names, "-o", "out.root", *flags)
        self.command("from-root", "flat", "out.root", "-o", "back.h5")
        self.assert_same_files(compare_with or names[0], "back.h5")

    def assert_same_files(self, first, second):
        self.hetreco("compare", first, second)
        ours, back = hetreco.open(first), hetreco.open(second)
        self.assertEqual(back.types, ours.types)
        for label in ours.types:
            self.assertEqual(back.dtypes(label), ours.dtypes(label))
        self.assertEqual(repr(back.sums), repr(ours.sums))
        self.assertEqual(back.skipped.to_list(), ours.skipped.to_list())
        for name, table in ours.conditions.items():
            self.assertEqual(
                (back.conditions[name].type, back.conditions[name].to_list()),
                (table.type, table.to_list()),
            )

    def test_every_product_of_every_chain(self):
        for name, settings in SMALL_JOBS.items():
            with self.subTest(name):
                common = ["out.file=a.h5", "out.keep=*", "events.events=3"]
                self.hetreco("run", SOURCE / f"examples/{name}.ini", *options(common + settings))
                self.assert_comes_back("a.h5")

    def test_every_bit_of_every_dtype(self):
        noise = self.random.bytes(8 * 600)
        codes = [f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)] + ["f4", "f8"]
        columns = {code: np.frombuffer(noise, code)[:200].copy() for code in codes}
        columns["f4"][:4] = np.array([0x7FA00001, 0xFFC00000, 0x80000000, 1], "u4").view("f4")
        columns |= {
            f"wide-{code}-": np.frombuffer(noise, code)[:600].reshape(-1, 3) for code in codes
        }
        offsets = np.array([0, 0, 150, 200], "u8")
        products = {
            "my-rows": Product("my.type", offsets, columns),
            "bare": Product("my.bare", offsets, {}),
        }
        write_events("a.h5", products, ids=[(2**32 - 1, 0, 2**64 - 1 - n) for n in range(3)])
        for compression in ("zstd", "zlib", "lz4", "lzma", "none"):
            self.assert_comes_back("a.h5", flags=["--compression", compression])

    def test_the_tables_are_as_in_nanoaod(self):
        tracks = {"eta": [[0.5], []], "hits": [[[1, 2]], []], "charge": lists([[-1], []], "i1")}
        hetreco.write("a.h5", {"my_tracks": tracks, "other": {"x": [1, 2]}})
        self.command("to-root", "a.h5", "-o", "out.root", "--keep", "my_*")
        with uproot.open("out.root") as file:
            self.assertEqual(file.classname_of("Events"), "TTree")
            titles = [branch.title for branch in file["Events"].branches]
        wanted = """run/i luminosityBlock/i event/l nMyTracks/I MyTracks_charge[nMyTracks]/S
            MyTracks_eta[nMyTracks]/D MyTracks_hits0[nMyTracks]/L MyTracks_hits1[nMyTracks]/L
            nProblems/I Problems_code[nProblems]/i Problems_count[nProblems]/i"""
        self.assertEqual(titles, wanted.split())

    def test_shards_with_sums_problems_and_skipped_events(self):
        self.prepare_files(30, 25)
        self.run_shards(2, "job.on_bad_event=skip", *SMALL_PARTS)
        single = self.run_single("job.on_bad_event=skip")
        self.assertTrue(any(single.problems) and len(single.ids) < 55)
        self.assert_comes_back("out.h5.shard*", compare_with="single.h5")
        with uproot.open("out.root") as file:
            self.assertEqual(
                file["histograms/spectrum"].values().tolist(), single.sums["spectrum"].tolist()
            )

        for index, shard in enumerate(self.shards()):
            self.command("to-root", shard, "-o", f"part{index}.root")
        for index in range(3):
            self.command(
                "from-root", "flat", "part?.root", "-o", "again.h5", "--shard", f"{index}/3"
            )
        self.hetreco("merge", "-o", "merged.h5", *self.shards("again.h5"))
        self.assert_same_files("single.h5", "merged.h5")

    def test_tables_that_hadd_has_joined_must_be_copies(self):
        hetreco.write("a.h5", {"a": {"x": [[1]]}})
        with h5py.File("a.h5", "r+") as file:
            file["conditions/my.table/u"] = np.array([5, 6], "i4")
        self.command("to-root", "a.h5", "-o", "out.root")
        for values, status in (([5, 6, 5, 6], 0), ([5, 6, 5, 7], 2)):
            with uproot.update("out.root") as file:
                file.mktree("conditions/my_table", {"u": "i4"}).extend(
                    {"u": np.array(values, "i4")}
                )
            said = self.command("from-root", "flat", "out.root", "-o", "back.h5", status=status)
        self.assertIn("joined from files whose tables my.table differ", said)
        self.assert_same_files("a.h5", "back.h5")

    def test_no_events(self):
        self.prepare_counter(0)
        self.run_single()
        self.assert_comes_back("single.h5")

    def test_names_that_would_collide_are_refused(self):
        hetreco.write("a.h5", {"a": {"x": [[[1, 2]]], "x1": [[3]]}})
        self.assert_refused(
            "to-root a.h5 -o out.root", "'a.x' and 'a.x1' would both be the branch 'A_x1'"
        )
        hetreco.write("a.h5", {"a_b": {"x": [[1]]}, "aB": {"y": [[1]]}})
        self.assert_refused("to-root a.h5 -o out.root", "would both be the branch 'nAB'")
        self.assert_refused("to-root a.h5 -o a.h5", "is also an input")
