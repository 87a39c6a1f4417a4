"""The installed chains give back what the generators put in."""

import json

import h5py
import numpy as np
from support import JobTest, hgcal, section
from support import hgcal_raw as raw
from support.events import product, write_events

DETECTOR = section("conditions", "hgcal.generated_conditions", "detector")
RAW_EVENTS = section("source", "hgcal.raw_generator", "events", events=12)
READOUT = section("conditions", "hgcal.readout")


def chain(name):
    return f"[job]\ninclude = hgcal/{name}.ini\n"


def matched(truth, clusters):
    """For each true deposit, the columns of the most energetic cluster within 3 cm on its layer."""
    pairs = []
    for event, (true, found) in enumerate(zip(truth.events(), clusters.events(), strict=True)):
        distances = np.hypot(true["x"][:, None] - found["x"], true["y"][:, None] - found["y"])
        is_near = (true["layer"][:, None] == found["layer"]) & (distances < 3)
        best = np.argmax(is_near * found["energy"], axis=1) + int(clusters.offsets[event])
        pairs += np.where(is_near.any(axis=1), best, -1).tolist()
    pairs = np.array(pairs)
    return pairs >= 0, {name: values[pairs] for name, values in clusters.columns.items()}


class Physics(JobTest):
    def assert_resolution(self, name, errors, bias, width):
        """The median, and half of the range that holds the central 68%."""
        low, median, high = np.percentile(errors, [16, 50, 84])
        print(f"# {name}: bias {median:.4f}, width {(high - low) / 2:.4f}, of {len(errors)}")
        self.assertGreater(len(errors), 50)
        self.assertLess(abs(median), bias, name)
        self.assertLess((high - low) / 2, width, name)

    def check_clusters(self, output, truth_label, gev_per_mip, **limits):
        truth = output[truth_label]
        is_found, clusters = matched(truth, output["layer_clusters"])
        is_large = truth["mip_energy"] > 100
        self.assertGreater(is_found[is_large].mean(), 0.99)
        self.assertEqual(output.problems, [{}] * len(output.ids))
        chosen = is_found & is_large
        errors = {name: clusters[name] - truth[name] for name in ("x", "y", "time")}
        errors["energy"] = clusters["energy"] / (truth["mip_energy"] * gev_per_mip) - 1
        for name, values in errors.items():
            rows = chosen & (clusters["time_error"] > 0) if name == "time" else chosen
            self.assert_resolution(name, values[rows], *limits[name])

    def test_raw_data_to_layer_clusters(self):
        for name, threshold in (("testbeam", 0), ("endcap", 3)):
            sections = chain(name) + RAW_EVENTS + DETECTOR + READOUT
            keep = "layer_clusters, hgcal_truth"
            output = self.process(sections, keep, None, f"events.zs_threshold={threshold}")
            gev_per_mip = np.where(output["hgcal_truth"]["layer"] % 47 < 26, 0.015, 0.08)
            limits = {"x": (0.03, 0.15), "y": (0.03, 0.15), "time": (0.01, 0.04)}
            self.check_clusters(output, "hgcal_truth", gev_per_mip, energy=(0.03, 0.02), **limits)

    def test_uncalibrated_rechits_to_layer_clusters(self):
        source = section("source", "hgcal.uncalib_generator", "events", events=2, showers=20)
        output = self.process(chain("simulation") + source + DETECTOR, "layer_clusters, *_truth")
        plane = output["hgcal_uncalib_truth"]["layer"] % 47
        weights = [9.205] + [11.13] * 16 + [13.2] * 8 + [35.745, 59.665] + [60.7] * 9
        weights = np.array([*weights, 71.89, 83.08, 83.255, 83.52] + [83.61] * 7)
        gev_per_mip = weights[plane] / 1000 / np.where(plane < 26, 0.755, 0.845)
        limits = {"x": (0.03, 0.5), "y": (0.03, 0.5), "time": (0.02, 0.1)}
        self.check_clusters(
            output, "hgcal_uncalib_truth", gev_per_mip, energy=(0.03, 0.02), **limits
        )


class Together(JobTest):
    def test_the_chains_of_all_subsystems_fit_in_one_job(self):
        text = "[job]\ninclude = hgcal/testbeam.ini, pixel/hits.ini, ecal/rechits.ini\n"
        for name in ("pixel", "ecal"):
            text += section("source", f"{name}.generator", name, events=12)
            text += section("conditions", f"{name}.generated_conditions", f"{name}_detector")
        keep = "layer_clusters, pixel_rec_hits, ecal_rechits"
        small = ["job.max_events=1", "pixel.hits=50", "ecal.crystals=360"]
        output = self.process(text + RAW_EVENTS + DETECTOR + READOUT, keep, None, *small)
        self.assertEqual([each.counts()[0] > 0 for each in output.products.values()], [True] * 3)


