import json

import numpy as np
from support import DATA, JobTest, hgcal, module
from support.events import product, read_events
from support.hgcal import CHANNELS, detid, entry
from support.versions import VersionsTest

f32 = np.float32
CALIBRATE = hgcal.CONDITIONS + module("hgcal.calibrate")
HITS = "hgcal_channel_hits"


def digis(channels=CHANNELS, **first_rows):
    columns = {"adc": np.zeros(channels)}
    for name, values in first_rows.items():
        columns[name] = np.pad(values, (0, channels - len(values)))
    return {"hgcal_digis": product("hgcal.digis", [columns])}


class Calibrate(JobTest):
    def hits(self, constants, **first_rows):
        hgcal.write_conditions(self, {"ML-F*": entry(**constants)})
        hits = self.process(CALIBRATE, HITS, digis(**first_rows))[HITS]
        rows = max(map(len, first_rows.values()))
        return {name: values[:rows].tolist() for name, values in hits.columns.items()}

    def test_worked_adc(self):
        constants = {"ADC_ped": 100, "CM_ped": 50, "CM_slope": 0.5, "BXm1_slope": 0.25}
        hits = self.hits(constants | {"MIPS_scale": 2}, adc=[300], adcm1=[145], cm=[120])
        self.assertEqual(hits["energy"], [2 * ((200 - 5) - 0.25 * (45 - 5))])

    def test_worked_tot_on_both_sides_of_the_knee(self):
        constants = {"TOT_lin": 100, "TOTtoADC": 10, "TOT_ped": 1}
        constants |= {"TOT_P0": 7, "TOT_P1": 2, "TOT_P2": 0.5}
        hits = self.hits(constants, tctp=[3, 3, 2], tot=[100, 101, 101], adc=[0, 0, 9])
        self.assertEqual(hits["energy"], [7 + 200 + 5000, 1000, 9])

    def test_flags(self):
        flags = [0, 1, 2, 3, 4, 0x8000, 0xFFFF]
        hits = self.hits({}, flags=flags, adc=[5] * 7, toa=[2] * 7)
        time = float(f32(2) * f32(24.41))
        self.assertEqual(hits["flags"], [0, 0, 2, 2, 1, 0, 1])
        self.assertEqual(hits["energy"], [5, 5, 5, 5, 0, 5, 0])
        self.assertEqual(hits["time"], [time, time, 0, 0, 0, time, 0])
        masked = self.hits({"Valid": 0}, tctp=[0, 3], adc=[5, 5], tot=[5, 5])
        self.assertEqual((masked["flags"], masked["energy"]), ([1, 1], [0, 0]))

    def test_tdc_codes_wrap_below_zero(self):
        hits = self.hits({"TOA_CTDC": [1.0] * 32, "TOA_FTDC": [0.01] * 8}, toa=[256 + 3, 8])
        self.assertEqual(hits["time"], [float(f32(256 + 31 * 8 + 2) * f32(24.41)), 0])

    def test_time_walk_is_truncated_and_never_negative(self):
        hits = self.hits({"TOA_TW": [10, 2, 1]}, adc=[101, 101, 1], toa=[100, 0, 100])
        counts = [int(100 - (10 + 2 * np.log(100))), 0, 100]
        self.assertEqual(hits["time"], [float(f32(n) * f32(24.41)) for n in counts])

    def test_extreme_digis_and_constants_give_finite_hits(self):
        hgcal.write_conditions(self, {"*": hgcal.random_entry(self.random, with_time=True)})
        hits = self.process(CALIBRATE, HITS, hgcal.random_digis(self.random))[HITS]
        self.assertTrue(np.isfinite(hits["energy"]).all() and np.isfinite(hits["time"]).all())
        self.assertGreaterEqual(hits["time"].min(), 0)

    def test_an_event_with_too_few_channels_is_bad(self):
        hgcal.write_conditions(self, {"*": entry()})
        events = [{"adc": np.full(n, n)} for n in (CHANNELS, 5, 0, CHANNELS)]
        output = self.process(CALIBRATE, HITS, {"hgcal_digis": product("hgcal.digis", events)})
        self.assertEqual(output[HITS].counts(), [CHANNELS, 0, 0, CHANNELS])
        self.assertEqual(set(output[HITS]["energy"]), {CHANNELS})
        bad = {"calibrate.wrong_row_count": 1}
        self.assertEqual(output.problems, [{}, bad, bad, {}])


