"""Conditions with intervals of validity."""

import json
import zlib

from support import DISTANT, JobTest, hgcal, module, section
from support.events import product

LAYOUT = hgcal.CONDITIONS.split("[conditions calibration]")[0]
HITS = "hgcal_channel_hits"
# An event's energy is 1000 minus its pedestal.
PEDESTALS = {"1-2": 10, "3:1-3:5": 20, "3:6 - 4": 30, "6": 40, "8:3-max": 50}


def pedestal_of(run, lumi):
    return 10 if run <= 2 else 20 if (run, lumi) <= (3, 5) else {3: 30, 4: 30, 6: 40}.get(run, 50)


class Intervals(JobTest):
    def prepare_runs(self, moments, pedestals=PEDESTALS, more=""):
        hgcal.write_conditions(self, {})
        sections = LAYOUT + more + module("hgcal.calibrate")
        for valid, pedestal in pedestals.items():
            name = f"p{pedestal}"
            self.write(f"{name}.json", json.dumps({"*": hgcal.entry(ADC_ped=pedestal)}))
            keys = {"file": f"{name}.json", "valid": valid}
            sections += section("conditions", "hgcal.calibration", name, **keys)
        digis = product("hgcal.digis", [{"adc": [1000] * hgcal.CHANNELS}] * len(moments))
        ids = [(run, lumi, number) for number, (run, lumi) in enumerate(moments, 1)]
        self.prepare(sections, HITS, {"hgcal_digis": digis}, ids)

    def pedestals(self, *settings):
        energies = self.run_job(*settings)[HITS].lists("energy")
        return [1000 - max(event) if event else None for event in energies]

    def test_each_event_gets_its_own_in_any_order(self):
        edges = [(1, 0), (2, 2**32 - 1), (3, 1), (3, 5), (3, 6), (4, 9), (6, 1), (8, 3)]
        edges.append((2**32 - 1, 2**32 - 1))
        moments = edges + [edges[i] for i in self.random.integers(0, len(edges), 40)]
        self.prepare_runs(moments)
        wanted = [pedestal_of(*moment) for moment in moments]
        for settings in ([], ["job.threads=5", "job.batch_events=2"], ["job.memory_limit=9K"]):
            self.assertEqual(self.pedestals(*settings), wanted)
        self.assertEqual(self.pedestals(*DISTANT, "distant.devices=2"), wanted)
        self.assertEqual(self.pedestals("job.skip_events=2", "job.max_events=3"), wanted[2:5])

    def test_an_event_with_none_is_named(self):
        for gap in [(0, 1), (3, 0), (5, 1), (8, 2)]:
            self.prepare_runs([(1, 1), (1, 1), gap, (1, 1)])
            event = "run {}, lumi {}, event 3".format(*gap)
            self.assert_fails(2, f"{event}: 'calibrate' needs hgcal.calibration, but no")
        self.assert_fails(
            2, "event 1: 'calibrate' needs hgcal.modules", settings=["layout.valid=9"]
        )

    def test_an_event_that_is_not_selected_needs_none(self):
        self.prepare_runs([(1, 1), (5, 1), (6, 1)], more=module("select.events", "m", events="1,3"))
        self.assertEqual(self.pedestals("calibrate.select=m"), [10, None, 40])

    def test_derived_conditions_follow_their_inputs(self):
        self.write("two.txt", hgcal.LOCATOR_HEADER + "1 0 0 ML-F 0 0 0 1\n1 0 0 ML-F 1 0 0 1\n")
        keys = {"module_locator": "two.txt", "silicon_cell_map": "cells.txt", "valid": "2-9"}
        wider = section("conditions", "hgcal.layout", "two", **keys)
        self.prepare_runs([(1, 1), (2, 1), (1, 1)], {"0-max": 10}, wider)
        output = self.run_job("layout.valid=1")
        self.assertEqual(output[HITS].counts(), [hgcal.CHANNELS, 0, hgcal.CHANNELS])
        self.assertEqual(output.problems[1], {"calibrate.wrong_row_count": 1})
        self.assertIn("event 2: hgcal_digis has 222 rows, but 'calibrate' needs 444", self.stderr)

        job = (self.folder / "job.ini").read_text().replace("hdf5.reader", "hgcal.generator")
        self.write("job.ini", job.replace("files = in.h5", "events = 2"))
        for run, modules in ((1, 1), (2, 2)):
            output = self.run_job("layout.valid=1", f"events.run={run}")
            self.assertEqual(output[HITS].counts(), [modules * hgcal.CHANNELS] * 2)
        self.assert_fails(2, "'events' needs", settings=["layout.valid=1", "events.run=10"])

    def test_only_those_in_use_are_loaded_and_held(self):
        pedestals = {run: run for run in range(1, 41)}
        self.prepare_runs([(run, 1) for run in range(1, 31) for _ in range(3)], pedestals)
        report = self.run_with_report("job.threads=1", "job.backend=cpu")
        loads = {name: each["loads"] for name, each in report["conditions"].items()}
        self.assertEqual(loads, {"layout": 1} | {f"p{run}": 1 for run in range(1, 31)})
        sizes = {name: each["output_bytes"] for name, each in report["conditions"].items()}
        self.assertEqual(
            report["memory"]["peak_conditions_bytes"], sizes["layout"] + 2 * sizes["p1"]
        )

    def test_runs_that_alternate_are_not_loaded_again_and_again(self):
        self.prepare_runs([(run, 1) for _ in range(30) for run in (1, 4, 6, 9)])
        # Which sets a batch still holds varies from run to run, and must not matter.
        for threads in (1, 2, 2, 3, 3, 4, 4, 8):
            conditions = self.run_with_report(f"job.threads={threads}")["conditions"]
            self.assertLessEqual(max(each["loads"] for each in conditions.values()), 2)

    def test_new_conditions_find_room_on_a_gpu_that_the_batches_have_filled(self):
        self.prepare_runs([(1, 1)] * 20 + [(6, 1)] * 20 + [(4, 1)] * 20)
        for memory in ("6M", "8M"):
            small = [*DISTANT, f"distant.memory={memory}", "job.batch_events=2"]
            self.assertEqual(self.pedestals(*small), [10] * 20 + [40] * 20 + [30] * 20)
        phrase = "conditions for distant device 0: out of device memory"
        self.assert_fails(1, phrase, settings=[*DISTANT, "distant.memory=1M"])

    def test_check_warns_of_a_hole_in_a_run_and_of_a_section_that_is_of_no_use(self):
        self.prepare_runs([(1, 1)])
        self.assertEqual(self.hetreco("check", "job.ini").stderr, "")
        stderr = self.hetreco(
            "check", "job.ini", "--set=p30.valid=3:9", "--set=layout.valid=1-6"
        ).stderr
        self.assertIn("run 3 has no hgcal.calibration from lumi 6 to 8, between 'p20' and", stderr)
        self.assertIn("[conditions p50] can never be used", stderr)

    def test_provenance_has_their_checksums_and_intervals(self):
        self.prepare_runs([(1, 1), (6, 1)])
        output = self.run_job()
        checksum = zlib.crc32((self.folder / "p40.json").read_bytes())
        self.assertEqual(output.provenance["crc32.p40.file"], f"{checksum:08x}")
        self.assertNotIn("crc32.p20.file", output.provenance)
        again = self.write("again.ini", output.provenance["job"])
        self.assert_same_events(self.run_job(job=again), output)

    def test_bench_and_validate_take_them_too(self):
        self.prepare_runs([(1, 1), (6, 1), (6, 1)])
        self.hetreco("bench", "job.ini", "--seconds", "0", "--set", "job.batch_events=7")
        self.assertIn("the same bits in 3 events", self.hetreco("validate", "job.ini").stdout)

    def test_overlaps_and_bad_intervals_stop_the_job_before_it_starts(self):
        self.prepare_runs([(1, 1)])
        for valid, phrase in [
            ("3:5-3:5", "'p50' overlaps 'p20' (job.ini:"),
            ("0-1:0", "(--set p50.valid), which also makes hgcal.calibration, from run 1, lumi 0"),
            ("7-6", "'7-6' ends before it begins"),
            *[(bad, "is not RUN[:LUMI]-RUN") for bad in ("", "6-", "6,7", "6:1:1", "4294967296")],
        ]:
            stderr = self.assert_fails(2, phrase, settings=[f"p50.valid={valid}"])
            self.assertEqual(len(stderr.splitlines()), 1)
        phrase = "both 'p50' and 'p10' make hgcal.calibration, so each needs 'valid"
        self.assert_fails(2, phrase, settings=["p50.valid=0-max"])
        self.assert_fails(2, "'valid'; only conditions take it", settings=["calibrate.valid=1-2"])

    def test_a_missing_file_shows_at_once_and_a_damaged_one_when_it_is_needed(self):
        self.prepare_runs([(1, 1), (6, 1)])
        self.assert_fails(2, "absent.json: No such file", settings=["p50.file=absent.json"])
        self.write("p40.json", "{")
        self.assert_fails(2, "p40.json:1: not valid JSON", "conditions for run 6, lumi 1, event 2")
        self.assertEqual(self.pedestals("job.max_events=1"), [10])
        self.write("p20.json", "[]")
        stderr = self.hetreco("check", "job.ini", status=2).stderr
        self.assertRegex(stderr, r"^.*p20.json:1: .*\n.*p40.json:1: .*\n$")
