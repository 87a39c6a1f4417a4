"""Inputs and conditions files for the pixel plugin, in the formats of pixeltrack-standalone."""

import struct

import numpy as np

from .events import product
from .extremes import SIZES, integers, sprinkle

INVALID, NO_CLUSTER = 65534, -9999
SLOTS, MODULES = 57600, 1856
FEDS = [1202, 1200, 1349]
CABLING = "[conditions cabling]\ntype = pixel.cabling\nfile = cabling.bin\nfed_ids = feds.bin\n"
GAINS = "[conditions gains]\ntype = pixel.gains\nfile = gain.bin\n"
GEOMETRY = "[conditions geometry]\ntype = pixel.geometry\nfile = cpefast.bin\n"
BEAM_SPOT = "[conditions beam_spot]\ntype = pixel.beam_spot\nfile = beamspot.bin\n"
MODULE_RECORD = np.dtype(
    [
        ("is_barrel", "u1"),
        ("side_and_layer", "3u1"),
        ("module_id", "u2"),
        ("padding_and_raw_id", "6u1"),
        ("shift", "2f4"),
        ("width", "2f4"),
        ("origin", "3f4"),
        ("errors", "(2,3)f4"),
        ("centre", "3f4"),
        ("rotation", "(3,3)f4"),
    ]
)

# Layer 1; another barrel layer on each side of ring 5; a disk.
RAW_IDS = [0x12101004, 0x12201010, 0x12201014, 0x14040404]
BAD_LINK, SKIPPED_LINK, LAST_CONNECTED_LINK = 9, 10, 40


def chip_at(fed, link, roc):
    """The raw id, the chip's number in the module, and the module; or None. Two links a module."""
    if link > LAST_CONNECTED_LINK:
        return None
    number = (link - 1) // 2
    return RAW_IDS[number % 4], (link - 1) % 2 * 8 + roc - 1, FEDS.index(fed) * 90 + number


def cabling_file():
    arrays = np.full((6, SLOTS), 9999, "u4")
    bad, skip = np.zeros((2, SLOTS), "u1")
    for fed in FEDS:
        for link in range(1, LAST_CONNECTED_LINK + 1):
            for roc in range(1, 9):
                slot = (fed - 1200) * 384 + (link - 1) * 8 + roc
                arrays[:, slot] = fed, link, roc, *chip_at(fed, link, roc)
                bad[slot], skip[slot] = link == BAD_LINK, link == SKIPPED_LINK
    skip_table = struct.pack("<I", SLOTS) + skip.tobytes()
    return arrays.tobytes() + bad.tobytes() + bytes(128) + skip_table


def gain_file(codes, least_pedestal=-10.0, least_gain=0.5, pedestal_step=0.5, gain_step=0.03125):
    """codes[module, column, half] is the pair (gain, pedestal)."""
    size = 416 * 4
    ranges = np.zeros((2000, 3), "u4")
    ranges[:MODULES] = [(m * size, (m + 1) * size, 416) for m in range(MODULES)]
    scale = struct.pack("<6f", least_pedestal, 0, least_gain, 0, pedestal_step, gain_step)
    flags = struct.pack("<5I", 80, 253, 255, 254, codes.size)
    return bytes(8) + ranges.tobytes() + scale + flags + codes.astype("u1").tobytes()


def random_codes(random):
    return integers(random, (MODULES, 416, 2, 2), 256, [254]).astype("u1")


def random_modules(random):
    """Anywhere, and turned any way."""
    modules = np.frombuffer(random.bytes(MODULES * MODULE_RECORD.itemsize), MODULE_RECORD).copy()
    modules["is_barrel"] = np.arange(MODULES) < 1184
    modules["module_id"] = np.arange(MODULES)
    for name, reach in {"shift": 0.005, "width": 0.01, "origin": 4, "centre": 20}.items():
        modules[name] = random.uniform(-reach, reach, modules[name].shape)
    modules["origin"][:, 2] += 7 * np.sign(modules["origin"][:, 2])
    modules["errors"] = random.uniform(0, 0.01, (MODULES, 2, 3))
    modules["rotation"] = np.linalg.qr(random.normal(size=(MODULES, 3, 3)))[0]
    return modules


