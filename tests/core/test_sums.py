"""Outputs other than rows for rows: totals over the job, rows for events, and appended rows."""

import h5py
import numpy as np
from support import JobTest, module
from support.events import numbers

REPEAT = module("probe.repeat", rejected_value=7)


def spectrum(values):
    counts = np.zeros((2, 4), "i8")
    np.add.at(counts, (values % 2, np.clip((values - 1) // 2, 0, 3)), 1)
    return counts


class Sums(JobTest):
    def setUp(self):
        super().setUp()
        self.events = [self.random.integers(0, 12, n % 5) for n in range(60)]
        self.products = {"numbers": numbers(*self.events)}

    def test_they_do_not_depend_on_batches_threads_or_retries(self):
        values = np.concatenate(self.events)
        self.prepare(module("probe.tally") + REPEAT, "s*, repeated", self.products)
        for settings in (
            [],
            ["job.batch_events=1", "job.threads=3"],
            ["job.batch_events=60", "job.memory_limit=12K"],
            ["job.debug=true"],
        ):
            sums = self.run_job(*settings).sums
            self.assert_same_bits(sums["spectrum"], spectrum(values))
            self.assert_same_bits(sums["signed_total"], np.array(-values.sum() << 20))

    def test_the_file_describes_them(self):
        output = self.process(module("probe.tally"), "spectrum", self.products)
        self.assertEqual((list(output.sums), output.products), (["spectrum"], {}))
        with h5py.File(self.folder / "out.h5") as file:
            attributes = {k: np.asarray(v).tolist() for k, v in file["sums/spectrum"].attrs.items()}
        self.assertEqual(
            attributes,
            {"help": "of the numbers", "axes": ["parity", "value"], "low": [0, 1], "high": [2, 9]},
        )

    def test_events_that_were_rejected_before_do_not_count(self):
        good = np.concatenate([np.repeat(e, e) for e in self.events if 7 not in e])
        self.prepare(REPEAT + module("probe.tally", in_numbers="repeated"), "*", self.products)
        for policy in ("flag", "skip"):
            sums = self.run_job(f"job.on_bad_event={policy}").sums
            self.assert_same_bits(sums["spectrum"], spectrum(good))

    def test_no_events_give_zeros(self):
        output = self.process(module("probe.tally"), "spectrum", self.products, "job.max_events=0")
        self.assert_same_bits(output.sums["spectrum"], np.zeros((2, 4), "i8"))

    def test_mistakes(self):
        self.prepare(module("probe.tally") + REPEAT, "spectrum, repeated", self.products)
        for setting, phrase in {
            "tally.axis.bins=0": "the axis 'value' cannot have 0 bins from 1 to 9",
            "tally.axis.high=1": "cannot have 4 bins from 1 to 1",
            "tally.axis.bins=4e9": "out.spectrum: would have more than 268435455 bins",
            "repeat.in.numbers=spectrum": "has the type hetreco.sums, but probe.numbers is needed",
            "tally.out.spectrum=repeated": "both 'repeat' and 'tally' make repeated",
        }.items():
            self.assert_fails(2, phrase, settings=[setting])

    def test_an_index_beyond_the_bins(self):
        self.prepare(module("probe.tally"), "spectrum", {"numbers": numbers([9, 9, 2])})
        phrase = "probe.tally gave hr_sum an index beyond the 8 bins of spectrum, "
        self.assert_fails(1, phrase + "2 times", settings=["tally.shift=1"])
        self.assert_fails(1, phrase + "3 times", settings=["tally.shift=1e9"])


class RowsPerEvent(JobTest):
    def test_an_output_has_them_for_each_event_that_is_not_bad(self):
        sections = REPEAT + module("probe.measure", in_numbers="repeated")
        output = self.process(sections, "measured", {"numbers": numbers([], [7], [1], [3])})
        self.assertEqual(output["measured"].lists("value"), [[0, 2], [], [1, 1], [3, 0]])

    def test_an_input_must_have_them(self):
        output = self.process(module("probe.pairs"), "pairs", {"numbers": numbers([1], [1, 2])})
        self.assertEqual(output["pairs"].lists("value"), [[], [1, 2]])
        self.assertEqual(output.problems, [{"pairs.wrong_row_count": 1}, {}])


class HostCode(JobTest):
    def test_it_reads_views_and_adds_rows_for_the_events_that_it_sees(self):
        sections = REPEAT + module("probe.stamp", in_numbers="repeated")
        sections += module("probe.mirror", in_numbers="stamped")
        self.prepare(sections, "mirrored", {"numbers": numbers([2], [7], [], [3, 1], [0])})
        for settings in ([], ["job.batch_events=1"], ["job.debug=true"]):
            stamps = self.run_job(*settings)["mirrored"].lists("value")
            self.assertEqual(stamps, [[102], [], [], [403], []])