class Pedestals(JobTest):
    TRUE = {"ADC_ped": 100.5, "Noise": 2, "CM_ped": 80, "CM_slope": 0.75}

    def setUp(self):
        super().setUp()
        raw.write_layout(self)
        self.write("calibration.json", json.dumps({"*": hgcal.entry(raw.CHANNELS, **self.TRUE)}))
        self.events = hgcal.CONDITIONS + READOUT
        self.events += section("source", "hgcal.raw_generator", "events", events=400)
        self.events += "shower_fraction = 0\ntrigger_type = 16\n"
        output = section("output", "hgcal.pedestals", "out", file="pedestals.json")
        self.write("pedestals.ini", chain("pedestals") + self.events + output)

    def measure(self, *settings):
        self.stderr = self.run_as_is(*settings, job="pedestals.ini").stderr
        return json.loads((self.folder / "pedestals.json").read_text())

    def test_the_constants_come_back(self):
        measured = self.measure()
        self.assertEqual(list(measured), [f"ML-T3W-{n}" for n in (1, 2, 3, 4)])
        # The common mode varies by 2 counts, and digitising adds a variance of 1/12.
        wanted = self.TRUE | {"Noise": np.sqrt(4 + 1.5**2 + 1 / 12), "Valid": 1}
        for name, value in wanted.items():
            values = np.array([entry[name] for entry in measured.values()])
            self.assertAlmostEqual(values.mean(), value, delta=0.05 if name != "CM_ped" else 0.15)
            self.assertLess(values.std(), 0.16, name)
        self.assertEqual(self.measure("job.batch_events=7", "job.threads=3"), measured)
        noise = self.measure("out.noise=without_common_mode")["ML-T3W-2"]["Noise"]
        self.assertAlmostEqual(np.mean(noise), np.sqrt(4 + 1 / 12), delta=0.05)

    def test_calibrate_reads_them_back(self):
        self.measure()
        self.prepare(chain("testbeam") + self.events, "hgcal_digis")
        self.run_job()
        (self.folder / "out.h5").rename(self.folder / "in.h5")
        reader = section("source", "hdf5.reader", "events", files="in.h5")
        self.prepare(chain("digis") + reader + hgcal.CONDITIONS, "hgcal_channel_hits")
        hits = self.run_job("calibration.file=pedestals.json")["hgcal_channel_hits"]
        energies = hits["energy"].reshape(400, -1)
        self.assertLess(abs(energies.mean(axis=0)).max(), 1e-3)
        self.assertAlmostEqual(energies.std(), 2.02, delta=0.03)

    def test_channels_without_enough_events_are_masked(self):
        measured = self.measure("events.events=9")
        self.assertEqual({valid for entry in measured.values() for valid in entry["Valid"]}, {0})
        self.assertIn("masks 444 of 444 channels", self.stderr)

    def measure_digis(self, *events):
        write_events(self.folder / "in.h5", {"hgcal_digis": product("hgcal.digis", events)})
        sections = section("source", "hdf5.reader", "events", files="in.h5") + hgcal.CONDITIONS
        output = section("output", "hgcal.pedestals", "out", file="pedestals.json")
        self.write("pedestals.ini", sections + output)
        return self.measure()["ML-T3W-1"]

    def test_a_stuck_channel_is_masked_however_large_its_sums(self):
        # The square of this channel's sum is not a double.
        measured = self.measure_digis(*[{"adc": np.full(444, 65535)}] * 1449)
        self.assertEqual((set(measured["Valid"]), set(measured["Noise"])), ({0}, {0}))

    def test_events_of_another_layout_are_left_out(self):
        good = [{"adc": np.full(444, 100 + n % 2)} for n in range(10)]
        measured = self.measure_digis({"adc": [900] * 443}, *good, {}, {"adc": [900] * 445})
        self.assertEqual(set(measured["ADC_ped"]), {100.5})
        self.assertIn("a digi for each of the layout's 444 channels: 2", self.stderr)

    def test_what_gives_no_calibration_is_an_error(self):
        beam = {"job": "pedestals.ini", "settings": ["events.trigger_type=1"]}
        self.assert_fails(1, "pedestals.json: there was no event to take pedestals from", **beam)
        self.write("locator.txt", hgcal.LOCATOR_HEADER + raw.LOCATOR.replace("3W-2", "3W-1"))
        self.assert_fails(1, "two modules have the typecode ML-T3W-1", job="pedestals.ini")


class ChannelTable(JobTest):
    def setUp(self):
        super().setUp()
        raw.write_layout(self)
        sections = chain("testbeam") + RAW_EVENTS + hgcal.CONDITIONS + READOUT
        self.prepare(sections, "hgcal_digis, hgcal.cells, hgcal.modules")

    def check_table(self):
        with h5py.File(self.folder / "out.h5") as file:
            cells, modules = (file[f"conditions/hgcal.{name}"] for name in ("cells", "modules"))
            channel = 2 * raw.CHANNELS + 37 + 20
            row = [cells[name][channel] for name in ("module", "erx", "u", "v")]
            self.assertEqual((len(cells["u"]), row), (4 * raw.CHANNELS, [2, 1, 4, 1]))
            self.assertEqual(modules["typecode"][2].tobytes().rstrip(b"\0"), b"ML-T3W-3")

    def test_it_is_written_once_and_listed(self):
        self.run_job()
        self.check_table()
        self.assertIn(
            "Conditions:\n  hgcal.cells: 444 rows", self.hetreco("inspect", "out.h5").stdout
        )

    def test_it_survives_a_merge(self):
        for shard in range(2):
            self.hetreco("run", "job.ini", "--shard", f"{shard}/2")
        self.hetreco("merge", "-o", "out.h5", *self.folder.glob("out.h5.shard*"))
        self.check_table()

    def test_no_pattern_keeps_it_and_no_interval_may_limit_it(self):
        self.run_job("out.keep=hgcal?digis, hgcal?[cm]*")
        with h5py.File(self.folder / "out.h5") as file:
            self.assertNotIn("conditions", file)
        self.assert_fails(
            2, "only conditions that hold for every run", settings=["layout.valid=1-9"]
        )
