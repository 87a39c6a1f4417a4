"""The jobs and files in tests/released."""

import shutil
import tarfile

import h5py
import numpy as np

from . import SOURCE

V1 = SOURCE / "tests/released/v1"
JOBS = sorted(path.name for path in V1.glob("*.ini"))


def unpack(name, folder):
    with tarfile.open(V1 / name) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)


def lay_out_jobs(folder):
    unpack("inputs.tar.xz", folder)
    for job in JOBS:
        shutil.copyfile(V1 / job, folder / job)


def lay_out_results(folder):
    unpack("results.tar.xz", folder)
    shutil.copyfile(V1 / "events.h5", folder / "events.h5")


def content(file):
    """Every dataset and attribute of an HDF5 file, by its path, as values that == compares."""

    def comparable(values):
        values = np.asarray(values)
        is_text = values.dtype.kind in "OU"
        return values.tolist() if is_text else (values.dtype.str, values.shape, values.tobytes())

    def add(path, member):
        if isinstance(member, h5py.Dataset):
            found[path] = comparable(member[()])
        for name, values in member.attrs.items():
            found[f"{path}@{name}"] = comparable(values)

    found = {}
    with h5py.File(file) as root:
        add("", root)
        root.visititems(add)
    return found


def results(file):
    """The same, without what tells one run of a job from another."""
    return {path: each for path, each in content(file).items() if not path.startswith("provenance")}


def differences(got, wanted):
    return sorted(path for path in got.keys() | wanted.keys() if got.get(path) != wanted.get(path))
