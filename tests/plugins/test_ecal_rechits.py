"""ecal.rechits and its conditions."""

from fractions import Fraction

import numpy as np
from support import DATA, ecal, module
from support.events import product, read_events
from support.extremes import ODD_FLOATS, SIZES, integers, sprinkle
from support.versions import VersionsTest

IDS = ecal.crystal_ids()
INDEX_OF = {id: index for index, id in enumerate(IDS.tolist())}
EXCLUDED = (1, 3, 4, 8, 9, 10, 11, 12, 13, 14)
BIT_OF_STATUS = {4: 4, 8: 4, 9: 4, 10: 8, 11: 8, 12: 8, 13: 9, 14: 10}
BIT_OF_FAULT = {0: 1, 1: 6, 2: 2, 3: 7}
COLUMNS = {"energy": "f4", "time": "f4", "flags": "u4", "extra": "u4"}
F = np.float32


def packed_error(gev):
    if gev <= F(0.001):
        return 0
    decade = sum(F(10.0**power) <= gev for power in range(-2, 7))
    digits = int(Fraction(float(gev * F(10.0 ** (5 - decade)))) + Fraction(1, 2))
    return (1024 * int(decade) | digits) % 2**13


def reference(hit, crystal, excluded=EXCLUDED, kills=True, factor=0.004884, offset=0):
    """One hit's energy, time, flags and extra, in the steps of CMSSW."""
    code = crystal["channel_status"] % 32
    if code in excluded:
        return -1, 0, 0, 0
    bits = {BIT_OF_STATUS[code]} if code in BIT_OF_STATUS else set()
    if kills and bits & set(range(8, 14)):
        return -1, 0, 1 << bits.pop(), 0
    laser = crystal["laser_correction"]
    energy, error = (
        hit[name] * F(factor) * crystal["intercalib"] * laser
        for name in ("amplitude", "amplitude_error")
    )
    time = float(hit["jitter"]) * 6.25 + float(crystal["time_calib"]) + float(F(offset))
    bits |= {to for bit, to in BIT_OF_FAULT.items() if hit["flags"] >> bit & 1} or {0}
    bits |= {bit + 12 for bit in (4, 5) if hit["flags"] >> bit & 1}
    bits |= set() if 0.5 <= laser <= 3 else {5}
    return energy, time, sum(1 << bit for bit in bits), packed_error(error) << 8


def row(columns, index):
    return {name: values[index] for name, values in columns.items()}


def uncalibrated(*events):
    return {"ecal_uncalib": product("ecal.uncalib_rechits", events)}


class RecHitsTest(VersionsTest):
    def setUp(self):
        super().setUp()
        self.constants = {
            "intercalib": np.ones(ecal.CRYSTALS, "f4"),
            "laser_correction": np.ones(ecal.CRYSTALS, "f4"),
            "time_calib": np.zeros(ecal.CRYSTALS, "f4"),
            "channel_status": np.zeros(ecal.CRYSTALS, "u2"),
        }

    def draw_constants(self):
        count, random = ecal.CRYSTALS, self.random
        limits = [0.5, 3, np.nextafter(F(0.5), F(0)), np.nextafter(F(3), F(4))]
        self.constants = {
            "intercalib": random.uniform(0.5, 2, count).astype("f4"),
            "laser_correction": sprinkle(
                random, random.uniform(0.3, 3.3, count).astype("f4"), limits
            ),
            "time_calib": random.normal(0, 2, count).astype("f4"),
            "channel_status": (integers(random, count, 2**16) * (np.arange(count) % 2)).astype(
                "u2"
            ),
        }

    def draw_hits(self, count):
        return {
            "id": IDS[integers(self.random, count, ecal.CRYSTALS)],
            "amplitude": self.random.normal(0, 1, count) * 10 ** self.random.uniform(-2, 6, count),
            "amplitude_error": 10 ** self.random.uniform(-2, 9, count),
            "jitter": self.random.normal(0, 100, count),
            "flags": integers(self.random, count, 2**32) & integers(self.random, count, 2**32),
        }

    def write_constants(self):
        ecal.write_datasets(self.folder / "crystals.h5", self.constants)

    def calibrate(self, products, **keys):
        self.write_constants()
        sections = ecal.CALIBRATION + module("ecal.rechits", **keys)
        return self.process(sections, "ecal_rechits", products)

    def assert_as_reference(self, got, hits, **keys):
        wanted = [
            reference(row(hits.columns, i), row(self.constants, INDEX_OF[id]), **keys)
            for i, id in enumerate(hits["id"].tolist())
        ]
        self.assert_same_bits(got["id"], hits["id"])
        for (name, kind), values in zip(COLUMNS.items(), zip(*wanted, strict=True), strict=True):
            self.assert_same_bits(got[name], np.array(values, kind), name)


