"""Wrote the data in v1/, from its job files. It has no use after the first release.

HETRECO_BUILD=build PYTHONPATH=tests python3 tests/released/write_version_1.py
"""

import json
import lzma
import re
import shutil
import tarfile
import unittest
from pathlib import Path

import numpy as np
from support import JobTest, ecal, hgcal, hgcal_raw, lst_geometry, pixel
from support.events import product, read_events, write_events

V1 = Path(__file__).resolve().parent / "v1"


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


class Writer(JobTest):
    def write_pixel(self):
        feds = np.array([len(pixel.FEDS), *pixel.FEDS], "u4")
        codes = np.resize(pixel.random_codes(self.random)[0, :7], (pixel.MODULES, 416, 2, 2))
        modules = np.resize(pixel.random_modules(self.random)[:5], pixel.MODULES)
        modules["module_id"] = np.arange(pixel.MODULES)
        modules["is_barrel"] = np.arange(pixel.MODULES) < 1184
        events = pixel.random_raw(self.random)
        for name, content in {
            "cablingMap": pixel.cabling_file(),
            "fedIds": feds.tobytes(),
            "gain": pixel.gain_file(codes),
            "cpefast": pixel.geometry_file(modules),
            "beamspot": pixel.beam_spot_file([0, 0, 0]),
            "moved_beamspot": pixel.beam_spot_file([0.1, -0.05, 1]),
            "raw1": pixel.raw_file(events[:4]),
            "raw2": pixel.raw_file(events[4:5] + events[-1:]),
        }.items():
            self.write(f"pixel/{name}.bin", content)

        self.run_as_is("out.keep=pixel_digis,pixel_clusters", job="pixel_files.ini")
        output = read_events(self.folder / "pixel_files.h5")
        table, digis = output["pixel_clusters"], output["pixel_digis"]
        counts = [table.counts(), digis.counts(), list(map(sum, table.lists("n_clusters")))]
        self.write("pixel/digicluster.bin", np.array(counts, "u4").T[:4].tobytes())

    def write_hgcal(self):
        self.write("hgcal/cells.txt", hgcal.cell_map())
        self.write("hgcal/locator.txt", hgcal.LOCATOR_HEADER + hgcal_raw.LOCATOR)
        for name, content in {
            "calibration": {"*": hgcal.entry(hgcal_raw.CHANNELS, ADC_ped=90, MIPS_scale=0.1)},
            "energy_loss": hgcal.ENERGY_LOSS,
            "feds": {"*": hgcal_raw.FED_SETTINGS},
            "econds": {"*": hgcal_raw.ECOND_SETTINGS},
        }.items():
            self.write(f"hgcal/{name}.json", json.dumps(content))
        links = [[], [], []]
        for number in range(1, 4):
            first, second, third, fourth = (
                (2, hgcal_raw.random_packet(self.random)) for _ in range(4)
            )
            blocks = (
                [],
                [hgcal_raw.block(fourth)],
                [hgcal_raw.block(first, second), hgcal_raw.block(third)],
            )
            for fragments, of_link in zip(links, blocks, strict=True):
                fragments.append(hgcal_raw.fragment(*of_link, l1a=number))
        for link, fragments in enumerate(links):
            self.write(f"hgcal/Run7_Link{link}_File0000000000.bin", hgcal_raw.link_file(fragments))

    def write_ecal(self):
        folder = self.folder / "ecal"
        folder.mkdir()
        ecal.PulseModel().write(folder)
        cycle = np.arange(ecal.CRYSTALS) % 5
        constants = {
            "intercalib": (1 + cycle / 50).astype("f4"),
            "laser_correction": (1 + cycle / 10).astype("f4"),
            "time_calib": (cycle / 4).astype("f4"),
            "channel_status": (cycle == 4).astype("u2"),
        }
        ecal.write_datasets(folder / "crystals.h5", constants)

        def event(rows):
            pulses = np.outer(self.random.exponential(50, rows), ecal.default_shape())
            samples = pulses + self.random.normal(12, 1, pulses.shape)
            return {"id": ecal.crystal_ids()[:rows], "samples": samples.astype("u2")}

        events = [event(1 + (number + 3) % 5) for number in range(12)]
        events[8]["id"] = 1  # of no crystal
        hits = [{"detid": [hgcal.detid("ee", 1)], "amplitude": number} for number in range(12)]
        hits[10]["amplitude"] = np.nan
        products = {
            "ecal_digis": product("ecal.digis", events),
            "hgcal_uncalib_rechits": product("hgcal.uncalib_rechits", hits),
        }
        ids = [(1, 1 + number // 4, 1 + number) for number in range(12)]
        write_events(folder / "digis.h5", products, ids=ids)

    def write_lst(self):
        tracker = lst_geometry.built_in(self, "tracker.coverage=0.05")
        lst_geometry.write(self, lst_geometry.sample(tracker), "lst")
        (self.folder / "job.ini").unlink()
        (self.folder / "out.h5").unlink()

    def write_shards(self):
        for shard in "0/2", "1/2":
            self.hetreco("run", "sharded.ini", "--shard", shard)
        unfinished = max(self.folder.glob("sharded.h5.shard*"))
        for kind in "part", "checkpoint":
            max(unfinished.glob(f"{kind}*")).unlink()

    def write_names(self):
        del self.environment["HETRECO_PLUGIN_PATH"]
        tables = self.hetreco("list", "modules").stdout + self.hetreco("describe", "job").stdout
        names = set(re.findall(r"^  (\S+)  ", tables, re.MULTILINE)) - {"type", "key"}
        (V1 / "names.txt").write_text("".join(f"{name}\n" for name in sorted(names)))

    def pack(self, name, paths):
        with tarfile.open(V1 / name, "w:xz", preset=9 | lzma.PRESET_EXTREME) as archive:
            for path in sorted(paths):
                archive.add(path, path.name, filter=anonymous)

    def test_write(self):
        jobs = [Path(shutil.copy(job, self.folder)) for job in V1.glob("*.ini")]
        self.write_names()
        self.write_lst()
        self.write_pixel()
        self.write_hgcal()
        self.write_ecal()
        self.write("select/golden.json", '{"1": [[1, 1], [3, 5]]}\n')
        self.write("select/events.txt", "# left out\n1:3:10\n")
        inputs = {path for path in self.folder.iterdir() if path.is_dir()}
        self.pack("inputs.tar.xz", inputs)

        self.write_shards()
        for job in jobs:
            self.run_as_is(job=job)
        shutil.move(self.folder / "events.h5", V1 / "events.h5")
        self.pack("results.tar.xz", set(self.folder.iterdir()) - inputs - set(jobs))


if __name__ == "__main__":
    unittest.main()
