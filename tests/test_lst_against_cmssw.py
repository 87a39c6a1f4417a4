"""LST's first three stages against rows that upstream's code made. LST_DATA names the folder that
has those, their input and the geometry. Upstream keeps only so many pieces for each module, so the
modules that reached their cap are left out, and with them all that builds on what they lost."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
from support import JobTest, section
from support.events import read_events

DATA = Path(os.environ["LST_DATA"]).resolve()
GEOMETRY = DATA / "OT800_IT615_pt0.8"
# By region, and then by |eta| in steps of 0.75.
CAPS = {
    "lst_md": [[49, 42, 37, 41], [100] * 4, [0, 16, 19, 0], [0, 14, 20, 25]],
    "lst_ls": [[572, 300, 183, 62], [191, 128, 0, 0], [0, 107, 102, 0], [0, 64, 79, 85]],
    "lst_t3": [[543, 235, 88, 46], [755, 347, 0, 0], [0] * 4, [0, 38, 46, 39]],
}


def caps_of(label, geometry):
    layer, (x, y, z) = geometry["layer"], geometry["lower_centre"].T
    first_outer_ring = np.where(np.isin(layer, [7, 8, 12, 13]), 11, 8)
    is_outer = (geometry["det_id"] >> 12 & 15) >= first_outer_ring
    region = np.select([layer <= 3, layer <= 6, is_outer], [0, 1, 2], 3)
    step = (np.arcsinh(abs(z) / np.hypot(x, y)) / 0.75).astype(int)
    return np.array(CAPS[label])[region, step]


def as_set(hits):
    return set(map(tuple, hits.tolist()))


class Rows(JobTest):
    def run_chain(self, case):
        for file in GEOMETRY.glob("*.bin"):
            (self.folder / file.name).symlink_to(file)
        subprocess.run(["tar", "-xf", GEOMETRY / "pixelmap.tar.xz"], cwd=self.folder, check=True)
        sections = "[job]\ninclude = lst/tracking.ini\n"
        sections += section("source", "hdf5.reader", files=DATA / f"{case}.in.h5")
        sections += section("conditions", "lst.geometry", directory=".")
        output = self.process(sections, ", ".join([*CAPS, "lst_hits", "lst.geometry"]))
        with h5py.File(self.folder / "out.h5") as file:
            return output, {name: x[:] for name, x in file["conditions/lst.geometry"].items()}

    def check_event(self, ours, theirs, geometry):
        module_of_hit = np.searchsorted(geometry["det_id"] >> 2, ours["lst_hits"]["det_id"] >> 2)
        parts = None
        for label in CAPS:
            mine, upstream = ours[label]["hits"], theirs[label]["hits"]
            counts = np.bincount(module_of_hit[upstream[:, 0]], minlength=len(geometry["layer"]))
            is_uncapped = counts < caps_of(label, geometry)
            got, wanted = (as_set(h[is_uncapped[module_of_hit[h[:, 0]]]]) for h in (mine, upstream))
            if parts:
                got = {row for row in got if row[:-2] in parts and row[2:] in parts}
            print(f"# {label}: {len(got ^ wanted)} of {len(wanted)} rows differ")
            self.assertGreater(len(wanted), 500)
            self.assertLessEqual(len(got ^ wanted), 0.001 * len(wanted), label)
            parts = as_set(upstream)

    def check(self, case):
        output, geometry = self.run_chain(case)
        expected = read_events(DATA / f"{case}.expected.h5")
        self.assertEqual(output.ids, expected.ids)
        for index in range(len(output.ids)):
            ours, theirs = (
                {label: product.event(index) for label, product in file.products.items()}
                for file in (output, expected)
            )
            self.check_event(ours, theirs, geometry)

    def test_small_events_and_jets(self):
        self.check("chain_small")

    def test_pile_up_200(self):
        self.check("chain_pu200")
