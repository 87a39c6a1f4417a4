"""hetreco compare."""

import copy

import h5py
import numpy as np
from support import JobTest, module
from support.events import Product, numbers, product, write_events

POINTS = [{"x": [1, 2]}, {}, {"x": [0, np.nan, 1e6], "y": np.inf}]


class Compare(JobTest):
    def compare(self, a, b, *arguments, status=1, **storage):
        write_events(self.folder / "a.h5", a)
        write_events(self.folder / "b.h5", b, **storage)
        return self.lines(*arguments, status=status)

    def lines(self, *arguments, status=1):
        return self.hetreco(
            "compare", "a.h5", "b.h5", *arguments, status=status
        ).stdout.splitlines()

    def points(self, changes=None):
        points = product("probe.points", POINTS)
        for row, value in (changes or {}).items():
            points["x"][row] = value
        return {"p": points}

    def test_equal_values_are_the_same_however_they_are_stored(self):
        wide = self.points()
        wide["p"].columns = {name: v.astype(">f8") for name, v in wide["p"].columns.items()}
        for other in (self.points(), wide):
            lines = self.compare(self.points(), other, status=0, compression="gzip", chunks=(2,))
            self.assertEqual(lines, ["The same: 10 values in 3 events."])

    def test_a_column_has_its_count_its_largest_difference_and_its_first_place(self):
        self.assertEqual(
            self.compare(self.points(), self.points({2: 0.25, 4: 1000002})),
            ["p.x: 2 of 5 values differ, by up to 2; first in event 1:1:3, row 0: 0 and 0.25"],
        )

    def test_exact_means_bits_and_tolerances_are_for_floats(self):
        for changes, arguments, status in [
            ({2: -0.0}, [], 1),
            ({2: -0.0, 3: -np.nan}, ["--atol=0"], 0),
            ({0: np.nextafter(np.float32(1), np.float32(2))}, [], 1),
            ({0: 1.5}, ["--atol=0.5"], 0),
            ({0: 1.5}, ["--atol=0.49"], 1),
            ({4: 1000001}, ["--rtol=1e-6"], 0),
            ({4: 1000002}, ["--rtol=1e-6"], 1),
            ({3: 0}, ["--atol=1e30"], 1),
            ({0: np.inf}, ["--rtol=1"], 1),
        ]:
            self.compare(self.points(), self.points(changes), *arguments, status=status)
        self.compare({"n": numbers([1])}, {"n": numbers([2])}, "--atol=5")
        self.lines("--atol=-1", status=2)

    def test_integers_of_64_bits_and_arrays(self):
        a = Product("my.own", np.array([0, 2]), {"v": np.full((2, 3), 2**64 - 1, "u8")})
        b = copy.deepcopy(a)
        b["v"][1, 2] = 2**64 - 2
        (line,) = self.compare({"w": a}, {"w": b})
        self.assertIn(f"by up to 1; first in event 1:1:1, row 1, element 2: {2**64 - 1} and", line)

    def test_long_files_whose_rows_are_out_of_step(self):
        events = [self.random.integers(0, 9, n) for n in self.random.integers(1, 60, 9000)]
        changed = [event.copy() for event in events]
        changed[10], changed[5000] = [], [*events[5000], 1]
        changed[8999][0] += 7
        lines = self.compare({"n": numbers(*events)}, {"n": numbers(*changed)})
        self.assertRegex(lines[0], rf"differs in 2 events.* 1:1:11: {len(events[10])} and 0")
        self.assertRegex(lines[1], "^n.value: 1 of .* by up to 7; first in event 1:1:9000, row 0:")

    def test_other_events_products_columns_and_types(self):
        one, two = {"n": numbers([1])}, {"n": numbers([1], [2])}
        renamed = {"n": Product("my.own", one["n"].offsets, {"v": one["n"]["value"]})}
        self.assertEqual(self.compare(one, two), ["events: a.h5 has 1, and b.h5 has 2"])
        self.assertIn("after 0 come 1:1:1 and 1:1:5", self.compare(one, one, first_event=5)[0])
        self.assertEqual(self.compare(one, one | {"m": one["n"]}), ["m: only in b.h5"])
        self.lines("--keep=n*", status=0)
        self.lines("--keep=n, k", status=2)
        self.assertEqual(self.lines("--keep=m ", "--keep=n"), ["m: only in b.h5"])
        wanted = ["n: has the types probe.numbers and my.own", "n.value: only in a.h5"]
        self.assertEqual(self.compare(one, renamed), [*wanted, "n.v: only in b.h5"])

    def test_problems_by_name_skipped_events_sums_and_completeness(self):
        sections = module("probe.repeat", rejected_value=3, noted_value=1) + module("probe.tally")
        sections += module("probe.repeat", "before", out_numbers="other")
        self.prepare(sections, "repeated, spectrum", {"numbers": numbers([1], [2], [3], [4])})

        def differences(*settings, labels=(), status=1):
            self.run_as_is("job.on_bad_event=skip", "out.file=b.h5", *settings)
            return self.lines(*labels, status=status)

        self.run_as_is("job.on_bad_event=skip", "out.file=a.h5")
        differences("out.keep=other, repeated", labels=["--keep=repeated, problems"], status=0)
        self.assertEqual(
            differences("repeat.noted_value=2"),
            ["problem repeat.noted: the count differs in 2 events; first in event 1:1:1: 1 and 0"],
        )
        self.assertIn("skipped events differ, first at 1:1:3", differences("job.max_events=2")[1])
        self.assertEqual(differences("tally.axis.high=10"), ["spectrum: the axes differ"])
        differences(status=0)
        with h5py.File(self.folder / "b.h5", "a") as file:
            file["sums/spectrum"][1, 2] -= 5
            file.attrs["complete"] = 0
        stopped, sums = self.lines()
        self.assertIn("only b.h5 is from a job that was stopped early", stopped)
        self.assertIn("1 of 8 totals differ, by up to 5; first in bin 6: 0 and -5", sums)

    def test_the_order_of_a_skipped_events_problems_does_not_count(self):
        sections = module("probe.repeat", "x", rejected_value=3, out_numbers="a")
        sections += module("probe.repeat", "y", rejected_value=3, out_numbers="b")
        self.prepare(sections, "a, b", {"numbers": numbers([3], [1], [3, 3])})
        self.run_as_is("job.on_bad_event=skip", "out.file=a.h5")
        self.run_as_is("job.on_bad_event=skip", "out.file=b.h5", "out.keep=b, a")
        self.lines(status=0)
        with h5py.File(self.folder / "b.h5", "a") as file:
            file["skipped/count"][3] = 9
            file["provenance"].attrs.update({"compiler": "another", "microseconds.out": "-1"})
        done = self.hetreco("compare", "a.h5", "b.h5", status=1)
        self.assertIn("first in event 1:1:3: 2 and 9", done.stdout)
        self.assertRegex(done.stderr, "provenance differs too: compiler is .* and another")
        self.assertNotIn("microseconds", done.stderr)

    def test_conditions(self):
        def with_tables(a, b, *arguments, status=1):
            for name, columns in (("a.h5", a), ("b.h5", b)):
                write_events(self.folder / name, self.points())
                with h5py.File(self.folder / name, "a") as file:
                    for column, values in columns.items():
                        file[f"conditions/my.gains/{column}"] = values
            return self.lines(*arguments, status=status)

        gains = {"gain": np.arange(100000.0), "id": np.ones((100000, 2), "u2")}
        changed = gains | {"gain": gains["gain"] + (gains["gain"] >= 99998) / 2}
        self.assertEqual(
            with_tables(gains, gains, status=0), ["The same: 300010 values in 3 events."]
        )
        (line,) = with_tables(gains, changed)
        self.assertRegex(line, r"^my.gains.gain: 2 of 100000 .* in row 99998: 99998 and 99998.5$")
        self.lines("--atol=0.5", status=0)
        self.lines("--keep=p", status=0)
        self.lines("--keep=my.*")
        self.assertEqual(with_tables(gains, {}), ["my.gains: only in a.h5"])
        self.assertEqual(with_tables({}, gains), ["my.gains: only in b.h5"])
        self.assertEqual(with_tables({"x": [1]}, {"x": [1, 2]}), ["my.gains: has 1 and 2 rows"])
        for odd in ({"x": [1], "y": [1, 2]}, {"x": "text"}):
            with_tables(odd, odd, status=2)

    def test_what_cannot_be_compared_never_passes_for_the_same(self):
        for path, values, phrase in [
            ("products/p/covariance", np.zeros((5, 2, 2)), "in one or two dimensions"),
            ("products/p/short", np.zeros(4), "it has 4 rows, but the offsets end at 5"),
            ("products/p/" + "x" * 256, np.zeros(5), "more than 255 characters"),
            ("conditions/q", np.zeros(5), "/conditions/q is left out: it is not a group"),
            ("products/q", h5py.SoftLink("/nowhere"), "not a group with offsets"),
        ]:
            self.compare(self.points(), self.points(), status=0)
            with h5py.File(self.folder / "b.h5", "a") as file:
                file[path] = values
            self.assertIn(phrase, self.hetreco("compare", "a.h5", "b.h5", status=2).stderr)

    def test_a_file_that_cannot_be_read_is_neither_same_nor_different(self):
        self.compare(self.points(), self.points(), status=0)
        with h5py.File(self.folder / "b.h5", "a") as file:
            file["products/p/offsets"][1] = 4
        done = self.hetreco("compare", "a.h5", "b.h5", status=2)
        self.assertEqual(done.stdout, "")
        self.assertIn("b.h5: /products/p/offsets is out of order", done.stderr)
        self.assertIn("c.h5: cannot be", self.hetreco("compare", "a.h5", "c.h5", status=2).stderr)
