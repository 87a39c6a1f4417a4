"""--report, --trace and validate."""

import itertools
import json
import os

from support import BACKEND, DISTANT, JobTest, module, options
from support.events import numbers

EVENTS = [[1, 2], [5], [], [2, 2, 3]] * 10
CHAIN = module("probe.repeat", rejected_value=5, noted_value=2)
CHAIN += module("probe.nothing", in_numbers="repeated")
ON_A_GPU = [f"job.backend={BACKEND}", f"{BACKEND}.pool=yes"] if BACKEND else DISTANT


class Report(JobTest):
    def setUp(self):
        super().setUp()
        self.prepare(CHAIN, "same", {"numbers": numbers(*EVENTS)})

    def test_events_bytes_memory_and_problems_whatever_is_run_again(self):
        for settings in ([], ["job.memory_limit=9K"], ["job.debug=true"], ON_A_GPU):
            report = self.run_with_report(*settings)
            self.assertEqual(
                (report["status"], report["events"], report["bad_events"]), ("done", 40, 10)
            )
            steps = {
                name: (step["events"], step["input_bytes"], step["output_bytes"])
                for name, step in report["steps"].items()
            }
            wanted = {"events": (40, 0, 240), "repeat": (40, 240, 400), "nothing": (30, 400, 400)}
            self.assertEqual(steps, wanted | {"out": (40, 400 + 30 * 8, 0)})
            counts = {name: (p["count"], p["events"]) for name, p in report["problems"].items()}
            self.assertEqual(counts, {"repeat.rejected": (10, 10), "repeat.noted": (30, 20)})
            self.assertGreater(report["steps"]["out"]["seconds"], 0)
            self.assertGreater(report["memory"]["peak_resident_bytes"], 2**20)
        self.assertGreater(report["memory"]["gpu_pool_bytes"], 0)

    def test_a_failure_is_reported_with_its_message_as_text(self):
        name = 'no "such\\ é/out.h5'
        report = self.run_with_report(f"out.file={name}", status=1)
        self.assertEqual((report["status"], report["exit_status"]), ("failed", 1))
        (error,) = report["errors"]
        self.assertIn(name, error)

    def test_a_name_that_is_not_utf_8_leaves_it_valid(self):
        (error,) = self.run_with_report("out.file=caf\udce9/out.h5", status=1)["errors"]
        self.assertIn("caf/out.h5: No such file", error)

    def test_a_job_that_does_not_start_replaces_an_earlier_report_and_nothing_else(self):
        self.assertEqual(self.run_with_report()["status"], "done")
        report = self.run_with_report("repeat.x=1", status=2)
        self.assertEqual((report["status"], report["exit_status"]), ("failed", 2))
        self.assertIn("has no key 'x'", report["errors"][0])
        self.hetreco("run", "job.ini", "--set=repeat.x=1", "--report=job.ini", status=2)
        self.assertEqual(
            json.loads(self.hetreco("run", "job.ini", "--report=-").stdout)["events"], 40
        )

    def test_they_replace_nothing_of_the_job_and_are_tried_before_it_runs(self):
        for option, (name, status) in itertools.product(
            ("--report", "--trace"), {"in.h5": 2, "./out.h5": 2, "no/x": 1}.items()
        ):
            self.assertIn(
                f"{option}: ", self.hetreco("run", "job.ini", option, name, status=status).stderr
            )
        self.assertEqual(sorted(os.listdir(self.folder)), ["in.h5", "job.ini"])
        self.hetreco("run", "job.ini", "--report=x", "--trace=./x", status=2)
        for option in ("--report", "--trace"):
            done = self.hetreco("run", "job.ini", option, "/dev/full", status=1)
            self.assertIn("cannot write /dev/full: No space left", done.stderr)

    def tracks(self, *settings):
        self.hetreco(
            "run", "job.ini", "--trace=t.json", *options(["job.batch_events=4", *settings])
        )
        entries = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        names = {e["tid"]: e["args"]["name"] for e in entries if e["name"] == "thread_name"}
        tracks = {name: [] for name in names.values()}
        for span in (entry for entry in entries if entry["ph"] == "X"):
            tracks[names[span["tid"]]].append(span)
        for spans in tracks.values():
            # Perfetto needs the spans of a track to nest, or to follow each other.
            ends = [(round(s["ts"] * 1e3), round((s["ts"] + s["dur"]) * 1e3)) for s in spans]
            for (a, b), (c, d) in itertools.permutations(ends, 2):
                self.assertFalse(a < c < b < d)
        return tracks

    def batches_of(self, name, tracks, kind):
        spans = [span for track, its in tracks.items() if kind in track for span in its]
        return sorted({span["args"]["first_index"] for span in spans if span["name"] == name})

    def test_the_trace_has_a_track_for_each_thread(self):
        tracks = self.tracks("job.backend=cpu", "job.threads=3")
        self.assertEqual(sorted(tracks), ["thread 0", "thread 1", "thread 2"])
        for name in ("events", "repeat", "nothing", "out"):
            self.assertEqual(self.batches_of(name, tracks, "thread"), [*range(0, 40, 4)])

    def test_and_one_for_each_queue_of_a_gpu(self):
        tracks = self.tracks(*ON_A_GPU)
        self.assertIn(f"{BACKEND or 'distant'} 0 queue 2", tracks)
        for name in ("copy to the GPU", "repeat", "copy to the host"):
            self.assertEqual(self.batches_of(name, tracks, "queue"), [*range(0, 40, 4)])
        self.assertEqual(self.batches_of("out", tracks, "queue"), [])


