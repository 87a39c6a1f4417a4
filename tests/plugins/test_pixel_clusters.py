"""Clustering and the charge cut."""

from collections import Counter, defaultdict

import numpy as np
from support import DATA, JobTest, module, pixel
from support.events import product, read_events
from support.pixel import INVALID, NO_CLUSTER

KEEP = "pixel_digis_clustered, pixel_clusters_uncut, pixel_digis, pixel_clusters"


def flood_fill(event, remove_duplicates):
    """Each digi's cluster id, and each module's (id, first digi, clusters)."""
    pixels = list(zip(*(event[name].tolist() for name in ("module_id", "row", "col")), strict=True))
    copies = Counter(pixels)
    unvisited = {p for p in pixels if p[0] != INVALID and not (remove_duplicates and copies[p] > 1)}
    cluster_of, first_digi, clusters = {}, {}, Counter()
    for index, start in enumerate(pixels):
        if start not in unvisited:
            continue
        first_digi.setdefault(start[0], index)
        frontier = [start]
        while frontier:
            m, row, col = frontier.pop()
            around = {(m, row + r, col + c) for r in (-1, 0, 1) for c in (-1, 0, 1)} & unvisited
            unvisited -= around
            cluster_of |= dict.fromkeys(around, clusters[m])
            frontier += around
        clusters[start[0]] += 1
    modules = [(m, first, clusters[m]) for m, first in first_digi.items()]
    return [cluster_of.get(p, NO_CLUSTER) for p in pixels], modules


def cut(event):
    """Each digi's cluster id after the default cut."""
    keys = list(zip(event["module_id"].tolist(), event["cluster_id"].tolist(), strict=True))
    charges, new_ids, survivors = defaultdict(int), {}, Counter()
    for key, adc in zip(keys, event["adc"].tolist(), strict=True):
        charges[key] += adc
    for m, cluster in sorted(charges):
        if m == INVALID:
            new_ids[m, cluster] = cluster
        elif charges[m, cluster] > (2000 if m < 96 else 4000):
            new_ids[m, cluster] = survivors[m]
            survivors[m] += 1
    return [new_ids.get(key, INVALID) for key in keys]


