"""The physics of lst.generator, and what the chain finds of it, in the built-in tracker."""

from collections import Counter

import numpy as np
from support import JobTest, section
from support.lst_geometry import BUILT_IN, CONDITIONS, SUPERBINS, Tracker

CHAIN = "[job]\ninclude = lst/tracking.ini\n"
MADE = "lst_hits, lst_seeds, lst_particles, lst_hit_truth, lst_pixel_hit_truth"
CM_PER_GEV = 1 / (2.99792458e-3 * 3.8)


def wrapped(angle):
    return (angle + np.pi) % (2 * np.pi) - np.pi


def rows_of(columns, rows):
    return {name: values[rows] for name, values in columns.items()}


def offsets_from_helix(p, x, y, z):
    """Outwards from the circle, and in z. A positive particle has the centre on its right."""
    radius = p["pt"].astype(float) * CM_PER_GEV
    centre = (
        p["vx"] + 1j * p["vy"] - 1j * p["charge"] * radius * np.exp(1j * p["phi"].astype(float))
    )
    spoke = x + 1j * y - centre
    turn = -p["charge"] * np.angle(spoke / (p["vx"] + 1j * p["vy"] - centre))
    return np.abs(spoke) - radius, z - p["vz"] - turn * radius * np.sinh(p["eta"])


def is_within_reach(p):
    """Prompt, and still within the built-in tracker at the fifth layer of the barrel."""
    lag = np.arcsin(np.minimum(86 / (2 * CM_PER_GEV * p["pt"]), 1))
    ends = np.abs(wrapped(np.array([p["phi"], p["phi"] - p["charge"] * lag]) - np.pi))
    is_inside = ends.max(axis=0) < 0.2 * np.pi
    return is_inside & (p["origin"] == 0) & (p["pt"] > 0.9) & (np.abs(p["eta"]) < 2.4)


class Generated(JobTest):
    def generate(self, keep=MADE, **keys):
        source = section("source", "lst.generator", "events", **({"events": 1} | keys))
        output = self.process(CHAIN + source + BUILT_IN, f"{keep}, {CONDITIONS}")
        self.tracker = Tracker(self.folder / "out.h5")
        return output


class Hits(Generated):
    def setUp(self):
        super().setUp()
        output = self.generate(pileup=400, jet_pt=1000)
        self.hits, self.particles = output["lst_hits"], output["lst_particles"].columns
        self.owners = output["lst_hit_truth"]["particle"]
        self.modules = self.tracker.module_of(self.hits["det_id"])
        self.points = np.stack([self.hits[axis] for axis in "xyz"], axis=1).astype(float)

    def test_lie_at_the_centres_of_cells_one_to_a_cell(self):
        g = rows_of(self.tracker.columns, self.modules)
        is_ps, is_lower = self.tracker.is_ps[self.modules], self.hits["det_id"] == g["det_id"]
        self.assertTrue((is_lower | (self.hits["det_id"] == g["det_id"] ^ 3)).all())
        offset = self.points - np.where(is_lower[:, None], g["lower_centre"], g["upper_centre"])
        normal = (g["upper_centre"] - g["lower_centre"]) / g["gap"][:, None]
        across = np.pad(g["across"], [(0, 0), (0, 1)])
        self.assertLess(np.abs((offset * normal).sum(axis=1)).max(), 1e-3)

        has_pixels = is_ps & (is_lower != g["is_lower_strip"])
        length = np.select([has_pixels, is_ps], [0.1467, 2.3472], 5.025)
        cells = [self.hits["det_id"]]
        for axis, size, count in [
            (across, np.where(is_ps, 0.01, 0.009), np.where(is_ps, 960, 1016)),
            (np.cross(normal, across), length, np.where(has_pixels, 32, 2)),
        ]:
            cell = (offset * axis).sum(axis=1) / size + (count - 1) / 2
            self.assertLess(np.abs(cell - cell.round()).max(), 0.05)
            self.assertTrue(((cell > -0.5) & (cell < count - 0.5)).all())
            cells.append(cell.round())
        self.assertEqual(len(np.unique(np.transpose(cells), axis=0)), len(self.points))
        self.assertTrue((np.diff(self.hits["det_id"].astype(int)) >= 0).all())
        self.assertEqual(set(g["layer"]), set(range(1, 17)))
        self.assertTrue(0.1 < np.mean(self.owners >= 0) < 0.9)

    def test_follow_the_helices_of_their_particles_but_for_scattering(self):
        g = rows_of(self.tracker.columns, self.modules)
        is_pixel = (self.hits["det_id"] == g["det_id"]) != g["is_lower_strip"]
        p = rows_of(self.particles, self.owners)
        outwards, along = offsets_from_helix(p, *self.points.T)
        is_flat = (self.owners >= 0) & (g["layer"] <= 3) & (g["drdz"] == 0) & is_pixel
        is_hard, is_soft = p["pt"] > 20, (p["pt"] > 0.8) & (p["pt"] < 1.2)
        self.assertLess(
            np.abs(outwards[(self.owners >= 0) & is_hard & (g["layer"] <= 6)]).max(), 0.2
        )
        self.assertTrue(0.03 < outwards[is_flat & is_soft].std() < 0.25)
        self.assertLess(np.abs(along[is_flat & (p["pt"] > 2)]).max(), 0.5)
        for origin in range(4):
            chosen = (self.owners >= 0) & (p["origin"] == origin) & (p["pt"] > 0.5)
            self.assertLess(np.median(np.abs(outwards[chosen])), 0.3, origin)

    def test_leave_no_gaps_and_are_linked(self):
        """Particles that interact end early, but none should miss a layer on its way."""
        layers, pairs, linked, missed = self.tracker["layer"], 0, 0, 0
        chosen = np.flatnonzero(is_within_reach(self.particles))
        for particle in chosen:
            modules = set(self.modules[self.owners == particle].tolist())
            depth = {m: layers[m] - 5 if layers[m] > 11 else layers[m] for m in modules}
            barrel = {int(each) for each in depth.values() if each <= 6}
            missed += len(barrel) < max(barrel, default=0)
            for inner in modules:
                beyond = {m for m in modules if depth[m] == depth[inner] + 1 and depth[inner] != 6}
                pairs += len(beyond)
                linked += len(beyond & set(self.tracker.links(inner)))
        self.assertGreater(pairs, 1000)
        self.assertGreater(linked / pairs, 0.99)
        self.assertLess(missed / len(chosen), 0.05)


