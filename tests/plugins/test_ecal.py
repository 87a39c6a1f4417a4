import numpy as np
from support import DATA, JobTest, ecal, module
from support.events import product, read_events
from support.versions import VersionsTest

F32 = {"accumulate": "f32", "gain_flag": "any_sample"}
PULSE = [16, 16, 10, 9, 21, 28, 25, 19, 18, 13, 12, 17, 16, 15, 13, 10]


class Weights(JobTest):
    def hits(self, frames, **keys):
        digis = product("ecal.digis", [{"samples": np.array(frames)}])
        output = self.process(module("ecal.weights", **keys), "ecal_uncalib", {"ecal_digis": digis})
        return output["ecal_uncalib"]

    def test_worked_pulse(self):
        hits = self.hits([PULSE], **F32)
        self.assertEqual(hits["amplitude"][0], np.float32(142.864532))
        self.assertEqual(hits["jitter"][0], np.float32(-119.072144))
        self.assertEqual(hits["amplitude_error"][0], 1)

    def test_gives_the_answers_of_cmssw(self):
        for name in ("sizes", "patterns"):
            products = read_events(DATA / f"ecal_{name}.in.h5").products
            expected = read_events(DATA / f"ecal_{name}.expected.h5")
            later, first = expected["ecal_uncalib"], expected["ecal_uncalib_seed"]
            first.columns["jitter"] = later["jitter"]
            for keys, wanted in (({}, first), (F32, later)):
                output = self.process(module("ecal.weights", **keys), "ecal_uncalib", products)
                self.assert_same_product(output["ecal_uncalib"], wanted, name)

    def test_each_partial_sum_is_rounded_to_a_float_with_ties_to_even(self):
        frames = self.random.integers(0, 4096, (2000, 16))
        frames[::2] %= 3
        frames[:100] |= self.random.integers(0, 2, (100, 16)) << 12
        beside_powers_of_two = [1, 2.0**-40, 1 - 2.0**-40, -(2.0**-52), *[2.0**-25] * 12]
        tiny = self.random.uniform(-1e-43, 1e-43, 16)
        for weights in (2.0 ** self.random.integers(-26, 0, 16), beside_powers_of_two, tiny):
            wanted = np.zeros(len(frames), "f4")
            for samples, weight in zip(frames.T, weights, strict=True):
                wanted = (wanted + samples % 4096 * (1 + 2 * (samples >> 12)) * weight).astype("f4")
            hits = self.hits(frames, weights=", ".join(map(str, weights)), gain_factors="1, 3")
            self.assert_same_bits(hits["amplitude"], wanted)

    def test_a_term_too_small_even_for_a_double_leaves_the_right_zero(self):
        """The first term rounds to -0, and adding 0 to that gives 0."""
        weights = ", ".join(["-1e-300"] + ["0"] * 15)
        hits = self.hits([[4095] * 16] * 64, weights=weights, gain_factors="1e-26, 1")
        self.assert_same_bits(hits["amplitude"], np.zeros(64, "f4"))

    def test_gain_flag_looks_at_the_last_sample_or_at_any(self):
        frames = np.vstack([np.eye(16, dtype=int) << 12, np.full(16, 0xEFFF)])
        self.assertEqual(self.hits(frames)["flags"].tolist(), [0] * 15 + [32, 0])
        self.assertEqual(self.hits(frames, **F32)["flags"].tolist(), [32] * 16 + [0])

    def test_weights_and_gains_are_keys(self):
        weights = ", ".join(["0"] * 5 + ["2"] + ["0"] * 10)
        frames = [[100] * 16, [100 | 1 << 12] * 16]
        hits = self.hits(frames, weights=weights, time_weights=weights, gain_factors="1, 10")
        self.assertEqual(hits["amplitude"].tolist(), [200, 2000])
        self.assertEqual(hits["jitter"].tolist(), [200, 2000])

    def test_a_list_that_is_too_short_is_refused_with_both_lengths(self):
        self.prepare(module("ecal.weights", weights="1, 2, 3"), "*", ecal.random_digis(self.random))
        self.assert_fails(2, "job.ini:6: weights: needs 16 values", "but has 3")

    def test_empty_events_have_empty_products(self):
        events = [{}, {"id": [1, 2, 3], "samples": [PULSE] * 3}, {}]
        digis = {"ecal_digis": product("ecal.digis", events)}
        output = self.process(module("ecal.weights"), "ecal_uncalib", digis, "job.batch_events=1")
        self.assertEqual(output["ecal_uncalib"].lists("id"), [[], [1, 2, 3], []])


class Versions(VersionsTest):
    def test_agree_where_few_samples_have_other_bits_than_their_count(self):
        frames = self.random.integers(0, 4096, (1500, 16))
        frames[::3] %= 2
        for bit in range(12, 16):
            frames[self.random.integers(0, 1500, 4), self.random.integers(0, 16, 4)] |= 1 << bit
        events = [{"samples": part} for part in np.split(frames, [31, 63, 96, 1000])]
        sections = module("ecal.weights", "f32", out_hits="f32", gain_factors="9.87654, 1", **F32)
        sections += module("ecal.weights", "f64", out_hits="f64", gain_factors="0.123456, 1")
        self.compare(sections, "f*", {"ecal_digis": product("ecal.digis", events)}, timed=False)


class Generator(JobTest):
    def test_makes_a_barrel_with_pedestal_noise_and_showers(self):
        source = "[source events]\ntype = ecal.generator\nevents = 1\npileup_occupancy = 0\n"
        output = self.process(source + module("ecal.weights"), "ecal_*")
        ids, samples = output["ecal_digis"]["id"], output["ecal_digis"]["samples"]
        corners = [0x3200AA01, 0x32000368, 0x32010201, 0x3201AB68]
        self.assertEqual(ids[[0, 30599, 30600, 61199]].tolist(), corners)
        self.assertAlmostEqual(np.mean(samples[:, 0] & 0xFFF), 12, delta=0.1)
        self.assertAlmostEqual(np.std(samples[:, 0] & 0xFFF), 2.5, delta=0.2)
        above_a_gev = np.count_nonzero(output["ecal_uncalib"]["amplitude"] > 205)
        self.assertTrue(64 < above_a_gev < 64 * 9, above_a_gev)
