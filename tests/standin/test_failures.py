"""A GPU that fills up, faults, or refuses a call."""

from support import BACKEND, SOURCE, module
from support.events import numbers, read_events
from support.standin import ILLEGAL_ADDRESS, ONE_QUEUE, StandinTest


class FullDevice(StandinTest):
    def prepare_large(self, events):
        self.prepare(module("probe.repeat"), "repeated", {"numbers": numbers(*events)})
        self.steer(mebibytes=5)
        return self.run_job("job.backend=cpu")

    def test_a_batch_is_split(self):
        reference = self.prepare_large([[40000]] * 100)
        self.assert_same_events(self.run_job("job.batch_events=50"), reference)
        self.assertNotIn("warning", self.stderr)
        self.assertEqual(self.report()["leaks"], 0)

    def test_an_event_that_is_too_large_runs_on_the_cpu(self):
        reference = self.prepare_large([[3], [2000000], [2], [2000000]])
        self.assert_same_events(self.run_job(), reference)
        self.assertRegex(self.stderr, f"event 2 does not fit on {BACKEND} device .* on the CPU")
        self.assertEqual(self.stderr.count("warning"), 1)

    def test_conditions_that_do_not_fit(self):
        self.steer(mebibytes=1)
        job = SOURCE / "examples/pixel.ini"
        self.assert_fails(
            1,
            f"conditions for {BACKEND} device 0: out of device memory",
            job=job,
            settings=["out.file=o"],
        )


class Faults(StandinTest):
    def test_the_module_the_kernel_and_the_events_are_named(self):
        self.prepare_chain(40)
        settings = [*ONE_QUEUE, "job.batch_events=10"]
        for kernel, launches_before, name, first in [
            ("repeat_count", 0, "first", 1),
            ("scan_tiles", 3, "second", 11),
            ("repeat_fill", 4, "first", 21),
            ("mirror_numbers", 3, "mirror", 31),
        ]:
            self.steer(fault_kernel=f"hr_kernel_{kernel}", fault_after=launches_before)
            message = (
                f"from run 1, lumi 1, event {first} to run 1, lumi 1, event {first + 9}: {BACKEND} "
                f"device 0 failed: {ILLEGAL_ADDRESS}, in kernel {kernel} of module {name}\n"
            )
            self.assertEqual(self.assert_fails(1, message, settings=settings).count("error"), 1)

    def test_the_kernel_is_named_among_many_queues(self):
        self.prepare_chain(400)
        for launches_before in (0, 7, 50):
            self.steer(fault_kernel="hr_kernel_mirror_numbers", fault_after=launches_before)
            phrase = "in kernel mirror_numbers of module mirror"
            self.assert_fails(1, phrase, settings=["job.batch_events=2"])

    def test_any_one_call_may_fail(self):
        """The job fails with no output; or, where the call does not matter, its output is whole."""
        reference = self.prepare_chain(4)
        self.run_job(*ONE_QUEUE)
        output, calls, failures = self.folder / "out.h5", self.report()["calls"], 0
        for call in range(1, calls + 1):
            output.unlink(missing_ok=True)
            self.steer(fail_call=call)
            done = self.run_as_is(*ONE_QUEUE, status=None)
            with self.subTest(call=call, stderr=done.stderr):
                self.assertNotIn("stand-in:", done.stderr)
                if done.returncode == 0:
                    self.assertNotIn("warning", done.stderr)
                    self.assert_same_events(read_events(output), reference)
                    continue
                failures += 1
                self.assertEqual(done.returncode, 1)
                self.assertIn("unknown", done.stderr.lower())
                self.assertEqual(
                    {path.name for path in self.folder.iterdir()}, {"in.h5", "job.ini"}
                )
        self.assertGreater(failures, calls / 2)
