import unittest

import numpy as np
from support import BACKEND, DATA, JobTest, clue, module
from support.events import product, read_events
from support.extremes import SIZES
from support.versions import REFERENCE, VersionsTest

MODULES = module("hgcal.clue") + module("hgcal.layer_clusters", "clusters")
KEEP = "clue_points, layer_clusters"
# The stand-ins for GPUs are slow.
MANY = 6000 if BACKEND else 300000


def line(count, step, energy):
    ids = np.arange(count)
    return {"det_id": ids, "x": step * ids, "energy": energy, "time_error": -1}


class ClueTest(JobTest):
    def cluster(self, events, *settings):
        return self.process(MODULES, KEEP, clue.as_products(events), *settings)

    def assert_like_clusters(self, got, wanted):
        for name in ("seed_det_id", "layer", "n_hits", "energy", "z"):
            np.testing.assert_array_equal(got[name], wanted[name], name)
        for name in ("x", "y"):
            np.testing.assert_allclose(got[name], wanted[name], 1e-6, 1e-5, err_msg=name)
        np.testing.assert_allclose(got["time"], wanted["time"], 0, 1e-6)
        np.testing.assert_allclose(got["time_error"], wanted["time_error"], 1e-6)


class Answers(ClueTest):
    def check_against_all_pairs(self, events, clue_keys=None, cluster_keys=None):
        clue_keys, cluster_keys = clue_keys or {}, cluster_keys or {}
        settings = [] if BACKEND else ["job.debug=true"]
        settings += [f"clue.{key}={value}" for key, value in clue_keys.items()]
        settings += [f"clusters.{key}={value}" for key, value in cluster_keys.items()]
        output = self.cluster(events, *settings)
        for index, hits in enumerate(clue.as_products(events)["clue_hits"].events()):
            points = clue.points_of(hits, **clue_keys)
            for name, got in output["clue_points"].event(index).items():
                self.assert_same_bits(got, points[name], f"{name} of event {index}")
            wanted = clue.clusters_of(hits, points, **cluster_keys)
            self.assert_like_clusters(output["layer_clusters"].event(index), wanted)
        return output

    def test_gives_the_answers_of_cmssw(self):
        hits = read_events(DATA / "clue_edges.in.h5")["clue_hits"]
        wanted = read_events(DATA / "clue_edges.expected.h5")
        output = self.check_against_all_pairs(hits.events())
        self.assert_same_product(output["clue_points"], wanted["clue_points"])
        self.assertEqual(output["layer_clusters"].counts(), wanted["layer_clusters"].counts())
        self.assert_like_clusters(output["layer_clusters"], wanted["layer_clusters"])
        self.assertFalse(any(output.problems))

    def test_finds_what_all_pairs_find(self):
        for in_order in (False, True):
            sizes = [0, 1, 2, 15, 16, 17, 33, 300, 900]
            events = [clue.random_hits(self.random, n, in_order=in_order) for n in sizes]
            output = self.check_against_all_pairs(events)
            points, clusters = output["clue_points"], output["layer_clusters"]
            self.assertTrue(0.05 < np.mean(points["is_seed"]) < 0.5)
            self.assertTrue(0.01 < np.mean(points["cluster_index"] < 0) < 0.5)
            self.assertTrue(0.1 < np.mean(clusters["time"] > -99) < 0.9)

    def test_finds_what_all_pairs_find_with_other_keys(self):
        for pitch, clue_keys, cluster_keys in [
            (0.5, {"dc": 1, "outlier_factor": 1, "kappa": 0}, {"min_hits_time": 1}),
            (2.5, {"dc": 5, "outlier_factor": 3}, {"position_delta_rho2": 25, "time_window": 0.07}),
            (30, {"dc": 70, "kappa": 20}, {"position_delta_rho2": 1e4, "threshold_w0": 1}),
            (9, {"dc": 1000, "outlier_factor": 1000}, {"time_window": 0, "threshold_w0": 0}),
            (0.0005, {"dc": 0.001, "outlier_factor": 2.5}, {"position_delta_rho2": 0}),
        ]:
            with self.subTest(**clue_keys):
                events = [clue.random_hits(self.random, n, pitch) for n in (40, 400)]
                self.check_against_all_pairs(events, clue_keys, cluster_keys)

    def test_hits_and_times_that_cannot_be_used_are_counted_and_left_out(self):
        events = [clue.with_odd_values(self.random, clue.random_hits(self.random, 500))] * 2
        output = self.check_against_all_pairs(events)
        hits = clue.as_products(events)["clue_hits"].event(0)
        is_member = output["clue_points"].event(0)["cluster_index"] >= 0
        wanted = {
            "clue.unusable_hit": np.sum(~clue.usable(hits)),
            "clusters.unusable_time": np.sum(
                is_member & ~(hits["time_error"] < 0) & ~clue.has_time(hits)
            ),
        }
        self.assertEqual(output.problems, [wanted] * 2)

    def test_a_layer_may_have_no_usable_hit(self):
        hits = {**line(3, 0, [1, np.nan, 1]), "layer": [0, 1, 2]}
        output = self.check_against_all_pairs([hits, line(1, 0, -1)])
        self.assertEqual(output["clue_points"].lists("cluster_index"), [[0, -1, 1], [-1]])

    def test_the_order_of_rows_does_not_matter(self):
        hits, rows = clue.random_hits(self.random, 600, in_order=True), self.random.permutation(600)
        output = self.cluster([hits, {name: values[rows] for name, values in hits.items()}])
        self.assert_same_product(*(output["layer_clusters"].part(e, e + 1) for e in (0, 1)))


