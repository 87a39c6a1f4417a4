"""The masks of the select plugin."""

import itertools
import json
import zlib

import numpy as np
from support import JobTest, module
from support.events import Product, numbers, product

IDS = [(run, lumi, event) for run in (1, 2, 7) for lumi in (1, 2, 3, 9) for event in (5, 6, 2**63)]


class SelectTest(JobTest):
    def mask(self, kind, inputs, ids=None, **keys):
        self.prepare(module(kind, "mask", **keys), "mask", inputs, ids)
        self.output = self.run_job()
        return self.output["mask"]["pass"].tolist()

    def chosen(self, kind, **keys):
        mask = self.mask(kind, {"numbers": numbers(*[[]] * len(IDS))}, IDS, **keys)
        return list(itertools.compress(IDS, mask))

    def assert_refused(self, kind, *phrases, **keys):
        self.prepare(module(kind, "mask", **keys), "mask", {"numbers": numbers([1])})
        self.assert_fails(2, "job.ini:", *phrases)


class ByContent(SelectTest):
    def test_rows(self):
        inputs = {"numbers": numbers([], [1], [1, 1], [1, 1, 1])}
        for keys, wanted in [
            ({}, [0, 1, 1, 1]),
            ({"min_rows": 2}, [0, 0, 1, 1]),
            ({"max_rows": 1}, [1, 1, 0, 0]),
            ({"min_rows": 1, "max_rows": 2, "invert": "True"}, [1, 0, 0, 1]),
        ]:
            self.assertEqual(self.mask("select.rows", inputs, in_product="numbers", **keys), wanted)

    def test_columns_of_every_type_that_no_plugin_declares(self):
        for dtype in ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"):
            values = np.array([3, 100, 5, 4, -1]).astype(dtype)
            inputs = {"a": Product("my.own", np.array([0, 2, 2, 3, 5]), {"v": values})}
            keys = {"in_product": "a", "column": "v"}
            self.assertEqual(self.mask("select.column", inputs, **keys, min=4, max=4), [0, 0, 0, 1])
            is_signed = dtype[0] != "u"
            self.assertEqual(
                self.mask("select.column", inputs, **keys, max=0), [0, 0, 0, is_signed]
            )

    def test_thresholds_lists_counts_and_nan(self):
        points = [{"x": [0.1]}, {"x": [np.nan]}, {"x": [2, 3, -np.inf]}, {"x": [2]}, {}]
        inputs = {"points": product("probe.points", points)}
        for keys, wanted in [
            ({"min": 0.1}, [1, 0, 1, 1, 0]),
            ({"max": 0.1}, [1, 0, 1, 0, 0]),
            ({"equals": "0.1, 3"}, [1, 0, 1, 0, 0]),
            ({"min": 1, "min_rows": 2}, [0, 0, 1, 0, 0]),
            ({"min": 1, "invert": "on"}, [1, 1, 0, 0, 1]),
        ]:
            got = self.mask("select.column", inputs, in_product="points", column="x", **keys)
            self.assertEqual(got, wanted, keys)

    def test_a_row_of_an_array_counts_once(self):
        rows = [{"samples": [[0] * 14 + [9, 9]]}, {"samples": [[9] + [0] * 15] * 2}]
        keys = {"in_product": "digis", "column": "samples", "min": 9}
        inputs = {"digis": product("ecal.digis", rows)}
        self.assertEqual(self.mask("select.column", inputs, **keys), [1, 1])
        self.assertEqual(self.mask("select.column", inputs, **keys, min_rows=2), [0, 1])

    def test_mistakes(self):
        keys = {"in_product": "numbers", "column": "value"}
        self.assert_refused("select.rows", "needs the key 'in.product'")
        self.assert_refused(
            "select.rows",
            "min_rows: is above max_rows",
            in_product="numbers",
            min_rows=2,
            max_rows=1,
        )
        self.assert_refused("select.column", "needs one of min, max and equals", **keys)
        phrase = "numbers has no column 'valeu'; the nearest valid name is 'value'"
        self.assert_refused("select.column", phrase, **keys | {"column": "valeu"}, min=1)
        sections = module("probe.tally") + module("select.rows", in_product="spectrum")
        self.prepare(sections, "rows", {"numbers": numbers([1])})
        self.assert_fails(2, "spectrum holds sums")


