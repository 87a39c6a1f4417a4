"""The matching of LST's candidates to truth, and the report of the rates. All is synthetic."""

from collections import Counter

import numpy as np
from support import JobTest, module, options, section
from support.events import product, read_events

NO_HIT = 0xFFFFFFFF
SELECTED, FOUND, CANDIDATES, FAKES, DUPLICATES = range(5)
KEEP = "lst_*_matches, lst_rates*"
REPORT = section("output", "lst.report", "rates", file="rates.txt", keep="lst_rates*")
TYPES = {
    "tc": "lst.tc",
    "particles": "lst.particles",
    "hits": "lst.hits",
    "hit_truth": "lst.truth_labels",
    "pixel_hit_truth": "lst.truth_labels",
    "hit_links": "lst.truth_links",
    "pixel_hit_links": "lst.truth_links",
}
OURS = {
    "min_pt": 0.9,
    "max_eta": 2.4,
    "origins": (0, 1),
    "hard_scatter_only": False,
    "charged_only": False,
    "cut_candidates": False,
    "match_fraction": 0.75,
    "use_links": False,
}
UPSTREAM = OURS | {"max_eta": 4.5, "origins": (0, 1, 2, 3)}
UPSTREAM |= {"hard_scatter_only": True, "charged_only": True, "cut_candidates": True}


def columns(rows):
    return {name: [row[name] for row in rows] for name in rows[0]} if rows else {}


def particle(**changes):
    plain = dict.fromkeys(("eta", "phi", "vx", "vy", "vz", "collision", "origin"), 0)
    return plain | {"pt": 2, "charge": 1} | changes


def candidate(hits=(), pixel_hits=(), **changes):
    row = {"n_hits": len(hits), "hits": [*hits, *[NO_HIT] * 10][:10]}
    row |= {"n_pixel_hits": len(pixel_hits), "pixel_hits": [*pixel_hits, *[NO_HIT] * 4][:4]}
    return row | {"pt": 2, "eta": 0} | changes


def event(tc=(), particles=(), outer=(), pixel=(), links=(), pixel_links=()):
    return {
        "tc": columns(tc),
        "particles": columns(particles),
        "hits": {"det_id": [0] * len(outer)},
        "hit_truth": {"particle": list(outer)},
        "pixel_hit_truth": {"particle": list(pixel)},
        "hit_links": columns([{"hit": hit, "particle": owner} for hit, owner in links]),
        "pixel_hit_links": columns([{"hit": hit, "particle": owner} for hit, owner in pixel_links]),
    }


def owned_by(outer, pixel=(), **links):
    """One candidate, whose hits have these labels; and three particles."""
    tc = candidate(range(len(outer)), range(len(pixel)))
    return event([tc], [particle()] * 3, outer, pixel, **links)


def products_of(events):
    return {f"lst_{name}": product(kind, [e[name] for e in events]) for name, kind in TYPES.items()}


