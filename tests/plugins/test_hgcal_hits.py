"""Hits in GeV, and their positions."""

import json

import numpy as np
from support import hgcal, module, section
from support.events import product
from support.extremes import ODD_FLOATS, SIZES, integers, sprinkle
from support.hgcal import CHANNELS, ENERGY_LOSS, entry
from support.versions import VersionsTest

HITS = hgcal.CONDITIONS.replace("cells.txt", "cells.txt\ncalibration_offsets = offsets.txt")
HITS += section("conditions", "hgcal.energy_loss", file="loss.json") + module("hgcal.hits")
OUTER, INNER = 16, 18
PLANES = section("conditions", "hgcal.planes", z=", ".join(str(300 + n) for n in range(40)))
SIZE = 16.744


def silicon_id(plane, cell_u, cell_v, wafer_u=0, wafer_v=0, wafer_type=1, side=1):
    ids = hgcal.detid("ee" if plane <= 26 else "hef", plane - 26 * (plane > 26), wafer_type)
    u, v = (abs(each) + 16 * (each < 0) for each in (wafer_u, wafer_v))
    return ids | (side < 0) << 25 | v << 15 | u << 10 | cell_v << 5 | cell_u


class Hits(VersionsTest):
    def setUp(self):
        super().setUp()
        self.write("offsets.txt", f"Typecode ROC HalfROC Seq Offset\nML-F 0 0 18 {OUTER - INNER}\n")
        self.write("loss.json", json.dumps(ENERGY_LOSS))

    def hits(self, digis, *settings, locator="1 0 0 ML-F3W-A 0 0 0 -1\n", **constants):
        """Digis and hits are by channel. A MIP in plane 1 is 0.01 GeV."""
        hgcal.write_conditions(self, {"*": entry(**constants)}, locator)
        channels = CHANNELS * locator.count("\n")
        event = {name: np.zeros(channels) for name in ("tctp", "adc", "tot", "toa")}
        event["flags"] = np.full(channels, 0xFFFF)
        for channel, digi in digis.items():
            for name, value in ({"flags": 0} | digi).items():
                event[name][channel] = value
        products = {"hgcal_digis": product("hgcal.digis", [event])}
        self.output = self.process(HITS, "hgcal_hits", products, *settings)
        columns = self.output["hgcal_hits"].columns
        rows = enumerate(columns["channel"].tolist())
        return {c: {name: values[row] for name, values in columns.items()} for row, c in rows}

    def assert_hit(self, hit, **wanted):
        for name, value in wanted.items():
            self.assertAlmostEqual(hit[name], value, delta=1e-6 * abs(value), msg=name)

    def test_scale_and_id_follow_the_plane_and_the_typecode(self):
        locator = "1 0 0 ML-F3W-A 0 0 0 -1\n27 -3 2 ML-F2W-B 1 0 0 1\n"
        digis = {3: {"adc": 110, "toa": 2}, CHANNELS + 38: {"tctp": 3, "tot": 2000}}
        hits = self.hits(digis, locator=locator, ADC_ped=10, MIPS_scale=0.5, Noise=2)
        first, second = hits.values()
        self.assert_hit(first, layer=1, mip_energy=50, energy=0.5, sigma_noise=0.01, time=48.82)
        self.assert_hit(second, layer=27, mip_energy=1000, energy=1000 * 0.036 / 0.5, time=0)
        self.assertEqual(first["detid"], silicon_id(1, 3, 0, wafer_type=2, side=-1))
        self.assertEqual(second["detid"], silicon_id(27, 1, 1, -3, 2))

    def test_selection(self):
        digis = {0: {"adc": 16}, 1: {"adc": 14}, 2: {"adc": 0}, 3: {"adc": 99, "flags": 2}}
        digis |= {4: {"adc": 99, "flags": 4}, 37 + INNER: {"adc": 99}}
        for settings, channels in [
            ([], [0, 1, 2]),
            (["hits.k_noise=5"], [0]),
            (["hits.k_noise=5", "hits.require_time=false"], [0, 3]),
        ]:
            self.assertEqual(list(self.hits(digis, *settings, ADC_ped=10)), channels)
        self.assertEqual(self.hits(digis, Valid=0), {})

    def test_a_calibration_cell_joins_the_one_around_it(self):
        inner = {INNER: {"adc": 20, "toa": 100}}
        for outer, mip, counts in [
            ({OUTER: {"adc": 40, "toa": 200}}, 40, 175),
            ({OUTER: {"adc": 40}}, 40, 100),
            ({OUTER: {"adc": 5, "flags": 2}}, 10, 100),
            ({}, 10, 100),
        ]:
            ((channel, hit),) = self.hits(inner | outer, ADC_ped=10).items()
            self.assertEqual(channel, OUTER)
            self.assert_hit(hit, mip_energy=mip, sigma_noise=0.01 * 2**0.5, time=counts * 24.41)
        self.assert_hit(self.hits({OUTER: {"adc": 40}})[OUTER], mip_energy=40, sigma_noise=0.01)

    def test_a_wafer_beyond_the_ids_is_a_problem(self):
        hits = self.hits({0: {"adc": 9}}, locator="1 16 0 ML-F3W-A 0 0 0 -1\n")
        self.assertEqual((hits[0]["detid"], self.output.problems), (0, [{"hits.no_detid": 1}]))

    def test_bad_energy_losses_are_refused_by_name(self):
        self.hits({})
        for changes, phrase in [
            ({"dEdx": [1] * 50}, "dEdx needs 47 values, but has 50"),
            ({"SF_thickness_Si": [1, 1, 0, 1, 1, 1]}, "value 3 of SF_thickness_Si is 0"),
            ({"SF_thickness_SiPM": 1}, "SF_thickness_SiPM needs 1 values"),
            ({"dEdx": [9000] * 47}, "it gives plane 1 over 1 GeV for each MIP"),
        ]:
            self.write("loss.json", json.dumps(ENERGY_LOSS | changes))
            self.assert_fails(2, "loss.json: " + phrase)

    def test_all_versions_agree(self):
        for with_time in (False, True):
            hgcal.write_conditions(self, {"*": hgcal.random_entry(self.random, with_time)})
            self.compare(HITS, "hgcal_hits", hgcal.random_digis(self.random), timed=False)
            for name, values in self.run_job()["hgcal_hits"].columns.items():
                self.assertTrue(np.isfinite(values).all(), name)