class Calibrating(RecHitsTest):
    def test_worked_hit(self):
        self.constants["intercalib"][30600], self.constants["time_calib"][30600] = 1.5, -1
        self.constants["laser_correction"][30600] = 4
        hit = {"id": [0x32010201], "amplitude": 64, "amplitude_error": 1, "jitter": 2, "flags": 32}
        got = self.calibrate(uncalibrated(hit), adc_to_gev=0.25, time_offset=0.25)["ecal_rechits"]
        wanted = [96, 11.75, 1 | 1 << 5 | 1 << 17, (3 << 10 | 150) << 8]
        self.assertEqual([got[name][0] for name in COLUMNS], wanted)

    def test_random_hits_agree_with_the_reference(self):
        self.draw_constants()
        up_to_the_end = {**self.draw_hits(500), "id": np.delete(IDS[-501:], 200)}
        products = uncalibrated(self.draw_hits(700), {}, up_to_the_end)
        few = {"excluded_status": "2, 31"}
        for keys, meaning in (
            ({}, {}),
            ({"adc_to_gev": 0.03, "time_offset": -7.1}, {"factor": 0.03, "offset": -7.1}),
            (few, {"excluded": (2, 31)}),
            ({**few, "kill_dead_channels": False}, {"excluded": (2, 31), "kills": False}),
        ):
            with self.subTest(keys):
                output = self.calibrate(products, **keys)
                self.assert_as_reference(
                    output["ecal_rechits"], products["ecal_uncalib"], **meaning
                )
                self.assertEqual(output["ecal_rechits"].counts(), [700, 0, 500])
                self.assertEqual(output.problems, [{}] * 3)

    def test_errors_at_the_borders_of_decades_and_digits(self):
        errors = np.array([*10.0 ** np.arange(-3, 8), 100.5, 101.5, 999.5, 0, -1], "f4")
        errors = np.concatenate([errors, *(np.nextafter(errors, F(to)) for to in (-9, 1e9))])
        products = uncalibrated({"id": IDS[0], "amplitude_error": errors})
        got = self.calibrate(products, adc_to_gev=1)["ecal_rechits"]
        self.assert_as_reference(got, products["ecal_uncalib"], factor=1)

    def test_every_id_of_the_barrel_finds_its_crystal_and_no_other_does(self):
        self.constants["intercalib"] = np.arange(ecal.CRYSTALS, dtype="f4")
        fields = np.arange(0x32000000, 0x32020000)
        flipped = IDS[777] ^ (1 << np.arange(17, 32))
        ids = np.concatenate([fields, flipped, [0, 2**32 - 1]])
        events = ({"id": IDS[:9], "amplitude": 1}, {"id": ids, "amplitude": 1})
        output = self.calibrate(uncalibrated(*events), adc_to_gev=1)
        got = output["ecal_rechits"].event(1)
        self.assertEqual(got["energy"].tolist(), [INDEX_OF.get(id, -1) for id in ids.tolist()])
        self.assertFalse(got["flags"][got["energy"] < 0].any())
        unknown = len(ids) - ecal.CRYSTALS
        self.assertEqual(output.problems, [{}, {"rechits.unknown_crystal": unknown}])

    def test_what_is_not_finite_is_a_problem(self):
        amplitudes, jitters = [np.nan, np.inf, 3e38, 1, 1, 1], [0, 0, 0, np.nan, 3e38, 0]
        hits = {"id": IDS[0], "amplitude": amplitudes, "jitter": jitters, "amplitude_error": np.nan}
        output = self.calibrate(uncalibrated(hits), adc_to_gev=2)
        got = output["ecal_rechits"]
        self.assertEqual(got["energy"].tolist(), [-1] * 5 + [2])
        self.assertEqual(got["flags"].tolist(), [0] * 5 + [1])
        self.assertFalse(got["time"].any() or got["extra"].any())
        self.assertEqual(output.problems, [{"rechits.not_finite": 5}])

    def test_time_from_the_ratio(self):
        self.constants["time_calib"][0] = 10
        hits = {"id": IDS[0], "amplitude": [8, 0, -8], "jitter": 4}
        got = self.calibrate(uncalibrated(hits), time_from="ratio")["ecal_rechits"]
        self.assertEqual(got["time"].tolist(), [9.5, 10, 10])

    def test_the_installed_chain_begins_with_the_later_weights_of_cmssw(self):
        self.draw_constants()
        self.write_constants()
        digis = read_events(DATA / "ecal_sizes.in.h5").products
        chain = "[job]\ninclude = ecal/rechits.ini\n"
        got = self.process(chain + ecal.CALIBRATION, "ecal_rechits", digis)["ecal_rechits"]
        self.assert_as_reference(got, read_events(DATA / "ecal_sizes.expected.h5")["ecal_uncalib"])

    def test_every_version_gives_the_same_bits(self):
        self.draw_constants()
        self.write_constants()
        events = [self.draw_hits(count) for count in SIZES]
        for event in events:
            event["id"] = sprinkle(self.random, event["id"], [0, 0x32000000, 0x3201AC01])
            for name in ("amplitude", "amplitude_error", "jitter"):
                event[name] = sprinkle(self.random, event[name], ODD_FLOATS)
        sections = ecal.CALIBRATION + module("ecal.rechits")
        keys = {"time_from": "ratio", "excluded_status": 1, "out_hits": "other"}
        sections += module("ecal.rechits", "other", **keys)
        self.compare(sections, "ecal_rechits, other", uncalibrated(*events), timed=False)


