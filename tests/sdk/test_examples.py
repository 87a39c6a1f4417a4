"""The plugins in examples/."""

import numpy as np
from support import BACKEND, PREFIX, SOURCE, module
from support.events import product, read_events
from support.plugin import PluginTest

INSTALLED = PREFIX / "share/doc/hetreco/examples"
EXAMPLES = INSTALLED if INSTALLED.exists() else SOURCE / "examples"
LAYER_ENDS = [96, 320, 672, 1184, 1296, 1408, 1520, 1632, 1744, 1856]


def describe_clusters(digis, modules):
    """The module, size and charge of each cluster of an event."""
    first = np.zeros(1856, int)
    first[modules["module_id"]] = np.cumsum(modules["n_clusters"]) - modules["n_clusters"]
    valid = digis["module_id"] != 65534
    cluster = first[digis["module_id"][valid]] + digis["cluster_id"][valid]
    charge = np.bincount(cluster, digis["adc"][valid])
    return np.repeat(modules["module_id"], modules["n_clusters"]), np.bincount(cluster), charge


class Monitor(PluginTest):
    def setUp(self):
        super().setUp()
        self.copy_plugin(EXAMPLES / "monitor")
        self.assertNotIn("warning", self.make(images=[]))

    def test_it_agrees_with_numpy(self):
        self.assertIn(f"# on {BACKEND or 'cpu'}", self.make("check", images=[]))
        self.run_as_is(
            "events.events=3", "out.keep=monitor_*,pixel_digis,pixel_clusters", job="example.ini"
        )
        output = read_events(self.folder / "monitor.h5")
        events = zip(output["pixel_digis"].events(), output["pixel_clusters"].events(), strict=True)
        described = [describe_clusters(*event) for event in events]
        modules, sizes, charges = map(np.concatenate, zip(*described, strict=True))
        clusters = output["monitor_clusters"]
        self.assertEqual(clusters.counts(), [len(each[0]) for each in described])
        for name, wanted in {"module_id": modules, "size": sizes, "charge": charges}.items():
            np.testing.assert_array_equal(clusters[name], wanted)

        whole = clusters["cut_off"] == 0
        self.assertTrue(0.9 < whole.mean() < 1)
        layers = np.searchsorted(LAYER_ENDS, modules[whole], side="right")
        for label, bins, count in (
            ("monitor_charge", charges[whole] // 4000, 50),
            ("monitor_size", sizes[whole] - 1, 30),
        ):
            wanted = np.zeros((10, count), int)
            np.add.at(wanted, (layers, np.minimum(bins, count - 1).astype(int)), 1)
            np.testing.assert_array_equal(output.sums[label], wanted)
        occupancy = np.bincount(modules, minlength=1856)
        np.testing.assert_array_equal(output.sums["monitor_occupancy"], occupancy)

    def test_input_that_does_not_fit_together(self):
        digis = {"module_id": [5, 5, 6, 3000], "cluster_id": [0, 1, 0, 0], "adc": 9, "col": 60000}
        modules = {"module_id": [5, 3000], "n_clusters": 1}
        products = {
            "pixel_digis": product("pixel.digis", [digis, {}]),
            "pixel_clusters": product("pixel.module_clusters", [modules, {}]),
        }
        sections = "[conditions detector]\ntype = pixel.generated_conditions\n"
        sections += module("monitor.charge")
        output = self.process(
            sections, "monitor_*", products, "job.plugin_path=build", "job.debug=1"
        )
        self.assertEqual(output["monitor_clusters"].lists("charge"), [[9], []])
        self.assertEqual(
            output.problems, [{"charge.unknown_module": 1, "charge.stray_digi": 3}, {}]
        )


class TestStand(PluginTest):
    def setUp(self):
        super().setUp()
        self.copy_plugin(EXAMPLES / "teststand")
        self.assertNotIn("warning", self.make())

    def test_its_source_and_its_output_agree_with_an_event_file(self):
        self.assertIn("3 passed, 0 failed", self.make("check"))
        samples = self.random.integers(0, 8192, (3000, 16))
        np.savetxt(self.folder / "pulses.txt", samples, fmt="%d", newline=" # a pulse\r\n\r\n")
        writer = "[output file]\ntype = hdf5.writer\nfile = out.h5\nkeep = ecal_*\n"
        self.write("job.ini", f"[job]\ninclude = example.ini\nskip_events = 7\n{writer}")
        output = self.run_job("job.plugin_path=build", "job.batch_events=2000")
        np.testing.assert_array_equal(output["ecal_digis"]["samples"], samples[7:])
        table = np.loadtxt(self.folder / "amplitudes.csv", delimiter=",", skiprows=1)
        np.testing.assert_array_equal(table[:, 0], np.arange(8, 3001))
        self.assert_same_bits(table[:, 2].astype("f4"), output["ecal_uncalib"]["amplitude"])

    def test_in_shards_its_output_is_written_in_parts(self):
        np.savetxt(self.folder / "pulses.txt", self.random.integers(0, 8192, (9, 16)), fmt="%d")
        self.run_as_is(job="example.ini")
        heading, *wanted = (self.folder / "amplitudes.csv").read_text().splitlines()
        run = ["run", "example.ini", "--set=job.part_seconds=0", "--set=job.batch_events=2"]
        self.assertIn("how many events", self.hetreco(*run, "--shard=1/2", status=1).stderr)
        for index in range(2):
            self.hetreco(*run, f"--shard={index}/2", "--set=job.max_events=9")
        parts = [p.read_text().splitlines() for p in sorted(self.folder.glob("*.shard*/part*.csv"))]
        self.assertGreater(len(parts), 2)
        self.assertEqual({part[0] for part in parts}, {heading})
        self.assertEqual([line for part in parts for line in part[1:]], wanted)

    def test_a_bad_line_is_named_and_nothing_is_written(self):
        self.write("pulses.txt", "1 " * 16 + "\n" + "1 " * 15 + "\n")
        self.assert_fails(1, "pulses.txt:2: expected 16 numbers", job="example.ini")

    def test_the_ports_of_an_output_are_checked(self):
        phrase = "ecal_digis from 'events' has the type ecal.digis, but ecal.uncalib_rechits is"
        self.assert_fails(2, phrase, settings=["out.in.hits=ecal_digis"], job="example.ini")