def geometry_file(modules, thickness=(0.0285, 0.029), pitch=(0.01, 0.015), count=MODULES):
    return struct.pack("<4fI", *thickness, *pitch, count) + modules.tobytes() + bytes(3720)


def beam_spot_file(position):
    return struct.pack("<11f", *position, *[0.5] * 8)


def write_cabling(test):
    test.write("cabling.bin", cabling_file())
    test.write("feds.bin", struct.pack(f"<{len(FEDS) + 1}I", len(FEDS), *FEDS))


def header(fed, more=False):
    return 5 << 60 | fed << 8 | more << 3


def trailer(length, more=False):
    return 0xA << 60 | length << 32 | more << 3


def pack(words):
    words = [int(word) for word in words] + [0] * (len(words) % 2)
    return [low | high << 32 for low, high in zip(words[::2], words[1::2], strict=True)]


def fragment(fed, words):
    payload = pack(words)
    return fed, [header(fed), *payload, trailer(len(payload) + 2)]


def raw_products(events):
    """From a list of (FED id, 64-bit words) for each event."""
    feds = [{"fed_id": [f for f, _ in e], "n_words": [len(w) for _, w in e]} for e in events]
    words = [{"word": np.array([w for _, all_ in e for w in all_], "u8")} for e in events]
    return {
        "pixel_feds": product("pixel.feds", feds),
        "pixel_fed_words": product("pixel.fed_words", words),
    }


def raw_file(events):
    parts = []
    for event in events:
        parts.append(struct.pack("<I", len(event)))
        for fed, words in event:
            parts.append(struct.pack(f"<II{len(words)}Q", fed, 8 * len(words), *words))
    return b"".join(parts)


def random_raw(random):
    """Mostly pixels, with every kind of error word; and in the last events, noise for framing."""

    def words(n):
        plausible = random.integers(1, 49, n) << 26 | random.integers(1, 9, n) << 21
        plausible |= random.integers(0, 1 << 21, n)
        mixed = np.where(random.random(n) < 0.3, random.integers(0, 2**32, n), plausible)
        return sprinkle(random, mixed, [0, 2**32 - 1, 1 << 26 | 30 << 21 | 1 << 8], 0.03)

    def noise():
        pool = [header(1200), header(1200, True), trailer(3), trailer(3, True), 4, *pack(words(6))]
        return [pool[i] for i in random.integers(0, len(pool), random.integers(0, 7))]

    events = [[fragment(fed, words(n)) for fed in (1200, 1349, 1210, 1202)] for n in SIZES]
    return events + [[(int(f), noise()) for f in random.choice(FEDS, 4)] for _ in range(60)]


def module_digis(random, module, count, side):
    """Pixels in a square at a corner of the module, where they touch and repeat."""
    row, col = random.integers(0, side, (2, count))
    return np.stack([np.full(count, module), abs(159 * (module % 2) - row), 415 - col])


def random_digis(random, order):
    """Modules in one run each, `sorted`, `by column` alone or `shuffled`; or `interleaved`."""
    events = []
    for n in SIZES:
        parts = [np.zeros((3, 0), int)]
        for module in random.choice([0, 95, 96, 1855, *range(200, 230)], 6 * (n > 0), False):
            count = random.choice([1, 5, 20, n])
            part = module_digis(random, module, count, int(2 * np.sqrt(count)) + 1)
            keys = {"sorted": part[1:], "by column": part[2:]}.get(order, [np.arange(count)])
            parts.append(part[:, np.lexsort(keys)])
        digis = np.concatenate(parts, axis=1)
        if order == "interleaved":
            digis = random.permutation(digis, axis=1)
        count = digis.shape[1]
        events.append(
            {
                "module_id": sprinkle(random, digis[0], [INVALID], 0.05),
                "row": digis[1],
                "col": digis[2],
                "adc": integers(random, count, 6000, [2000, 4000, 4001, 65535]),
                "raw_id": digis[0] + 1,
                "packed": integers(random, count, 2**32),
                "cluster_id": NO_CLUSTER,
            }
        )
    return product("pixel.digis", events)