def lattice(module_id, count, step):
    places = np.arange(count)
    per_column = 160 // step
    return np.stack(
        [np.full(count, module_id), places % per_column * step, places // per_column * step]
    )


def event_of(*parts, adc=5000):
    module_id, row, col = np.concatenate(parts, axis=1)
    return {"module_id": module_id, "row": row, "col": col, "adc": adc, "raw_id": 7}


class Clusters(JobTest):
    def chain(self, events, *settings):
        digis = product("pixel.digis", events) if isinstance(events, list) else events
        sections = module("pixel.cluster") + module("pixel.charge_cut", "cut")
        return self.process(sections, KEEP, {"pixel_digis_calibrated": digis}, *settings)

    def test_match_a_flood_fill_in_any_order(self):
        for order in ("sorted", "by column", "shuffled", "interleaved"):
            for removes in (False, True):
                digis = pixel.random_digis(self.random, order)
                output = self.chain(digis, f"cluster.remove_duplicates={removes}")
                for index, event in enumerate(digis.events()):
                    ids, modules = flood_fill(event, removes)
                    clustered = output["pixel_digis_clustered"].event(index)
                    table = output["pixel_clusters_uncut"].event(index)
                    columns = (table[name] for name in ("module_id", "first_digi", "n_clusters"))
                    self.assertEqual(clustered["cluster_id"].tolist(), ids, (order, removes, index))
                    self.assertEqual(list(zip(*columns, strict=True)), modules)
                    after = output["pixel_digis"].event(index)
                    self.assertEqual(after["cluster_id"].tolist(), cut(clustered))

    def test_many_modules_use_up_the_stamps_of_the_grid(self):
        event = event_of(*(pixel.module_digis(self.random, m, 100, 20) for m in range(1500)))
        ids, _ = flood_fill(event, remove_duplicates=False)
        self.assertEqual(self.chain([event])["pixel_digis_clustered"]["cluster_id"].tolist(), ids)

    def test_neighbours_with_many_invalid_digis_between(self):
        for gap in (3, 4, 130, 250, 251, 252, 300):
            between = lattice(INVALID, gap, 1)
            digis = np.array([[5, 5, 5, 6], [7, 9, 8, 8], [3, 3, 4, 4]])
            event = event_of(between, digis[:, :2], between, digis[:, 2:], between)
            ids, _ = flood_fill(event, remove_duplicates=False)
            self.assertEqual(
                self.chain([event])["pixel_digis_clustered"].lists("cluster_id"), [ids]
            )

    def test_long_clusters_and_distant_neighbours_at_each_place_in_a_vector(self):
        """A line is one chain of neighbours. In a comb, each is a whole column back."""
        line = np.stack([np.full(50, 5), np.arange(50), np.arange(50) + 9])
        combs = [
            np.stack([np.full(2 * n, 5), np.tile(2 * np.arange(n), 2), np.repeat([9, 10], n)])
            for n in (15, 16, 17, 31, 32, 33)
        ]
        events = [event_of(lattice(5, n, 2), each) for each in (line, *combs) for n in range(17)]
        output = self.chain(events, "job.batch_events=1")["pixel_digis_clustered"]
        wanted = [flood_fill(event, remove_duplicates=False)[0] for event in events]
        self.assertEqual(output.lists("cluster_id"), wanted)

    def test_rows_that_differ_by_about_a_byte_do_not_touch(self):
        events = [event_of(np.array([[5, 5], [0, row], [3, 3]])) for row in range(250, 259)]
        settings = "cluster.topology=phase2", "cut.topology=phase2", "job.batch_events=1"
        output = self.chain(events, *settings)
        self.assertEqual(output["pixel_digis"].lists("cluster_id"), [[0, 1]] * len(events))

    def test_an_empty_event_after_a_full_one(self):
        full = event_of(lattice(5, 1000, 2))
        output = self.chain([{}, full, {}, full], "job.batch_events=1", "job.threads=1")
        self.assertEqual(output["pixel_digis"].counts(), [0, 1000, 0, 1000])
        self.assertEqual(output["pixel_clusters"].lists("n_clusters"), [[], [1000], [], [1000]])

    def test_too_many_clusters_are_recorded_or_kept(self):
        events = [event_of(lattice(5, 1049, 2), lattice(6, 3, 2))]
        output = self.chain(events)
        self.assertEqual(output["pixel_clusters"]["n_clusters"].tolist(), [1024, 3])
        ids = [*range(1024), *[INVALID] * 25, 0, 1, 2]
        self.assertEqual(output["pixel_digis"]["cluster_id"].tolist(), ids)
        self.assertEqual(output.problems, [{"cut.too_many_clusters": 25}])
        for setting in ("cut.max_clusters_per_module=0", "cut.topology=hion"):
            output = self.chain(events, setting)
            self.assertEqual(output["pixel_clusters"]["n_clusters"].tolist(), [1049, 3])
            self.assertEqual(output.problems, [{}])

    def test_any_number_of_pixels_in_a_module(self):
        for count in (6576, 160 * 416):
            output = self.chain([event_of(lattice(5, count, 1), lattice(6, 2, 2), adc=65535)])
            self.assertEqual(output["pixel_digis"]["cluster_id"].tolist(), [0] * count + [0, 1])

    def test_the_same_pixel_twice_in_either_order(self):
        twice = np.array([[200, 200], [3, 3], [4, 4]])
        events = [event_of(twice, adc=charges) for charges in ([22019, 100], [100, 22019])]
        self.assertEqual(self.chain(events)["pixel_digis"].lists("cluster_id"), [[0, 0]] * 2)
        output = self.chain(events, "cluster.remove_duplicates=true")
        self.assertEqual(output["pixel_digis"].lists("module_id"), [[INVALID] * 2] * 2)
        self.assertEqual(output["pixel_digis"].lists("raw_id"), [[0, 0]] * 2)
        self.assertEqual(output["pixel_clusters"].counts(), [0, 0])
        self.assertEqual(output.problems, [{"cluster.duplicate_digi": 2}] * 2)

    def test_charge_exactly_at_the_threshold(self):
        charges = [1999, 2000, 2001, 3999, 4000, 4001] + [0] * 64
        events = [
            event_of(lattice(95, 3, 2), lattice(96, 3, 2), lattice(INVALID, 64, 1), adc=charges)
        ]
        ids = self.chain(events)["pixel_digis"]["cluster_id"][:6].tolist()
        self.assertEqual(ids, [INVALID, INVALID, 0] * 2)
        ids = self.chain(events, "cut.threshold_inclusive=true")["pixel_digis"]["cluster_id"]
        self.assertEqual(ids[:6].tolist(), [INVALID, 0, 1] * 2)

    def test_a_threshold_above_the_charge_of_any_one_digi(self):
        events = [event_of(lattice(5, 3, 2), lattice(6, 2, 1), lattice(INVALID, 64, 1), adc=65535)]
        output = self.chain(events, "cut.threshold_layer1=70000")
        self.assertEqual(output["pixel_clusters"]["n_clusters"].tolist(), [0, 1])

    def test_phase2_has_more_and_larger_modules(self):
        events = [event_of(np.array([[3999, 3999, 215], [1353, 1352, 0], [999, 998, 0]]), adc=3000)]
        self.assertEqual(self.chain(events).problems, [{"cluster.unknown_pixel": 2}])
        output = self.chain(events, "cluster.topology=phase2", "cut.topology=phase2")
        self.assertEqual(output["pixel_digis"]["cluster_id"].tolist(), [0, 0, INVALID])


class ChargeCut(JobTest):
    def test_gives_the_answers_of_cmssw(self):
        products = read_events(DATA / "pixel_cut_phase1.in.h5").products
        expected = read_events(DATA / "pixel_cut_phase1.expected.h5")
        for suffix in ("", "_inclusive"):
            section = module("pixel.charge_cut", threshold_inclusive=bool(suffix))
            keep = "pixel_digis, pixel_clusters"
            output = self.process(section, keep, products, "job.batch_events=1")
            for label in ("pixel_digis", "pixel_clusters"):
                self.assert_same_product(output[label], expected[label + suffix], label)

    def test_digis_and_clusters_that_disagree_make_the_event_bad(self):
        digis = {"module_id": [7] * 40, "cluster_id": [0] * 39 + [1], "adc": 5000}
        table = {"module_id": [7], "n_clusters": 2}
        cases = [
            (digis, table),
            (digis, table | {"n_clusters": 1}),
            (digis, table | {"n_clusters": 41}),
            (digis | {"cluster_id": [0, 1] + [NO_CLUSTER] * 38}, table),
            (digis | {"module_id": [7] * 20 + [8] + [7] * 19}, table),
            (digis | {"cluster_id": [0] * 20 + [99] + [1] * 19}, table),
            (digis | {"cluster_id": [0] * 3 + [99] + [1] * 36}, table),
            (digis, {}),
            (digis, table | {"module_id": [7, 7], "first_digi": [0, 40]}),
            (digis | {"module_id": [1856] * 40}, table | {"module_id": [1856]}),
            (digis, table | {"n_clusters": 2**32 - 1}),
            (digis, table | {"first_digi": 2**32 - 1}),
        ]
        padding = {"module_id": [INVALID] * 64}
        products = {
            "pixel_digis_clustered": product(
                "pixel.digis", [e for d, _ in cases for e in (d, padding)]
            ),
            "pixel_clusters_uncut": product(
                "pixel.module_clusters", [e for _, t in cases for e in (t, {})]
            ),
        }
        section = module("pixel.charge_cut", "cut")
        output = self.process(section, "pixel_digis", products, "job.batch_events=2")
        self.assertEqual(output["pixel_digis"].counts()[::2], [40] + [0] * 10 + [40])
        names = [list(problems) for problems in output.problems[2:22:2]]
        self.assertEqual(
            names, [["cut.inconsistent"]] * 9 + [["events.invalid_pixel_clusters_uncut"]]
        )
