"""hetreco/array.h: conditions from HDF5 files, as h5py writes them."""

import subprocess
import zlib
from contextlib import contextmanager

import h5py
import numpy as np
from support import BUILD, JobTest, module, section

PAIRS = np.array([[0, 1], [32767, -32768], [-1, 100]])


class Arrays(JobTest):
    def setUp(self):
        super().setUp()
        source = section("source", "probe.counter", "events", events=1)
        conditions = section("conditions", "probe.table", file="table.h5")
        self.prepare(source + conditions + module("probe.show_table"), "shown")
        self.path = self.folder / "table.h5"

    @contextmanager
    def new_file(self, **options):
        with h5py.File(self.path, "w", **options) as file:
            file.attrs["scale"] = np.float32(0.5)
            yield file

    def write_pairs(self, values, **storage):
        with self.new_file() as file:
            file.create_dataset("pairs", data=values, **storage)

    def assert_reads(self, pairs, *settings, scale=0.5):
        shown = self.run_job(*settings)["shown"]
        self.assertEqual(shown["pair"].tolist(), pairs.tolist())
        self.assertEqual(shown["scale"].tolist(), [scale] * len(pairs))

    def assert_refused(self, *phrases, settings=()):
        self.assert_fails(2, "table.h5: ", *phrases, settings=settings)

    def test_any_type_that_keeps_the_values(self):
        for kind in ("i2", ">i2", "i8", ">i4", "f4", ">f8"):
            with self.subTest(kind):
                self.write_pairs(PAIRS.astype(kind))
                self.assert_reads(PAIRS)
                self.assertNotIn("warning", self.stderr)
        for kind in ("u1", ">u8", "f2", "bool"):
            with self.subTest(kind):
                self.write_pairs((PAIRS % 2).astype(kind))
                self.assert_reads(PAIRS % 2)

    def test_conditions_must_pass_the_check_of_their_type(self):
        with self.new_file() as file:
            file["pairs"], file.attrs["scale"] = PAIRS[:2], np.float32(13)
        self.assert_reads(PAIRS[:2], scale=13)
        with self.new_file() as file:
            file["pairs"], file.attrs["scale"] = PAIRS, np.float32(13)
        phrase = "[conditions table]: probe.table, with 3 rows, breaks the rule of its type: with "
        self.assert_fails(2, phrase)
        self.assert_fails(2, phrase, settings=["table.valid=1-1"])
        self.assertIn(phrase, self.hetreco("check", "job.ini", status=2).stderr)

    def test_any_storage_and_any_length(self):
        many = self.random.integers(-999, 999, (50000, 2))
        packed = {"compression": "gzip", "shuffle": True, "fletcher32": True, "chunks": (777, 1)}
        for pairs, storage in ((many, packed), (many, {"maxshape": (None, 2)}), (PAIRS[:1], {})):
            self.write_pairs(pairs, **storage)
            self.assert_reads(pairs)
        for empty in (PAIRS[:0], np.array([])):
            self.write_pairs(empty)
            self.assert_reads(empty)
        for options in ({"libver": "latest"}, {"userblock_size": 512}):
            with self.new_file(**options) as file:
                file["pairs"] = PAIRS
            self.assert_reads(PAIRS)

    def test_groups_and_links(self):
        with self.new_file() as file:
            file["runs/7/pairs"] = PAIRS
            file["runs/7/notes"] = "not numbers, and not asked for"
            file["runs/7"].attrs["scale"] = [3]
            file["latest"] = h5py.SoftLink("/runs/7")
        for group in ("runs/7", "/runs/7/", "latest"):
            self.assert_reads(PAIRS, f"table.group={group}", scale=3)
        self.assert_refused("cannot open the group /runs/8/", settings=["table.group=runs/8"])
        self.assert_refused("cannot open the group", settings=["table.group=runs/7/pairs"])

    def test_a_double_is_rounded_with_a_warning(self):
        with self.new_file() as file:
            file["pairs"] = PAIRS
            file.attrs["scale"] = 0.1
        self.assert_reads(PAIRS, scale=float(np.float32(0.1)))
        self.assertIn("the attribute scale of / is rounded from f64 to f32", self.stderr)

    def test_the_provenance_has_the_checksum(self):
        self.write_pairs(PAIRS)
        checksum = self.run_job().provenance["crc32.table.file"]
        self.assertEqual(checksum, f"{zlib.crc32(self.path.read_bytes()):08x}")

    def test_a_value_that_would_change_is_refused(self):
        cases = [(32768, "u2"), (32768, ">u2"), (-32769, ">i4"), (2**40, "i8"), (0.5, "f4")]
        cases += [(32768, "f4"), (0.5, ">f8"), (np.nan, "f8"), (np.nan, "f4"), (-np.inf, "f4")]
        for value, kind in cases:
            with self.subTest(value=value, kind=kind):
                self.write_pairs(np.array([[1, 2], [3, value]], kind))
                self.assert_refused("/pairs has a value that its type in the conditions cannot")

    def test_another_shape_or_no_numbers_are_refused(self):
        self.write_pairs(PAIRS.T)
        self.assert_refused("/pairs has 2 x 3 values, not 2 x 2")
        self.write_pairs(PAIRS.ravel())
        self.assert_refused("/pairs has 6 x 1 values, not 6 x 2")
        records = np.zeros(3, "i2, i2")
        for values in (PAIRS[None], PAIRS.astype("S8"), PAIRS * 1j, records, h5py.Empty("i2")):
            self.write_pairs(values)
            self.assert_refused("/pairs is not a table of numbers")
        for scale, phrase in (("1", "is not a table of numbers"), ([1, 2], "has 2 x 1 values")):
            with self.new_file() as file:
                file["pairs"], file.attrs["scale"] = PAIRS, scale
            self.assert_refused(f"the attribute scale of / {phrase}")

    def test_what_is_missing_is_named(self):
        with self.new_file():
            pass
        self.assert_refused("/pairs is missing")
        with h5py.File(self.path, "w") as file:
            file["pairs"] = PAIRS
        self.assert_refused("the attribute scale of / is missing")
        with self.new_file() as file:
            file["pairs"] = h5py.SoftLink("/nowhere")
        self.assert_refused("cannot open /pairs")

    def test_data_that_the_checksum_would_miss_are_refused(self):
        self.write_pairs(PAIRS)
        other = str(self.path.rename(self.folder / "other.h5"))
        with self.new_file() as file:
            file["pairs"] = h5py.ExternalLink(other, "pairs")
        self.assert_refused("/pairs")
        layout = h5py.VirtualLayout(PAIRS.shape, PAIRS.dtype)
        layout[:] = h5py.VirtualSource(other, "pairs", PAIRS.shape)
        with self.new_file() as file:
            file.create_virtual_dataset("pairs", layout)
        self.assert_refused("/pairs is virtual or in another file")

    def test_a_filter_that_only_h5py_has_is_named(self):
        self.write_pairs(np.zeros((100, 2)), compression="lzf")
        self.assert_refused("/pairs needs the filter lzf")

    def test_a_size_that_the_file_cannot_hold_is_refused(self):
        for rows in (2**40, 2**62):
            with self.new_file() as file:
                file.create_dataset("pairs", (rows, 2), "i1", chunks=(1024, 2))
            self.assert_refused("/pairs")

    def test_a_damaged_file_is_refused(self):
        self.write_pairs(self.random.integers(0, 99, (999, 2)), compression="gzip")
        with h5py.File(self.path) as file:
            chunk = file["pairs"].id.get_chunk_info(0).byte_offset
        whole = self.path.read_bytes()
        for content, phrase in (
            (b"", "is empty"),
            (b"1, 2\n3, 4\n", "cannot be read as HDF5"),
            (whole[:-100], "cannot be read as HDF5"),
            (whole[:chunk] + bytes(8) + whole[chunk + 8 :], "cannot read /pairs"),
        ):
            self.path.write_bytes(content)
            self.assert_refused(phrase)

    def test_mistakes_of_a_plugin_are_named(self):
        self.write_pairs(PAIRS)
        self.assert_fails(2, "there is no fits.so", settings=["table.format=fits"])
        phrase = "probe.table needs a plugin 'select' that reads arrays"
        self.assert_fails(2, phrase, settings=["table.format=select"])
        self.assert_fails(2, "in memory of its own", settings=["table.brings_memory=true"])
        self.assert_fails(1, "which is for conditions", settings=["show_table.format=hdf5"])

    def test_only_the_hdf5_plugin_links_its_library(self):
        def links_hdf5(path):
            return "libhdf5" in subprocess.check_output(["readelf", "-d", path], text=True)

        libraries = [BUILD / "lib/libhetreco.so.1", *BUILD.glob("lib/hetreco/*.so")]
        self.assertEqual([path.name for path in libraries if links_hdf5(path)], ["hdf5.so"])
