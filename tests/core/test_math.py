"""hetreco/math.h: how close it comes, and that every image gives the same bits."""

import numpy as np
from support import JobTest, module
from support.events import product

COLUMNS = ("log", "exp", "sin", "cos", "round", "atan2", "hypot", "eta", "delta_phi")


def units_in_last_place(got, exact):
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = exact.astype("f4")
        binade = np.maximum(np.frexp(exact)[1], -125)
        error = np.abs(got - exact) / np.ldexp(1.0, np.where(exact == 0, -125, binade) - 24)
    return np.where(np.isinf(rounded) & (got == rounded), 0, error)


class Functions(JobTest):
    def apply(self, x, y, *settings):
        points = product("probe.points", [{"x": x, "y": y}])
        output = self.process(module("probe.functions"), "results", {"points": points}, *settings)
        return dict(zip(COLUMNS, output["results"]["of"].T, strict=True))

    def points(self, count):
        """Any finite number, ordinary ones, and those beside the zeros of sine and cosine."""
        anything = self.random.integers(0, 2**32, count, dtype="u4").view("f4")
        ordinary = self.random.uniform(-1, 1, count) * 10 ** self.random.uniform(-1, 3, count)
        x = np.concatenate([anything[np.isfinite(anything)], ordinary, np.arange(636) * np.pi / 2])
        return x.astype("f4"), np.roll(x, 1).astype("f4")

    def test_each_is_as_close_as_its_header_says(self):
        x, y = self.points(1_000_000)
        got = self.apply(x, y, "job.backend=cpu")
        wide = x.astype("f8")
        with np.errstate(all="ignore"):
            cases = {
                "log": (np.log(wide), x > 0, 1),
                "exp": (np.exp(np.minimum(wide, 100)), np.isfinite(x), 1),
                "sin": (np.sin(wide), abs(x) <= 1000, 3),
                "cos": (np.cos(wide), abs(x) <= 1000, 3),
                "round": (np.round(wide), abs(x) <= 2**22, 0),
                "atan2": (np.arctan2(y.astype("f8"), wide), np.isfinite(x), 3),
            }
        for name, (exact, inside, limit) in cases.items():
            worst = units_in_last_place(got[name][inside], exact[inside]).max()
            self.assertLessEqual(worst, limit, name)

    def test_lengths_and_directions(self):
        x, y = self.random.uniform(-np.pi, np.pi, (2, 100_000)).astype("f4")
        got = self.apply(x, y)
        x, y = x.astype("f8"), y.astype("f8")
        self.assertLessEqual(units_in_last_place(got["hypot"], np.hypot(x, y)).max(), 2)
        np.testing.assert_allclose(got["eta"], np.arcsinh(y / np.maximum(x, 0.001)), 2e-7, 3e-7)
        np.testing.assert_allclose(got["delta_phi"], np.angle(np.exp(1j * (x - y))), 0, 5e-7)

    def test_angles_on_the_axes(self):
        values = np.array([0.0, -0.0, 1, -1], "f4")
        x, y = np.repeat(values, 4), np.tile(values, 4)
        on_axis = (x == 0) | (y == 0)
        wanted = np.arctan2(y.astype("f8"), x.astype("f8")).astype("f4")
        self.assert_same_bits(self.apply(x, y)["atan2"][on_axis], wanted[on_axis])

    def test_every_image_gives_the_reference_bits(self):
        x, y = self.points(5000)
        got, wanted = self.apply(x, y), self.apply(x, y, "job.backend=cpu", "cpu.isa=generic")
        for name in COLUMNS:
            self.assert_same_bits(got[name], wanted[name], name)