class Placing(VersionsTest):
    def place(self, *settings, **columns):
        products = {"hgcal_hits": product("hgcal.hits", [{"energy": 1} | columns])}
        sections = PLANES + module("hgcal.place_hits", "place")
        self.output = self.process(sections, "clue_hits", products, *settings)
        return self.output["clue_hits"]

    def test_cells_of_neighbouring_wafers_make_one_even_lattice(self):
        wafers = [(0, 0), (1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1), (0, -1)]
        for wafer_type, n in ((1, 8), (0, 12)):
            cells = [(u, v) for u in range(2 * n) for v in range(2 * n) if -n < u - v <= n]
            ids = [silicon_id(1, *cell, *wafer, wafer_type) for wafer in wafers for cell in cells]
            hits = self.place(detid=ids)
            points = hits["x"] + 1j * hits["y"]
            central = points[: len(cells)]
            self.assertEqual(len(points), 7 * 3 * n * n)
            distances = np.sort(abs(central[:, None] - points), axis=1)
            np.testing.assert_allclose(distances[:, 1:7], SIZE / (3**0.5 * n), rtol=1e-4)
            self.assertLess(abs(central.mean()), SIZE / n)

    def test_sides_layers_and_times(self):
        ids = [silicon_id(30, 4, 8, 1, 2), silicon_id(2, 4, 8, -1, 0, side=-1)]
        hits = self.place(detid=ids, time=[2500, 0], sigma_noise=0.01)
        np.testing.assert_allclose(hits["x"], [SIZE / 24, -SIZE * 25 / 24], rtol=1e-6)
        row = SIZE / (8 * 3**0.5)
        np.testing.assert_allclose(hits["y"], [SIZE * 3**0.5 - 4 * row, -4 * row], rtol=1e-6)
        self.assertEqual((hits["z"].tolist(), hits["layer"].tolist()), ([329, -301], [76, 1]))
        self.assertEqual(hits["time"].tolist(), [2.5, 0])
        np.testing.assert_allclose(hits["time_error"], [np.hypot(0.055, 0.02), -1], rtol=1e-6)

    def test_a_faint_hit_has_the_time_error_of_the_least_signal_over_noise(self):
        faint = {"detid": [silicon_id(1, 1, 1)], "time": 1, "sigma_noise": 0.25}
        for settings, noise_term in ([], 5.5 / 10), (["place.time_min_son=1"], 5.5 / 4):
            error = self.place(*settings, **faint)["time_error"]
            np.testing.assert_allclose(error, np.hypot(noise_term, 0.02), rtol=1e-6)

    def test_the_cut_and_what_cannot_be_placed(self):
        good = silicon_id(1, 1, 1)
        hits = self.place(detid=[good] * 4, energy=[3, 2.99, 4, np.nan], sigma_noise=1)
        self.assertEqual(hits["energy"].tolist(), [3, 4])
        self.assertEqual(self.output.problems, [{"place.not_finite": 1}])
        strangers = [0, silicon_id(41, 1, 1), silicon_id(1, 0, 8), hgcal.detid("heb", 9)]
        self.assertEqual(self.place(detid=[*strangers, good])["det_id"].tolist(), [good])
        self.assertEqual(self.output.problems, [{"place.no_position": 4}])

    def test_rechits_get_the_noise_of_their_layer_and_wafer(self):
        noise = (
            0.001 * 0.384492144 * 9.205 / (3.43 * 0.76),
            0.001 * 0.32041012 * 59.665 / 5.15 / 0.84,
        )
        ee = {"detid": silicon_id(1, 1, 1), "energy": [2.99 * noise[0], 3.01 * noise[0]]}
        hef = {"detid": [silicon_id(27, 1, 1, wafer_type=2)], "energy": 1, "time_error": 0.5}
        products = {
            "hgcal_ee_rechits": product("hgcal.rechits", [ee, {}, ee]),
            "hgcal_hef_rechits": product("hgcal.rechits", [hef, hef, {}]),
        }
        sections = PLANES + module("hgcal.place_rechits")
        hits = self.process(sections, "clue_hits", products)["clue_hits"]
        self.assertEqual(hits.lists("layer"), [[47, 73], [73], [47]])
        np.testing.assert_allclose(hits["sigma_noise"][:2], noise, rtol=1e-6)
        self.assertEqual(hits["time_error"].tolist(), [0, 0.5, 0.5, 0])

    def test_rechits_of_a_geometry_with_a_longer_ee(self):
        products = {
            f"hgcal_{part}_rechits": product("hgcal.rechits", [{"detid": [detid], "energy": 1}])
            for part, detid in (
                ("ee", silicon_id(1, 1, 1) + (27 << 20)),
                ("hef", silicon_id(27, 1, 1)),
            )
        }
        sections = PLANES + module("hgcal.place_rechits", layer_offset=28)
        hits = self.process(sections, "clue_hits", products)["clue_hits"]
        self.assertEqual((hits["layer"].tolist(), hits["z"].tolist()), ([74, 75], [327, 328]))

    def random_hits(self, kind):
        def event(n):
            ids = integers(self.random, n, 2**25) | self.random.integers(60, 88, n) << 25
            floats = {name: self.random.exponential(1, n) for name in ("energy", "time")}
            floats["sigma_noise"] = self.random.exponential(0.1, n)
            return {"detid": ids} | {
                name: sprinkle(self.random, values, ODD_FLOATS) for name, values in floats.items()
            }

        return product(kind, [event(n) for n in self.random.permutation(SIZES)])

    def test_all_versions_agree(self):
        products = {"hgcal_hits": self.random_hits("hgcal.hits")}
        for part in ("ee", "hef"):
            products[f"hgcal_{part}_rechits"] = self.random_hits("hgcal.rechits")
        sections = PLANES + module("hgcal.place_hits")
        sections += module("hgcal.place_rechits", out_hits="clue_rechits")
        self.compare(sections, "clue_*", products, timed=False)