class Seeds(Generated):
    def setUp(self):
        super().setUp()
        self.output = self.generate(pileup=400)
        owners = self.output["lst_pixel_hit_truth"]["particle"][self.output["lst_seeds"]["hits"]]
        is_pure = (owners == owners[:, :1]).all(axis=1)
        self.assertTrue(0.7 < is_pure.mean() < 0.95)
        self.owners = owners[is_pure, 0]
        self.seeds = rows_of(self.output["lst_seeds"].columns, is_pure)
        self.truth = rows_of(self.output["lst_particles"].columns, self.owners)
        self.pt = np.hypot(self.seeds["px"], self.seeds["py"])
        self.phi = np.arctan2(self.seeds["py"], self.seeds["px"])
        self.eta = np.arcsinh(self.seeds["pz"] / self.pt)

    def test_measure_their_particles_within_their_errors(self):
        s, p = self.seeds, self.truth
        chosen = (p["origin"] == 0) & (p["pt"] > 0.8)
        self.assertEqual(s["charge"].tolist(), p["charge"].tolist())
        for pull in (self.pt - p["pt"]) / s["pt_err"], (self.eta - p["eta"]) / s["eta_err"]:
            self.assertLess(abs(pull[chosen].mean()), 0.2)
            self.assertTrue(0.6 < pull[chosen].std() < 1.6, pull[chosen].std())
        self.assertLess(np.median(np.abs(wrapped(self.phi - p["phi"]))[chosen]), 0.005)
        self.assertLess(np.median(np.abs(s["dz"] - p["vz"])[chosen]), 0.1)

    def test_signs_of_charge_and_dxy(self):
        s, p = self.seeds, self.truth
        last, heading = s["last_x"] + 1j * s["last_y"], s["last_px"] + 1j * s["last_py"]
        is_prompt = p["origin"] == 0
        turn = np.angle(heading / last)
        self.assertGreater(np.mean((np.sign(turn) == -s["charge"])[is_prompt]), 0.99)

        nearest = -s["dxy"] * np.sin(self.phi), s["dxy"] * np.cos(self.phi), s["dz"]
        is_displaced = np.abs(s["dxy"]) > 0.3
        self.assertGreater(is_displaced.sum(), 50)
        for point in nearest, (s["last_x"], s["last_y"], s["last_z"]):
            outwards, _ = offsets_from_helix(p, *point)
            self.assertLess(np.median(np.abs(outwards[is_displaced])), 0.06)

    def test_are_triplets_and_quads_that_overlap(self):
        hits, n_hits = self.seeds["hits"], self.seeds["n_hits"]
        self.assertEqual(set(n_hits), {3, 4})
        self.assertEqual([len(set(row)) for row in hits.tolist()], n_hits.tolist())
        self.assertTrue((hits[n_hits == 3, 3] == hits[n_hits == 3, 2]).all())
        self.assertGreater(len(hits), 2 * len(set(self.owners)))

    def test_the_pixel_map_has_the_modules_that_their_particles_cross(self):
        s, modules = self.seeds, self.tracker.module_of(self.output["lst_hits"]["det_id"])
        is_mapped = np.isin(self.tracker["layer"][modules], [1, 2, 7, 8])
        owners = self.output["lst_hit_truth"]["particle"][is_mapped]
        bins = (self.eta + 2.6) / 0.208, (self.phi + np.pi) * 36 / np.pi, (s["dz"] + 30) / 2.4
        kind = np.select([self.pt >= 2, s["charge"] > 0], [0, 1], 2)
        rows = kind * SUPERBINS + np.dot([1800, 25, 1], np.array(bins).astype(int))
        crossed = listed = found = 0
        for seed in np.flatnonzero(is_within_reach(self.truth)):
            wanted = set(modules[is_mapped][owners == self.owners[seed]].tolist())
            targets = set(self.tracker.targets(rows[seed]))
            crossed, listed = crossed + len(wanted), listed + len(targets)
            found += len(wanted & targets)
        self.assertGreater(crossed, 1000)
        self.assertGreater(found / crossed, 0.99)
        self.assertLess(listed / crossed, 10)


