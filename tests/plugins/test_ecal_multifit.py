"""ecal.multifit and its conditions."""

import itertools

import numpy as np
from support import ecal, module
from support.ecal import GAIN_1, SATURATED, PulseModel
from support.events import product
from support.extremes import integers
from support.versions import VersionsTest

CROSSINGS, IN_TIME = range(-2, 3), 2
SUBSETS = np.array(list(itertools.product((False, True), repeat=5)))


class Reference:
    """The fit of CMSSW, with LAPACK, and a minimum that is found by trying every set of pulses."""

    def __init__(self, model, noise_g10=2.5, max_iterations=50, chi2_tolerance=1e-3):
        self.pulses, self.covariances = model.pulses(), model.covariances()
        self.noise = noise_g10**2 * model.noise()
        self.passes, self.tolerance = max_iterations, chi2_tolerance

    @staticmethod
    def best_amplitudes(design, target, may_vary):
        subsets = SUBSETS[~(SUBSETS & ~may_vary).any(axis=1)]
        designs = design * subsets[:, None, :]
        normal = designs.swapaxes(1, 2) @ designs + np.eye(5) * ~subsets[:, None, :]
        trials = np.linalg.solve(normal, (target @ designs)[..., None])[..., 0]
        trials = trials[(trials >= 0).all(axis=1)]
        return trials[np.argmin(((trials @ design.T - target) ** 2).sum(axis=1))]

    def fit(self, frame, amplitudes, chi2, may_vary):
        for _ in range(self.passes):
            lower = np.linalg.cholesky(
                self.noise + np.tensordot(amplitudes**2, self.covariances, 1)
            )
            design, target = np.linalg.solve(lower, self.pulses), np.linalg.solve(lower, frame)
            held = amplitudes * ~may_vary
            amplitudes = held + self.best_amplitudes(design, target - design @ held, may_vary)
            before, chi2 = chi2, ((design @ amplitudes - target) ** 2).sum()
            if abs(chi2 - before) < self.tolerance:
                break
        return amplitudes, chi2, 1 / np.linalg.norm(design[:, IN_TIME])

    def error(self, frame, amplitudes, least, step, active):
        best, chi2, errors = amplitudes[IN_TIME], least, []
        is_in_time = np.arange(5) == IN_TIME
        for held in (best + step, max(0, best - step)):
            start = np.where(is_in_time, held, amplitudes)
            amplitudes, chi2, _ = self.fit(frame, start, chi2, active & ~is_in_time)
            if chi2 <= least:
                return step
            errors.append(abs(held - best) / np.sqrt(chi2 - least))
            if best / errors[0] <= 0.5:
                break
        return np.mean(errors)

    def hit(self, frame, active):
        amplitudes, chi2, step = self.fit(frame, np.zeros(5), 0, active)
        return amplitudes, chi2, self.error(frame, amplitudes, chi2, step, active)


def counts_of(frames, pedestal_g10=12, pedestal_g1=12, gain_ratio=10):
    adc = (frames & 0xFFF).astype(float)
    return np.where(frames & GAIN_1, (adc - pedestal_g1) * gain_ratio, adc - pedestal_g10)


def digis(*events):
    columns = [{"samples": frames, "id": np.arange(len(frames))} for frames in events]
    return {"ecal_digis": product("ecal.digis", columns)}


class MultifitTest(VersionsTest):
    def setUp(self):
        super().setUp()
        self.model = PulseModel()

    def draw_frames(self, count):
        """From noise alone to 35,000 counts, with pile-up, and with gain 1 where it is needed."""
        random = self.random
        amplitudes = 10 ** random.uniform(0, [3, 3, 4.5, 3, 3], (count, 5))
        amplitudes *= random.random((count, 5)) < [0.3, 0.3, 0.8, 0.3, 0.3]
        counts = amplitudes @ self.model.pulses().T * random.normal(1, 0.005, (count, 16))
        noise = 2.5 * random.normal(size=(count, 16)) @ np.linalg.cholesky(self.model.noise()).T
        is_large = counts > 4000
        adc = np.rint(np.clip(12 + noise + counts / np.where(is_large, 10, 1), 0, 4094))
        return adc.astype(int) | is_large * GAIN_1 | random.integers(0, 8, (count, 16)) << 13

    def prepare_fit(self, products, **keys):
        self.model.write(self.folder)
        self.prepare(ecal.PULSE_MODEL + module("ecal.multifit", **keys), "ecal_multifit", products)

    def fit(self, frames, **keys):
        self.prepare_fit(digis(np.array(frames)), **keys)
        output = self.run_job()
        self.assertEqual(output.problems, [{}])
        return output["ecal_multifit"]