class Conditions(JobTest):
    def setUp(self):
        super().setUp()
        hgcal.write_conditions(self, {"*": entry()})
        self.prepare(CALIBRATE, HITS, digis())

    def test_channels_go_by_board_type_and_address_and_the_first_matching_key_wins(self):
        locator = "1 0 0 ML-T3W-C 0 0 0 1\n2 0 0 ML-F3W-B 0 0 9 1\n3 0 0 ML-F2W-A 1 0 0 1\n"
        calibration = {
            "ML-F[23]W-B": entry(ADC_ped=2),
            "ML-F?W*": entry(ADC_ped=1),
            "ML-F2W-A": entry(ADC_ped=9),
            "*": entry(111, ADC_ped=3),
        }
        hgcal.write_conditions(self, calibration, locator)
        energy = self.process(CALIBRATE, HITS, digis(555))[HITS]["energy"]
        self.assertEqual(energy.tolist(), [-1] * 222 + [-2] * 222 + [-3] * 111)

    def test_files_as_people_save_them(self):
        clean = self.run_job()
        names = "zside  typecode\tfedid captureblockidx econdidx plane u v"
        self.write("locator.txt", f"\ufeff{names} \r\n\r\n-1 ML-F3W-A 0 0 0 1 0 0 #a note")
        text = json.dumps({"Metadata": {"by": "x"}, "ML*": entry(Valid=1.0)}, indent=1)
        self.write("calibration.json", f"\ufeff// one\r\n/* two */{text}\r\n")
        self.assert_same_events(self.run_job(), clean)

    def test_channels_without_constants_are_masked_with_a_warning(self):
        self.write("calibration.json", json.dumps({"*": entry(200)}))
        self.assertEqual(self.run_job()[HITS]["flags"].tolist(), [0] * 200 + [1] * 22)
        self.assertIn("has 200 rows, but ML-F3W-A has 222 channels", self.stderr)

    def test_warnings_of_modules_in_one_place_and_of_no_energy_at_all(self):
        locator = "1 0 0 ML-F3W-A 0 0 0 -1\n1 0 0 ML-F3W-B 1 0 0 1\n1 0 0 ML-F3W-C 2 0 0 1\n"
        hgcal.write_conditions(self, {"*": entry(MIPS_scale=0)}, locator)
        self.process(CALIBRATE, HITS, digis(3 * CHANNELS))
        self.assertRegex(self.stderr, "locator.txt:[34]: line [34] has the same plane, u, v")
        self.assertIn("every channel has Valid or MIPS_scale 0", self.stderr)

    def test_a_channel_array_in_another_order_gets_a_warning(self):
        channels = [*range(hgcal.CHANNELS)]
        for order, warns in ((channels, False), (channels[::-1], True)):
            hgcal.write_conditions(self, {"*": hgcal.entry() | {"Channel": order}})
            sections = hgcal.CONDITIONS + module("hgcal.calibrate")
            self.process(sections, "*_hits", hgcal.random_digis(self.random, 1))
            self.assertEqual("Channel array" in self.stderr, warns)

    def test_bad_calibrations_are_refused_by_name(self):
        poisoned = entry()
        poisoned["CM_slope"][17] = float("nan")
        whole = json.dumps({"*": entry()})
        for text, phrase in [
            (json.dumps({"*": poisoned}), "'*', CM_slope of channel 17 is NaN"),
            (json.dumps({"*": entry(TOT_P2=1e39)}), "TOT_P2 of channel 0"),
            (json.dumps({"*": entry(TOT_P2=1e30)}), "an energy can overflow"),
            (json.dumps({"*": entry(Noise=-1)}), "Noise of channel 0 is negative"),
            (json.dumps({"*": entry(6 * 39)}), "has 39 rows for each half chip"),
            (json.dumps({"*": entry(Noise="1")}), "Noise of channel 0"),
            (json.dumps({"*": entry() | {"Noise": [1]}}), "has 1 values of Noise, but 222"),
            (json.dumps({"*": entry(TOA_TW=[1, 2])}), "has 2 values, not 3"),
            (json.dumps({"*": entry(3, ADC_ped=[1] * 222)}), "for each gain"),
            (json.dumps({"MH-*": entry()}), "no key matches the module ML-F3W-A"),
            (whole.replace("MIPS_scale", "scale"), "has no MIPS_scale"),
            (whole[:500], "calibration.json:1: not valid JSON"),
            (whole + "\n}", "expected one JSON object"),
            ('{"*": 3}', "has no array ADC_ped"),
            ("[" * 10000, "not valid JSON"),
            ("", "not valid JSON"),
        ]:
            with self.subTest(phrase):
                self.write("calibration.json", text)
                self.assert_fails(2, "calibration.json", phrase)

    def test_bad_locators_are_refused_by_line(self):
        good = "1 0 0 ML-F3W-A 0 0 0 -1\n"
        for rows, phrase in [
            (good + good, "has the same fedid, captureblockidx and econdidx"),
            ("1 0 0 TM-A5 0 0 0 -1\n", "locator.txt:2: no cell map has the board type of 'TM-A5'"),
            (good + "1 0 0 ML-F3W-B 0", "locator.txt:3: the row has 5 values"),
            ("1 0 0 ML-F3W-A 0 0 0 0\n", "locator.txt:2: zside is 0"),
            ("x 0 0 ML-F3W-A 0 0 0 -1\n", "locator.txt:2: plane is 'x'"),
            ("", "lists no module"),
        ]:
            with self.subTest(phrase):
                self.write("locator.txt", hgcal.LOCATOR_HEADER + rows)
                self.assert_fails(2, phrase)

    def test_a_truncated_or_foreign_cell_map_is_refused(self):
        self.write("cells.txt", "".join(hgcal.cell_map().splitlines(keepends=True)[:100]))
        self.assert_fails(2, "cells.txt: ML-F has no row for channel 25 of its half chip 2")
        self.assert_fails(2, "names no column", settings=["layout.silicon_cell_map=locator.txt"])

    def test_scintillator_boards_rank_after_silicon(self):
        self.write("tiles.txt", "Typecode ROC HalfROC Seq iring iphi t\nTL-L38S1 0 1 3 5 6 1\n")
        locator = "38 0 0 TL-L38S1 0 0 0 1\n1 0 0 ML-F3W-A 0 0 1 1\n"
        hgcal.write_conditions(self, {"T*": entry(74, ADC_ped=2), "M*": entry(ADC_ped=1)}, locator)
        output = self.process(CALIBRATE, HITS, digis(296), "layout.scintillator_cell_map=tiles.txt")
        self.assertEqual(output[HITS]["energy"].tolist(), [-1] * 222 + [-2] * 74)


