"""HGCal's raw data, built as strings of bits: nothing here is shared with the plugin."""

import struct

import numpy as np

from . import hgcal, section
from .events import product

LAYOUT = section(
    "conditions", "hgcal.layout", module_locator="locator.txt", silicon_cell_map="cells.txt"
)
READOUT = LAYOUT + section("conditions", "hgcal.readout")
# Boards of three half chips. FED 3 reads two in one block and one in another; FED 7 reads one.
LOCATOR = "".join(
    f"{plane} 0 0 ML-T3W-{plane} {slot} {block} {fed} -1\n"
    for plane, (fed, block, slot) in enumerate([(3, 0, 0), (3, 0, 1), (3, 2, 0), (7, 0, 0)], 1)
)
CHANNELS = 3 * 37
FED_SETTINGS = {"mismatchPassthroughMode": 1, "cbHeaderMarker": "0x7f", "slinkHeaderMarker": "0x55"}
ECOND_SETTINGS = {"headerMarker": "0x154", "CalibrationSC": [0, 0, 0]}
# The prefixes of zero-suppressed entries, and how many fields of ten bits follow each.
FIELD_COUNTS = {"0000": 2, "0001": 1, "0010": 2, "0011": 2, "01": 3, "10": 3, "11": 3}


def write_layout(test):
    hgcal.write_conditions(test, {"*": hgcal.entry(CHANNELS)}, LOCATOR)


def bits(*fields):
    """Each field is a value and its width."""
    return "".join(format(value, f"0{width}b") for value, width in fields)


def padded(text, multiple):
    return text + "0" * (-len(text) % multiple)


def words_of(text):
    text = padded(text, 64)
    return [int(text[at : at + 64], 2) for at in range(0, len(text), 64)]


def crc(text):
    remainder = 0
    for bit in text + "0" * 32:
        remainder = remainder << 1 | int(bit)
        remainder ^= 0x104C11DB7 if remainder >> 32 else 0
    return remainder


def entry(prefix, *fields):
    """With a prefix of two bits and three fields, it is also a pass-through entry."""
    return padded(prefix + bits(*((field, 10) for field in fields)), 8)


def half_chip(entries, common_modes=(0, 0)):
    """Entries are by channel. Without any, the sub-packet is marked as empty."""
    header = bits((7, 3), (0, 3), (not entries, 1), *((mode, 10) for mode in common_modes))
    if not entries:
        return padded(header, 32)
    channel_map = bits((sum(1 << channel for channel in entries), 37))
    return padded(header + channel_map + "".join(entries[c] for c in sorted(entries)), 32)


def packet(*half_chips, passes=False, crc_error=0, **changes):
    payload = "".join([*half_chips, *[half_chip({})] * (3 - len(half_chips))])
    payload += bits((crc(payload) ^ crc_error, 32))
    h = {"marker": 0x154, "length": len(payload) // 32, "framing": 0, "counters": 0, "match": 1}
    h |= changes
    header = bits((h["marker"], 9), (h["length"], 9), (passes, 1), (1, 1), (h["framing"], 2))
    header += bits((h["counters"], 2), (h["match"], 1), (h["length"] == 0, 1), (0, 6))
    header += bits((1234, 12), (33, 6), (5, 3), (1, 1), (0, 10))
    return words_of(header + (payload if h["length"] else ""))


def block(*slots, marker=0x7F):
    """A slot is a packet, or a status and a packet."""
    slots = [slot if isinstance(slot, tuple) else (0, slot) for slot in slots]
    statuses = [status for status, _ in slots] + [7] * (12 - len(slots))
    header = bits((marker, 7), (1235, 12), (34, 6), (6, 3), *((s, 3) for s in statuses[::-1]))
    return words_of(header) + [word for _, words in slots for word in words]


def fragment(*blocks, marker=0x55, l1a=1, bx=100, orbit=9, trigger=(1, 0)):
    header = bits((0, 8), (trigger[1], 8), (trigger[0], 16), (0, 32))
    header += bits((marker, 8), (3, 4), (0, 8), (l1a, 44))
    body = [word for each in blocks for word in each]
    trailer = bits((orbit, 32), (0, 32), (0xAA, 8), (0, 44), (bx, 12))
    return words_of(header) + body + [0] * (len(body) % 2) + words_of(trailer)


def products(events):
    """An event is a list of FED ids with their fragments."""
    fragments = [{"fed_id": [f for f, _ in e], "n_words": [len(w) for _, w in e]} for e in events]
    words = [{"word": np.array([x for _, w in e for x in w], "u8")} for e in events]
    return {
        "hgcal_raw_fragments": product("hgcal.raw_fragments", fragments),
        "hgcal_raw_words": product("hgcal.raw_words", words),
    }


def random_packet(random):
    passes, occupancy = random.random() < 0.5, random.choice([0, 0.1, 0.9, 1])
    prefixes = ["00", "01", "10", "11"] if passes else list(FIELD_COUNTS)

    def random_entry():
        prefix = prefixes[random.integers(len(prefixes))]
        return entry(prefix, *random.integers(0, 1024, FIELD_COUNTS.get(prefix, 3)))

    def random_half_chip():
        channels = np.flatnonzero(random.random(37) < occupancy).tolist()
        return half_chip({c: random_entry() for c in channels}, random.integers(0, 1024, 2))

    return packet(*(random_half_chip() for _ in range(3)), passes=passes)


def random_events(random, count):
    """Most have one fault. The status 2 lets a packet be decoded in spite of its CRC."""
    slots = [(int(random.choice([0, 2, 2])), random_packet(random)) for _ in range(24)]
    events = []
    for number in range(count):
        first, second, third, fourth = (slots[i] for i in random.integers(0, len(slots), 4))
        words = fragment(block(first, second), block(third))
        at = int(random.integers(len(words)))
        if number % 4 == 1:
            words[at] ^= 1 << int(random.integers(64))
        elif number % 4 == 2:
            words[int(random.integers(1, 6))] ^= 1 << int(random.integers(64))
        elif number % 4 == 3:
            del words[at : at + int(random.choice([1, 2, 1000]))]
        events.append([(7, fragment(block(fourth))), (3, words)])
    return events


def record(words, state=5):
    return struct.pack(f"<{1 + len(words)}Q", 0x33 << 56 | state << 48 | len(words) << 32, *words)


def link_file(fragments):
    return record([0, 0, 0], state=10) + b"".join(map(record, fragments)) + record([0], state=13)