class ById(SelectTest):
    def test_every_form_of_an_event_list(self):
        for events, is_wanted in {
            "6": lambda id: id[2] == 6,
            f"1-5, {2**63}": lambda id: id[2] != 6,
            "'2:3:5', '7:1:6',": lambda id: id in [(2, 3, 5), (7, 1, 6)],
            "1:9:6-2:2:5": lambda id: (1, 9, 6) <= id <= (2, 2, 5),
            "2:*:* - 7:*:*": lambda id: id[0] >= 2,
            "7:*:6, 1:2:*-1:3:*": lambda id: id[::2] == (7, 6) or id[:2] in [(1, 2), (1, 3)],
            "1:1:*-2:9:*, 1:2:*, 1:3:*-1:9:*": lambda id: id[0] <= 2,
        }.items():
            self.assertEqual(self.chosen("select.events", events=events), [*filter(is_wanted, IDS)])

    def test_a_file_of_events_as_people_save_it(self):
        clean = "2:3:5\n7:1:6\n"
        saved = [
            "\ufeff" + clean.replace("\n", "\r\n"),
            clean.rstrip(),
            "#\r2:3:5\r7:1:6",
            "7:1:6,2:3:5",
        ]
        saved.append('# picked\n\n\t"2:3:5", # first\n 7 : 1 : 6 \n2:3:5\n')
        for text in [clean, *saved]:
            self.write("my list é.txt", text)
            got = self.chosen("select.events", file="my list é.txt")
            self.assertEqual(got, [(2, 3, 5), (7, 1, 6)])
        self.assertEqual(
            self.output.provenance["crc32.mask.file"], f"{zlib.crc32(text.encode()):08x}"
        )

    def test_lists_that_could_be_misread_are_refused(self):
        for text in ("1:2", "2 3 5", "5-1", "1:*:5-1:2:9", "x", "1.5", "-1", f"{2**32}:1:1", 2**64):
            self.assert_refused("select.events", f"'{text}' is not EVENT,", events=text)
        self.assert_refused("select.events", "needs the key 'events' or 'file'")
        self.assert_refused("select.events", "list: No such file", file="list")
        for text, phrase in [
            ("1:1:1\n2,3,5\n", "list:2: write RUN:LUMI:EVENT with colons"),
            ("run:lumi:event\n", "list:1: 'run:lumi:event' is not"),
            ("1:1:1".encode("utf-16"), "not UTF-8 text"),
        ]:
            self.write("list", text)
            self.assert_refused("select.events", phrase, file="list")

    def test_certified_luminosity_as_people_save_it(self):
        blocks = {"7": [[9, 9], [1, 2]], "2": [[2, 3], [3, 8]], "3": []}
        wanted = [id for id in IDS if id[:2] in [(2, 2), (2, 3), (7, 1), (7, 2), (7, 9)]]
        commented = "// golden\n" + json.dumps(blocks).replace('"2"', '/* late */ "2"') + " // end"
        windows = "\ufeff" + json.dumps(blocks, indent="\t").replace("\n", "\r\n") + "\r\n"
        for text in (
            json.dumps(blocks),
            json.dumps(blocks).replace("9", "9.0"),
            commented,
            windows,
        ):
            self.write("golden.json", text)
            self.assertEqual(self.chosen("select.lumis", file="golden.json"), wanted)
        others = self.chosen("select.lumis", file="golden.json", invert="yes")
        self.assertEqual(sorted(wanted + others), IDS)

    def test_files_that_are_no_certified_luminosity(self):
        for text, phrase in [
            ('{"1": [[1, 2]],\n"2" [[1, 2]]}', "golden.json:2: not valid JSON"),
            ('{"1": [[1, 2]]} {"2": []}', "expected one JSON object"),
            ('{"1": [], /* "2": */ "2": [],\n"1": []}', 'golden.json:2: the key "1" is repeated'),
            ("null", "expected one JSON object"),
            ('{"run 1": [[1, 2]]}', "at 'run 1': expected"),
            ('{"1": {"a": 1}}', "at '1': expected"),
            *[
                (f'{{"1": [{pair}]}}', "is not a range of blocks")
                for pair in ("1, 2", "[2, 1]", "[-1, 1]", "[1.5, 2]", '["1", 2]', "[1, 2, 3]")
            ],
        ]:
            self.write("golden.json", text)
            self.assert_refused("select.lumis", "golden.json", phrase, file="golden.json")
