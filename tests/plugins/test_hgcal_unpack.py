import json

import numpy as np
from support import hgcal_raw as raw
from support import module, section
from support.hgcal_raw import (
    CHANNELS,
    ECOND_SETTINGS,
    FED_SETTINGS,
    block,
    entry,
    fragment,
    half_chip,
    packet,
)
from support.versions import VersionsTest

UNPACK = raw.READOUT + module("hgcal.unpack")
KEEP = "hgcal_digis, hgcal_*_info"
COLUMNS = ("tctp", "adcm1", "adc", "tot", "toa", "cm", "flags")
ABSENT = 0xFFFF
ONE_DIGI = half_chip({5: entry("01", 1, 2, 3)}, (10, 20))
GOOD = packet(ONE_DIGI)
OTHER_FED = (7, fragment(block(GOOD)))


def with_second(slot):
    return fragment(block(GOOD, slot), block(GOOD))


class UnpackTest(VersionsTest):
    def setUp(self):
        super().setUp()
        raw.write_layout(self)

    def unpack(self, fragments, *settings):
        """Each fragment is FED 3's in an event of its own."""
        events = [[(3, words), OTHER_FED] for words in fragments]
        return self.process(UNPACK, KEEP, raw.products(events), *settings)

    def digis(self, first_packet, *settings):
        """Those that are present in the first module, by channel."""
        output = self.unpack([fragment(block(first_packet, GOOD), block(GOOD))], *settings)
        self.assertEqual(output.problems, [{}])
        table = np.stack([output["hgcal_digis"][name][:CHANNELS] for name in COLUMNS], axis=1)
        self.assertFalse(table[table[:, -1] == ABSENT, :-1].any())
        return {c: row for c, row in enumerate(table.tolist()) if row[-1] != ABSENT}

    def configure(self, feds, econds):
        self.write("feds.json", json.dumps(feds))
        self.write("econds.json", json.dumps(econds))
        return "readout.feds=feds.json", "readout.econds=econds.json"


class Entries(UnpackTest):
    def test_the_builder_gives_the_crc_of_a_real_chip(self):
        self.assertEqual(raw.crc(raw.bits((0xE087A09B, 32), (0x67C76E8D, 32))), 0x6AA09167)

    def test_every_zero_suppressed_form(self):
        forms = {
            0: (entry("0000", 11, 12), [0, 11, 12, 0, 0], 2),
            1: (entry("0001", 1023), [0, 0, 1023, 0, 0], 3),
            7: (entry("0010", 31, 32), [1, 31, 32, 0, 0], 2),
            18: (entry("0011", 41, 42), [0, 0, 41, 0, 42], 1),
            31: (entry("01", 51, 52, 53), [0, 51, 52, 0, 53], 0),
            32: (entry("10", 61, 62, 63), [2, 61, 62, 0, 63], 4),
            35: (entry("11", 71, 511, 73), [3, 71, 0, 511, 73], 0),
            36: (entry("11", 81, 1023, 83), [3, 81, 0, 4092, 83], 0),
        }
        entries = {channel: form[0] for channel, form in forms.items()}
        words = packet(half_chip({}, (1, 2)), half_chip(entries, (1023, 1000)))
        for zs_flags in (False, True):
            wanted = {37 + c: [*row, 2023, flag * zs_flags] for c, (_, row, flag) in forms.items()}
            self.assertEqual(self.digis(words, f"unpack.zs_flags={zs_flags}"), wanted)

    def test_each_form_leads_to_the_next_entry(self):
        """Here padding would hide a wrong length, which otherwise makes a CPU start again."""
        pairs = [
            {0: entry(prefix, *[1023] * fields), 1: entry(second, *[1, 2, 3][:its_fields])}
            for prefix, fields in raw.FIELD_COUNTS.items()
            for second, its_fields in raw.FIELD_COUNTS.items()
        ]
        fragments = [fragment(block(packet(half_chip(each)), GOOD), block(GOOD)) for each in pairs]
        output = self.unpack(fragments)
        self.assertFalse(any(output.problems))
        self.assert_same_events(output, self.run_job("cpu.kernels=portable"))

    def test_pass_through_of_all_channels_or_some(self):
        def sent(c):
            return entry(raw.bits((c % 4, 2)), 100 + c, 500 + c, 900 + c)

        def wanted(c):
            tot = 500 + c if c < 12 else 8 * (c - 12) + 4
            adc_and_tot = [500 + c, 0] if c % 4 < 2 else [0, tot]
            return [c % 4, 100 + c, *adc_and_tot, 900 + c, 7, 0x8000]

        for maps in ([range(37)] * 3, [[], range(37), [0, 3, 36]]):
            words = packet(*(half_chip({c: sent(c) for c in m}, (3, 4)) for m in maps), passes=True)
            rows = {37 * erx + c: wanted(c) for erx, each in enumerate(maps) for c in each}
            self.assertEqual(self.digis(words), rows)

    def test_characterisation_mode_is_set_for_each_half_chip(self):
        special = ECOND_SETTINGS | {"CalibrationSC": [0, 1, 0, 1]}
        settings = self.configure({"*": FED_SETTINGS}, {"*-1": special, "*": ECOND_SETTINGS})
        full = half_chip(dict.fromkeys(range(37), entry("00", 5, 513, 7)))
        digis = self.digis(packet(full, full, full, passes=True), *settings)
        plain, characterised = [0, 5, 513, 0, 7, 0, 0x8000], [0, 0, 5, 12, 7, 0, 0x8001]
        self.assertEqual(list(digis.values()), [plain] * 37 + [characterised] * 37 + [plain] * 37)

    def test_headers_are_described_with_or_without_the_digis(self):
        words = fragment(block(GOOD, GOOD), block(GOOD), l1a=2**43 + 1, bx=3564, orbit=2**32 - 1)
        for headers_only in (False, True):
            output = self.unpack([words], f"unpack.headers_only={headers_only}")
            modules, feds = output["hgcal_econd_info"].columns, output["hgcal_fed_info"].columns
            self.assertEqual(modules["location"].tolist(), [3, 7, 12, 3])
            second = {name: values[1].tolist() for name, values in modules.items()}
            wanted = {"cb_status": 0, "econd_flags": 0xC2, "exception": 0, "location": 7}
            wanted |= {"payload_length": 6, "bx": 1234, "l1a": 33, "orbit": 5}
            wanted |= {"cb_bx": 1235, "cb_l1a": 34, "cb_orbit": 6}
            wanted["cm"] = [0] * 24 if headers_only else [10, 20] + [0] * 22
            self.assertEqual(second, wanted)
            wanted = {"fed_id": 3, "flags": 1, "l1a": 2**43 + 1, "bx": 3564, "orbit": 2**32 - 1}
            self.assertEqual({name: values[0] for name, values in feds.items()}, wanted)
            present = np.flatnonzero(output["hgcal_digis"]["flags"] != ABSENT).tolist()
            self.assertEqual(present, [] if headers_only else [5, 116, 227, 338])


