"""A job needs no more memory for ten times the events."""

import json
import subprocess

from support import HETRECO, SOURCE, WRITER, JobTest, options, section, shards
from support.sweep import CHAINS, IS_THOROUGH

MILLION = 10**6
MIB = 2**20
LAST_PRODUCTS = {
    "pixel": "pixel_rec_hits",
    "hgcal": "layer_clusters",
    "hgcal_simulation": "layer_clusters",
    "ecal": "ecal_rechits, ecal_multifit",
    "lst": "lst_tc",
}


class Memory(JobTest):
    def peak(self, job, events, settings):
        settings = [*settings, f"events.events={events}", "out.file=out.h5", "job.threads=1"]
        # A process starts with its parent's peak, so a small one stands between.
        command = ["sh", "-c", '"$@" && true', "sh", *HETRECO, "run", job, "--report=-"]
        done = subprocess.run(
            [*command, *options(settings)],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        report = json.loads(done.stdout)
        self.assertEqual(report["events"], events)
        return report["memory"]["peak_resident_bytes"]

    def growth(self, name, job, events, *settings):
        short, long = (self.peak(job, count, settings) for count in (events // 10, events))
        print(f"# {name}: {short / MIB:.1f} MiB, and {long / MIB:.1f} for all {events} events")
        return long - short

    def test_of_the_core_is_flat(self):
        self.write("job.ini", shards.counter(0) + shards.CHAIN + WRITER.format(keep="*"))
        self.assertLess(self.growth("core", "job.ini", MILLION), 4 * MIB)

    def test_of_each_chain_is_flat(self):
        events = MILLION if IS_THOROUGH else 10_000
        for name, settings in CHAINS.items():
            with self.subTest(name):
                job, keep = SOURCE / f"examples/{name}.ini", f"out.keep={LAST_PRODUCTS[name]}"
                self.assertLess(self.growth(name, job, events, keep, *settings), 4 * MIB)

    def test_that_grows_by_8_bytes_an_event_is_seen(self):
        output = section("output", "careless.writer", "out", fault="hoards", keep="numbers")
        self.write("job.ini", shards.counter(0) + output)
        self.assertGreater(self.growth("planted", "job.ini", MILLION), 4 * MIB)