class Collisions(Generated):
    def test_each_has_one_vertex(self):
        p = self.generate(pileup=300)["lst_particles"]
        is_prompt = p["origin"] == 0
        vertices = dict(zip(p["collision"][is_prompt], p["vz"][is_prompt], strict=True))
        self.assertEqual(len(set(p["vz"][is_prompt])), len(vertices))
        self.assertTrue(280 < len(vertices) <= 301)
        self.assertAlmostEqual(np.std(list(vertices.values())), 4, delta=0.5)
        radius = np.hypot(p["vx"], p["vy"])
        self.assertLess(radius[is_prompt].max(), 0.01)
        self.assertGreater(np.median(radius[~is_prompt]), 5)

    def test_a_harder_jet_is_narrower_and_has_more_particles(self):
        counts, widths = [], []
        for jet_pt in (200, 1500):
            output = self.generate(events=10, pileup=0, jets=1, jet_pt=jet_pt)
            for p in output["lst_particles"].events():
                prompt = rows_of(p, p["origin"] == 0)
                self.assertAlmostEqual(prompt["pt"].sum(), 0.65 * jet_pt, delta=30)
                core = rows_of(prompt, prompt["pt"] > jet_pt / 100)
                counts.append(len(prompt["pt"]))
                widths.append(
                    np.hypot(core["eta"].std(), wrapped(core["phi"] - core["phi"][0]).std())
                )
        self.assertGreater(np.mean(counts[10:]), 1.5 * np.mean(counts[:10]))
        self.assertLess(np.median(widths[10:]), min(0.06, np.median(widths[:10]) / 2))


class Tracking(Generated):
    def test_the_chain_finds_the_particles_with_every_type_of_candidate(self):
        output = self.generate(f"{MADE}, lst_tc", events=20, pileup=60)
        wanted, found, sequences = 0, 0, set()
        for event in range(20):
            hits, _, particles, truth, pixel_truth = (
                output[k].event(event) for k in MADE.split(", ")
            )
            layers, tc = (
                self.tracker["layer"][self.tracker.module_of(hits["det_id"])],
                output["lst_tc"].event(event),
            )
            matched = set()
            for row in np.flatnonzero(tc["n_hits"]):
                outer = tc["hits"][row, : tc["n_hits"][row]]
                inner = tc["pixel_hits"][row, : tc["n_pixel_hits"][row]]
                owners = [*truth["particle"][outer], *pixel_truth["particle"][inner]]
                ((owner, count),) = Counter(owners).most_common(1)
                if count > 0.75 * len(owners):
                    matched.add(owner)
                    sequences.add(tuple(layers[outer[::2]]))
            selected = set(np.flatnonzero(is_within_reach(particles)))
            wanted, found = wanted + len(selected), found + len(selected & matched)
        print(f"# {found} of {wanted} found in the outer tracker, in {len(sequences)} sequences")
        self.assertGreater(wanted, 500)
        self.assertGreater(found / wanted, 0.85)
        self.assertEqual(set(output["lst_tc"]["type"]), {4, 5, 7, 8})
        self.assertGreater(len(sequences), 25)
        self.assertEqual(output.problems, [{}] * 20)

    def test_a_hard_jet_gives_many_quintuplets_for_each_particle(self):
        output = self.generate(
            "lst_t5_unmarked, lst_particles", events=3, pileup=0, jets=1, jet_pt=1000
        )
        self.assertGreater(
            len(output["lst_t5_unmarked"]["eta"]), 20 * len(output["lst_particles"]["pt"])
        )