class Rechits(JobTest):
    def hits(self, events, **keys):
        products = {"hgcal_uncalib_rechits": product("hgcal.uncalib_rechits", events)}
        self.output = self.process(module("hgcal.rechits", **keys), "hgcal_rechits", products)
        return self.output["hgcal_rechits"]

    def test_gives_the_answers_of_cmssw(self):
        inputs = read_events(DATA / "hgcal_uncalib_v10.in.h5")
        expected = read_events(DATA / "hgcal_uncalib_v10.expected.h5")
        for part in ("ee", "hef", "heb"):
            hits = self.hits(inputs[f"hgcal_{part}_uncalib_rechits"].events(), subdetector=part)
            self.assert_same_product(hits, expected[f"hgcal_{part}_rechits"], part)

    def test_worked_v16_energies_with_and_without_corrections(self):
        for part, weight, thickness in (("hef", 60.7, 0.84), ("heb", 60.7, 0.69)):
            event = {"detid": [detid(part, 2, 2)], "amplitude": [100]}
            for corrects, factor in ((False, 1), (True, 1 / thickness)):
                hits = self.hits(
                    [event], subdetector=part, constants="v16", apply_corrections=corrects
                )
                self.assertAlmostEqual(hits["energy"][0], 0.1 * weight * factor, places=5)

    def test_negative_signal_over_noise_is_zero(self):
        event = {"detid": detid("heb", 10), "amplitude": [-0.00125, 0, 0.16, 1e6]}
        hits = self.hits([event], subdetector="heb", noise_mip=0.02)
        self.assertEqual(hits["signal_over_noise"].tolist(), [0, 0, 64, 255])

    def test_hits_outside_the_tables_or_not_finite_make_their_event_bad(self):
        good = {"detid": [detid("hef", 1)], "amplitude": 1}
        strangers = [detid("hef", 23), detid("hef", 1, 3), detid("ee", 1)]
        events = [good, *({"detid": [each], "amplitude": 1} for each in strangers)]
        events += [good | {"amplitude": np.nan}, good | {"amplitude": 3e38}]
        events += [good | {"jitter": np.inf}, good]
        self.assertEqual(self.hits(events, subdetector="hef").counts(), [1] + [0] * 6 + [1])
        unknown, not_finite = {"rechits.unknown_cell": 1}, {"rechits.not_finite": 1}
        self.assertEqual(self.output.problems, [{}, *[unknown] * 3, *[not_finite] * 3, {}])

    def test_a_fourth_wafer_type(self):
        lists = dict.fromkeys(("thickness_correction", "fc_per_mip", "noise_fc"), "1, 1, 1, 1")
        event = {"detid": [detid("ee", 1, 3)], "amplitude": [500]}
        hits = self.hits([event], cce="1, 1, 1, 0.5", layer_weights="0, 4", **lists)
        self.assertAlmostEqual(hits["energy"][0], 4, places=5)

    def test_short_lists_and_zero_noise_are_refused(self):
        self.prepare(
            module("hgcal.rechits"), "hgcal_rechits", hgcal.random_uncalib(self.random, "ee")
        )
        self.assert_fails(2, "cce: needs 3 values", "but has 2", settings=["rechits.cce=1,1"])
        self.assert_fails(2, "noise_fc: needs 4 values", settings=["rechits.cce=1,1,1,1"])
        self.assert_fails(2, "'0' is not in the range", settings=["rechits.noise_fc=1,0,1"])


