"""Event files, read and written with h5py alone."""

from dataclasses import dataclass

import h5py
import numpy as np

SCHEMAS = {
    "probe.numbers": "value u4",
    "probe.points": "x f4, y f4",
    "ecal.digis": "id u4, samples 16u2",
    "ecal.rechits": "id u4, energy f4, time f4, flags u4, extra u4",
    "ecal.uncalib_rechits": "id u4, amplitude f4, amplitude_error f4, jitter f4, flags u4",
    "hgcal.clue_hits": "det_id u4, layer u2, x f4, y f4, z f4, energy f4, sigma_noise f4, "
    "time f4, time_error f4",
    "hgcal.clue_points": "rho f4, delta f4, nearest_higher i4, is_seed u1, cluster_index i4",
    "hgcal.raw_fragments": "fed_id u4, n_words u4",
    "hgcal.raw_words": "word u8",
    "hgcal.digis": "tctp u1, adcm1 u2, adc u2, tot u2, toa u2, cm u2, flags u2",
    "hgcal.hits": "channel u4, detid u4, layer u1, energy f4, sigma_noise f4, mip_energy f4, "
    "time f4",
    "hgcal.rechits": "detid u4, energy f4, time f4, time_error f4, flags u4, signal_over_noise u1",
    "hgcal.uncalib_rechits": "detid u4, amplitude f4, jitter f4",
    "lst.hits": "det_id u4, x f4, y f4, z f4",
    "lst.t5": "module u2, eta f4, phi f4, score f4, hits 10u4, part_of_pt5 u1, is_dup u1",
    "lst.pls": "eta f4, phi f4, score f4, hits 4u4, is_quad u1, is_dup u1",
    "lst.pt3": "first_layer u1, score f4, hits 10u4, is_dup u1",
    "lst.pt5": "score f4, hits 14u4, is_dup u1",
    "lst.dup_flags": "is_dup u1",
    "lst.tc": "type u1, seed i4, n_hits u1, hits 10u4, n_pixel_hits u1, pixel_hits 4u4, pt f4, "
    "eta f4, phi f4, charge i1",
    "lst.particles": "pt f4, eta f4, phi f4, vx f4, vy f4, vz f4, charge i1, collision u2, "
    "origin u1",
    "lst.truth_labels": "particle i4",
    "lst.truth_links": "hit u4, particle i4",
    "pixel.feds": "fed_id u2, n_words u4",
    "pixel.fed_words": "word u8",
    "pixel.digis": "module_id u2, row u2, col u2, adc u2, raw_id u4, packed u4, cluster_id i4",
    "pixel.digi_errors": "raw_id u4, word u4, error_type u1, fed_id u2",
    "pixel.module_clusters": "module_id u2, first_digi u4, n_clusters u4",
    "pixel.rec_hits": "module_id u2, x_local f4, y_local f4, x_local_var f4, y_local_var f4, "
    "x_global f4, y_global f4, z_global f4, r_global f4, iphi i2, charge i4, size_x i2, size_y i2",
}


@dataclass
class Product:
    type: str
    offsets: np.ndarray
    columns: dict

    def __getitem__(self, column):
        return self.columns[column]

    def event(self, index):
        begin, end = self.offsets[index : index + 2]
        return {name: values[begin:end] for name, values in self.columns.items()}

    def events(self):
        return [self.event(index) for index in range(len(self.offsets) - 1)]

    def lists(self, column):
        return [event[column].tolist() for event in self.events()]

    def part(self, begin, end):
        first, last = self.offsets[begin], self.offsets[end]
        columns = {name: values[first:last] for name, values in self.columns.items()}
        return Product(self.type, self.offsets[begin : end + 1] - first, columns)

    def counts(self):
        return np.diff(self.offsets).tolist()


@dataclass
class Events:
    ids: list
    products: dict
    problems: list  # for each event, counts by name
    attributes: dict
    provenance: dict
    sums: dict

    def __getitem__(self, label):
        return self.products[label]


def product(kind, events):
    """From a dictionary of columns for each event. Single values repeat; missing columns are 0."""
    rows = [max((len(v) for v in event.values() if np.ndim(v)), default=0) for event in events]
    columns = {}
    for name, code in (column.split() for column in SCHEMAS[kind].split(", ")):
        dtype = np.dtype(code)
        parts = [np.zeros(count, dtype) for count in rows]
        for part, event in zip(parts, events, strict=True):
            if len(part):
                part[...] = event.get(name, 0)
        columns[name] = np.concatenate([np.zeros(0, dtype), *parts])
    return Product(kind, np.cumsum([0, *rows], dtype="u8"), columns)


def numbers(*events):
    return product("probe.numbers", [{"value": values} for values in events])


def write_events(path, products, first_event=1, ids=None, **storage):
    count = len(next(iter(products.values())).offsets) - 1
    with h5py.File(path, "w") as file:
        file.attrs.update(format="hetreco-events", format_version=1)
        ids = ids or [(1, 1, first_event + index) for index in range(count)]
        for part, (name, dtype) in enumerate({"run": "u4", "lumi": "u4", "event": "u8"}.items()):
            file[f"events/{name}"] = np.array([each[part] for each in ids], dtype)
        for label, each in products.items():
            group = file.create_group(f"products/{label}")
            group.attrs["type"] = each.type
            group["offsets"] = each.offsets
            for name, values in each.columns.items():
                group.create_dataset(name, data=values, **(storage if len(values) else {}))


def read_product(group):
    columns = {name: values[:] for name, values in group.items()}
    kind = np.asarray(group.attrs["type"]).astype(str).item()
    return Product(kind, columns.pop("offsets"), columns)


def read_events(path):
    with h5py.File(path) as file:
        parts = [file[f"events/{part}"][:].tolist() for part in ("run", "lumi", "event")]
        products = {label: read_product(group) for label, group in file["products"].items()}
        problems = []
        if "problems" in products:
            names = file["products/problems"].attrs["names"]
            for event in products.pop("problems").events():
                rows = zip(event["code"], event["count"].tolist(), strict=True)
                problems.append({names[code]: count for code, count in rows})
        provenance = dict(file["provenance"].attrs) if "provenance" in file else {}
        ids = list(zip(*parts, strict=True))
        sums = {label: totals[...] for label, totals in file.get("sums", {}).items()}
        return Events(ids, products, problems, dict(file.attrs), provenance, sums)