class Faults(UnpackTest):
    def check(self, cases, *settings):
        """A case is a fragment; which of its three modules have digis, and their exceptions; the
        FED's flags; and the problems. The other FED must never suffer."""
        output = self.unpack([case[0] for case in cases.values()], *settings)
        for event, (name, (_, decoded, exceptions, flags, problems)) in enumerate(cases.items()):
            with self.subTest(name):
                present = output["hgcal_digis"].event(event)["flags"].reshape(4, -1) != ABSENT
                modules = output["hgcal_econd_info"].event(event)
                self.assertEqual(present.any(axis=1).tolist(), [*map(int, decoded), True])
                self.assertEqual(modules["exception"].tolist(), [*map(int, exceptions), 0])
                self.assertEqual(output["hgcal_fed_info"].lists("flags")[event], [flags, 1])
                wanted = {f"unpack.{problem}": count for problem, count in problems.items()}
                self.assertEqual(output.problems[event], wanted)
        return output

    def test_a_fault_of_framing_ends_its_fragment(self):
        def ended(unread, **others):
            return {"bad_framing": 1} | ({"unread_module": unread} if unread else {}) | others

        whole, pair = with_second(GOOD), block(GOOD, GOOD)
        overlong = packet(ONE_DIGI, length=470) + [1] * 232
        spare_word = packet(ONE_DIGI, half_chip({}), half_chip({}) + "0" * 32)
        short_of_entries = packet(half_chip({}), half_chip({}), ONE_DIGI[:64])
        alien = block(GOOD, marker=0x5F)
        self.check(
            {
                "S-link marker": (fragment(pair, marker=0x54), "000", "100", 4, ended(3)),
                "three words": (whole[:3], "000", "100", 4, ended(3)),
                "block marker": (fragment(pair, alien), "110", "200", 16, ended(1)),
                "early end": (fragment(pair), "110", "700", 16, ended(1)),
                "packet marker": (with_second(packet(marker=1)), "100", "030", 64, ended(2)),
                "overlong": (with_second(overlong), "100", "040", 160, ended(2, crc_error=1)),
                "past the end": (with_second(packet(length=400)), "100", "040", 128, ended(2)),
                "no packet": (fragment(pair, block((0, []))), "110", "004", 128, ended(1)),
                "spare word": (with_second(spare_word), "110", "050", 256, ended(1)),
                "lacking entry": (with_second(short_of_entries), "100", "050", 256, ended(1)),
                "late trailer": (fragment(pair, block(GOOD), [1, 2]), "111", "600", 512, ended(0)),
                "fourth module": (fragment(pair, pair), "111", "000", 2048, ended(0)),
                "empty": ([], "000", "000", 0, {"missing_fed": 1}),
            }
        )

    def test_a_bad_packet_costs_only_its_module(self):
        untrusted, wrong_crc = {"untrusted_packet": 1}, packet(ONE_DIGI, crc_error=1 << 31)
        slots = {
            "framing": (packet(ONE_DIGI, framing=2), "101", untrusted),
            "counters": (packet(ONE_DIGI, counters=3), "101", untrusted),
            "tolerable": (packet(ONE_DIGI, framing=1, counters=1), "111", {}),
            "no match": (packet(ONE_DIGI, match=0), "101", untrusted),
            "truncated": (packet(length=0), "101", untrusted),
            "CRC": (wrong_crc, "101", untrusted | {"crc_error": 1}),
            "known CRC": ((2, wrong_crc), "111", {"flagged_packet": 1, "crc_error": 1}),
        }
        slots |= {f"status {s}": ((s, GOOD), "111", {"flagged_packet": 1}) for s in (2, 3, 5)}
        slots |= {f"status {s}": ((s, []), "101", {"unsent_packet": 1}) for s in (1, 4, 6)}
        cases = {name: (with_second(s), d, "000", 1, p) for name, (s, d, p) in slots.items()}
        statuses = self.check(cases)["hgcal_econd_info"]["cb_status"][1::4]
        self.assertEqual(statuses.tolist(), [0, 0, 0, 0, 0, 8, 10, 2, 3, 5, 0, 0, 0])

    def test_a_slot_that_the_locator_wrongly_lists_shifts_the_modules(self):
        words = fragment(block((7, []), GOOD), block(GOOD))
        self.check({"first": (words, "110", "000", 1, {"wrong_slot": 2, "unread_module": 1})})

    def test_settings_by_range_and_pattern(self):
        older = {"mismatchPassthroughMode": 0, "cbHeaderMarker": "5F", "slinkHeaderMarker": "0x56"}
        econds = {"*-3": ECOND_SETTINGS | {"headerMarker": "0x1E6"}, "ML*": ECOND_SETTINGS}
        settings = self.configure({"0-3": older, "?": FED_SETTINGS}, econds)
        last = block(*[(7, [])] * 11, (3, packet(ONE_DIGI, marker=0x1E6)), marker=0x5F)
        words = fragment(block(GOOD, (5, []), marker=0x5F), last, marker=0x56)
        problems = {"unsent_packet": 1, "flagged_packet": 1, "wrong_slot": 1}
        self.check({"older firmware": (words, "101", "000", 33, problems)}, *settings)

    def test_unknown_and_repeated_feds_and_lengths_that_do_not_add_up(self):
        whole = (3, with_second(GOOD))
        events = [[whole, (5, [1, 2]), OTHER_FED], [(3, [1] * 4), OTHER_FED, whole]]
        products = raw.products([*events, *[[whole, OTHER_FED]] * 3])
        products["hgcal_raw_fragments"]["n_words"][[6, 9, 10]] = [2**32 - 1, 2, 0]
        output = self.process(UNPACK, KEEP, products)
        self.assertEqual(output["hgcal_fed_info"].lists("flags"), [[1, 1], [1, 1], [], [], []])
        wanted = ["unknown_fed", "repeated_fed", *["wrong_length"] * 3]
        for problems, name in zip(output.problems, wanted, strict=True):
            self.assertEqual(problems[f"unpack.{name}"], 1)

    def test_bad_settings_are_refused_by_name(self):
        self.prepare(UNPACK, KEEP, raw.products([[OTHER_FED]]))
        feds, econds = {"*": FED_SETTINGS}, {"*": ECOND_SETTINGS}
        for files, phrase in [
            (({"0-6": FED_SETTINGS}, econds), "feds.json: no key matches the FED 7"),
            (
                ({"*": FED_SETTINGS | {"cbHeaderMarker": "0x80"}}, econds),
                'of 7 bits, but has "0x80',
            ),
            (({"*": FED_SETTINGS | {"slinkHeaderMarker": 85}}, econds), "slinkHeaderMarker as"),
            (({"*": 3}, econds), "feds.json: '*' needs mismatchPassthroughMode"),
            ((feds, {"MH*": ECOND_SETTINGS}), "econds.json: no key matches the module ML-T3W-1"),
            ((feds, {"*": ECOND_SETTINGS | {"CalibrationSC": [0]}}), "for each half chip"),
        ]:
            with self.subTest(phrase):
                self.assert_fails(2, phrase, settings=self.configure(*files))

    def test_all_versions_agree_on_damaged_data(self):
        self.compare(UNPACK, KEEP, raw.products(raw.random_events(self.random, 100)))
        names = {name for event in self.run_job().problems for name in event}
        self.assertLessEqual({"unpack.bad_framing", "unpack.crc_error"}, names)


class Generated(UnpackTest):
    def test_the_generated_digis_come_back(self):
        sections = section("source", "hgcal.raw_generator", "events", events=2)
        sections += section("conditions", "hgcal.generated_conditions", modules=60)
        sections += section("conditions", "hgcal.readout") + module("hgcal.unpack")
        output = self.process(sections, "hgcal_*digis")
        sent = output["hgcal_generated_digis"]
        self.assert_same_product(output["hgcal_digis"], sent)
        self.assertEqual(output.problems, [{}, {}])

        kept = self.run_job("events.zs_threshold=3")["hgcal_digis"]
        is_present = kept["flags"] != ABSENT
        self.assertTrue(0.05 < is_present.mean() < 0.3)
        for name in COLUMNS[:-1]:
            self.assert_same_bits(kept[name][is_present], sent[name][is_present], name)
