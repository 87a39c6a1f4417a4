"""Inputs for the ecal plugin."""

from dataclasses import dataclass, field

import h5py
import numpy as np

from . import section
from .events import product
from .extremes import SIZES, integers

CRYSTALS = 61200
GAIN_1, SATURATED = 0x1000, 0x1FFF
COUNTS_PER_GEV = 4095 / 200
PULSE = [0, 0, 0, 0.05833, 0.60603, 1, 0.78422, 0.40632, 0.15575, 0.04816, 0.0147, 0.00497]

CALIBRATION = section("conditions", "ecal.calibration", file="crystals.h5")
PULSE_MODEL = section("conditions", "ecal.pulse_model", file="pulse.h5")


def random_digis(random):
    events = [
        {"id": integers(random, n, 2**32), "samples": integers(random, (n, 16), 2**16, [4095])}
        for n in SIZES
    ]
    for event in events[1::2]:  # a CPU has a short cut for long stretches at gain 10
        event["samples"][: len(event["id"]) * 3 // 4] &= ~GAIN_1
    return {"ecal_digis": product("ecal.digis", events)}


def generated(chain, **keys):
    """The sections of a job that runs an installed chain on generated events."""
    source = section("source", "ecal.generator", "events", **keys)
    conditions = section("conditions", "ecal.generated_conditions", "detector")
    return f"[job]\ninclude = ecal/{chain}.ini\n{source}{conditions}"


def crystal_ids():
    """By hashed index."""
    eta, phi = np.meshgrid([*range(-85, 0), *range(1, 86)], range(1, 361), indexing="ij")
    return (0x32000000 + (eta > 0) * 2**16 + abs(eta) * 2**9 + phi).ravel().astype("u4")


def write_datasets(path, datasets, **attributes):
    with h5py.File(path, "w") as file:
        file.update(datasets)
        file.attrs.update(attributes)


def default_shape():
    return np.array([*PULSE, 0, 0, 0, 0], "f4")


def default_covariance():
    shift = 0.03 * np.gradient(default_shape()) * (default_shape() > 0)
    return (np.outer(shift, shift) + np.diag((0.002 * default_shape()) ** 2)).astype("f4")


@dataclass
class PulseModel:
    first_sample: int = 0
    pulse_shape: np.ndarray = field(default_factory=default_shape)
    pulse_covariance: np.ndarray = field(default_factory=default_covariance)
    noise_correlation: np.ndarray = field(default_factory=lambda: 0.3 + 0.7 * 0.6 ** np.arange(16))

    def write(self, folder):
        datasets = dict(vars(self))
        del datasets["first_sample"]
        write_datasets(folder / "pulse.h5", datasets, first_sample=self.first_sample)

    def shifts(self):
        return [np.eye(16, k=-(self.first_sample + 4 * crossing)) for crossing in range(-2, 3)]

    def pulses(self):
        """By sample and crossing."""
        return np.array([shift @ self.pulse_shape for shift in self.shifts()]).T

    def covariances(self):
        return np.array([shift @ self.pulse_covariance @ shift.T for shift in self.shifts()])

    def noise(self):
        samples = np.arange(16)
        return self.noise_correlation[abs(samples - samples[:, None])]
