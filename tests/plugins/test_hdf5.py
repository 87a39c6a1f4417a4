import resource
import zlib

import h5py
import numpy as np
from support import READER, JobTest, ecal, hgcal, module
from support.events import Product, numbers, product, read_events, write_events

NUMBERS = numbers([1, 2], [], [3])


class Reader(JobTest):
    def edit(self):
        return h5py.File(self.folder / "in.h5", "r+")

    def replace(self, path, values):
        with self.edit() as file:
            del file[path]
            file[path] = values

    def test_reads_lists_and_patterns_in_order(self):
        for name, first in (("b2", 30), ("b1", 20), ("a[1], x", 10)):
            write_events(self.folder / f"{name}.h5", {"numbers": numbers([first], [])}, first)
        write_events(self.folder / "b15.h5", {"numbers": numbers()})
        output = self.process(READER, "numbers", None, 'events.files=b*.h5, "a[1], x.h5"')
        self.assertEqual([event for _, _, event in output.ids], [20, 21, 30, 31, 10, 11])
        self.assertEqual(output["numbers"].lists("value"), [[20], [], [30], [], [10], []])

    def test_reads_more_events_than_one_window(self):
        many = numbers(*([n] * (n % 3) for n in range(9000)))
        output = self.process("", "numbers", {"numbers": many}, "job.skip_events=4095")
        self.assertEqual(output["numbers"].lists("value"), many.lists("value")[4095:])

    def test_takes_what_h5py_users_write(self):
        products = ecal.random_digis(self.random)
        clean = self.process(module("ecal.weights"), "ecal_uncalib", products)
        write_events(self.folder / "in.h5", products, compression="gzip", shuffle=True)
        with self.edit() as file:
            group = file["products/ecal_digis"]
            file.attrs["format"] = np.bytes_("hetreco-events")
            group.attrs["type"] = np.bytes_("ecal.digis")
            del group["samples"]
            samples = products["ecal_digis"]["samples"].astype(">i8")
            group.create_dataset("samples", data=samples, chunks=(100, 3))
            group["comment"], file["notes/text"] = "some", "text"
            file.create_group("products/unfinished")
        self.replace("products/ecal_digis/id", products["ecal_digis"]["id"].astype("f8"))
        self.replace("products/ecal_digis/offsets", products["ecal_digis"].offsets.astype("i4"))
        self.replace("events/lumi", np.ones(len(clean.ids), ">i4"))
        self.replace("events/run", np.ones(len(clean.ids), bool))
        self.assert_same_events(self.run_job(), clean)

    def test_rounds_f64_with_a_note(self):
        hits = product("hgcal.uncalib_rechits", [{"detid": [hgcal.detid("ee", 1)]}])
        hits.columns["jitter"] = np.array([0.1])
        output = self.process(
            module("hgcal.rechits"), "hgcal_rechits", {"hgcal_uncalib_rechits": hits}
        )
        self.assertEqual(output["hgcal_rechits"]["time"][0], np.float32(0.1))
        self.assertIn("jitter is f64, and is rounded to f32", self.stderr)

    def test_refuses_values_that_would_change(self):
        self.prepare(module("probe.nothing"), "same", {"numbers": NUMBERS})
        for dtype, value in [
            ("i4", -1),
            (">i2", -1),
            (">i4", -1),
            ("u8", 2**32),
            ("f4", 1.5),
            ("f8", np.nan),
            ("f4", 2**32),
            (">f8", 0.5),
            (">f8", -1),
            ("f2", np.inf),
            ("f2", -np.inf),
            ("f2", np.nan),
            ("f2", 0.5),
        ]:
            with self.subTest(dtype=dtype, value=value):
                self.replace("products/numbers/value", np.array([1, value, 3], dtype))
                self.assert_fails(1, "in.h5: /products/numbers/value", "would change")

    def test_refuses_data_that_it_cannot_vouch_for(self):
        self.prepare(module("probe.nothing"), "same", {"numbers": NUMBERS})
        path = "products/numbers/value"
        write_events(self.folder / "other.h5", {"numbers": NUMBERS})
        self.replace(path, h5py.ExternalLink("other.h5", path))
        self.assert_fails(1, "in.h5: /products/numbers/value is virtual or in another file")
        layout = h5py.VirtualLayout((3,), "u4")
        layout[:] = h5py.VirtualSource("gone.h5", "value", (3,))
        with self.edit() as file:
            del file[path]
            file.create_virtual_dataset(path, layout)
        self.assert_fails(1, "is virtual or in another file")
        with self.edit() as file:
            del file[path]
            file.create_dataset(path, (3,), "u4", compression=40000, allow_unknown_filter=True)
        self.assert_fails(1, "needs the filter")

    def test_an_empty_column_may_have_any_shape(self):
        self.prepare(
            module("ecal.weights"), "ecal_uncalib", {"ecal_digis": product("ecal.digis", [{}])}
        )
        self.replace("products/ecal_digis/samples", np.array([]))
        self.assertEqual(self.run_job()["ecal_uncalib"].counts(), [0])

    def test_keeps_unknown_types_and_extra_columns(self):
        columns = {"a": np.array([[1, -2], [3, 4], [5, 6]], "i2"), "b": np.array([0.1, 0.2, 0.3])}
        products = {"mine": Product("unknown.thing", NUMBERS.offsets, columns)}
        products["numbers"] = Product(NUMBERS.type, NUMBERS.offsets, NUMBERS.columns | columns)
        self.prepare(module("probe.nothing"), "*", products)
        with self.edit() as file:
            file["products/mine/words"] = ["x", "y", "z"]
        output = self.run_job()
        for label, wanted in products.items():
            self.assert_same_product(output[label], wanted, label)
        self.assertIn("/products/mine/words is not kept", self.stderr)

    def test_refuses_damaged_files_by_name_and_cause(self):
        self.prepare(module("probe.nothing"), "same", {"numbers": NUMBERS})
        whole = (self.folder / "in.h5").read_bytes()
        for content, phrase in [(whole[:-100], "truncated"), (b"text", "signature"), (b"", "HDF5")]:
            self.write("in.h5", content)
            self.assert_fails(1, "in.h5: cannot be read as HDF5", phrase)
        for path, values, phrase in [
            ("products/numbers/offsets", [0, 2, 3], "has 3 values, but there are 3 events"),
            ("products/numbers/offsets", [1, 2, 2, 3], "starts at 1"),
            ("products/numbers/offsets", [0, 2, 1, 3], "out of order at event index 1"),
            ("products/numbers/offsets", [0, 2, 2, 2**40], "has 3 rows, but the offsets end at"),
            ("products/numbers/value", [[1, 2]] * 3, "has 2 values a row, not 1"),
            ("products/numbers/value", ["a", "b", "c"], "is not a table of numbers"),
            ("events/lumi", [1], "differ in length"),
        ]:
            with self.subTest(phrase):
                self.write("in.h5", whole)
                self.replace(path, values)
                self.assert_fails(1, "in.h5", phrase)
        for key, value, phrase in [
            ("format", "x", "not an event file"),
            ("format_version", 2, "is 2"),
        ]:
            self.write("in.h5", whole)
            with self.edit() as file:
                file.attrs[key] = value
            self.assert_fails(1, "in.h5", phrase)

    def test_a_later_file_that_does_not_match_stops_the_job_before_it_starts(self):
        self.prepare(module("probe.nothing"), "same", {"numbers": NUMBERS})
        for products, phrase in [
            ({"other": NUMBERS}, "the product numbers is missing"),
            (
                {"numbers": Product("a.b", NUMBERS.offsets, {})},
                "has the type a.b, not probe.numbers",
            ),
            ({"numbers": Product(NUMBERS.type, NUMBERS.offsets, {})}, "value is missing"),
        ]:
            write_events(self.folder / "later.h5", products)
            self.assert_fails(1, "later.h5", phrase, settings=["events.files=in.h5,later.h5"])

    def test_a_missing_file_is_a_mistake_in_the_job(self):
        self.prepare(READER, "numbers")
        self.assert_fails(2, "job.ini:3:", "in.h5: No such file")
        self.assert_fails(2, "no file matches", "x*.h5", settings=["events.files=x*.h5"])

    def test_root_files_lead_to_their_conversions(self):
        self.prepare("", "*", {"flags": product("lst.dup_flags", [{"is_dup": [1]}])})
        (self.folder / "in.root").write_bytes(b"root" + bytes(999))
        self.assert_fails(2, "file: this writes HDF5", "to-root", settings=["out.file=out.root"])
        self.assert_fails(1, "in.root", "hetreco from-root", settings=["events.files=in.root"])

    def test_problems_stay_with_their_events_through_a_second_job(self):
        section = module("probe.repeat", rejected_value=3, noted_value=1)
        self.process(section, "repeated", {"numbers": NUMBERS})
        (self.folder / "out.h5").rename(self.folder / "in.h5")
        problems = self.process(READER, "repeated").problems
        self.assertEqual(problems, [{"events.repeat.noted": 1}, {}, {"events.repeat.rejected": 1}])