class Limits(ClueTest):
    def test_a_crowd_at_one_point_is_refused_and_the_job_goes_on(self):
        crowd, limit = (3000, ["clue.reject_above_pairs=1e6"]) if BACKEND else (1000000, [])
        events = [line(3, 0, 1), line(crowd, 0, 1), line(2, 9, 1)]
        output = self.cluster(events, "job.batch_events=3", *limit)
        self.assertEqual(output["clue_points"].counts(), [3, 0, 2])
        self.assertEqual(output["layer_clusters"].lists("n_hits"), [[3], [], [1, 1]])
        self.assertEqual(output.problems, [{}, {"clue.too_crowded": 1}, {}])

    def test_one_chain_through_a_whole_layer(self):
        """Each hit links to the next, so following every chain to its end would take minutes."""
        steps, side = np.arange(MANY), 550
        row, along = np.divmod(steps, side + 2)
        x = np.where(row % 2, side - 1 - np.minimum(along, side - 1), np.minimum(along, side - 1))
        y = 3 * row + np.maximum(along - side + 1, 0)
        snake = {**line(MANY, 0, steps + 1), "x": x / 2 - 140, "y": y / 4 - 280, "time_error": 1}
        snake.update(time=self.random.normal(5, 0.1, MANY), sigma_noise=MANY / 9)
        output = self.cluster([snake], "clue.dc=0.2", "clue.outlier_factor=2.6")
        self.assertEqual(output["clue_points"]["nearest_higher"].tolist(), [*steps[1:], -1])
        self.assertEqual(output["layer_clusters"]["n_hits"].tolist(), [MANY])
        self.assertAlmostEqual(output["layer_clusters"]["time"][0], 5, delta=0.01)


class Doors(ClueTest):
    def test_repeated_ids_are_refused(self):
        events = [[1, 2, 3], [1, 2, 2], [2**24, 2**16, 2**8, 1, 0], [2**31, 5, 7, 2**31]]
        output = self.cluster([{"det_id": ids, "time_error": -1} for ids in events])
        self.assertEqual(output["clue_points"].counts(), [3, 0, 5, 0])
        self.assertEqual(output.problems, [{}, {"events.invalid_clue_hits": 1}] * 2)

    def from_points(self, hits, points):
        products = {**clue.as_products(hits), "clue_points": product("hgcal.clue_points", points)}
        return self.process(module("hgcal.layer_clusters", "clusters"), "layer_clusters", products)

    def test_points_that_make_no_sense_are_refused(self):
        good = {"is_seed": [1, 0, 2], "cluster_index": [1, -1, 0], "nearest_higher": [-1, 2, 0]}
        changes = [{"cluster_index": indices} for indices in ([0, 2, 1], [0, -2, 1], [0, 1, 0])]
        changes += [{"cluster_index": [-1, 0, 1]}, {"nearest_higher": 3}, {"nearest_higher": -2}]
        output = self.from_points([line(3, 1, 1)] * 7, [good, *({**good, **c} for c in changes)])
        self.assertEqual(output["layer_clusters"].lists("seed_det_id"), [[2, 0], *[[]] * 6])
        self.assertEqual(output.problems, [{}, *[{"events.invalid_clue_points": 1}] * 6])

    def test_points_of_other_hits(self):
        hits = [line(2, 1, [1, np.nan]), line(2, 1, [np.nan, 1]), line(3, 1, 1)]
        output = self.from_points(hits, [{"is_seed": [1, 0]}] * 3)
        self.assertEqual(output["layer_clusters"].lists("n_hits"), [[1], [], []])
        unusable = {"clusters.unusable_hit": 1}
        wanted = [unusable, {**unusable, "clusters.no_seed": 1}, {"clusters.wrong_row_count": 1}]
        self.assertEqual(output.problems, wanted)


class Versions(VersionsTest):
    def test_random_and_odd_hits(self):
        events = [clue.random_hits(self.random, n, in_order=n > 128) for n in SIZES]
        events[3::2] = [clue.with_odd_values(self.random, hits) for hits in events[3::2]]
        self.compare(MODULES, KEEP, clue.as_products(events), timed=False)

    def test_a_search_over_many_tiles(self):
        events = [clue.random_hits(self.random, 500, pitch) for pitch in (1, 4, 20)]
        self.compare(MODULES, KEEP, clue.as_products(events), ["clue.dc=8"], timed=False)

    @unittest.skipIf(BACKEND, "only a CPU keeps lists")
    def test_more_candidates_than_a_cpu_keeps(self):
        events = [{**clue.random_hits(self.random, 1700, 1), "layer": 0}]
        wanted = self.process(MODULES, KEEP, clue.as_products(events), "clue.dc=600", *REFERENCE)
        self.assert_same_events(self.run_job("clue.dc=600", "job.debug=true"), wanted)

    def test_all_give_up_on_the_same_events(self):
        """With 9 tiles to search, 900 pairs allow 100 within tiles, or 30 hits anywhere."""

        def tiles(*counts):
            layers = np.repeat(np.arange(len(counts)), counts)
            return {**line(len(layers), 0, 1), "layer": layers}

        spoilt = {**tiles(*[2] * 24, 3), "energy": [1] * 50 + [-1]}
        events = [tiles(*[2] * 25), tiles(*[2] * 25, 1), tiles(30), tiles(31), spoilt]
        settings = ["clue.reject_above_pairs=900"]
        self.compare(MODULES, KEEP, clue.as_products(events), settings, timed=False)
        self.assertEqual(self.run_job(*settings)["clue_points"].counts(), [50, 0, 30, 0, 51])
