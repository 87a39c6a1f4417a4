"""The detectors' conditions may come from any plugin, so their sizes are checked."""

from support import PROBES, JobTest, hgcal, module, section
from support import hgcal_raw as raw
from support.events import product

PATH = f"job.plugin_path={PROBES / 'third_party'}"
LAYOUT = hgcal.CONDITIONS.partition("[conditions calibration]")[0]
FIXED_ROWS = {
    "ecal.calibration": 61200,
    "ecal.pulse_model": 16,
    "hgcal.crc_table": 256,
    "lst.pixel_map": 135000,
    "lst.pt_cut": 1,
    "pixel.beam_spot": 1,
    "pixel.cabling": 57600,
    "pixel.gain_scale": 1,
    "pixel.gains": 1544192,
    "pixel.geometry": 1856,
}


def blank(kind, rows):
    name = kind.replace(".", "_")
    return section("conditions", f"blank.{name}", name, rows=rows)


class Sizes(JobTest):
    def keep(self, kind, rows):
        self.prepare(section("source", "ecal.generator", events=0) + blank(kind, rows), kind)

    def assert_breaks_rule(self, kind, rows):
        self.keep(kind, rows)
        self.assert_fails(2, f"{kind}, with {rows} rows, breaks the rule", settings=[PATH])

    def test_tables_of_a_fixed_size(self):
        for kind, rows in FIXED_ROWS.items():
            with self.subTest(kind):
                self.assert_breaks_rule(kind, rows - 1)
                self.keep(kind, rows)
                self.hetreco("check", "job.ini", "--set", PATH)

    def test_a_list_of_feds_that_is_empty_or_has_strangers(self):
        self.assert_breaks_rule("pixel.fed_list", 0)
        self.assert_breaks_rule("pixel.fed_list", 1)

    def test_a_generator_needs_constants_for_every_channel(self):
        raw.write_layout(self)
        sections = LAYOUT + blank("hgcal.calibration", 3) + section("conditions", "hgcal.readout")
        for generator in ("hgcal.generator", "hgcal.raw_generator"):
            self.prepare(sections + section("source", generator, "events"), "hgcal_truth")
            self.assert_fails(1, "hgcal.calibration has 3 rows, but needs one", settings=[PATH])

    def test_tables_that_go_row_for_row(self):
        raw.write_layout(self)
        digis = {"hgcal_digis": product("hgcal.digis", [{"adc": [0] * 444}])}
        fitting = {
            "hgcal.calibration": 444,
            "hgcal.time_calibration": 444,
            "hgcal.energy_scales": 4,
        }

        def tables(changes):
            return "".join(blank(*table) for table in (fitting | changes).items())

        self.process(LAYOUT + tables({}) + module("hgcal.hits"), "hgcal_hits", digis, PATH)
        cases = [("hgcal.hits", "hgcal_hits", kind) for kind in fitting]
        cases.append(("hgcal.calibrate", "hgcal_channel_hits", "hgcal.time_calibration"))
        for algorithm, label, kind in cases:
            self.prepare(LAYOUT + tables({kind: 3}) + module(algorithm), label, digis)
            self.assert_fails(1, f"{kind} has 3 rows, but needs one for each", settings=[PATH])