class Fitting(MultifitTest):
    def assert_as_reference(self, frames, decoding=None, fitting=None, active=CROSSINGS):
        decoding, fitting = decoding or {}, fitting or {}
        got = self.fit(frames, active_bx=", ".join(map(str, active)), **decoding, **fitting)
        reference, is_active = Reference(self.model, **fitting), np.isin(CROSSINGS, active)
        wanted = [reference.hit(frame, is_active) for frame in counts_of(frames, **decoding)]
        for name, values in zip(
            ("bx_amplitudes", "chi2", "amplitude_error"), zip(*wanted, strict=True), strict=True
        ):
            np.testing.assert_allclose(got[name], values, rtol=2e-6, atol=2e-6, err_msg=name)
        self.assert_same_bits(got["amplitude"], got["bx_amplitudes"][:, IN_TIME].copy())
        self.assertEqual(got["id"].tolist(), list(range(len(frames))))
        self.assertFalse(got["flags"].any())

    def test_pulses_without_noise_come_back_exactly(self):
        self.model.pulse_shape = np.array([0, 0, 0, 0, 0.5, 1, 0.75, 0.5, 0.25, *[0] * 7], "f4")
        amplitudes = np.array([[0, 0, 0, 0, 0], [0, 0, 400, 0, 0], [40, 800, 4, 1600, 80]])
        got = self.fit(12 + (amplitudes @ self.model.pulses().T).astype(int))
        np.testing.assert_allclose(got["bx_amplitudes"], amplitudes, atol=1e-6)
        np.testing.assert_allclose(got["chi2"], 0, atol=1e-6)

    def test_random_pulses_agree_with_the_reference(self):
        self.assert_as_reference(self.draw_frames(100))

    def test_frames_that_are_no_pulses_agree_too(self):
        words = integers(self.random, (12, 16), 2**13 - 1)
        flat = np.repeat([[0], [12], [4095], [GAIN_1], [SATURATED - 1]], 16, axis=1)
        self.assert_as_reference(np.vstack([words, flat, 12 + 4000 * np.eye(16, dtype=int)]))

    def test_a_later_template_with_an_undershoot_and_a_full_covariance(self):
        roots = self.random.normal(0, 0.003, (16, 16))
        shape = np.roll(self.model.pulse_shape, -4) - np.float32(0.01) * (np.arange(16) > 6)
        self.model = PulseModel(4, shape.astype("f4"), (roots @ roots.T).astype("f4"))
        self.assert_as_reference(self.draw_frames(40))

    def test_every_key(self):
        frames = self.draw_frames(25)
        decoding = {"pedestal_g10": 13.5, "pedestal_g1": 9, "gain_ratio": 9.7}
        self.assert_as_reference(frames, decoding, {"noise_g10": 1.1, "chi2_tolerance": 0.5})
        self.assert_as_reference(frames, fitting={"max_iterations": 1}, active=(1, 0, -2))
        self.assert_as_reference(frames, fitting={"max_iterations": 3, "chi2_tolerance": 0})
        self.assert_as_reference(frames, active=(0,))

    def test_without_the_error_the_rest_is_the_same(self):
        frames = self.draw_frames(50)
        wanted = self.fit(frames)
        wanted["amplitude_error"][:] = 0
        self.assert_same_product(self.fit(frames, compute_error=False), wanted)

    def test_a_saturated_channel_is_not_fitted(self):
        frames = np.full((17, 16), 112) | np.eye(17, 16, dtype=int) * SATURATED
        frames[16, 4:7] = 0xFFFF
        got = self.fit(frames)
        self.assertEqual(got["amplitude"].tolist(), [100] * 5 + [40950] + [100] * 10 + [40830])
        self.assertEqual(got["flags"].tolist(), [2] * 17)
        for name in ("amplitude_error", "chi2", "bx_amplitudes"):
            self.assertFalse(got[name].any(), name)

    def test_a_pulse_outside_the_frame_gets_no_amplitude(self):
        self.model.first_sample = 6
        frames = self.draw_frames(20)
        got, wanted = self.fit(frames), self.fit(frames, active_bx="-2, -1, 0, 1")
        self.assertFalse(self.model.pulses()[:, 4].any())
        np.testing.assert_allclose(got["bx_amplitudes"], wanted["bx_amplitudes"], rtol=1e-6)

    def test_a_fit_that_fails_is_a_problem(self):
        self.model.pulse_shape *= np.float32(1e-37)
        self.model.pulse_covariance *= 0
        pulse = 12 + (1000 * PulseModel().pulse_shape).astype(int)
        self.prepare_fit(digis(np.full((1, 16), 12), np.array([pulse, pulse])))
        output = self.run_job()
        self.assertEqual(output.problems, [{}, {"multifit.fit_failed": 2}])
        self.assertEqual(output["ecal_multifit"]["flags"].tolist(), [0, 1, 1])
        self.assertFalse(output["ecal_multifit"]["amplitude"].any())

    def test_every_version_gives_the_same_bits(self):
        events = [self.draw_frames(count) for count in (0, 1, 3, 4, 5, 0, 7, 8, 9, 17, 257)]
        events += [integers(self.random, (20, 16), 2**16, [4095]), np.full((9, 16), SATURATED)]
        self.model.write(self.folder)
        sections = ecal.PULSE_MODEL + module("ecal.multifit")
        self.compare(sections, "ecal_multifit", digis(*events), timed=False)

    def test_every_version_agrees_at_the_limits_of_the_keys(self):
        self.model.write(self.folder)
        sections = ecal.PULSE_MODEL + module("ecal.multifit", noise_g10=0.001, gain_ratio=1000)
        sections += module("ecal.multifit", "deaf", noise_g10=4095, out_hits="deaf")
        frames = np.vstack([self.draw_frames(20), integers(self.random, (10, 16), 2**13 - 1)])
        self.compare(sections, "ecal_multifit, deaf", digis(frames), timed=False)
        for hits in self.run_job().products.values():
            self.assertTrue(all(np.isfinite(values).all() for values in hits.columns.values()))