class BadConditions(RecHitsTest):
    def assert_refused(self, phrase, **keys):
        self.write_constants()
        sections = ecal.CALIBRATION + module("ecal.rechits", **keys)
        self.prepare(sections, "ecal_rechits", uncalibrated({"id": IDS[:1]}))
        self.assert_fails(2, phrase)

    def test_a_constant_that_is_not_finite(self):
        for name, value in (("intercalib", np.nan), ("laser_correction", 1e39)):
            good = self.constants[name]
            self.constants[name] = np.where(np.arange(ecal.CRYSTALS) == 30599, [value], good)
            self.assert_refused(f"crystals.h5: {name}[30599], for the crystal 0x32000368, is not")
            self.constants[name] = good

    def test_constants_that_were_never_filled_get_a_warning(self):
        self.constants["intercalib"][:] = 0
        self.constants["channel_status"][:] = np.arange(ecal.CRYSTALS) >= 7
        self.calibrate({"ecal_uncalib": product("ecal.uncalib_rechits", [self.draw_hits(1)])})
        self.assertIn("crystals.h5: intercalib is not positive for 7 crystals", self.stderr)

    def test_a_dataset_of_another_length_or_none(self):
        self.constants["time_calib"] = self.constants["time_calib"][1:]
        self.assert_refused("crystals.h5: /time_calib has 61199 x 1 values, not 61200 x 1")
        del self.constants["time_calib"]
        self.assert_refused("crystals.h5: /time_calib is missing")

    def test_a_status_that_is_no_code(self):
        self.constants["channel_status"] = np.full(ecal.CRYSTALS, -1)
        self.assert_refused("crystals.h5: /channel_status has a value")

    def test_keys_that_make_no_sense(self):
        self.assert_refused("laser_min: is above laser_max", laser_min=4)
        self.assert_refused("excluded_status", excluded_status=32)


class Physics(RecHitsTest):
    def reconstruct(self, *settings, **keys):
        """The hits, and their true energies and times."""
        sections = ecal.generated("rechits", events=1, crystals=20000, showers=600, **keys)
        output = self.process(sections, "ecal_rechits, ecal_truth", None, *settings)
        hits, truth = output["ecal_rechits"], output["ecal_truth"]
        self.assert_same_bits(hits["id"], truth["id"])
        self.assertEqual(output.problems, [{}])
        return hits, truth["amplitude"] / ecal.COUNTS_PER_GEV, truth["time"]

    def test_energies_come_back(self):
        hits, gev, _ = self.reconstruct("detector.spread=0", "detector.dead_fraction=0")
        small, large = (gev > 1) & (gev < 10), (gev > 50) & (gev < 190)
        residuals, ratios = (hits["energy"] - gev)[small], hits["energy"][large] / gev[large]
        self.assertGreater(min(small.sum(), large.sum()), 100)
        self.assertLess(abs(residuals.mean()), 0.05)
        self.assertLess(residuals.std(), 0.15)
        self.assertAlmostEqual(ratios.mean(), 1, delta=0.001)
        self.assertLess(ratios.std(), 0.003)

    def test_times_come_back(self):
        hits, gev, times = self.reconstruct("ecal_rechits.time_from=ratio", time_spread=1)
        chosen = (gev > 20) & (gev < 190) & (hits["energy"] > 0)
        residuals = (hits["time"] - times)[chosen]
        self.assertGreater(chosen.sum(), 200)
        self.assertAlmostEqual(times[chosen].std(), 1, delta=0.15)
        self.assertLess(abs(residuals.mean()), 0.06)
        self.assertLess(residuals.std(), 0.1)

    def test_generated_conditions_have_their_spread_and_dead_crystals(self):
        hits, _, _ = self.reconstruct()
        ideal, _, _ = self.reconstruct("detector.spread=0")
        is_dead = hits["flags"] == 0
        self.assertAlmostEqual(is_dead.mean(), 0.005, delta=0.002)
        chosen = ~is_dead & (ideal["energy"] != 0)
        factors = hits["energy"][chosen] / ideal["energy"][chosen]
        self.assertAlmostEqual(factors.std(), 0.02 * 2**0.5, delta=0.001)
