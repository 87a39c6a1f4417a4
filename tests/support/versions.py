"""Holds every version of a job's kernels against the portable ones of the generic image.

With HETRECO_TEST_BACKEND, the versions are that backend's first two devices."""

import json
import re

from . import BACKEND, HETRECO, PROBES, JobTest, options

REFERENCE = ["job.backend=cpu", "cpu.isa=generic", "cpu.kernels=portable"]


def isas_of_this_machine():
    with open("/proc/cpuinfo") as file:
        flags = set(file.read().split()) if len(HETRECO) == 1 else set()
    needs = {"generic": set(), "avx2": {"avx2", "fma"}, "avx512": {"avx512bw", "avx512vl"}}
    built = {path.stem[4:] for path in PROBES.glob("plugins/probe/cpu-*.so")}
    return [isa for isa, needed in needs.items() if needed <= flags and isa in built]


def versions_on_cpu():
    for isa in isas_of_this_machine():
        for kernels in ("portable", "tuned"):
            yield (
                f"{isa} {kernels}",
                ["job.backend=cpu", f"cpu.isa={isa}", f"cpu.kernels={kernels}"],
            )
    yield "distant", ["job.backend=distant", f"job.plugin_path={PROBES / 'backends'}"]


class VersionsTest(JobTest):
    def versions(self):
        if not BACKEND:
            return list(versions_on_cpu())
        numbers = re.findall(rf"^{BACKEND} +(\d+) +yes", self.hetreco("devices").stdout, re.M)
        self.assertTrue(numbers, f"{BACKEND} has no usable device")
        return [(f"{BACKEND} {n}", [f"{BACKEND}.devices={n}"]) for n in numbers[:2]]

    def time(self, settings):
        arguments = options([*settings, "job.threads=1"])
        self.hetreco("bench", "job.ini", *arguments, "--seconds", "0.02", "--json", "bench.json")
        figures = json.loads((self.folder / "bench.json").read_text())
        return 1e6 * sum(step["seconds"] for step in figures["steps"].values()) / figures["events"]

    def compare(self, sections, keep, products=None, settings=(), timed=True):
        self.prepare(sections, keep, products)
        reference = self.run_job(*REFERENCE, *settings, "job.threads=1", "job.batch_events=1")
        for label, product in reference.products.items():
            self.assertGreater(product.offsets[-1], 0, f"{label} is empty, so it shows nothing")
        times, timed = [], timed and not BACKEND
        for name, choice in self.versions():
            for batch_events in (1, 7):
                with self.subTest(version=name, batch_events=batch_events):
                    pool = [f"{BACKEND}.pool={batch_events == 1}"] if BACKEND else []
                    got = self.run_job(
                        *choice, *pool, *settings, f"job.batch_events={batch_events}"
                    )
                    self.assert_same_events(got, reference)
            if timed:
                times.append(f"{name} {self.time([*choice, *settings]):.1f}")
        if timed:
            print(f"# us an event: {', '.join(times)}")