def random_event(random, count):
    """Particle p has the hits from 10 p and the pixel hits from 4 p, some with other owners."""

    def blurred(values, high, low=0):
        is_replaced = random.random(len(values)) < 0.08
        return np.where(is_replaced, random.integers(low, high, len(values)), values)

    def kinematics():
        return {"pt": random.lognormal(0.5, 2), "eta": random.normal(0, 2.5)}

    def links(width):
        hits = random.integers(0, width * count, 2 * width * count)
        return zip(hits, blurred(hits // (2 * width) * 2, count, -1), strict=True)

    particles, tc = [], []
    for _ in range(count):
        vertex = dict(zip(("vx", "vy", "vz"), random.normal(0, (1.2, 1.2, 15)), strict=True))
        kind = {"charge": random.integers(-1, 2), "collision": random.integers(2)}
        particles.append(particle(**kinematics(), **vertex, **kind, origin=random.integers(4)))
        source = random.integers(count)
        outer, pixel = random.choice([(10, 4), (10, 3), (6, 4), (6, 3), (10, 0), (0, 4)])
        hits = blurred(10 * source + np.arange(outer), 10 * count)
        tc.append(
            candidate(hits, blurred(4 * source + np.arange(pixel), 4 * count), **kinematics())
        )
    labels = [blurred(np.arange(count).repeat(width), count, -1) for width in (10, 4)]
    return event(tc, particles, *labels, links(10), links(4))


def twin_matches(data, keys):
    """For each candidate, its matches from the best on."""
    owners = {}
    for kind in ("hit", "pixel_hit"):
        for hit, label in enumerate(data[f"lst_{kind}_truth"]["particle"]):
            owners[kind, hit] = {label}
        links = data[f"lst_{kind}_links"]
        for hit, owner in zip(links["hit"], links["particle"], strict=True):
            owners[kind, hit] |= {owner} if keys["use_links"] else set()
    tc, matches = data["lst_tc"], []
    for row in range(len(tc["pt"])):
        hits = {("hit", hit) for hit in tc["hits"][row][: tc["n_hits"][row]]}
        hits |= {("pixel_hit", hit) for hit in tc["pixel_hits"][row][: tc["n_pixel_hits"][row]]}
        votes = Counter(owner for hit in hits for owner in owners[hit] - {-1})
        enough = [owner for owner in votes if votes[owner] > keys["match_fraction"] * len(hits)]
        matches.append(sorted(enough, key=lambda owner, votes=votes: (-votes[owner], owner)))
    return matches


def twin(data, keys):
    """The columns of both outputs, and the three sums, of one event."""
    matches, true, tc = twin_matches(data, keys), data["lst_particles"], data["lst_tc"]
    found = np.bincount([p for each in matches for p in each], minlength=len(true["pt"]))
    best = np.array([each[0] if each else -1 for each in matches])
    is_duplicate = np.array([any(found[each] > 1) for each in matches])
    eligible = np.isin(true["origin"], keys["origins"])
    eligible &= (np.hypot(true["vx"], true["vy"]) < 2.5) & (abs(true["vz"]) < 30)
    eligible &= (true["collision"] == 0) | (not keys["hard_scatter_only"])
    eligible &= (true["charge"] != 0) | (not keys["charged_only"])

    sums = []
    masks = [eligible, eligible & (found > 0), np.ones(len(best), bool), best < 0, is_duplicate]
    for rows, mask in zip([true, true, tc, tc, tc], masks, strict=True):
        is_spared = rows is tc and not keys["cut_candidates"]
        in_pt = mask & (is_spared | (rows["pt"] > keys["min_pt"]))
        in_eta = mask & (is_spared | (abs(rows["eta"]) < keys["max_eta"]))
        by_pt = np.histogram(np.log10(rows["pt"][in_eta]).clip(-1, 2), 30, (-1, 2))[0]
        by_eta = np.histogram(rows["eta"][in_pt].clip(-4.5, 4.5), 18, (-4.5, 4.5))[0]
        sums.append([sum(in_pt & in_eta), *by_pt, *by_eta])
    is_selected = eligible & (true["pt"] > keys["min_pt"]) & (abs(true["eta"]) < keys["max_eta"])
    return [best, is_duplicate, is_selected, found], np.transpose(sums)


class EfficiencyTest(JobTest):
    def rate(self, *events, **keys):
        inputs = products_of(events)
        self.output = self.process(module("lst.efficiency", **keys), KEEP, inputs, "job.debug=true")
        return self.output

    def matches(self, *events, **keys):
        return self.rate(*events, **keys)["lst_tc_matches"]["particle"].tolist()

    def assert_selects(self, inside, outside, **keys):
        output = self.rate(event(particles=[particle(**each) for each in inside + outside]), **keys)
        wanted = [1] * len(inside) + [0] * len(outside)
        self.assertEqual(output["lst_particle_matches"]["is_selected"].tolist(), wanted)
        self.assertEqual(output.sums["lst_rates"].tolist(), [len(inside), 0, 0, 0, 0])

    def filled_bins(self, label, count):
        totals = self.output.sums[label][:, count]
        return np.repeat(np.arange(len(totals)), totals).tolist()

    def random_events(self):
        return [random_event(self.random, count) for count in (150, 1, 60, 7, 200)]


class Matching(EfficiencyTest):
    def test_a_match_owns_more_than_three_quarters(self):
        cases = [
            (owned_by([1] * 8 + [0, -1]), 1),
            (owned_by([1] * 7 + [0] * 3), -1),
            (owned_by([], [2] * 4), 2),
            (owned_by([], [2, 2, 2, -1]), -1),
            (owned_by([1] * 10, [1, 0, 0, 0]), 1),
            (owned_by([1] * 10, [0] * 4), -1),
            (owned_by([-1] * 10), -1),
            (owned_by([]), -1),
        ]
        self.assertEqual(self.matches(*[each for each, _ in cases]), [best for _, best in cases])

    def test_a_repeated_hit_counts_once(self):
        tc = [candidate([0, 0, 0, 0, 0, 1]), candidate([0, 2, 3, 4, 1, 1])]
        tc.append(candidate([0, 2, 3], [0, 1, 1, 1]))
        self.assertEqual(
            self.matches(event(tc, [particle()], [0, -1, 0, 0, 0], [0, -1])), [-1, 0, 0]
        )

    def test_other_fractions(self):
        seven, eight = owned_by([1] * 7 + [0] * 3), owned_by([1] * 8 + [0] * 2)
        self.assertEqual(self.matches(seven, eight, match_fraction=0.7), [-1, 1])
        self.assertEqual(self.matches(seven, owned_by([2, 2, 1, 1]), match_fraction=0.2), [1, 1])
        wanted = [[1, 1, 0], [0, 1, 1]]
        self.assertEqual(self.output["lst_particle_matches"].lists("n_candidates"), wanted)

    def test_all_candidates_of_a_particle_are_duplicates_even_if_it_is_not_selected(self):
        tc = [candidate([hit]) for hit in range(6)]
        particles = [particle(), particle(pt=0.5), particle(), particle()]
        output = self.rate(event(tc, particles, [1, 0, 1, -1, -1, 1]), event())
        self.assertEqual(output["lst_tc_matches"]["is_duplicate"].tolist(), [1, 0, 1, 0, 0, 1])
        self.assertEqual(output["lst_particle_matches"]["n_candidates"].tolist(), [1, 3, 0, 0])
        self.assertEqual(output.sums["lst_rates"].tolist(), [3, 1, 6, 2, 3])

    def test_shared_hits_count_once_for_each_owner(self):
        events = [
            owned_by([1, 1, 1, 0], links=[(3, 2), (3, 1)]),
            owned_by([1, 1], [1, 0], pixel_links=[(1, 1)]),
            owned_by([1, 1], [1, 0], links=[(1, 1), (1, 1), (0, -1)], pixel_links=[(0, 1)]),
        ]
        self.assertEqual(self.matches(*events), [-1, -1, -1])
        self.assertEqual(self.matches(*events, use_links=True), [1, 1, -1])

    def test_a_candidate_with_two_matches_finds_both_and_is_a_duplicate_through_either(self):
        tc = [candidate(range(5)), candidate([5])]
        links = [(hit, 0) for hit in range(4)]
        both = event(tc, [particle()] * 2, [1] * 5 + [0], links=links)
        self.assertEqual(self.matches(both, use_links=True), [1, 0])
        self.assertEqual(self.output.sums["lst_rates"].tolist(), [2, 2, 2, 0, 2])


class Selection(EfficiencyTest):
    def test_default_limits_are_exclusive(self):
        def at(name, limit, towards):
            return {name: np.nextafter(np.float32(limit), np.float32(towards))}

        limits = [("eta", 2.4), ("eta", -2.4), ("vx", 2.5), ("vy", -2.5), ("vz", 30), ("vz", -30)]
        inside = [at("pt", 0.9, 1), *(at(name, limit, 0) for name, limit in limits)]
        inside += [{"origin": 1}, {"collision": 7}, {"charge": 0}]
        outside = [{"pt": 0.9}, *({name: limit} for name, limit in limits)]
        outside += [
            {"vx": 1.5, "vy": 2},
            {"vx": 3e38},
            {"origin": 2},
            {"origin": 3},
            {"origin": 255},
        ]
        self.assert_selects(inside, outside)

    def test_upstreams_preset(self):
        inside = [{"eta": -4.49}, {"origin": 2}, {"origin": 3}, {"charge": -1}]
        outside = [
            {"eta": 4.5},
            {"collision": 1},
            {"charge": 0},
            {"pt": 0.9},
            {"vx": 2.5},
            {"vz": 30},
        ]
        self.assert_selects(inside, outside, preset="upstream")

    def test_single_keys_override_the_preset(self):
        keys = {
            "min_pt": 1.5,
            "max_eta": 1,
            "max_vertex_r": 10,
            "max_vertex_z": 5,
            "origins": "3, 0",
        }
        keys |= {"hard_scatter_only": False, "charged_only": False}
        inside = [{"vx": 9}, {"origin": 3}, {"collision": 1}, {"charge": 0}]
        outside = [{"pt": 1.5}, {"eta": 1}, {"vy": 10}, {"vz": 5}, {"origin": 1}]
        self.assert_selects(inside, outside, preset="upstream", **keys)

    def test_each_curve_leaves_out_its_own_cut(self):
        tracks = [{"pt": 0.55, "eta": 0.1}, {"pt": 3, "eta": -3.1}, {"pt": 0.55, "eta": 3.1}]
        one = event([candidate(**each) for each in tracks], [particle(**each) for each in tracks])
        for cut_candidates in (False, True):
            rates = self.rate(one, cut_candidates=cut_candidates).sums["lst_rates"]
            self.assertEqual(rates[[SELECTED, FAKES]].tolist(), [0, 0 if cut_candidates else 3])
            for label, cut, whole in [("pt", [7], [7, 7, 14]), ("eta", [2], [2, 9, 15])]:
                self.assertEqual(self.filled_bins(f"lst_rates_by_{label}", SELECTED), cut)
                fakes = self.filled_bins(f"lst_rates_by_{label}", FAKES)
                self.assertEqual(fakes, cut if cut_candidates else whole)

    def test_bins_begin_at_their_edges_and_the_ends_take_all_beyond(self):
        momenta = [np.nan, -1, 0, 0.1, 0.999, 1, 9.99, 10, 100, np.inf]
        one = event([candidate(pt=pt, eta=pt) for pt in momenta])
        self.rate(one)
        wanted = [0, 0, 0, 0, 9, 10, 19, 20, 29, 29]
        self.assertEqual(self.filled_bins("lst_rates_by_pt", CANDIDATES), wanted)
        self.rate(one, pt_range="1, 100", pt_bins=2, eta_range="-1, 2", eta_bins=3)
        self.assertEqual(self.output.sums["lst_rates_by_pt"][:, CANDIDATES].tolist(), [7, 3])
        self.assertEqual(self.output.sums["lst_rates_by_eta"][:, CANDIDATES].tolist(), [2, 3, 5])


class RandomEvents(EfficiencyTest):
    def test_against_the_twin(self):
        events = self.random_events()
        inputs = products_of(events)
        for preset, changes in [
            ("hetreco", {}),
            ("upstream", {"use_links": True}),
            ("hetreco", {"use_links": True, "match_fraction": 0.25, "min_pt": 2}),
        ]:
            output, sums = self.rate(*events, preset=preset, **changes), 0
            keys = (OURS if preset == "hetreco" else UPSTREAM) | changes
            for index in range(len(events)):
                wanted, part = twin({label: p.event(index) for label, p in inputs.items()}, keys)
                got = output["lst_tc_matches"].event(index)
                got |= output["lst_particle_matches"].event(index)
                names = ("particle", "is_duplicate", "is_selected", "n_candidates")
                for name, values in zip(names, wanted, strict=True):
                    np.testing.assert_array_equal(got[name], values, name)
                sums += part
            labels = ("lst_rates", "lst_rates_by_pt", "lst_rates_by_eta")
            np.testing.assert_array_equal(np.vstack([output.sums[each] for each in labels]), sums)
            self.assertGreater(sums[0, [FOUND, DUPLICATES]].min(), 15)

    def test_threads_batches_and_shards_change_nothing(self):
        sections = module("lst.efficiency", use_links=True) + REPORT
        wanted = self.process(sections, KEEP, products_of(self.random_events()), "job.threads=1")
        report = (self.folder / "rates.txt").read_text()
        for threads, batch in [(3, 1), (2, 2)]:
            got = self.run_job(f"job.threads={threads}", f"job.batch_events={batch}")
            self.assert_same_events(got, wanted)
            self.assertEqual((self.folder / "rates.txt").read_text(), report)

        small_parts = options(["job.part_size=1", "job.batch_events=1", "job.threads=1"])
        for shard in ("0/2", "1/2"):
            self.hetreco("run", "job.ini", "--shard", shard, *small_parts)
        self.hetreco("merge", "-o", "merged.h5", *self.folder.glob("out.h5.shard*"))
        self.assert_same_events(read_events(self.folder / "merged.h5"), wanted)
        parts = [read_report(path)[0] for path in self.folder.glob("rates.txt.shard*/part*")]
        self.assertGreater(len(parts), 2)
        np.testing.assert_array_equal(sum(map(counts_of, parts)), wanted.sums["lst_rates"])


class BadInput(EfficiencyTest):
    def assert_bad(self, problem, bad_events):
        """They must add nothing to the sums, and leave their neighbours alone."""
        good = owned_by([0] * 10, [0] * 4)
        output = self.rate(good, *bad_events, good, use_links=True)
        count = len(bad_events)
        self.assertEqual(output.problems, [{}, *[{f"efficiency.{problem}": 1}] * count, {}])
        self.assertEqual(output["lst_tc_matches"].lists("particle"), [[0], *[[]] * count, [0]])
        self.assertEqual(output["lst_particle_matches"].counts(), [3, *[0] * count, 3])
        self.assertEqual(output.sums["lst_rates"].tolist(), [6, 2, 2, 0, 0])

    def test_hits_beyond_the_truth(self):
        tc = [candidate([0, 2]), candidate([], [1]), candidate([0], n_hits=2)]
        tc += [candidate([0] * 10, n_hits=11), candidate([], [0] * 4, n_pixel_hits=255)]
        events = [event([each], [particle()], [0, 0], [0]) for each in tc]
        self.assert_bad("unknown_hit", [*events, event([candidate([0])])])

    def test_truth_of_other_hits(self):
        events = [owned_by([0] * 10) | {"hits": {"det_id": [0] * count}} for count in (9, 11)]
        self.assert_bad("wrong_row_count", events)

    def test_truth_that_points_nowhere(self):
        events = [owned_by([3]), owned_by([-2]), owned_by([], [2**31 - 1]), event(outer=[0])]
        for link in [(1, 0), (NO_HIT, 0), (0, 3), (0, -(2**31))]:
            events += [owned_by([0], [0], links=[link]), owned_by([0], [0], pixel_links=[link])]
        self.assert_bad("inconsistent", events)

    def test_truth_that_is_not_finite(self):
        names, values = ("pt", "eta", "phi", "vx", "vy", "vz"), (np.nan, np.inf, -np.inf)
        particles = [particle(**{name: value}) for name in names for value in values]
        self.assert_bad("not_finite", [event(particles=[particle(), each]) for each in particles])

    def test_links_are_needed_only_with_use_links(self):
        inputs = products_of([owned_by([0])])
        del inputs["lst_hit_links"], inputs["lst_pixel_hit_links"]
        output = self.process(module("lst.efficiency", preset="upstream"), KEEP, inputs)
        self.assertEqual(output.sums["lst_rates"].tolist(), [3, 1, 1, 0, 0])
        self.assert_fails(2, "lst_hit_links", settings=["efficiency.use_links=true"])

    def test_mistaken_keys(self):
        self.prepare(module("lst.efficiency"), KEEP, products_of([event()]))
        for setting, phrase in [
            ("pt_range=5, 5", "pt_range: must rise"),
            ("eta_range=1, -1", "eta_range: must rise"),
            ("pt_range=0, 5", "pt_range"),
            ("origins=0, 4", "origins"),
            ("origins=", "origins"),
            ("match_fraction=75", "match_fraction"),
        ]:
            self.assert_fails(2, phrase, settings=[f"efficiency.{setting}"])


def read_report(path):
    return np.genfromtxt(path, names=True, dtype=None, encoding=None, ndmin=1)


def counts_of(rows):
    return np.transpose([rows[name] for name in ("selected", "found", "tcs", "fakes", "dups")])


class Report(EfficiencyTest):
    def test_it_holds_the_sums_with_their_edges_rates_and_errors(self):
        inputs = products_of(self.random_events())
        sums = self.process(module("lst.efficiency") + REPORT, KEEP, inputs).sums
        table = read_report(self.folder / "rates.txt")
        np.testing.assert_array_equal(counts_of(table[table["by"] == "all"]), [sums["lst_rates"]])
        for by, edges in [("pt", np.logspace(-1, 2, 31)), ("eta", np.linspace(-4.5, 4.5, 19))]:
            rows, totals = table[table["by"] == by], sums[f"lst_rates_by_{by}"]
            is_filled = totals.any(axis=1)
            np.testing.assert_array_equal(counts_of(rows), totals[is_filled])
            np.testing.assert_allclose(rows["low"], edges[:-1][is_filled], rtol=1e-3)
            np.testing.assert_allclose(rows["high"], edges[1:][is_filled], rtol=1e-3)
        self.assertIn(0, table["selected"])
        for name, part, whole in [
            ("eff", "found", "selected"),
            ("fake", "fakes", "tcs"),
            ("dup", "dups", "tcs"),
        ]:
            with np.errstate(invalid="ignore"):
                rate = table[part] / table[whole]
            error = np.sqrt(rate * (1 - rate) / table[whole])
            np.testing.assert_allclose(table[name], rate, atol=5.1e-5)
            np.testing.assert_allclose(table[f"{name}_err"], error, atol=5.1e-5)

    def test_it_lists_only_what_is_kept_and_filled(self):
        self.prepare(module("lst.efficiency") + REPORT, KEEP, products_of([owned_by([0])]))
        for keep, wanted in [("lst_rates*", ["all", "pt", "eta"]), ("lst_rates_by_eta", ["eta"])]:
            self.run_job(f"rates.keep={keep}")
            self.assertEqual(read_report(self.folder / "rates.txt")["by"].tolist(), wanted)

    def test_mistakes(self):
        labels = ("tc_matches", "particle_matches", "rates", "rates_by_pt", "rates_by_eta")
        second = module("lst.efficiency", "second", **{f"out_{each}": each for each in labels})
        inputs = products_of([event()]) | {"numbers": product("probe.numbers", [{}])}
        sections = module("lst.efficiency") + second + module("probe.tally") + REPORT
        self.prepare(sections, KEEP, inputs)
        for keep, phrase in [
            ("lst_tc_matches", "a report needs sums of lst.efficiency"),
            ("spectrum", "spectrum is not from lst.efficiency"),
            ("signed_total", "signed_total is not from lst.efficiency"),
            ("lst_rates, rates", "lst_rates and rates need a report each"),
        ]:
            self.assert_fails(2, phrase, settings=[f"rates.keep={keep}"])
