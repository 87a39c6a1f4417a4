"""What `select = LABEL` does to modules and outputs."""

import h5py
import numpy as np
from support import DISTANT, WRITER, JobTest, module, section
from support.events import Product, numbers, read_events

BUSY = module("select.rows", "busy", in_product="numbers", min_rows=2)


def repeat(values):
    return [value for value in values for _ in range(value)]


class Selection(JobTest):
    def setUp(self):
        super().setUp()
        sizes = self.random.choice([0, 1, 2, 4], 60)
        self.events = [self.random.integers(0, 6, size).tolist() for size in sizes]
        self.inputs = {"numbers": numbers(*self.events)}

    def test_a_module_and_those_after_it_see_only_the_selected_events(self):
        sections = BUSY + module("probe.repeat", select="busy", noted_value=1)
        sections += module("probe.measure", in_numbers="repeated")
        sections += module("probe.stamp", in_numbers="repeated")
        sections += module("probe.tally", select="busy")
        output = self.process(sections, "*", self.inputs)
        seen = [event if len(event) >= 2 else None for event in self.events]
        self.assertEqual(output["repeated"].lists("value"), [repeat(e or []) for e in seen])
        self.assertEqual(output["measured"].counts(), [2 if e else 0 for e in seen])
        stamps = [[100 * n + v for v in repeat(e or [])[:1]] for n, e in enumerate(seen, 1)]
        self.assertEqual(output["stamped"].lists("value"), stamps)
        self.assertEqual(output.sums["spectrum"].sum(), sum(len(e or []) for e in seen))
        noted = [problems.get("repeat.noted", 0) for problems in output.problems]
        self.assertEqual(noted, [(e or []).count(1) for e in seen])
        self.assertIn("(0 bad events)", self.stderr)
        for settings in (["job.batch_events=1"], ["job.debug=true"], DISTANT):
            self.assert_same_events(self.run_job(*settings), output)

    def test_outputs_have_selections_of_their_own(self):
        fives = {"in_product": "repeated", "column": "value", "equals": 5}
        sections = BUSY + module("probe.repeat", noted_value=2, rejected_value=3)
        sections += module("select.column", "fives", **fives)
        for name in ("busy", "fives"):
            keys = {"file": f"{name}.h5", "keep": "repeated", "select": name}
            sections += section("output", "hdf5.writer", f"only_{name}", **keys)
        self.prepare(sections, "repeated", self.inputs)
        passes = {"busy": lambda e: len(e) >= 2, "fives": lambda e: 5 in e and 3 not in e}
        for settings in ([], ["job.on_bad_event=skip"], ["job.batch_events=2"], DISTANT):
            whole = self.run_job(*settings)
            rows = list(
                zip(whole.ids, whole["repeated"].lists("value"), whole.problems, strict=True)
            )
            for name, is_selected in passes.items():
                part = read_events(self.folder / f"{name}.h5")
                got = list(
                    zip(part.ids, part["repeated"].lists("value"), part.problems, strict=True)
                )
                self.assertEqual(got, [r for r in rows if is_selected(self.events[r[0][2] - 1])])
                self.assertTrue(0 < len(got) < len(rows))

    def test_a_bad_event_that_a_selection_loses_is_recorded(self):
        sections = BUSY + module("probe.repeat", rejected_value=3)
        sections += module("select.rows", "after", in_product="repeated")
        self.prepare(sections, "repeated", {"numbers": numbers([1], [3], [3, 3], [0, 0])})
        for mask, policy, written, skipped in [
            ("after", "flag", [1], [2, 3]),
            ("busy", "flag", [3, 4], []),
            ("busy", "skip", [4], [3]),
        ]:
            output = self.run_job(f"out.select={mask}", f"job.on_bad_event={policy}")
            self.assertEqual([number for _, _, number in output.ids], written)
            with h5py.File(self.folder / "out.h5") as file:
                self.assertEqual(file["skipped/event"][:].tolist(), skipped)

    def test_a_mask_that_selects_by_another_is_their_conjunction(self):
        late = module("select.events", "both", events="1-30", invert="yes", select="busy")
        self.prepare(BUSY + late, "numbers", self.inputs)
        wanted = [n for n, event in enumerate(self.events, 1) if n > 30 and len(event) >= 2]
        report = self.run_with_report("out.select=both")
        self.assertEqual([n for _, _, n in read_events(self.folder / "out.h5").ids], wanted)
        seen = [report["steps"][name]["events"] for name in ("busy", "both", "out")]
        self.assertEqual(seen, [60, sum(len(event) >= 2 for event in self.events), len(wanted)])

    def test_a_mask_may_come_from_a_file_as_h5py_writes_it(self):
        for dtype in (bool, "i8"):
            mask = Product("hetreco.mask", np.array([0, 1, 1, 2, 4]), {"pass": [1, 0, 0, 1]})
            mask.columns["pass"] = np.array(mask["pass"], dtype)
            inputs = {"numbers": numbers([1], [2], [3], [4]), "mine": mask}
            output = self.process("", "numbers", inputs, "out.select=mine")
            self.assertEqual(output["numbers"].lists("value"), [[1], [4]])

    def test_selecting_nothing_leaves_a_valid_file(self):
        self.prepare(BUSY + module("probe.repeat", select="busy"), "repeated", self.inputs)
        self.assertEqual(self.run_job("busy.min_rows=9", "out.select=busy").ids, [])
        self.assertIn("[output out] has no events: busy selects none", self.stderr)
        with h5py.File(self.folder / "out.h5") as file:
            self.assertEqual(file.attrs["complete"], 1)
        output = self.run_job("busy.min_rows=9", "repeat.select=")
        self.assertEqual(output["repeated"].lists("value"), [repeat(e) for e in self.events])

    def test_the_recorded_job_selects_the_same(self):
        output = self.process(BUSY, "numbers", self.inputs, "out.select=busy")
        again = self.write("again.ini", output.provenance["job"])
        self.assert_same_events(self.run_job(job=again), output)

    def test_mistakes(self):
        self.prepare(BUSY, "numbers", self.inputs)
        for settings, phrase in [
            (["out.select=bussy"], "select: no source or module provides 'bussy'; the nearest"),
            (["out.select=numbers"], "has the type probe.numbers, but hetreco.mask is needed"),
            (["out.select=busy", "busy.select=busy"], "the labels form a cycle"),
            (["events.select=busy"], "no key 'select'; only modules and outputs take it"),
            (["out.select=busy, !busy"], "select: takes one label"),
        ]:
            self.assert_fails(2, phrase, settings=settings)
        self.write("job.ini", BUSY + WRITER.replace("keep = {keep}", "select = busy"))
        self.assert_fails(2, "needs 'keep")
