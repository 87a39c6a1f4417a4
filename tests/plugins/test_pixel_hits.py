"""Hits, their conditions, and the whole chain from a data folder or the generator."""

import struct
from collections import Counter, defaultdict

import numpy as np
from numpy import float32 as f32
from support import SOURCE, JobTest, module, pixel, section
from support.events import product
from support.pixel import INVALID, NO_CLUSTER
from support.versions import VersionsTest

HITS = "pixel_rec_hits"
REC_HITS = pixel.GEOMETRY + pixel.BEAM_SPOT + module("pixel.rec_hits", "hits")
BEAM_SPOT = np.array([0.1, -0.06, 0.3], f32)
PITCH = np.array([0.01, 0.015], f32)
EDGE_ERROR = np.array([0.005, 0.0085], f32)

# By axis: each pixel's length and lower edge, in pitches from the module's centre.
LENGTHS = [[1] * 79 + [2, 2] + [1] * 79, ([2] + [1] * 50 + [2]) * 8]
EDGES = [(np.cumsum([0, *lengths]) - sum(lengths) // 2).tolist() for lengths in LENGTHS]


def estimate(record, axis, places, charges):
    """The position, variance and size along one axis."""
    low, high, pitch = min(places), max(places), PITCH[axis]
    first, last = (
        sum(q for place, q in zip(places, charges, strict=True) if place == end)
        for end in (low, high)
    )
    inner = EDGES[axis][low + 1], EDGES[axis][high]
    ends = LENGTHS[axis][low] + LENGTHS[axis][high]
    position = record["shift"][axis] + pitch * f32(sum(inner) / 2)
    slope = (position - record["origin"][axis]) * (f32(-1) / record["origin"][2])
    width = abs(f32(0.0285 if record["is_barrel"] else 0.029) * slope - record["width"][axis])
    if high != low + 1 or width > pitch:
        width = pitch * f32(0.5) * f32(ends)
    both = max(first + last, 1)
    position += f32(0.5) * (f32(last - first) / f32(both)) * width
    size = min(1023, 8 * (inner[1] - inner[0] + ends) - 8 * abs(last - first) // both)
    if low == 0 or high == len(LENGTHS[axis]) - 1:
        return position, EDGE_ERROR[axis] * EDGE_ERROR[axis], -size
    error = record["errors"][axis][0 if high > low else LENGTHS[axis][low]]
    return position, error * error, size


def azimuth(x, y):
    v = (abs(x) - abs(y)) / (abs(x) + abs(y)) * f32(-1 if x < 0 else 1)
    series = f32(0)
    for term in (406.64190673828125, -1525.589599609375, 3349.97412109375, -10422.177734375):
        series = f32(term) + v * v * series
    angle = (24576 if x < 0 else 8192) + int(v * series)
    return ((-angle if y < 0 else angle) + 2**15) % 2**16 - 2**15


def reference_hits(modules, digis):
    clusters, hits = defaultdict(list), defaultdict(list)
    columns = (digis[name].tolist() for name in ("module_id", "cluster_id", "row", "col", "adc"))
    for module_id, cluster_id, *digi in zip(*columns, strict=True):
        if module_id != INVALID:
            clusters[module_id, cluster_id].append(digi)
    for (module_id, _), pixels in sorted(clusters.items()):
        record, (*places, charges) = modules[module_id], zip(*pixels, strict=True)
        hit = {"module_id": module_id, "charge": sum(charges)}
        for axis, name in enumerate("xy"):
            names = f"{name}_local", f"{name}_local_var", f"size_{name}"
            hit |= zip(names, estimate(record, axis, places[axis], charges), strict=True)
        turned = record["rotation"][0] * hit["x_local"] + record["rotation"][1] * hit["y_local"]
        x, y, z = turned + record["centre"] - BEAM_SPOT
        hit |= {"x_global": x, "y_global": y, "z_global": z}
        hit |= {"r_global": np.sqrt(x * x + y * y), "iphi": azimuth(x, y)}
        for name, value in hit.items():
            hits[name].append(value)
    return hits


def digis_of(*clusters):
    """From (module, pixels) for each cluster, where a pixel is (row, column, charge)."""
    ids, rows = Counter(), []
    for module_id, pixels in clusters:
        rows += [(module_id, ids[module_id], *each) for each in pixels]
        ids[module_id] += 1
    names = "module_id", "cluster_id", "row", "col", "adc"
    return dict(zip(names, np.array(rows, int).reshape(-1, 5).T, strict=True))


def table_of(digis):
    modules = [m for m in dict.fromkeys(digis["module_id"].tolist()) if m != INVALID]
    counts = [digis["cluster_id"][digis["module_id"] == m].max() + 1 for m in modules]
    return {"module_id": modules, "n_clusters": counts}


def inputs(events, tables=None):
    return {
        "pixel_digis": product("pixel.digis", events),
        "pixel_clusters": product("pixel.module_clusters", tables or list(map(table_of, events))),
    }


def random_event(random, clusters):
    """Often at an edge or at big pixels, with repeated pixels, and with invalid digis between."""
    drawn = []
    for module_id in random.choice([0, 95, 1183, 1184, 1855, INVALID, *range(200, 220)], clusters):
        row = random.choice([-1, 77, 79, 158, random.integers(160)])
        col = random.choice([-1, 50, 206, 414, random.integers(416)])
        count = random.choice([1, 2, 3, 9])
        pixels = random.integers((0, 0, 1), (3, random.choice([2, 4, 200]), 65536), (count, 3))
        drawn.append((module_id, (pixels + np.array([row, col, 0])).clip(0, (159, 415, 65535))))
    return digis_of(*drawn)


def shuffled(random, digis):
    order = random.permutation(len(digis["adc"]))
    return {name: values[order] for name, values in digis.items()}


class HitsTest(JobTest):
    def setUp(self):
        super().setUp()
        self.modules = pixel.random_modules(self.random)
        self.write("cpefast.bin", pixel.geometry_file(self.modules))
        self.write("beamspot.bin", pixel.beam_spot_file(BEAM_SPOT))

    def assert_reference_hits(self, hits, digis):
        wanted = [reference_hits(self.modules, event) for event in digis.events()]
        self.assert_same_product(hits, product("pixel.rec_hits", wanted))


class Hits(HitsTest):
    def check(self, *events):
        products = inputs(events)
        output = self.process(REC_HITS, HITS, products, "job.batch_events=1")
        self.assert_reference_hits(output[HITS], products["pixel_digis"])
        self.assertEqual(output.problems, [{}] * len(events))
        return output[HITS]

    def test_match_the_reference_in_any_order(self):
        events = [random_event(self.random, n) for n in (0, 1, 7, 8, 9, 130, 0, 600)]
        self.check(*events, shuffled(self.random, events[-1]))

    def test_every_row_and_column(self):
        places = [(n % 160, n) for n in range(416)]
        singles = [(7, [(row, col, 5000)]) for row, col in places]
        pairs = [(8, [(r, c, 3000), (r + (r < 159), c + (c < 415), 9000)]) for r, c in places]
        self.check(digis_of(*singles, *pairs))

    def test_sizes_round_down_at_each_eighth(self):
        imbalances = [(8 + k, 8 - k, step) for k in range(1, 8) for step in (-1, 0, 1)]
        clusters = [(7, [(9, 9, 4000 * a + step), (10, 9, 4000 * b)]) for a, b, step in imbalances]
        hits = self.check(digis_of(*clusters))
        self.assertEqual(hits["size_x"][:6].tolist(), [16, 15, 15, 15, 14, 14])

    def test_a_worked_hit(self):
        self.modules[3] = np.zeros((), pixel.MODULE_RECORD)
        self.modules["module_id"][3] = 3
        self.modules["centre"][3], self.modules["origin"][3] = (0.1, 4.94, 10.3), (0, 10, -5)
        self.modules["rotation"][3] = [(1, 0, 0), (0, 0, -1), (0, 1, 0)]
        self.modules["errors"][3] = [(0.001, 0.002, 0.003), (0.004, 0.005, 0.006)]
        self.write("cpefast.bin", pixel.geometry_file(self.modules))
        hits = self.check(digis_of((3, [(80, 209, 1000), (80, 210, 7000), (80, 211, 3000)])))
        wanted = {"x_local": 0.01, "y_local": 0.05625, "x_local_var": 9e-6, "y_local_var": 16e-6}
        wanted |= {"x_global": 0.01, "y_global": 5, "z_global": 9.94375, "r_global": 5.00001}
        wanted |= {"charge": 11000, "size_x": 16, "size_y": 20, "iphi": 16384 - 21}
        for name, value in wanted.items():
            tolerance = 2 if name == "iphi" else 1e-5 * value
            self.assertAlmostEqual(hits[name][0], value, delta=tolerance, msg=name)

    def test_clusters_with_no_charge_or_a_great_deal(self):
        line = [(5, col, 65535) for col in range(416)]
        hits = self.check(
            digis_of((1, [(5, 5, 0), (6, 6, 0)])),
            digis_of((1, [*line[:128], (6, 0, 127)])),
            digis_of((1, [*line[:128], (5, 0, 128)])),
            digis_of((1, [*line, (6, 0, 1)])),
        )
        self.assertEqual(hits["charge"].tolist(), [0, 2**23 - 1, 2**23, 416 * 65535 + 1])
        self.assertEqual(hits["size_y"][-1], -1023)

    def test_a_charge_beyond_32_bits_saturates(self):
        pixels = [(n % 160, n // 160, 65535) for n in range(65540)]
        hits = self.process(REC_HITS, HITS, inputs([digis_of((1, pixels))]))[HITS]
        self.assertEqual((hits["charge"].tolist(), hits["size_x"].tolist()), ([2**31 - 1], [-1023]))

    def test_a_hit_on_the_beam_line_has_the_azimuth_of_the_x_axis(self):
        self.modules["rotation"][1], self.modules["centre"][1] = 0, BEAM_SPOT
        self.write("cpefast.bin", pixel.geometry_file(self.modules))
        hits = self.process(REC_HITS, HITS, inputs([digis_of((1, [(5, 5, 100)]))]))[HITS]
        self.assertEqual(
            (hits["r_global"].tolist(), hits["iphi"].tolist()), ([0], [azimuth(f32(1), f32(0))])
        )

    def test_what_the_geometry_or_the_table_lacks_makes_the_event_bad(self):
        digis = {"module_id": [7] * 3, "cluster_id": [0, 1, 1], "adc": 5000}
        table = {"module_id": [7], "n_clusters": 2}
        cases = [
            (digis, table, None),
            (digis | {"row": [0, 0, 160]}, table, "unknown_pixel"),
            (digis | {"col": [0, 0, 416]}, table, "unknown_pixel"),
            (digis | {"col": [0, 0, 512]}, table, "unknown_pixel"),
            (digis | {"module_id": [7, 7, 1856]}, table, "unknown_pixel"),
            (digis, {"module_id": [7, 3999], "n_clusters": [2, 0]}, "unknown_pixel"),
            (digis | {"module_id": [7, 7, 8]}, table, "inconsistent"),
            (digis | {"cluster_id": [0, 1, 2]}, table, "inconsistent"),
            (digis | {"cluster_id": [0, 1, NO_CLUSTER]}, table, "inconsistent"),
            (digis, table | {"n_clusters": 3}, "inconsistent"),
            (digis, table | {"n_clusters": 2**24}, "inconsistent"),
            (digis, table | {"module_id": [7, 7]}, "inconsistent"),
            (digis, {}, "inconsistent"),
            ({}, table, "inconsistent"),
            (digis, table, None),
        ]
        events, tables, problems = zip(*cases, strict=True)
        for size in (1, len(cases)):
            output = self.process(
                REC_HITS, HITS, inputs(events, tables), f"job.batch_events={size}"
            )
            self.assertEqual(output[HITS].counts(), [0 if name else 2 for name in problems])
            wanted = [[f"hits.{name}"] if name else [] for name in problems]
            self.assertEqual(list(map(list, output.problems)), wanted)


class Versions(HitsTest, VersionsTest):
    def test_all_give_the_same_bits(self):
        events = [random_event(self.random, n) for n in (0, 1, 15, 17, 127, 128, 140, 300, 1000)]
        events += [shuffled(self.random, events[-1]), digis_of((1, [(5, 5, 65535)] * 200))]
        self.compare(REC_HITS, HITS, inputs(events), timed=False)


class BadConditions(HitsTest):
    def setUp(self):
        super().setUp()
        self.prepare(REC_HITS, HITS, inputs([digis_of()]))

    def test_geometry_files(self):
        def changed(name, value):
            modules = self.modules.copy()
            modules[name][77] = value
            return pixel.geometry_file(modules)

        whole = pixel.geometry_file(self.modules)
        for content, phrase in [
            (b"", "truncated, or not a Phase-1 geometry: it has 0 bytes, but needs 211612"),
            (whole[:-1], "truncated, or not a Phase-1 geometry"),
            (pixel.geometry_file(self.modules, count=4000), "it has 4000 modules"),
            (pixel.geometry_file(self.modules, pitch=(0.01, 0)), "module 0: the pitch has 0"),
            (pixel.geometry_file(self.modules, thickness=(1, -1)), "module 1184: the thickness"),
            (changed("module_id", 78), "module 78 stands in the place of 77"),
            (changed("centre", np.inf), "module 77: the centre has inf"),
            (changed("rotation", 2), "module 77: the rotation has 2"),
            (changed("origin", 0), "module 77: the plane's distance from the origin has 0"),
            (changed("shift", np.nan), "module 77: the Lorentz shift has nan"),
            (changed("errors", -1), "module 77: the error of long clusters has -1"),
        ]:
            self.write("cpefast.bin", content)
            self.assert_fails(2, "cpefast.bin: ", phrase)

    def test_beam_spot_files(self):
        for content, phrase in [
            (bytes(12), "truncated, or not a beam spot: it has 12 bytes, but needs 44"),
            (pixel.beam_spot_file((0, np.nan, 0)), "the beam spot's y is nan"),
            (pixel.beam_spot_file((0, 0, 1e30)), "the beam spot's z is 1e+30"),
        ]:
            self.write("beamspot.bin", content)
            self.assert_fails(2, f"beamspot.bin: {phrase}")


class DataDirectory(HitsTest):
    def setUp(self):
        super().setUp()
        pixel.write_cabling(self)
        (self.folder / "cabling.bin").rename(self.folder / "cablingMap.bin")
        (self.folder / "feds.bin").rename(self.folder / "fedIds.bin")
        self.write("gain.bin", pixel.gain_file(pixel.random_codes(self.random)))
        self.write("raw.bin", pixel.raw_file(pixel.random_raw(self.random)[:6]))
        self.sections = section("source", "pixel.raw_file", "events", files="raw.bin")
        self.sections += section("conditions", "pixel.data_directory", "detector", directory=".")
        self.sections += "[job]\ninclude = pixel/hits.ini\n"

    def test_runs_to_hits(self):
        output = self.process(self.sections, f"{HITS}, pixel_digis")
        self.assertGreater(len(output[HITS]["charge"]), 50)
        self.assert_reference_hits(output[HITS], output["pixel_digis"])

    def test_a_missing_file_is_named(self):
        self.prepare(self.sections, HITS)
        (self.folder / "beamspot.bin").unlink()
        self.assert_fails(2, "beamspot.bin: No such file")

    def test_a_shard_does_not_resume_over_a_changed_file(self):
        self.prepare(self.sections, HITS)
        resume = ("run", "job.ini", "--shard", "0/1", "--resume")
        resume += ("--set", "job.part_seconds=0", "--set", "job.batch_events=1")
        self.hetreco(*resume)
        for pattern in ("part*", "checkpoint*"):
            for path in sorted(self.folder.glob(f"out.h5.shard0of1/{pattern}"))[2:]:
                path.unlink()
        self.write("gain.bin", pixel.gain_file(pixel.random_codes(self.random)))
        self.assertIn("gain.bin has changed", self.hetreco(*resume, status=2).stderr)

    def test_counts_are_checked(self):
        sections = self.sections.replace("hits.ini", "clusters.ini")
        output = self.process(sections, "pixel_digis, pixel_clusters")
        (self.folder / "out.h5").unlink()
        table = output["pixel_clusters"]
        columns = (
            table.counts(),
            output["pixel_digis"].counts(),
            map(sum, table.lists("n_clusters")),
        )
        counts = np.array(list(zip(*columns, strict=True)), "u4")

        check = section("output", "pixel.check_counts", "check", files="counts.bin")
        self.write("job.ini", sections + check)
        self.write("counts.bin", counts.tobytes())
        self.assertNotIn("warning", self.run_as_is().stderr)
        self.assertIn("only 4 of the 6 events", self.run_as_is("job.skip_events=2").stderr)
        refusal = self.hetreco("run", "job.ini", "--report=counts.bin", status=2).stderr
        self.assertIn("counts.bin", refusal)
        self.assert_fails(1, "from raw file 2", settings=["events.files=raw.bin,./raw.bin"])
        for kind, name in enumerate(("modules", "digis", "clusters")):
            wrong, right = counts.copy(), counts[4, kind]
            wrong[4, kind] += 1
            self.write("counts.bin", wrong.tobytes())
            self.assert_fails(1, f"event 1:1:5 has {right} {name}, but", f"says {right + 1}")
        self.write("counts.bin", counts[:5].tobytes())
        self.assert_fails(1, "counts.bin is too short: it has no counts for event 6")
        self.write("counts.bin", struct.pack("<I", 1934))
        self.assert_fails(2, "counts.bin: truncated, or not a file of counts")


def nearest_hits(truth, hits):
    """For each true hit, the row of the nearest hit on its module, or -1."""
    rows = np.full(len(truth["module_id"]), -1)
    true_places, places = (each["x_local"] + 1j * each["y_local"] for each in (truth, hits))
    for module_id in np.unique(hits["module_id"]):
        true, found = (np.flatnonzero(each["module_id"] == module_id) for each in (truth, hits))
        rows[true] = found[abs(true_places[true, None] - places[found]).argmin(axis=1)]
    return rows


class Physics(JobTest):
    def test_generated_positions_come_back(self):
        job = SOURCE / "examples/pixel.ini"
        output = self.run_job("events.events=1", "out.file=out.h5", job=job)
        truth, hits = output["pixel_truth"], output[HITS]
        rows = nearest_hits(truth, hits)
        axes = ("x_local", "y_local")
        microns = 1e4 * np.array([hits[axis][rows] - truth[axis] for axis in axes])
        is_found = (rows >= 0) & (abs(microns) < 150).all(axis=0)
        spreads = microns[:, is_found].std(axis=1)
        print(f"# {is_found.mean():.1%} are found, to {spreads.round(1)} microns in x and y")
        self.assertAlmostEqual(len(rows), 12000, delta=400)
        self.assertGreater(is_found.mean(), 0.95)
        np.testing.assert_array_less(spreads, [12, 25])

        # A wrong Lorentz shift, of 35 to 55 microns, would show in each layer's mean.
        layers = np.digitize(truth["module_id"], [96, 320, 672, 1184])
        for layer in range(5):
            means = microns[:, is_found & (layers == layer)].mean(axis=1)
            np.testing.assert_array_less(abs(means), 2)
        charges = hits["charge"][rows] / truth["charge"]
        self.assertAlmostEqual(np.median(charges[is_found]), 1, delta=0.02)

        for layer, radius in enumerate([2.9, 6.8, 10.9, 16]):
            chosen = rows[is_found & (layers == layer)]
            wanted = np.hypot(radius, hits["x_local"][chosen])
            np.testing.assert_allclose(hits["r_global"][chosen], wanted, rtol=1e-5)
        on_disks = hits["z_global"][hits["module_id"] >= 1184]
        self.assertEqual(set(on_disks), {-49, -39.5, -32, 32, 39.5, 49})
        angles = hits["iphi"] * np.pi / 2**15 - np.arctan2(hits["y_global"], hits["x_global"])
        self.assertLess(abs(np.exp(1j * angles) - 1).max(), 3e-4)
