"""From raw files to calibrated digis."""

import struct

import numpy as np
from support import SOURCE, JobTest, module, pixel
from support.events import product
from support.pixel import INVALID, NO_CLUSTER, fragment, header, trailer

f32 = np.float32
UNPACK = pixel.CABLING + module("pixel.unpack")
DIGIS, ERRORS = "pixel_digis_unpacked", "pixel_digi_errors"
NO_ID = 0xFFFFFFFF
RAW_FILE = "[source events]\ntype = pixel.raw_file\nfiles = *.raw\n"
ONE_PIXEL = 3 << 26 | 1 << 21 | 2 << 16 | 141 << 8 | 77


def raw_id_at(fed, link, roc=1):
    chip = pixel.chip_at(fed, link, roc) if 1 <= link <= 48 else None
    return chip[0] if chip else NO_ID


def reported_error(fed, word, link, code):
    if code == 29:
        block = word >> 8 & 7
        link = 9 * (block // 2) + 4 * (block % 2) + sum((i + 1) * (word >> i & 1) for i in range(5))
        return raw_id_at(fed, link) if link <= 36 else NO_ID, code
    if code == 30 and word >> 8 & 15 == 1:
        code = 40
    return NO_ID if code in (26, 27, 28) else raw_id_at(fed, link), code


def decode(fed, word):
    """A word is a pixel (module, row, column, raw id), an error (raw id, type), or neither."""
    link, roc = word >> 26, word >> 21 & 31
    if word == 0:
        return None, None
    if roc >= 25:
        return None, reported_error(fed, word, link, roc)
    if not 1 <= link <= 48:
        return None, (NO_ID, 35)
    if not 1 <= roc <= 8:
        return None, (raw_id_at(fed, link), 36)
    if link in (pixel.BAD_LINK, pixel.SKIPPED_LINK) or not pixel.chip_at(fed, link, roc):
        return None, None
    raw_id, k, module_id = pixel.chip_at(fed, link, roc)
    if raw_id == pixel.RAW_IDS[0]:
        r, c = word >> 8 & 127, word >> 15 & 63
    else:
        r, c = 80 - (word >> 8 & 255) // 2, 2 * (word >> 16 & 31) + (word >> 8 & 1)
    if not (0 <= r < 80 and c < 52):
        return None, (raw_id, 37)
    if raw_id in pixel.RAW_IDS[::2]:
        place = (159 - r, 52 * k + c) if k < 8 else (r, 52 * (16 - k) - 1 - c)
    else:
        place = (r, 52 * (8 - k) - 1 - c) if k < 8 else (159 - r, 52 * (k - 8) + c)
    return (module_id, *place, raw_id), None


def payload(words):
    if not words or words[-1] & 4:
        return []
    first, last = 0, len(words) - 1
    while first < len(words) and words[first] >> 60 == 5 and words[first] & 8:
        first += 1
    while last >= 0 and words[last] >> 60 == 0xA and words[last] & 8:
        last -= 1
    halves = [(word & 0xFFFFFFFF, word >> 32) for word in words[first + 1 : max(last, 0)]]
    return [word for pair in halves for word in pair]


def unpack(event):
    fragments = {fed: words for fed, words in event if words}
    digis, errors = [], []
    for fed in pixel.FEDS:
        for word in payload(fragments.get(fed, [])):
            hit, error = decode(fed, word)
            module_id, row, col, raw_id = hit or (INVALID, 0, 0, 0)
            adc = word & 255 if hit else 0
            digis.append(
                (module_id, row, col, adc, raw_id, row | col << 11 | adc << 22, NO_CLUSTER)
            )
            if error:
                errors.append((error[0], word, error[1], fed))
    return digis, errors


def rows(event, *columns):
    return list(zip(*(event[name].tolist() for name in columns), strict=True))


class Unpack(JobTest):
    def unpack(self, events, *settings):
        pixel.write_cabling(self)
        return self.process(UNPACK, f"{DIGIS}, {ERRORS}", pixel.raw_products(events), *settings)

    def test_worked_word(self):
        digis = self.unpack([[fragment(1202, [ONE_PIXEL])]])[DIGIS]
        got = rows(digis.event(0), "module_id", "row", "col", "adc")
        self.assertEqual(got, [(1, 10, 410, 77), (INVALID, 0, 0, 0)])

    def test_random_words_and_framing_match_a_plain_decoder(self):
        events = pixel.random_raw(self.random)
        output = self.unpack(events)
        columns = ("module_id", "row", "col", "adc", "raw_id", "packed", "cluster_id")
        for index, event in enumerate(events):
            digis, errors = unpack(event)
            self.assertEqual(rows(output[DIGIS].event(index), *columns), digis, index)
            got = rows(output[ERRORS].event(index), "raw_id", "word", "error_type", "fed_id")
            self.assertEqual(got, errors, index)
            self.assertEqual(output.problems[index].get("unpack.error_word", 0), len(errors))
        self.assertEqual(set(output[ERRORS]["error_type"]), {*range(25, 32), 35, 36, 37, 40})

    def test_an_address_that_does_not_exist_gives_one_error_and_no_digi(self):
        no_link, no_chip = ONE_PIXEL & ~(63 << 26), ONE_PIXEL + (8 << 21)
        output = self.unpack([[fragment(1202, [ONE_PIXEL, no_link, no_chip, ONE_PIXEL])]])
        self.assertEqual(output[DIGIS]["module_id"].tolist(), [1, INVALID, INVALID, 1])
        self.assertEqual(output[ERRORS]["error_type"].tolist(), [35, 36])

    def test_broken_fragments_are_recorded_and_the_others_decoded(self):
        good, word = fragment(1349, [ONE_PIXEL] * 2), pixel.pack([ONE_PIXEL] * 2)[0]
        cases = [
            ([(1200, [])], 0, {}),
            ([(1200, [header(1200), word, trailer(0)])], 2, {"unpack.bad_framing": 1}),
            ([(1200, [header(1200), word, trailer(3) | 4])], 0, {"unpack.crc_error": 1}),
            ([(1200, [header(1200, True)] * 3)], 0, {"unpack.unreadable_fragment": 1}),
            ([(1200, [header(1200)])], 0, {"unpack.unreadable_fragment": 1}),
            ([fragment(1200, [1] * 6), fragment(1200, [0] * 2)], 2, {"unpack.repeated_fed": 1}),
        ]
        output = self.unpack([[*broken, good] for broken, _, _ in cases])
        self.assertEqual(output[DIGIS].counts(), [2 + extra for _, extra, _ in cases])
        self.assertEqual(output.problems, [problems for _, _, problems in cases])

    def test_lengths_that_do_not_add_up_make_the_event_bad(self):
        pixel.write_cabling(self)
        products = pixel.raw_products([[fragment(fed, [ONE_PIXEL]) for fed in (1200, 1202)]] * 5)
        products["pixel_feds"]["n_words"][2:8] = 3, 2, 3, 4, 2**32 - 1, 7
        output = self.process(UNPACK, DIGIS, products)
        self.assertEqual(output[DIGIS].counts(), [4, 0, 0, 0, 4])
        self.assertEqual(["unpack.wrong_length" in p for p in output.problems], [0, 1, 1, 1, 0])

    def test_keys_for_quality_and_errors(self):
        on_bad_chip = pixel.BAD_LINK << 26 | 1 << 21 | 5
        events = [[fragment(1202, [on_bad_chip, 1 << 26 | 26 << 21])]]
        output = self.unpack(events)
        self.assertEqual((output[DIGIS]["module_id"][0], output[ERRORS].counts()), (INVALID, [1]))
        output = self.unpack(events, "unpack.use_quality=false", "unpack.include_errors=false")
        self.assertEqual((output[DIGIS]["module_id"][0], output[ERRORS].counts()), (4, [0]))

    def test_bad_cabling_files_are_refused(self):
        self.unpack([[]])
        (self.folder / "out.h5").unlink()
        whole = pixel.cabling_file()
        self.write("cabling.bin", whole[:-1])
        self.assert_fails(2, "cabling.bin: truncated, or not a cabling map")
        self.write("cabling.bin", whole[:1152004] + struct.pack("<I", 1856) + whole[1152008:])
        self.assert_fails(2, "cabling.bin: not a Phase-1 cabling map", "module 1856")
        self.write("cabling.bin", whole)
        for feds, phrase in [((2, 1200, 1200), "listed twice"), ((1, 7), "not a pixel FED")]:
            self.write("feds.bin", struct.pack(f"<{len(feds)}I", *feds))
            self.assert_fails(2, "feds.bin", phrase)


class RawFile(JobTest):
    def test_reads_files_in_order_and_numbers_their_events(self):
        events = pixel.random_raw(self.random)
        for name, part in (("a", events[:5]), ("b", []), ("c", events[5:])):
            self.write(f"{name}.raw", pixel.raw_file(part))
        output = self.process(RAW_FILE, "pixel_fed*", None, "job.skip_events=2")
        self.assertEqual(output.ids[:4], [(1, 1, 3), (1, 1, 4), (1, 1, 5), (1, 3, 1)])
        for label, wanted in pixel.raw_products(events[2:]).items():
            self.assert_same_product(output[label], wanted, label)

    def test_damaged_files_are_refused_with_their_event(self):
        good = pixel.raw_file([[fragment(1200, [ONE_PIXEL])]])
        self.prepare(RAW_FILE, "pixel_feds")
        for tail, phrase in [
            (good[:-1], "truncated"),
            (good[:2], "truncated"),
            (struct.pack("<I", 2**32 - 1), "not pixel raw data"),
            (struct.pack("<III", 1, 1200, 12), "not pixel raw data"),
            (struct.pack("<III", 1, 1200, 2**32 - 8), "not pixel raw data"),
        ]:
            self.write("a.raw", good + tail)
            self.assert_fails(1, "a.raw: from event 2 on:", phrase)


class Calibrate(JobTest):
    def calibrate(self, digis, conditions=pixel.GAINS, **keys):
        sections = conditions + module("pixel.calibrate", **keys)
        self.output = self.process(sections, "pixel_digis_calibrated", {DIGIS: digis})
        return self.output["pixel_digis_calibrated"]

    def test_phase1_follows_the_formula(self):
        codes = pixel.random_codes(self.random)
        self.write("gain.bin", pixel.gain_file(codes))
        digis = pixel.random_digis(self.random, "shuffled")
        digis["adc"][:] %= 256
        ids, valid = digis["module_id"], digis["module_id"] != INVALID
        g, p = codes[ids * valid, digis["col"], digis["row"] // 80].T
        gain, pedestal = g * f32(0.03125) + f32(0.5), p * f32(0.5) - f32(10)
        vcal = digis["adc"] * gain.astype(f32) - pedestal.astype(f32) * gain.astype(f32)
        electrons = np.where(ids < 96, vcal * f32(50) - f32(670), vcal * f32(47) - f32(60))
        adc = np.where(p >= 254, 0, electrons.clip(100, 65535).astype("u2"))
        got = self.calibrate(digis)
        self.assertEqual(got["adc"].tolist(), np.where(valid, adc, digis["adc"]).tolist())
        self.assertEqual(got["module_id"].tolist(), np.where(p >= 254, INVALID, ids).tolist())
        self.assertLessEqual({0, 100, 65535}, set(got["adc"]))

    def test_worked_phase2_needs_no_gains(self):
        digis = product("pixel.digis", [{"module_id": 3999, "row": 1000, "adc": [0, 7, 8, 9, 99]}])
        for mode, wanted in [
            (3, [1750, 12250, 16000, 22000, 65535]),
            (1, [1750, 12250, 13750, 15250, 65535]),
            (-1, [0, 10500, 12000, 13500, 65535]),
        ]:
            got = self.calibrate(digis, "", topology="phase2", readout_mode=mode)
            self.assertEqual(got["adc"].tolist(), wanted)

    def test_a_digi_outside_the_detector_makes_its_event_bad(self):
        self.write("gain.bin", pixel.gain_file(pixel.random_codes(self.random)))
        events = [{"module_id": [1856]}, {"row": [160]}, {"col": [416]}, {"col": [415]}]
        self.assertEqual(self.calibrate(product("pixel.digis", events)).counts(), [0, 0, 0, 1])
        self.assertEqual(self.output.problems, [{"calibrate.unknown_pixel": 1}] * 3 + [{}])

    def test_bad_gain_files_are_refused(self):
        codes = pixel.random_codes(self.random)
        self.prepare(
            pixel.GAINS + module("pixel.calibrate"),
            "pixel_digis_calibrated",
            {DIGIS: product("pixel.digis", [{}])},
        )
        for content, phrase in [
            (pixel.gain_file(codes)[:100000], "truncated, or not a gain file"),
            (pixel.cabling_file(), "truncated, or not a gain file"),
            (pixel.gain_file(codes[:1000]), "module 1000 has 416 columns in bytes"),
            (pixel.gain_file(codes, gain_step=np.nan), "the gain step is not a finite number"),
        ]:
            self.write("gain.bin", content)
            self.assert_fails(2, "gain.bin", phrase)


class Generator(JobTest):
    def test_its_clusters_come_back(self):
        settings = ["out.file=out.h5", "events.events=2", "out.keep=pixel_*"]
        output = self.run_job(*settings, job=SOURCE / "examples/pixel.ini")
        self.assertEqual(output.problems, [{}, {}])
        clusters = output["pixel_clusters"]["n_clusters"].sum()
        self.assertAlmostEqual(clusters / 2, 12000, delta=600)
        self.assertTrue(0 < output["pixel_clusters_uncut"]["n_clusters"].sum() - clusters < 600)
        valid = output["pixel_digis"]["module_id"] != INVALID
        self.assertTrue(2.5 < valid.sum() / clusters < 5)
        self.assertTrue(20000 < output["pixel_digis"]["adc"][valid].sum() / clusters < 50000)