class Writer(JobTest):
    def test_long_and_short_columns_come_back_with_and_without_gzip(self):
        events = [
            {"id": np.arange(n), "samples": np.arange(16 * n).reshape(n, 16) % 4096}
            for n in (5, 8187, 0, 70000, 1)
        ]
        products = {"ecal_digis": product("ecal.digis", events), "none": numbers(*[[]] * 5)}
        sizes = []
        for compression in ("none", "gzip"):
            output = self.process("", "*", products, f"out.compression={compression}")
            for label, wanted in products.items():
                self.assert_same_product(output[label], wanted, label)
            sizes.append((self.folder / "out.h5").stat().st_size)
            (self.folder / "out.h5").rename(self.folder / "in.h5")
            self.assert_same_events(self.run_job(), output)
        self.assertLess(sizes[1], sizes[0] / 4)

    def test_a_job_with_no_events_writes_a_valid_file(self):
        output = self.process("", "numbers", {"numbers": NUMBERS}, "job.max_events=0")
        self.assertEqual((output.ids, output["numbers"].offsets.tolist()), ([], [0]))

    def test_provenance_has_the_hardware_the_checksums_and_a_job_that_runs(self):
        hgcal.write_conditions(self, {"*": hgcal.entry()})
        sections = hgcal.CONDITIONS + module("hgcal.calibrate") + module("ecal.weights")
        output = self.process(
            sections,
            "hgcal_channel_hits",
            hgcal.random_digis(self.random),
            "job.max_events=5",
            "cpu.isa=generic",
        )
        wanted = {"format": "hetreco-events", "format_version": 1, "complete": 1}
        self.assertEqual(output.attributes, wanted)
        facts = output.provenance
        checksum = zlib.crc32((self.folder / "calibration.json").read_bytes())
        self.assertEqual(facts["crc32.calibration.file"], f"{checksum:08x}")
        self.assertEqual(facts["backend"], "cpu")
        self.assertRegex(facts["processor"], r".+ \(generic\)")
        self.assertEqual(f"hetreco {facts['hetreco']}\n", self.hetreco("--version").stdout)
        self.assertNotIn("ecal.weights", facts["job"])
        (self.folder / "out.h5").unlink()
        self.assert_same_events(
            self.run_job(job=self.write("else/where.ini", facts["job"])), output
        )

    def test_a_full_disk_is_an_error_and_the_old_output_stays(self):
        self.prepare("[source events]\ntype = ecal.generator\nevents = 2\n", "ecal_digis")
        old = self.run_job()
        size = (self.folder / "out.h5").stat().st_size
        for limit in (0, 3000, size // 2, size - 1):

            def limit_files(limit=limit):
                resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

            with self.subTest(limit=limit):
                self.assert_fails(1, "out.h5: cannot write", "too large", preexec_fn=limit_files)
                self.assert_same_events(read_events(self.folder / "out.h5"), old)