class Validate(JobTest):
    def validate(self, sections, keep, events, status):
        """The same must be found on a GPU against the CPU, and on the CPU against its reference."""
        self.prepare(sections, keep, {"numbers": numbers(*events)})
        texts = [
            self.hetreco("validate", "job.ini", *choice, "--set=job.batch_events=3", status=status)
            for choice in (options(ON_A_GPU), ["--backend", "cpu"])
        ]
        self.assertEqual(sorted(os.listdir(self.folder)), ["in.h5", "job.ini"])
        return [done.stdout for done in texts]

    def test_modules_that_agree(self):
        for text in self.validate(CHAIN + module("probe.tally"), "same, spectrum", EVENTS, 0):
            self.assertIn("[module nothing] (probe.nothing) gives the same bits in 30 events", text)

    def test_the_first_module_to_differ_is_named_though_its_output_is_not_kept(self):
        sections = module("probe.nothing") + module("probe.fickle_mirror", "z", in_numbers="same")
        sections += module("probe.repeat", "a", in_numbers="mirrored")
        gpu, cpu = self.validate(sections, "repeated", [[1, 1]] * 4 + [[1, 7, 1]] + [[7]] * 9, 1)
        place = "event 5: [module z] (probe.fickle_mirror) differs: mirrored.value, row 1, is"
        self.assertIn(f"{place} 7, but 8 on the CPU", gpu)
        self.assertIn(f"{place} 8, but 7 with the reference kernels", cpu)

    def test_rows_problems_and_sums_are_compared_too(self):
        for kind, keep, value, phrase in [
            ("fickle_repeat", "repeated", 4, "repeated has 4 rows, but 0"),
            ("fickle_repeat", "repeated", 3, "counts fickle_repeat.noted 0 times, but 1"),
            ("fickle_tally", "signed_total", 2, "differs: spectrum, bin 0"),
        ]:
            gpu, _ = self.validate(module(f"probe.{kind}"), keep, [[], [value]], 1)
            self.assertIn(phrase, gpu)

    def test_a_job_that_shows_nothing_does_not_pass(self):
        self.validate(CHAIN, "numbers", EVENTS, 2)
        masked = module("select.events", "none", events=99) + module("probe.repeat", select="none")
        self.validate(masked, "repeated", EVENTS, 2)
        self.validate(CHAIN + "[job]\nmax_events = 0\n", "same", EVENTS, 2)
