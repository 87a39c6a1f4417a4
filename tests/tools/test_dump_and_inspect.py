"""hetreco dump and hetreco inspect."""

import csv
import io
import json

import h5py
import numpy as np
from support import JobTest, module
from support.events import Product, numbers, product, read_events, write_events

IDS = [(1, 1, 5), (1, 2, 6), (2, 1, 5)]
ODD_NAME = '=1+1, "é" \\ \x1b[2J'


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


class Dump(JobTest):
    def write_columns(self, columns, offsets=(0, 2, 2, 3)):
        inputs = {"p": Product("my.own", np.array(offsets), columns)}
        write_events(self.folder / "in.h5", inputs, ids=IDS)

    def csv(self, *arguments, file="in.h5", label="p"):
        text = self.hetreco("dump", file, label, "--format=csv", *arguments).stdout
        return list(csv.reader(io.StringIO(text)))

    def json(self, *arguments, file="in.h5", label="p"):
        text = self.hetreco("dump", file, label, "--format=json", *arguments).stdout
        return json.loads(text, parse_constant=refuse)

    def test_the_three_formats(self):
        self.write_columns(
            {"a": np.array([[1, 2], [3, 4], [5, 6]], "i2"), "x": np.float32([0.1, -2, 1e10])}
        )
        rows = ["1 1 5 0 1 2 0.1", "1 1 5 1 3 4 -2", "2 1 5 0 5 6 1e+10"]
        titles = "run lumi event index a[0] a[1] x"
        self.assertEqual(self.csv(), [line.split() for line in [titles, *rows]])
        table = self.hetreco("dump", "in.h5", "p").stdout.splitlines()
        self.assertEqual([line.split() for line in table[1:]], [row.split() for row in rows])
        self.assertEqual(len({len(line) for line in table}), 1)
        last = {"run": 2, "lumi": 1, "event": 5, "index": 0, "a": [5, 6], "x": 1e10}
        self.assertEqual(self.json()[2], last)

    def test_every_value_comes_back_exactly(self):
        noise = self.random.bytes(8 * 3000)
        dtypes = ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8")
        columns = {dtype: np.frombuffer(noise, dtype)[:3000].copy() for dtype in dtypes}
        for name in ("f4", "f8"):
            columns[name][np.isnan(columns[name])] = 1
            columns[name][:4] = np.nan, np.inf, -np.inf, -0.0
        self.write_columns(columns, (0, 1000, 1000, 3000))
        titles, *rows = self.csv()
        records = self.json()
        for name, values in columns.items():
            parse = float if name[0] == "f" else int
            from_csv = [parse(row[titles.index(name)]) for row in rows]
            self.assert_same_bits(np.array(from_csv, name), values, name)
            np.testing.assert_array_equal(np.array([parse(r[name]) for r in records], name), values)

    def test_chosen_events_and_columns(self):
        self.write_columns({"a": np.arange(3), "b": np.arange(3) * 10, "run": np.arange(3)})
        for arguments, wanted in [
            (["--events=5"], [0, 1, 2]),
            (["--events=2:*:*"], [2]),
            (["--events=1:1:5-1:2:9"], [0, 1]),
            (["--max-events=2"], [0, 1]),
            (["--events=6, 2:1:5", "--max-events=1"], []),
        ]:
            self.assertEqual([row["a"] for row in self.json(*arguments)], wanted)
        self.assertEqual(self.csv("--columns=run, event , b ")[0][3:], ["index", "p.run", "b"])
        self.assertIn(
            "none of these events", self.hetreco("dump", "in.h5", "p", "--events=9").stderr
        )
        for arguments, phrase in [
            (["q"], "in.h5 has no product, conditions or sums 'q'"),
            (["p", "--columns=c"], "p has no column 'c'"),
            (["p", "--events=1:5"], "--events: '1:5' is not"),
            (["p", "--max-events=-1"], "--max-events: '-1'"),
            (["p", f"--max-events={2**64}"], "is not a whole number"),
            (["p", "--format=xml"], "--format: 'xml' is not text, csv or json"),
        ]:
            done = self.hetreco("dump", "in.h5", *arguments, status=2)
            self.assertIn(phrase, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_conditions_go_by_their_type(self):
        self.write_columns({"a": np.arange(3)})
        with h5py.File(self.folder / "in.h5", "a") as file:
            file["conditions/my.map/cell"] = np.array([[1, 2], [3, 4]], "u2")
            file["conditions/my.map/gain"] = np.float32([0.5, 2])
        self.assertEqual(self.json(label="my.map")[1], {"index": 1, "cell": [3, 4], "gain": 2})
        self.assertEqual(self.csv("--columns=gain", label="my.map")[1:], [["0", "0.5"], ["1", "2"]])
        self.hetreco("dump", "in.h5", "my.map", "--events=5", status=2)
        self.assertRegex(
            self.hetreco("inspect", "in.h5").stdout,
            r"Conditions:\n  my.map: 2 rows, 16 B\n +cell +uint16_t\[2\] +8 B\n +gain +float ",
        )

    def test_names_stay_text(self):
        self.write_columns({ODD_NAME: np.arange(3)})
        self.assertEqual(self.json()[1][ODD_NAME], 1)
        self.assertEqual(self.csv()[0][4:], ["'" + ODD_NAME])
        for command in (["dump", "in.h5", "p"], ["inspect", "in.h5"]):
            self.assertIn(ODD_NAME.replace("\x1b", "?"), self.hetreco(*command).stdout)

    def test_problems_have_their_names_and_sums_their_edges(self):
        sections = module("probe.repeat", noted_value=3) + module("probe.tally")
        self.process(sections, "*", {"numbers": numbers([1], [3, 3])})
        (problem,) = self.json(file="out.h5", label="problems")
        self.assertEqual(
            [problem[key] for key in ("event", "count", "problem")], [2, 2, "repeat.noted"]
        )
        bins = self.json(file="out.h5", label="spectrum")
        self.assertEqual(bins[5], {"parity": 1, "value": 3, "total": 2})
        self.assertEqual([b["total"] for b in bins], [0, 0, 0, 0, 1, 2, 0, 0])
        self.assertEqual(self.csv(file="out.h5", label="signed_total")[0], ["total"])


class Inspect(JobTest):
    def test_products_sizes_sums_problems_and_provenance(self):
        sections = module("probe.repeat", rejected_value=2, noted_value=3) + module("probe.tally")
        inputs = {"numbers": numbers([3, 3], [2, 3], [1000 - 1])}
        self.prepare(sections, "repeated, spectrum", inputs, IDS)
        self.run_job("job.on_bad_event=skip")
        text = self.hetreco("inspect", "out.h5").stdout
        for pattern in [
            r"^out.h5: 2 events, [\d.]+ KiB\n",
            r"Runs 1 to 2. The first event is 1:1:5, and the last 2:1:5",
            r"repeated \(probe.numbers\): 1005 rows, 502.5 an event, 3.9 KiB\n",
            r"\n +value +uint32_t +3.9 KiB\n",
            r"spectrum: 5 in all\n +parity: 2 bins from 0 to 2\n +value: 4 bins from 1 to 9",
            r"repeat.rejected: 1 in 1 event\n +repeat.noted: 3 in 2 events\n",
            r"Skipped, and not among the others: 1 bad event\n",
            r"backend: cpu\n(.*\n)* +plugin.probe: 1\n",
        ]:
            self.assertRegex(text, pattern)

    def test_the_job_makes_the_file_again_from_anywhere(self):
        folder = self.folder / "l'été, #1 ;x"
        folder.mkdir()
        write_events(
            folder / "in [1].h5",
            {"p": Product("my.own", np.array([0, 1, 2]), {"a #b": np.arange(2)})},
        )
        self.prepare(module("select.column", in_product="p", min=1), "p", {"numbers": numbers()})
        settings = [f'events.files="{folder}/in [1].h5"', "column.column=a #b", "out.select=column"]
        first = self.run_job(*settings)
        self.assertEqual(first.ids, [(1, 1, 2)])
        self.write("else/where.ini", self.hetreco("inspect", "out.h5", "--job").stdout)
        self.run_as_is("out.file=again.h5", job="else/where.ini")
        self.assert_same_events(read_events(self.folder / "again.h5"), first)
        self.hetreco("compare", "out.h5", "again.h5")
        self.assert_fails(2, "cannot have several lines", settings=["out.keep=p\n[job]"])

    def test_the_job_keeps_a_section_that_only_declared_a_type(self):
        digis = product("ecal.digis", [{"id": [7]}])
        digis.columns["id"] = digis["id"].astype("i8")
        first = self.process(module("ecal.weights"), "digis", {"digis": digis})
        again = self.write("again.ini", self.hetreco("inspect", "out.h5", "--job").stdout)
        self.assert_same_events(self.run_job(job=again), first)

    def test_files_from_elsewhere(self):
        write_events(self.folder / "in.h5", {"numbers": numbers()})
        self.assertRegex(self.hetreco("inspect", "in.h5").stdout, "(?s)0 events.*No provenance")
        self.assertIn("records no job", self.hetreco("inspect", "in.h5", "--job", status=2).stderr)
        self.write("in.h5", "text")
        self.assertIn("in.h5: cannot be read", self.hetreco("inspect", "in.h5", status=2).stderr)
