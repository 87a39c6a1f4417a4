"""The stand-in must catch these mistakes, or its silence on the real kernels means nothing."""

import signal

from support import BACKEND, SOURCE, module
from support.events import numbers, read_events
from support.standin import ONE_QUEUE, StandinTest

SOURCE_LINE = r"hr_kernel_mirror_numbers: probe.kernel.h:\d+: "


class InKernels(StandinTest):
    def setUp(self):
        super().setUp()
        self.values = list(range(700))
        self.prepare(module("probe.mirror"), "mirrored", {"numbers": numbers(self.values)})

    def assert_caught(self, fault, pattern):
        for device in (0, 1):
            settings = [f"{BACKEND}.devices={device}", f"{BACKEND}.pool=no"]
            self.assertEqual(self.run_job(*settings)["mirrored"].lists("value"), [self.values])
            phrase = "in kernel mirror_numbers of module mirror"
            stderr = self.assert_fails(1, phrase, settings=[*settings, f"mirror.fault={fault}"])
            self.assertRegex(stderr, pattern)

    def test_a_missing_barrier(self):
        self.assert_caught("missing_barrier", SOURCE_LINE + "a .* races with another thread's")

    def test_a_write_to_one_byte_of_a_word_that_is_anothers(self):
        self.assert_caught("torn_word", SOURCE_LINE + "a write .* races with another thread's")

    def test_a_barrier_that_some_threads_miss(self):
        self.assert_caught("partial_barrier", "only some threads reach a barrier")

    def test_an_overrun_by_one_element(self):
        self.assert_caught("overrun", SOURCE_LINE + "a write by thread 188 .* is out of bounds")

    def test_a_race_between_blocks(self):
        self.assert_caught("lost_update", SOURCE_LINE + "a read by thread 0 .* races")

    def test_the_host_reads_device_memory(self):
        done = self.run_as_is("mirror.fault=host_read", status=None)
        self.assertIn(-done.returncode, (signal.SIGSEGV, signal.SIGBUS))


class OnTheHost(StandinTest):
    def assert_each_wait_is_needed(self, reference, *settings, job="job.ini", first=1):
        """Makes one wait after another return at once, as if it were not in the code."""
        settings = [*ONE_QUEUE, "job.batch_events=1", *settings]
        self.assert_same_events(self.run_job(*settings, job=job), reference)
        waits = self.count("waits")[0]
        self.assertGreater(waits, first)
        for wait in range(first, waits + 1):
            self.steer(skip_wait=wait)
            done = self.run_as_is(*settings, job=job, status=None)
            with self.subTest(wait=wait), self.assertRaises(AssertionError):
                self.assertEqual(done.returncode, 0)
                self.assert_same_events(read_events(self.folder / "out.h5"), reference)

    def test_a_missing_wait_for_sizes_rejections_or_results(self):
        # The first wait is for the conditions, and this job has none.
        self.assert_each_wait_is_needed(self.prepare_chain(2), first=2)

    def test_a_missing_wait_for_conditions_or_results(self):
        job = SOURCE / "plugins/hgcal/selftest/calibrate.ini"
        settings = ["out.file=out.h5", "detector.modules=2", "events.events=2"]
        reference = self.run_job(*settings, "job.backend=cpu", job=job)
        self.assert_each_wait_is_needed(reference, *settings, job=job)