class RechitVersions(VersionsTest):
    """The events fill a CPU's vectors, and each is also run as a batch of its own."""

    def agree(self, events, **keys):
        products = {"hgcal_uncalib_rechits": product("hgcal.uncalib_rechits", events)}
        self.compare(module("hgcal.rechits", **keys), "hgcal_rechits", products, timed=False)
        return self.run_job()

    def test_one_bad_hit_among_good_ones(self):
        faults = [("detid", detid("hef", 23)), ("detid", detid("hef", 1, 3))]
        faults += [("detid", detid("ee", 1)), ("amplitude", np.nan), ("jitter", np.inf)]
        good = {"detid": np.full(70, detid("hef", 1)), "amplitude": np.ones(70), "jitter": 0}
        events = [
            good | {column: np.where(np.arange(70) == row, value, good[column])}
            for column, value in faults
            for row in (0, 20, 40, 69)
        ]
        output = self.agree([good, *events], subdetector="hef")
        self.assertEqual(output["hgcal_rechits"].counts(), [70] + [0] * len(events))

    def test_four_wafer_types_with_constants_of_their_own(self):
        keys = ("thickness_correction", "fc_per_mip", "cce", "noise_fc")
        ids = detid("ee", self.random.integers(1, 29, 200), np.arange(200) % 4)
        events = [{"detid": each, "amplitude": 9} for each in (ids, np.sort(ids))]
        self.agree(events, **{key: f"1, 1.{n}3, 1.{n}5, 1.{n}7" for n, key in enumerate(keys)})

    def test_a_signal_over_noise_of_just_under_half_a_step(self):
        half_a_step = f32(0.01 * 0.5 * 32 / 255)
        amplitudes = half_a_step + np.spacing(half_a_step) * np.arange(-16, 16)
        events = [{"detid": detid("heb", n), "amplitude": amplitudes} for n in range(1, 23)]
        hits = self.agree(events, subdetector="heb")["hgcal_rechits"]
        self.assertEqual(set(hits["signal_over_noise"]), {0, 1})


class Generator(JobTest):
    def test_digis_calibrate_to_noise_and_showers(self):
        sections = "[source events]\ntype = hgcal.generator\nevents = 10\n"
        sections += "[conditions detector]\ntype = hgcal.generated_conditions\n"
        sections += module("hgcal.calibrate")
        quiet = self.process(sections, HITS, None, "events.shower_fraction=0")[HITS]["energy"]
        self.assertEqual(len(quiet), 10 * 47 * 222)
        self.assertAlmostEqual(quiet.mean(), 0, delta=0.005)
        self.assertAlmostEqual(quiet.std(), 0.125, delta=0.02)
        busy = self.process(sections, "hgcal_*")
        in_tot = (busy["hgcal_digis"]["tctp"] == 3) & (busy[HITS]["flags"] == 0)
        self.assertGreater(busy[HITS]["energy"][in_tot].min(), 45)
