"""Every version of the kernels gives the same bits, on seeded random and extreme inputs. What each
takes is printed as TAP comments."""

from support import SOURCE, ecal, hgcal, lst, module, pixel
from support.events import numbers
from support.extremes import SIZES, integers
from support.versions import VersionsTest


class Versions(VersionsTest):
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
        for name in ("pixel", "hgcal", "hgcal_simulation", "ecal", "lst"):
            text = (SOURCE / f"examples/{name}.ini").read_text()
            sections, output = text.split("[output out]")
            self.compare(
                sections,
                output.split("keep =")[1].replace(", pixel_digi_errors", ""),
                settings=["job.max_events=2"],
                timed=False,
            )
