"""The hetreco command, and what becomes of output files."""

import json
import os
import pty
import select
import signal
import subprocess
import time

from support import HETRECO, READER, WRITER, JobTest, module
from support.events import numbers, read_events

ENDLESS = "[source events]\ntype = probe.counter\nevents = 1e12\n" + module("probe.repeat")
FEW = {"numbers": numbers([1, 2], [3])}


class CommandLine(JobTest):
    def test_help_and_version_go_to_standard_output(self):
        self.assertRegex(self.hetreco("--version").stdout, r"^hetreco \d+\.\d+\.\d+\n$")
        self.assertIn("bench", self.hetreco("--help").stdout)
        self.assertIn("--set job.max_events=", self.hetreco("run", "--help").stdout)
        self.assertIn("--working-set", self.hetreco("bench", "--help").stdout)

    def test_bad_command_lines(self):
        for arguments, phrase in [
            ([], "Usage"),
            (["walk"], "unknown command 'walk'"),
            (["job.ini"], "as in 'hetreco run job.ini'"),
            (["run"], "expected one job file"),
            (["run", "a", "b"], "expected one job file"),
            (["run", "a", "--seconds", "1"], "unknown option '--seconds'"),
            (["run", "a", "--set"], "a value must follow '--set'"),
            (["devices", "a"], "expected no job file"),
            (["devices", "--set", "a.b=c"], "unknown option '--set'"),
            (["selftest", "--seconds", ""], "--seconds: ''"),
            (["bench", "a", "--seconds", "nan"], "--seconds: 'nan'"),
            (["bench", "a", "--working-set", "1Q"], "--working-set: '1Q'"),
        ]:
            done = self.hetreco(*arguments, status=2)
            self.assertIn(phrase, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_summary_and_the_default_number_of_threads(self):
        self.prepare(module("probe.repeat"), "repeated", FEW)
        self.environment["OMP_NUM_THREADS"] = "3"
        done = self.hetreco("run", "job.ini")
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"^2 events in .* on 3 threads of cpu")
        self.assertRegex(
            done.stderr, r"repeat +probe.repeat +2 +\d+\.\d+ +\d+%\n(.*\n)*No problems"
        )
        del self.environment["OMP_NUM_THREADS"]
        one_core = {min(os.sched_getaffinity(0))}
        done = self.hetreco("run", "job.ini", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
        self.assertIn("on 1 thread of", done.stderr)

    def test_a_low_rate_has_decimals(self):
        self.prepare(module("probe.repeat"), "repeated", FEW)
        done = self.hetreco("run", "job.ini", "--set", "job.skip_events=2")
        self.assertRegex(done.stderr, r"(?m)^0 events in .* s, 0\.00 events/s")

    def test_bench_writes_figures_and_no_output(self):
        self.prepare(module("probe.repeat", rejected_value=3), "repeated", FEW)
        self.hetreco("bench", "job.ini", "--seconds", "0.05", "--working-set", "1M", "--json", "b")
        figures = json.loads((self.folder / "b").read_text())
        self.assertGreaterEqual(figures["seconds"], 0.05)
        self.assertTrue(2**20 <= figures["working_set_bytes"] < 2**20 + 100)
        self.assertEqual(figures["events"], 2 * figures["bad_events"])
        self.assertEqual(list(figures["steps"]), ["repeat"])
        self.assertEqual(sorted(os.listdir(self.folder)), ["b", "in.h5", "job.ini"])
        done = self.hetreco("bench", "job.ini", "--set", "job.max_events=0", status=1)
        self.assertIn("no events to replay", done.stderr)


class Outputs(JobTest):
    def test_an_output_that_cannot_be_written(self):
        self.prepare("", "numbers", FEW)
        self.assert_fails(
            1, "cannot write", "no/out.h5: No such file", settings=["out.file=no/out.h5"]
        )
        self.assert_fails(1, "not a regular file", settings=["out.file=."])

    def test_an_input_is_never_replaced(self):
        self.prepare("", "numbers", FEW)
        (self.folder / "link.h5").symlink_to("in.h5")
        os.link(self.folder / "in.h5", self.folder / "hard.h5")
        for name in ("in.h5", "./link.h5", "hard.h5", "job.ini"):
            self.assert_fails(2, "is also an input of the job", settings=[f"out.file={name}"])
            self.hetreco("bench", "job.ini", "--json", name, status=2)
        self.assertEqual(
            read_events(self.folder / "in.h5")["numbers"].lists("value"), [[1, 2], [3]]
        )

    def test_a_failed_job_leaves_the_old_output(self):
        old = self.process(module("probe.repeat"), "repeated", FEW)
        self.assert_fails(
            1, "is bad", settings=["repeat.rejected_value=3", "job.on_bad_event=stop"]
        )
        self.assert_same_events(read_events(self.folder / "out.h5"), old)

    def test_a_replaced_output_keeps_its_permissions(self):
        self.write("out.h5", "old").chmod(0o600)
        self.process("", "numbers", FEW)
        self.assertEqual((self.folder / "out.h5").stat().st_mode & 0o777, 0o600)

    def test_several_outputs(self):
        second = WRITER.format(keep="numbers").replace("out]", "second]")
        self.prepare(module("probe.repeat") + second, "repeated", FEW)
        self.assert_fails(2, "two outputs write", settings=["second.file=./out.h5"])
        self.assertEqual(list(self.run_job("second.file=2.h5").products), ["repeated"])
        self.assertEqual(list(read_events(self.folder / "2.h5").products), ["numbers"])


class LongJobs(JobTest):
    def start(self, stderr, awaited, unused_sections=""):
        """Starts an endless job, and returns once its progress shows these bytes."""
        self.prepare(ENDLESS + unused_sections, "repeated")
        reading, writing = stderr
        self.addCleanup(os.close, reading)
        command = [*HETRECO, "run", "job.ini", "--set", "job.batch_events=1"]
        job = subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment,
            stderr=writing,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        )
        os.close(writing)
        self.addCleanup(job.wait)
        self.addCleanup(job.kill)
        shown, deadline = b"", time.monotonic() + 60
        while awaited not in shown:
            self.assertTrue(select.select([reading], [], [], deadline - time.monotonic())[0])
            self.assertIsNone(job.poll(), shown)
            shown += os.read(reading, 4096)
        return job, shown.decode()

    def test_a_log_gets_lines_and_sigterm_leaves_a_valid_partial_file(self):
        job, shown = self.start(os.pipe(), b"left\n")
        self.assertRegex(
            shown, r"^hetreco: \d+ of 1000000000000 events, [\d.]+/s, \d+:\d\d:\d\d left\n"
        )
        job.terminate()
        self.assertEqual(job.wait(60), 128 + signal.SIGTERM)
        self.assertEqual(sorted(os.listdir(self.folder)), ["job.ini", "out.h5.partial"])
        settings = ["events.files=out.h5.partial", "job.max_events=5"]
        self.assertEqual(
            self.process(READER, "*", None, *settings)["repeated"].counts(), [0, 1, 2, 3, 4]
        )
        self.assertIn("out.h5.partial is from a job that was stopped early", self.stderr)

    def test_a_hang_up_never_replaces_a_partial_file_that_the_job_reads(self):
        earlier = self.write("out.h5.partial", "an input")
        section = "[conditions gains]\ntype = pixel.gains\nfile = out.h5.partial\n"
        job, _ = self.start(pty.openpty(), b"left", section)
        job.send_signal(signal.SIGHUP)
        self.assertEqual(job.wait(60), 128 + signal.SIGHUP)
        self.assertEqual(earlier.read_text(), "an input")
        attributes = read_events(self.folder / "out.h5.partial.partial").attributes
        self.assertEqual(attributes["complete"], 0)

    def test_a_terminal_gets_a_bar_and_sigkill_leaves_nothing_that_passes_for_whole(self):
        job, shown = self.start(pty.openpty(), b"left")
        self.assertRegex(shown, r"^\r\[[#.]{20}\] \d+ of 1000000000000 events, [\d.]+/s")
        job.kill()
        job.wait(60)
        (leftover,) = self.folder.glob("out.h5*")
        self.assertEqual(leftover.suffix, ".tmp")
        self.prepare(READER, "*")
        self.assert_fails(1, leftover.name, "killed", settings=[f"events.files={leftover}"])
