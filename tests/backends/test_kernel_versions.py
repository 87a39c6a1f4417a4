"""Holds every version of every kernel against the portable one of the generic image, bit for bit,
on seeded random and extreme inputs; and prints what each takes, as TAP comments.

With HETRECO_TEST_BACKEND, the versions are that backend's first two devices."""

import json
import re

from support import (
    BACKEND,
    HETRECO,
    PROBES,
    SOURCE,
    JobTest,
    ecal,
    hgcal,
    lst,
    module,
    options,
    pixel,
)
from support.events import numbers
from support.extremes import SIZES, integers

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


class Versions(JobTest):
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

    def test_scan(self):
        sizes = [*SIZES, 2047, 2048, 2049, 600000]
        products = {"numbers": numbers(*(integers(self.random, n, 4) for n in sizes))}
        self.compare(module("probe.repeat"), "repeated", products)

    def test_ecal_weights_f64(self):
        self.compare(module("ecal.weights"), "ecal_uncalib", ecal.random_digis(self.random))

    def test_ecal_weights_f32(self):
        section = module("ecal.weights", accumulate="f32", gain_flag="any_sample")
        self.compare(section, "ecal_uncalib", ecal.random_digis(self.random))

    def hgcal_calibrate(self, with_time):
        hgcal.write_conditions(self, {"*": hgcal.random_entry(self.random, with_time)})
        sections = hgcal.CONDITIONS + module("hgcal.calibrate")
        self.compare(sections, "hgcal_channel_hits", hgcal.random_digis(self.random))

    def test_hgcal_calibrate(self):
        self.hgcal_calibrate(with_time=False)

    def test_hgcal_calibrate_with_time_tables(self):
        self.hgcal_calibrate(with_time=True)

    def test_hgcal_rechits_silicon(self):
        products = hgcal.random_uncalib(self.random, "ee")
        self.compare(module("hgcal.rechits", cce="0.5, 0.6, 0.7"), "hgcal_rechits", products)

    def test_hgcal_rechits_scintillator(self):
        products = hgcal.random_uncalib(self.random, "heb")
        self.compare(module("hgcal.rechits", subdetector="heb"), "hgcal_rechits", products)

    def test_lst_dedup(self):
        self.compare(lst.MODULES, lst.KEEP, lst.random_events(self.random, SIZES))

    def test_pixel_unpack(self):
        pixel.write_cabling(self)
        products = pixel.raw_products(pixel.random_raw(self.random))
        keep = "pixel_digis_unpacked, pixel_digi_errors"
        self.compare(pixel.CABLING + module("pixel.unpack"), keep, products)

    def pixel_calibrate(self, conditions, **keys):
        products = {"pixel_digis_unpacked": pixel.random_digis(self.random, "shuffled")}
        products["pixel_digis_unpacked"]["adc"][::2] %= 256
        sections = conditions + module("pixel.calibrate", **keys)
        self.compare(sections, "pixel_digis_calibrated", products)

    def test_pixel_calibrate_phase1(self):
        self.write("gain.bin", pixel.gain_file(pixel.random_codes(self.random)))
        self.pixel_calibrate(pixel.GAINS)

    def test_pixel_calibrate_phase2(self):
        self.pixel_calibrate("", topology="phase2", electrons_per_adc=33.3)

    def test_pixel_cluster_and_cut(self):
        keep = "pixel_digis_clustered, pixel_clusters_uncut, pixel_digis, pixel_clusters"
        for order, removes, limit in [
            ("sorted", False, 0),
            ("by column", True, 0),
            ("shuffled", False, 50),
            ("shuffled", True, 0),
            ("interleaved", True, 50),
        ]:
            sections = module("pixel.cluster", remove_duplicates=removes)
            sections += module("pixel.charge_cut", max_clusters_per_module=limit)
            products = {"pixel_digis_calibrated": pixel.random_digis(self.random, order)}
            self.compare(sections, keep, products, timed=order == "sorted")

    def test_generated_events_of_full_size(self):
        for name in ("pixel", "hgcal", "ecal", "lst"):
            text = (SOURCE / f"examples/{name}.ini").read_text()
            sections, output = text.split("[output out]")
            self.compare(
                sections,
                output.split("keep =")[1].replace(", pixel_digi_errors", ""),
                settings=[f"job.max_events={2 if BACKEND else 3}"],
            )
