"""Threads, batches, memory and bad events. CI also runs this file under ThreadSanitizer."""

import h5py
from support import DISTANT, SOURCE, JobTest, module
from support.events import numbers

CHAIN = module("probe.repeat", "first", out_numbers="once", rejected_value=5, noted_value=1)
CHAIN += module("probe.nothing", in_numbers="once")
CHAIN += module("probe.repeat", "second", in_numbers="same", out_numbers="twice", rejected_value=4)
KEEP = "numbers, once, twice"


def repeat(values):
    return [value for value in values for _ in range(value)]


class Scheduler(JobTest):
    def setUp(self):
        super().setUp()
        sizes = self.random.choice([0, 1, 2, 4], 500)
        self.events = [self.random.integers(0, 6, size).tolist() for size in sizes]
        self.prepare(CHAIN, KEEP, {"numbers": numbers(*self.events)})

    def test_a_bad_event_loses_only_the_products_concerned(self):
        output = self.run_job()
        once = [[] if 5 in event else repeat(event) for event in self.events]
        self.assertEqual(output["numbers"].lists("value"), self.events)
        self.assertEqual(output["once"].lists("value"), once)
        self.assertEqual(
            output["twice"].lists("value"), [[] if 4 in e else repeat(e) for e in once]
        )
        for event, passed_on, problems in zip(self.events, once, output.problems, strict=True):
            counts = {"first.rejected": event.count(5), "first.noted": event.count(1)}
            counts["second.rejected"] = passed_on.count(4)
            self.assertEqual(problems, {name: n for name, n in counts.items() if n})

        bad = sum(5 in event or 4 in event for event in self.events)
        fives = [event.count(5) for event in self.events if 5 in event]
        self.assertIn(f"Problems ({bad} bad events)", self.stderr)
        self.assertIn(f"first.rejected: {sum(fives)} in {len(fives)} events", self.stderr)

    def test_skip_leaves_bad_events_out(self):
        good = [(n, e) for n, e in enumerate(self.events, 1) if 4 not in e and 5 not in e]
        bad = [(n, p) for n, p in enumerate(self.run_job().problems, 1) if n not in dict(good)]
        for batch_events in (1, 50):
            output = self.run_job("job.on_bad_event=skip", f"job.batch_events={batch_events}")
            self.assertEqual([number for _, _, number in output.ids], [n for n, _ in good])
            self.assertEqual(output["twice"].lists("value"), [repeat(repeat(e)) for _, e in good])
            noted = [problems.get("first.noted", 0) for problems in output.problems]
            self.assertEqual(noted, [e.count(1) for _, e in good])
            with h5py.File(self.folder / "out.h5") as file:
                names = file["products/problems"].attrs["names"]
                columns = (file[f"skipped/{name}"][:] for name in ("event", "code", "count"))
                skipped = {(n, names[code]): count for n, code, count in zip(*columns, strict=True)}
            self.assertEqual(
                skipped,
                {(n, name): count for n, problems in bad for name, count in problems.items()},
            )

    def test_stop_names_the_earliest_bad_event(self):
        self.prepare(CHAIN, KEEP, {"numbers": numbers(*[[1]] * 40, [4], *[[5]] * 40)})
        settings = ["job.on_bad_event=stop", "job.threads=8", "job.batch_events=1"]
        self.assert_fails(1, "run 1, lumi 1, event 41 is bad", "second.rejected", settings=settings)

    def test_products_do_not_depend_on_threads_or_batches(self):
        reference = self.run_job("job.threads=1", "job.batch_events=1")
        for threads, batch_events in [(1, 1000), (2, 1), (3, 7), (16, 2), (16, 499)]:
            settings = [f"job.threads={threads}", f"job.batch_events={batch_events}"]
            self.assert_same_events(self.run_job(*settings), reference)

    def test_products_do_not_depend_on_where_modules_run(self):
        for policy in ("job.on_bad_event=flag", "job.on_bad_event=skip"):
            reference = self.run_job(policy)
            for on_cpu in ([], ["first"], ["nothing"], ["second"]):
                placement = [f"{name}.backend=cpu" for name in on_cpu]
                self.assert_same_events(self.run_job(policy, *DISTANT, *placement), reference)

    def test_a_batch_that_does_not_fit_is_split(self):
        reference = self.run_job()
        self.assert_same_events(self.run_job("job.memory_limit=30K", "job.threads=2"), reference)
        self.assertNotIn("warning", self.stderr)
        self.assert_same_events(self.run_job("job.memory_limit=20K", *DISTANT), reference)

    def test_small_events_that_grow_do_not_share_a_batch_without_bound(self):
        sections = module("probe.repeat")
        sections += module("select.column", "any", in_product="repeated", column="value", min=1)
        self.prepare(sections, "any", {"numbers": numbers(*[[6000000]] * 32)})
        report = self.run_with_report("job.threads=1")
        self.assertEqual((report["events"], report["warnings"]), (32, []))
        self.assertLess(report["memory"]["host_pool_bytes"], 32 * 6000000 * 4 * 0.75)

    def test_an_event_that_does_not_fit_is_reported_and_run(self):
        reference = self.run_job()
        self.assert_same_events(self.run_job("job.memory_limit=100"), reference)
        self.assertRegex(self.stderr, r"run 1, lumi 1, event 1 needs \d+ bytes")
        self.assertEqual(self.stderr.count("warning"), 1)

    def test_several_devices_share_a_job(self):
        reference = self.run_job()
        output = self.run_job(*DISTANT, "distant.devices=3", "job.batch_events=3")
        self.assert_same_events(output, reference)
        self.assertIn("on 6 threads of distant", self.stderr)
        self.assertEqual(output.provenance["device"].count("a pretended device"), 3)

    def test_a_full_device_splits_batches_and_leaves_the_largest_events_to_the_cpu(self):
        events = [[30000]] * 40 + [[3000000]] * 2 + [[30000]] * 40
        self.prepare(module("probe.repeat"), "repeated", {"numbers": numbers(*events)})
        reference = self.run_job()
        for devices in (1, 2):
            output = self.run_job(*DISTANT, "distant.memory=5M", f"distant.devices={devices}")
            self.assert_same_events(output, reference)
            self.assertRegex(self.stderr, r"event 41 does not fit on distant device \d")
            self.assertEqual(self.stderr.count("warning"), 1)

    def test_an_event_gets_a_whole_device_before_it_is_left_to_the_cpu(self):
        events = [[1]] * 20 + [[1200000]] + [[1]] * 20
        self.prepare(module("probe.repeat"), "repeated", {"numbers": numbers(*events)})
        reference = self.run_job()
        output = self.run_job(*DISTANT, "distant.memory=8M", "job.batch_events=1")
        self.assert_same_events(output, reference)
        self.assertNotIn("warning", self.stderr)

    def test_an_event_past_the_row_limit_is_named(self):
        self.prepare(
            module("probe.repeat"), "repeated", {"numbers": numbers([1], [2**31] * 2, [1])}
        )
        for kernels in ("tuned", "portable"):
            phrase = "event 2: repeat would make 4294967296 rows; the limit is 268435456"
            self.assert_fails(1, phrase, settings=[f"cpu.kernels={kernels}"])

    def test_skip_events_and_max_events(self):
        output = self.run_job("job.skip_events=100", "job.max_events=33", "job.batch_events=10")
        self.assertEqual(output["numbers"].lists("value"), self.events[100:133])
        self.assertEqual(self.run_job("job.skip_events=501").ids, [])

    def test_generated_events_depend_on_their_seed_alone(self):
        for name in ("pixel", "hgcal", "ecal", "lst"):
            job, common = SOURCE / f"examples/{name}.ini", ["out.file=out.h5", "job.max_events=3"]
            reference = self.run_job(*common, "job.threads=1", "job.batch_events=3", job=job)
            self.assert_same_events(self.run_job(*common, "job.threads=3", job=job), reference)
            self.assertEqual(reference.problems, [{}] * 3)
            other = self.run_job(*common, "events.seed=2", job=job)
            with self.assertRaises(AssertionError):
                self.assert_same_events(other, reference)

    def test_bench_replays_whole_copies_on_several_threads(self):
        report = self.hetreco(
            "bench", "job.ini", "--seconds", "0.05", "--set", "job.threads=4"
        ).stdout
        self.assertEqual(int(report.split()[0]) % len(self.events), 0)
        self.assertIn("on 4 threads", report)
