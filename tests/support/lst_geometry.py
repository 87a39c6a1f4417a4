"""The built-in tracker, and files in the formats of CMSSW's LST that describe it."""

import h5py
import numpy as np

from . import section

BUILT_IN = section("conditions", "lst.generated_conditions", "tracker")
CONDITIONS = "lst.geometry, lst.pixel_map, lst.module_lists, lst.pt_cut"
SUPERBINS = 45000
PS_PIXELS, PS_STRIPS, STRIPS = 23, 24, 25
VERTICAL = 123456789

CENTROIDS = "sensor_centroids.bin"
ENDCAP = "endcap_orientation.bin"
TILTED = "tilted_barrel_orientation.bin"
LINKS = "module_connection_tracing_merged.bin"
MAP_PARTS = {1: "layer1_subdet5", 2: "layer2_subdet5", 7: "layer1_subdet4", 8: "layer2_subdet4"}
MAP_KINDS = ["", "_pos", "_neg"]


def map_name(kind, layer):
    return f"pixelmap/pLS_map{MAP_KINDS[kind]}_{MAP_PARTS[layer]}.bin"


class Tracker:
    """The CONDITIONS that an event file keeps. Indexing gives a column of lst.geometry."""

    def __init__(self, path):
        with h5py.File(path) as file:
            kept = file["conditions"]
            self.columns = {name: values[:] for name, values in kept["lst.geometry"].items()}
            self.pixel_map = kept["lst.pixel_map/modules"][:]
            self.runs = kept["lst.module_lists/run"][:]
            (self.pt_cut,) = kept["lst.pt_cut/pt"][:]
        self.count = len(self["det_id"])
        self.is_ps = np.isin(self["layer"], [1, 2, 3, 7, 8, 9, 10, 11])

    def __getitem__(self, column):
        return self.columns[column]

    def listed(self, begin, end):
        return [module for run in self.runs[begin:end].tolist() for module in range(*run)]

    def links(self, module):
        return self.listed(*self["links"][module])

    def targets(self, row):
        return self.listed(*self.pixel_map[row])

    def module_of(self, det_ids):
        return np.searchsorted(self["det_id"] >> 2, det_ids >> 2)


def words(*floats):
    return np.array(floats, "f4").view("u4").tolist()


def as_list(key, det_ids):
    return [key, len(det_ids), *det_ids]


def sensor_records(tracker, module):
    """By file. As in CMSSW's, only a strip sensor has an orientation."""
    lower = int(tracker["det_id"][module])
    kinds = [PS_PIXELS, PS_STRIPS] if tracker.is_ps[module] else [STRIPS, STRIPS]
    if tracker["is_lower_strip"][module]:
        kinds.reverse()
    centres = tracker["lower_centre"][module], tracker["upper_centre"][module]
    x, y = tracker["across"][module]
    slope = y / x if x else VERTICAL
    for det_id, centre, kind in zip([lower, lower ^ 3], centres, kinds, strict=True):
        yield CENTROIDS, [det_id, *words(*centre), kind]
        if kind != PS_PIXELS and tracker["drdz"][module] > 0:
            yield TILTED, [det_id, *words(tracker["drdz"][module], slope)]
        if kind != PS_PIXELS and tracker["layer"][module] >= 7:
            yield ENDCAP, [det_id, *words(slope, np.arctan2(centre[1], centre[0]))]


def records(tracker, modules, map_rows):
    """For each file, lists of words: these modules, and what these rows of the map have of them."""
    det_ids = {module: int(tracker["det_id"][module]) for module in modules}
    files = {name: [] for name in (CENTROIDS, ENDCAP, TILTED, LINKS)}
    for module, det_id in det_ids.items():
        for name, record in sensor_records(tracker, module):
            files[name].append(record)
        if linked := [det_ids[each] for each in tracker.links(module) if each in det_ids]:
            files[LINKS].append(as_list(det_id, linked))

    # Each file also has keys that its kind of seed does not use.
    for kind in range(len(MAP_KINDS)):
        for layer in MAP_PARTS:
            files[map_name(kind, layer)] = [
                as_list(SUPERBINS if kind else 0, [det_ids[modules[0]]])
            ]
    for row in map_rows:
        kind, superbin = divmod(int(row), SUPERBINS)
        targets = [each for each in tracker.targets(row) if each in det_ids]
        for layer in MAP_PARTS:
            listed = [det_ids[each] for each in targets if tracker["layer"][each] == layer]
            files[map_name(kind, layer)].append(
                as_list(superbin + (0 if kind else SUPERBINS), listed)
            )
    return files


def as_bytes(file_records):
    return np.array([word for record in file_records for word in record], "<u4").tobytes()


def write(test, files, folder="tracker"):
    for name, file_records in files.items():
        test.write(f"{folder}/{name}", as_bytes(file_records))


def built_in(test, *settings):
    source = section("source", "lst.generator", "events", events=0)
    test.process(source + BUILT_IN, f"lst_hits, {CONDITIONS}", None, *settings)
    return Tracker(test.folder / "out.h5")


def sample(tracker):
    """The records of a few modules, of each kind and with links, and of a few rows of the map."""
    seam = np.abs(tracker["lower_centre"][:, 1]) < 10
    firsts = [np.flatnonzero(seam & (tracker["layer"] == layer))[0] for layer in range(1, 17)]
    modules = sorted({*firsts, *(each for first in firsts for each in tracker.links(first)[:2])})
    filled = np.flatnonzero(tracker.pixel_map[:, 1] > tracker.pixel_map[:, 0])
    return records(tracker, modules, filled[:: len(filled) // 30])