class BadConditions(MultifitTest):
    def assert_refused(self, *phrases, **keys):
        self.prepare_fit(digis(np.full((1, 16), 12)), **keys)
        self.assert_fails(2, *phrases)

    def test_a_model_that_makes_no_sense(self):
        lopsided = PulseModel().pulse_covariance + np.float32(1e-5) * np.eye(16, k=1, dtype="f4")
        for changes, phrase in (
            ({"first_sample": 16}, "first_sample must be from -15 to 15"),
            ({"first_sample": 2**31 - 1}, "first_sample must be from -15 to 15"),
            ({"first_sample": 0.5}, "the attribute first_sample of / has a value"),
            ({"first_sample": 13}, "pulse_shape has no positive value within the frame"),
            ({"pulse_shape": np.full(16, np.nan)}, "pulse_shape has a value that is not finite"),
            ({"pulse_shape": np.ones(12)}, "/pulse_shape has 12 x 1 values, not 16 x 1"),
            ({"pulse_covariance": np.ones(256)}, "has 256 x 1 values, not 16 x 16"),
            ({"pulse_covariance": np.full((16, 16), np.inf)}, "has a value that is not finite"),
            ({"pulse_covariance": lopsided}, "pulse_covariance is not symmetric"),
            ({"pulse_covariance": 1 - np.eye(16)}, "pulse_covariance is not positive semidefinite"),
            ({"noise_correlation": 6 * np.eye(16)[0]}, "noise_correlation must start with 1"),
            ({"noise_correlation": np.ones(16)}, "noise_correlation gives no positive definite"),
            ({"noise_correlation": np.full(16, np.nan)}, "gives no positive definite matrix"),
        ):
            with self.subTest(phrase):
                self.model = PulseModel(**changes)
                self.assert_refused("pulse.h5: ", phrase)

    def test_crossings_that_make_no_sense(self):
        self.assert_refused("active_bx: must include 0", active_bx="-1, 1")
        self.assert_refused("active_bx: has 1 twice", active_bx="0, 1, 1")
        self.assert_refused("active_bx", active_bx="0, 3")


class Physics(MultifitTest):
    def reconstruct(self, **keys):
        sections = ecal.generated("multifit", events=1, crystals=3600, showers=150, **keys)
        output = self.process(sections + module("ecal.weights"), "ecal_*")
        self.assertEqual(output.problems, [{}])
        self.truth, self.hits = output["ecal_truth"]["amplitude"], output["ecal_multifit"]
        self.by_weights = output["ecal_uncalib"]["amplitude"] / 10
        self.small = (self.truth > 20) & (self.truth < 200)
        self.assertGreater(self.small.sum(), 400)

    def rms(self, amplitudes):
        return np.sqrt(np.mean((amplitudes - self.truth)[self.small] ** 2))

    def test_amplitudes_come_back_with_their_errors(self):
        self.reconstruct()
        amplitudes = self.hits["amplitude"]
        large = (self.truth > 1000) & (self.hits["flags"] == 0)
        ratios = amplitudes[large] / self.truth[large]
        pulls = ((amplitudes - self.truth) / self.hits["amplitude_error"])[self.small]
        self.assertLess(self.rms(amplitudes), 2.7)
        self.assertGreater(large.sum(), 30)
        self.assertGreater(self.truth[large].max(), 4095, "no pulse was read at gain 1")
        self.assertAlmostEqual(ratios.mean(), 1, delta=0.001)
        self.assertLess(ratios.std(), 0.003)
        self.assertAlmostEqual(pulls.std(), 1, delta=0.15)

    def test_large_pulses_in_other_crossings_hardly_matter(self):
        self.reconstruct(pileup_occupancy=0.5, pileup_energy=10)
        self.assertLess(self.rms(self.hits["amplitude"]), 3.5)
        self.assertGreater(self.rms(self.by_weights), 30)
