"""The parsers of HGCal's and the pixel detector's raw data and conditions, under libFuzzer."""

import json
import struct

import numpy as np
from support import (
    READER,
    hgcal,
    hgcal_raw,
    module,
    pixel,
    section,
)
from support.events import product, write_events
from support.fuzz import FuzzTest

FEDS = struct.pack("<4I", 3, *pixel.FEDS)
HALF_CHIP = "".join(f"ML-F 0 0 {seq} {seq % 16} -1 {seq % 3}\n" for seq in range(37))
CELLS = "Typecode ROC HalfROC Seq iu iv t\n" + HALF_CHIP
LOCATOR = hgcal.LOCATOR_HEADER + "1 0 0 ML-F3W-A 0 0 0 -1 # one\n\n2 1 1 ML-F3W-B 1 0 0 1\n"


class Fuzz(FuzzTest):
    def test_hgcal_maps(self):
        keys = {"module_locator": 0, "silicon_cell_map": 1, "calibration_offsets": 2}
        sections = section("conditions", "hgcal.layout", "layout", **keys, scintillator_cell_map=2)
        sections += section("conditions", "hgcal.calibration", "constants", file="any.json")
        sections += section("source", "hgcal.generator", "events", events=1)
        self.write("any.json", json.dumps({"*": hgcal.entry(2)}))
        tiles = "Typecode ROC HalfROC Seq iring iphi t Offset\nTM-A5 0 1 3 1 2 1 -2\n"
        self.fuzz(sections + module("hgcal.calibrate"), "*", [LOCATOR, CELLS, tiles])

    def test_hgcal_calibration(self):
        self.write("locator.txt", LOCATOR)
        self.write("cells.txt", CELLS)
        sections = hgcal.CONDITIONS.replace("calibration.json", "0") + module("hgcal.calibrate")
        sections += section("source", "hgcal.generator", "events", events=1)
        timed = hgcal.entry(2, TOA_CTDC=[0.5] * 32, TOA_FTDC=[-1] * 8, TOA_TW=[1e3, 2, 3])
        text = "// constants\n" + json.dumps({"*-A": timed, "M?-F*": hgcal.entry(3, Noise=2.5)})
        self.fuzz(sections, "*", [text])

    def test_hgcal_raw_data(self):
        hgcal_raw.write_layout(self)
        for link in range(3):
            (self.folder / f"Run1_Link{link}_File0.bin").symlink_to(str(link))
        sections = section("source", "hgcal.raw_file", "events", files="Run*", link_feds="7, 3")
        sections += hgcal_raw.READOUT + module("hgcal.unpack")
        trigger = hgcal_raw.link_file([hgcal_raw.fragment()])
        seeds = [
            [trigger, *(hgcal_raw.link_file([words]) for _, words in event)]
            for event in hgcal_raw.random_events(self.random, 8)
        ]
        self.fuzz(sections, "*", *seeds)

    def test_hgcal_readout_and_energy_loss(self):
        hgcal_raw.write_layout(self)
        sections = hgcal.CONDITIONS + section("conditions", "hgcal.readout", feds=0, econds=1)
        sections += section("conditions", "hgcal.energy_loss", file=2)
        sections += section("source", "hgcal.raw_generator", "events", events=1)
        feds = {"0-3": hgcal_raw.FED_SETTINGS, "*": hgcal_raw.FED_SETTINGS}
        seed = map(json.dumps, [feds, {"M?-T*": hgcal_raw.ECOND_SETTINGS}, hgcal.ENERGY_LOSS])
        sections += module("hgcal.unpack") + module("hgcal.hits")
        self.fuzz(sections, "hgcal_hits", list(seed), runs=1000)

    def test_pixel_raw_file(self):
        sections = section("source", "pixel.raw_file", "events", files="0, 1")
        events = pixel.random_raw(self.random)
        self.fuzz(sections, "*", [pixel.raw_file(events[:3]), pixel.raw_file(events[-5:])])

    def test_pixel_cabling(self):
        write_events(self.folder / "in.h5", pixel.raw_products(pixel.random_raw(self.random)[:8]))
        sections = section("conditions", "pixel.cabling", "cabling", fed_ids=0, file=1)
        sections += section("source", "hdf5.reader", "events", files="in.h5")
        seeds = [FEDS, pixel.cabling_file()], [FEDS, bytes(16)]
        self.fuzz(sections + module("pixel.unpack"), "*", *seeds, runs=300)

    def test_pixel_gains(self):
        digis = pixel.random_digis(self.random, "sorted")
        write_events(self.folder / "in.h5", {"pixel_digis_unpacked": digis})
        sections = section("conditions", "pixel.gains", "gains", file=0)
        sections += section("source", "hdf5.reader", "events", files="in.h5")
        # A short file, in which all modules have the same codes.
        whole = pixel.gain_file(pixel.random_codes(self.random)[0])
        ranges = np.tile(np.array([0, 416 * 4, 416], "u4"), 2000).tobytes()
        seed = whole[:8] + ranges + whole[8 + len(ranges) :]
        self.fuzz(sections + module("pixel.calibrate"), "*_calibrated", [seed], runs=300)

    def test_pixel_geometry_and_beam_spot(self):
        digis = {"module_id": 0, "row": [0, 1, 80], "col": [5, 5, 52], "cluster_id": [0, 0, 1]}
        products = {
            "pixel_digis": product("pixel.digis", [digis | {"adc": 900}]),
            "pixel_clusters": product("pixel.module_clusters", [{"n_clusters": [2]}]),
        }
        write_events(self.folder / "in.h5", products)
        sections = section("conditions", "pixel.beam_spot", file=0)
        sections += section("conditions", "pixel.geometry", file=1)
        seed = [
            pixel.beam_spot_file([0] * 3),
            pixel.geometry_file(pixel.random_modules(self.random)),
        ]
        self.fuzz(READER + sections + module("pixel.rec_hits"), "*_hits", seed, runs=300)
