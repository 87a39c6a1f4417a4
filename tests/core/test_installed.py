"""hetreco devices and hetreco selftest."""

import re
import shutil

from support import BUILD, PROBES, SOURCE, WRITER, JobTest, module

COUNTER = "[source events]\ntype = probe.counter\nevents = 20\n"


class Devices(JobTest):
    def test_every_backend_is_listed_with_its_devices_or_a_cause(self):
        self.environment["HETRECO_PLUGIN_PATH"] = f"{PROBES / 'backends'}:{BUILD / 'lib/hetreco'}"
        # Unlike -1, this leaves the answer to the vendors' libraries.
        self.environment.update(CUDA_VISIBLE_DEVICES="99", HIP_VISIBLE_DEVICES="99")
        listing = self.hetreco("devices", "--copy-rates").stdout
        self.assertEqual(len(re.findall(r"^cpu +0 +yes +\S", listing, re.M)), 1, listing)
        self.assertRegex(listing, r"distant +0 +yes +a pretended device\n +GB/s: [\d.]+ up")
        for backend in ("cuda", "hip"):
            if (BUILD / f"lib/hetreco/backend-{backend}.so").exists():
                self.assertRegex(listing, rf"\n{backend} +- +no +no (driver|device)")

    def test_a_broken_backend_is_named_and_the_others_are_listed(self):
        self.write("backend-bad.so", "not a library")
        self.environment["HETRECO_PLUGIN_PATH"] = str(self.folder)
        done = self.hetreco("devices", status=2)
        self.assertIn("backend-bad.so", done.stderr)
        self.assertRegex(done.stdout, r"cpu +0 +yes")


class Selftest(JobTest):
    def add_chain(self, text):
        shutil.copy(PROBES / "plugins/probe.so", self.folder)
        shutil.copytree(PROBES / "plugins/probe", self.folder / "probe")
        self.write("probe/selftest/chain.ini", text + WRITER.format(keep="repeated"))
        self.environment["HETRECO_PLUGIN_PATH"] = f"{self.folder}:{PROBES / 'backends'}"

    def test_every_installed_chain_passes_and_is_timed(self):
        chains = sorted(SOURCE.glob("plugins/*/selftest/*.ini"))
        names = [f"{path.parent.parent.name}/{path.stem}" for path in chains]
        report = self.hetreco("selftest", "--seconds", "0.01").stdout
        self.assertEqual(re.findall(r"^ok \d+ - (.*)", report, re.M), names)
        self.assertIn(f"\n1..{len(names)}\n", report)
        self.assertEqual(re.findall(r"^# (\S+) +\d+$", report, re.M), names)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_difference_is_named(self):
        self.add_chain(COUNTER + module("probe.repeat"))
        settings = ["--backend", "distant", "--set", "repeat.noted_value=2"]
        report = self.hetreco("selftest", *settings, "probe", status=1).stdout
        self.assertIn("# on distant: a pretended device", report)
        self.assertIn("not ok 1 - probe/chain: problems.offsets differs", report)
        self.assertNotIn("events/s", report)

    def test_other_values_in_as_many_rows_are_a_difference(self):
        report = self.hetreco("selftest", "--set", "events.seed=2", "ecal", status=1).stdout
        self.assertIn("not ok 1 - ecal/weights: ecal_uncalib.amplitude differs", report)

    def test_a_chain_without_events_shows_nothing(self):
        self.add_chain(COUNTER.replace("20", "0") + module("probe.repeat"))
        report = self.hetreco("selftest", "--seconds", "0", "probe", "hgcal", status=1).stdout
        self.assertIn("not ok 1 - probe/chain: it has no good event", report)
        self.assertIn("\nok 2 - ", report)

    def test_a_backend_that_cannot_start(self):
        self.add_chain(COUNTER + module("probe.repeat"))
        done = self.hetreco("selftest", "--backend=distant", "--set=distant.devices=0", status=1)
        self.assertIn("the distant backend cannot start", done.stderr)
        self.assertNotRegex(done.stdout, r"(?m)^ok")
