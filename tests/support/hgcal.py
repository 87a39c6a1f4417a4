"""Inputs and conditions files for the hgcal plugin."""

import json

import numpy as np

from .events import product
from .extremes import ODD_FLOATS, SIZES, integers, sprinkle

CONDITIONS = """
[conditions layout]
type = hgcal.layout
module_locator = locator.txt
silicon_cell_map = cells.txt
[conditions calibration]
type = hgcal.calibration
file = calibration.json
"""
LOCATOR_HEADER = "plane u v typecode econdidx captureblockidx fedid zside\n"
HALF_CHIPS = {"ML-F": 6, "ML-T": 3}
CHANNELS = 37 * 6

PLAIN = {"ADC_ped": 0, "Noise": 1, "CM_ped": 0, "CM_slope": 0, "BXm1_slope": 0, "TOTtoADC": 1}
PLAIN |= {"TOT_ped": 0, "TOT_lin": 0, "TOT_P0": 0, "TOT_P1": 0, "TOT_P2": 0}
PLAIN |= {"MIPS_scale": 1, "Valid": 1}
ENERGY_LOSS = {"dEdx": list(range(10, 57)), "SF_thickness_Si": [3, 2, 1, 3, 0.5, 4]}
ENERGY_LOSS["SF_thickness_SiPM"] = [1]


def cell_map():
    rows = [
        f"{board} {half // 2} {half % 2} {channel} {channel % 16} {half} {int(channel != 18)}\n"
        for board, halves in HALF_CHIPS.items()
        for half in range(halves)
        for channel in range(37)
    ]
    return "Typecode ROC HalfROC Seq iu iv t\n" + "".join(rows)


def entry(channels=CHANNELS, **constants):
    """A module's entry in a calibration file. Each value is repeated for every channel."""
    return {name: [value] * channels for name, value in (PLAIN | constants).items()}


def write_conditions(test, calibration, locator="1 0 0 ML-F3W-A 0 0 0 -1\n"):
    test.write("cells.txt", cell_map())
    test.write("locator.txt", LOCATOR_HEADER + locator)
    test.write("calibration.json", json.dumps(calibration))


def random_entry(random, with_time):
    constants = {name: random.normal(0, 1, CHANNELS) for name in PLAIN}
    constants["Noise"] = abs(constants["Noise"])
    constants["ADC_ped"] = random.uniform(50, 200, CHANNELS)
    constants["CM_ped"] = random.uniform(50, 200, CHANNELS)
    constants["TOT_lin"] = random.integers(0, 4096, CHANNELS)
    constants["MIPS_scale"] = sprinkle(random, constants["MIPS_scale"], [0, 1e-42, 1e20])
    constants["Valid"] = (random.random(CHANNELS) < 0.9).astype(int)
    if with_time:
        for name, width, scale in (("TOA_CTDC", 32, 2), ("TOA_FTDC", 8, 2), ("TOA_TW", 3, 20)):
            table = random.normal(0, scale, (CHANNELS, width))
            constants[name] = sprinkle(random, table, [0, 1, -1, 3e38, -3e38], 0.03)
    return {name: values.tolist() for name, values in constants.items()}


def random_digis(random, events=12):
    def event():
        counts = {name: integers(random, CHANNELS, 1024, [65535]) for name in ("adc", "adcm1")}
        return counts | {
            "tctp": integers(random, CHANNELS, 4, [255]),
            "tot": integers(random, CHANNELS, 4096, [65535]),
            "toa": integers(random, CHANNELS, 1024, [1024, 65535]),
            "cm": integers(random, CHANNELS, 2047, [65535]),
            "flags": random.choice([0, 0, 0, 1, 2, 3, 4, 0x8000, 0x8001, 0xFFFF], CHANNELS),
        }

    return {"hgcal_digis": product("hgcal.digis", [event() for _ in range(events)])}


def detid(subdetector, layer, wafer_type=0):
    if subdetector == "heb":
        return 10 << 28 | layer << 17
    return (8 if subdetector == "ee" else 9) << 28 | wafer_type << 26 | layer << 20


def random_uncalib(random, subdetector):
    """The last two events are bad."""

    def event(n):
        ids = detid(subdetector, random.integers(1, 22, n), random.integers(0, 3, n))
        amplitude = random.exponential(3, n) ** 3 * random.choice([1, 1, 1, -1], n)
        return {
            "detid": (np.sort(ids) if n % 2 else ids) | random.integers(0, 1 << 17, n),
            "amplitude": sprinkle(random, amplitude, [0, -0.0, 1e-42, 1e30, -1e30]),
            "jitter": sprinkle(random, random.normal(0, 1, n), [0, -0.0, -1e-42]),
        }

    events = [event(n) for n in [*SIZES, 100, 100]]
    events[-2]["amplitude"] = sprinkle(random, np.ones(100), ODD_FLOATS, 0.5)
    events[-1]["detid"] = integers(random, 100, 2**32)
    return {"hgcal_uncalib_rechits": product("hgcal.uncalib_rechits", events)}
