"""LST's chain as a whole: what it finds, its switches, its limits, and bad input."""

import numpy as np
from support import JobTest, module, section
from support.events import Product
from support.versions import VersionsTest

CHAIN = "[job]\ninclude = lst/tracking.ini\n"
TRACKER = section("conditions", "lst.generated_conditions", "tracker")
INPUTS = "lst_hits, lst_seeds"
NO_HIT = 0xFFFFFFFF
PT5, PT3, T5, PLS = 7, 5, 4, 8


def generator(**keys):
    return section("source", "lst.generator", "events", **{"events": 3, "pileup": 10, **keys})


def rows_of(columns, *names):
    """Each row of an event, as a tuple."""
    table = np.column_stack([columns[name].reshape(len(columns[name]), -1) for name in names])
    return list(map(tuple, table.tolist()))


def changed(product, column, row, value):
    columns = {name: values.copy() for name, values in product.columns.items()}
    columns[column][row] = value
    return Product(product.type, product.offsets, columns)


def with_events(product, events):
    """These events of a product, where None is an empty one."""
    parts = [product.part(0, 0) if e is None else product.part(e, e + 1) for e in events]
    offsets = np.cumsum([0, *(part.offsets[-1] for part in parts)]).astype(np.uint64)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in product.columns}
    return Product(product.type, offsets, columns)


class Case(JobTest):
    def generate(self, keep, *settings, **keys):
        return self.process(CHAIN + TRACKER + generator(**keys), keep, None, *settings)

    def track(self, products, keep="lst_tc", *settings):
        return self.process(CHAIN + TRACKER, keep, products, *settings)


class Candidates(Case):
    def test_they_measure_their_particles(self):
        products = self.generate(f"{INPUTS}, lst_particles, lst_*hit_truth", pileup=40).products
        # Without its seed, a track is found as a T5.
        products["lst_seeds"] = with_events(products["lst_seeds"], [0, None, 2])
        output = self.track(products, "lst_tc, lst_particles, lst_*hit_truth")
        found = {kind: [] for kind in (PT5, PT3, T5, PLS)}
        for event, tc in enumerate(output["lst_tc"].events()):
            truth = output["lst_particles"].event(event)
            outer, inner = (
                output[f"lst_{name}_truth"].event(event)["particle"]
                for name in ("hit", "pixel_hit")
            )
            for i, kind in enumerate(tc["type"]):
                owners = {*outer[tc["hits"][i, : tc["n_hits"][i]]]}
                owners |= {*inner[tc["pixel_hits"][i, : tc["n_pixel_hits"][i]]]}
                owner = owners.pop()
                if not owners and owner >= 0 and truth["origin"][owner] == 0:
                    dphi = (tc["phi"][i] - truth["phi"][owner] + np.pi) % (2 * np.pi) - np.pi
                    ratio, deta = (
                        tc["pt"][i] / truth["pt"][owner],
                        tc["eta"][i] - truth["eta"][owner],
                    )
                    found[kind].append(
                        [ratio - 1, deta, dphi, tc["charge"][i] - truth["charge"][owner]]
                    )
        for kind, errors in found.items():
            self.assertGreater(len(errors), 2, kind)
            # Directions are those at a hit, and a T5's is seen from the origin.
            typical = np.quantile(abs(np.array(errors)), 0.7, axis=0)
            np.testing.assert_array_less(typical, [0.06, 0.05 if kind == T5 else 0.01, 0.25, 0.5])

    def test_they_carry_the_hits_of_their_seeds_and_come_by_kind(self):
        output = self.generate("lst_tc, lst_seeds")
        for tc, seeds in zip(output["lst_tc"].events(), output["lst_seeds"].events(), strict=True):
            rank = [[PT5, PT3, T5, PLS].index(kind) for kind in tc["type"]]
            self.assertEqual(rank, sorted(rank))
            self.assertEqual(tc["n_hits"].tolist(), [[10, 6, 10, 0][r] for r in rank])
            self.assertEqual((tc["seed"] < 0).tolist(), (tc["type"] == T5).tolist())
            count = np.where(tc["seed"] < 0, 0, seeds["n_hits"][tc["seed"]])
            wanted = np.where(np.arange(4) < count[:, None], seeds["hits"][tc["seed"]], NO_HIT)
            self.assertEqual(tc["n_pixel_hits"].tolist(), count.tolist())
            self.assertEqual(tc["pixel_hits"].tolist(), wanted.tolist())
            is_padding = np.arange(10) >= tc["n_hits"][:, None]
            self.assertEqual((tc["hits"] == NO_HIT).tolist(), is_padding.tolist())

    def test_pieces_come_in_the_order_of_their_parts(self):
        parts = {"lst_ls": ["md"], "lst_t3": ["md"], "lst_t5_extra": ["t3"]}
        parts |= {"lst_pt5_extra": ["pls", "t5"], "lst_pt3_extra": ["pls", "t3"]}
        output = self.generate(", ".join(parts))
        for label, names in parts.items():
            for event in output[label].events():
                self.assertEqual(rows_of(event, *names), sorted(set(rows_of(event, *names))), label)

    def test_tc_pls_triplets_adds_the_triplets_that_are_no_duplicates(self):
        usual = self.generate("lst_tc, lst_pls, lst_pls_extra, lst_pls_cleaned")
        more = self.run_job("lst_candidates.tc_pls_triplets=true")["lst_tc"]
        is_added = (more["type"] == PLS) & (more["n_pixel_hits"] == 3)
        is_wanted = (usual["lst_pls"]["is_quad"] == 0) & (usual["lst_pls_cleaned"]["is_dup"] == 0)
        self.assertGreater(is_wanted.sum(), 3)
        self.assertEqual(
            more["seed"][is_added].tolist(), usual["lst_pls_extra"]["seed"][is_wanted].tolist()
        )
        self.assertEqual(more["seed"][~is_added].tolist(), usual["lst_tc"]["seed"].tolist())

    def test_no_pls_dupclean_skips_a_pass(self):
        def flags_seen(*passes):
            settings = [f"lst_dedup_pls_pass{number}.no_pls_dupclean=true" for number in passes]
            return set(
                self.generate("lst_pls_pass2", *settings)["lst_pls_pass2"]["is_dup"].tolist()
            )

        self.assertEqual(flags_seen(), {0, 1, 2})
        self.assertEqual(flags_seen(1), {0, 2})
        self.assertEqual(flags_seen(2), {0, 1})
        self.assertEqual(flags_seen(1, 2), {0})


JET = {"events": 1, "pileup": 10, "jets": 1, "jet_pt": 400}
STAGES = {
    "lst_mini_doublets": "lst_md",
    "lst_segments": "lst_ls",
    "lst_triplets": "lst_t3",
    "lst_quintuplets": "lst_t5_unmarked",
    "lst_pixel_quintuplets": "lst_pt5",
    "lst_pixel_triplets": "lst_pt3",
}


class Limits(Case):
    def test_each_stage_keeps_within_max_rows_and_says_so(self):
        whole = self.generate(", ".join(STAGES.values()), **JET)
        self.assertEqual(whole.problems, [{}])
        for name, label in STAGES.items():
            rows = rows_of(whole[label].event(0), "hits")
            limit = len(rows) * 3 // 4
            cut = self.generate(label, f"{name}.max_rows={limit}", **JET)
            kept = rows_of(cut[label].event(0), "hits")
            self.assertEqual(list(cut.problems[0]), [f"{name}.cut_down"])
            self.assertTrue(0 < len(kept) <= limit, (name, len(kept), limit))
            self.assertEqual(kept, [row for row in rows if row in set(kept)])

    def test_an_event_at_the_limit_is_whole(self):
        count = self.generate("lst_t3", events=1)["lst_t3"].counts()[0]
        self.assertEqual(self.run_job(f"lst_triplets.max_rows={count}").problems, [{}])
        self.assertNotEqual(self.run_job(f"lst_triplets.max_rows={count - 1}").problems, [{}])

    def test_cutting_down_costs_the_core_of_the_jet_and_nothing_else(self):
        whole = self.generate("lst_t5_unmarked", **JET)["lst_t5_unmarked"]
        cut = self.run_job("lst_quintuplets.max_pairs=20000")
        kept = set(rows_of(cut["lst_t5_unmarked"].columns, "hits"))
        is_lost = np.array([row not in kept for row in rows_of(whole.columns, "hits")])
        directions = np.exp(1j * whole["phi"])
        axis = directions[is_lost].mean()
        distance = np.hypot(
            np.angle(directions / axis), whole["eta"] - whole["eta"][is_lost].mean()
        )
        self.assertIn("lst_quintuplets.cut_down", cut.problems[0])
        self.assertLess(distance[is_lost].max(), 0.3)
        self.assertGreater((distance > 0.3).sum(), 20)

    def test_a_module_full_of_hits_is_given_up_alone(self):
        products = self.generate(INPUTS, events=1).products
        usual = self.track(products, "lst_md")["lst_md"]
        hits, pair = products["lst_hits"], usual["hits"][0]
        copies = np.where(np.isin(np.arange(hits.offsets[-1]), pair), 30000, 1)
        columns = {name: np.repeat(values, copies) for name, values in hits.columns.items()}
        products["lst_hits"] = Product(hits.type, np.array([0, copies.sum()], "u8"), columns)
        output = self.track(products, "lst_md, lst_tc")
        self.assertEqual(list(output.problems[0]), ["lst_mini_doublets.cut_down"])
        elsewhere = usual["module"] != usual["module"][0]
        self.assert_same_bits(output["lst_md"]["bend"], usual["bend"][elsewhere])

    def test_cross_cleaning_takes_what_it_may_not_compare_for_duplicates(self):
        whole = self.generate("lst_pls_cleaned", events=1)["lst_pls_cleaned"]["is_dup"]
        cut = self.run_job("lst_cross_clean.max_pairs=1")
        flags = cut["lst_pls_cleaned"]["is_dup"]
        self.assertEqual(list(cut.problems[0]), ["lst_cross_clean.cut_down"])
        self.assertEqual(
            set(zip(whole[flags != whole], flags[flags != whole], strict=True)), {(0, 4)}
        )


class Cleaning(Case):
    def test_each_distance_of_cross_cleaning_matters(self):
        stored = self.generate("lst_*", events=2, pileup=30, jet_pt=150).products
        self.prepare(module("lst.cross_clean"), "lst_*_cleaned", stored)
        for key, kind in [("pt3", "pt3"), ("t5", "t5"), ("pls_t5", "pls"), ("pls", "pls")]:
            outputs = [self.run_job(f"cross_clean.{key}_max_dr2={value}") for value in (0, 0.5)]
            losers = [output[f"lst_{kind}_cleaned"]["is_dup"] & 4 > 0 for output in outputs]
            self.assertGreater(losers[1].sum(), losers[0].sum(), key)
            self.assertTrue(losers[1][losers[0]].all(), key)


class Versions(VersionsTest):
    def test_events_that_are_cut_down(self):
        settings = ["lst_mini_doublets.max_pairs=20000", "lst_segments.max_rows=400"]
        settings += ["lst_triplets.max_pairs=1500", "lst_quintuplets.max_rows=40"]
        sections = CHAIN + TRACKER + generator(pileup=3, jet_pt=100)
        self.compare(sections, "lst_tc, lst_t5", settings=settings, timed=False)
        self.assertIn("cut_down", self.stderr)


class BadInput(Case):
    def test_events_without_hits_or_seeds(self):
        products = self.generate(INPUTS, events=1).products
        usual = self.track(products)["lst_tc"]
        hits = with_events(products["lst_hits"], [None, 0, None, 0, None])
        seeds = with_events(products["lst_seeds"], [None, None, 0, 0, None])
        for batch_events in (1, 5):
            output = self.track(
                {"lst_hits": hits, "lst_seeds": seeds}, "lst_tc", f"job.batch_events={batch_events}"
            )
            kinds = [set(event) for event in output["lst_tc"].lists("type")]
            self.assertEqual(kinds, [set(), {T5}, {PLS}, set(usual["type"]), set()])
            self.assert_same_product(output["lst_tc"].part(3, 4), usual)
            self.assertEqual(output.problems, [{}] * 5)

    def test_a_hit_that_cannot_be_is_counted_and_not_used(self):
        products = self.generate(INPUTS, events=1).products
        usual, hits = self.track(products, "lst_md")["lst_md"]["hits"], products["lst_hits"]
        cases = [("x", row, value, "misplaced_hit") for row in usual[0] for value in (np.nan, 1e30)]
        cases += [("z", usual[1, 0], np.inf, "misplaced_hit"), ("det_id", 0, 0, "unknown_sensor")]
        cases += [("det_id", hits.offsets[-1] - 1, NO_HIT, "unknown_sensor")]
        for column, row, value, problem in cases:
            output = self.track({"lst_hits": changed(hits, column, int(row), value)}, "lst_md")
            self.assertEqual(output.problems, [{f"lst_mini_doublets.{problem}": 1}])
            self.assert_same_bits(output["lst_md"]["hits"], usual[(usual != row).all(axis=1)])

    def test_hits_must_be_sorted(self):
        hits = self.generate(INPUTS, events=1)["lst_hits"]
        output = self.track({"lst_hits": changed(hits, "det_id", 5, 0)}, "lst_md")
        self.assertEqual(output.problems, [{"events.invalid_lst_hits": 1}])
        self.assertIn("sorted by det_id", self.stderr)

    def test_a_seed_that_cannot_be_is_counted_and_not_used(self):
        products = self.generate(f"{INPUTS}, lst_pls_extra", events=1).products
        chosen, seeds = products.pop("lst_pls_extra")["seed"], products["lst_seeds"]
        faults = [{"px": 0, "py": 0}, {"last_px": 0, "last_py": 0, "pt_err": 5}, {"charge": 0}]
        faults += [{"last_x": 0, "last_y": 0}, {"dz": np.nan}, {"last_pz": -np.inf}, {"n_hits": 5}]
        faults += [{"pt_err": -1}, {"eta_err": -999}, {"last_x": 160}]
        for row, fault in zip(chosen, faults, strict=False):
            for column, value in fault.items():
                seeds = changed(seeds, column, row, value)
        output = self.track(products | {"lst_seeds": seeds}, "lst_pls_extra, lst_tc")
        self.assertEqual(output.problems, [{"lst_pixel_segments.unusable_seed": len(faults)}])
        self.assert_same_bits(output["lst_pls_extra"]["seed"], chosen[len(faults) :])

    def test_a_row_that_does_not_exist_spoils_only_its_event(self):
        stored = self.generate("lst_*", pileup=20).products
        cases = [
            ("segments", "lst_ls", "lst_md", "module"),
            ("triplets", "lst_t3", "lst_ls", "md"),
            ("quintuplets", "lst_t5_unmarked", "lst_t3", "md"),
            ("pixel_quintuplets", "lst_pt5", "lst_t5_extra", "md"),
            ("pixel_quintuplets", "lst_pt5", "lst_pls_extra", "seed"),
            ("pixel_triplets", "lst_pt3", "lst_t3", "md"),
            ("pixel_triplets", "lst_pt3", "lst_t5_extra", "t3"),
            ("pixel_triplets", "lst_pt3", "lst_pt5_extra", "t5"),
            ("cross_clean", "lst_pls_cleaned", "lst_pt3_extra", "pls"),
            ("cross_clean", "lst_pls_cleaned", "lst_pt5_extra", "pls"),
            ("candidates", "lst_tc", "lst_pt5_extra", "t5"),
        ]
        for stage, made, label, column in cases:
            with self.subTest(stage=stage, label=label):
                self.assertGreater(stored[label].counts()[1], 0)
                last_of_second = int(stored[label].offsets[2]) - 1
                products = stored | {label: changed(stored[label], column, last_of_second, 65000)}
                output = self.process(
                    TRACKER + module(f"lst.{stage}"), made, products, "job.batch_events=3"
                )
                self.assertEqual(
                    [list(each) for each in output.problems], [[], [f"{stage}.inconsistent"], []]
                )
                self.assert_same_product(output[made], with_events(stored[made], [0, None, 2]))

    def test_pieces_of_another_geometry_are_refused(self):
        stored = self.generate("lst_md", events=1).products
        output = self.process(
            TRACKER + module("lst.segments"), "lst_ls", stored, "tracker.coverage=0.3"
        )
        self.assertEqual(list(output.problems[0]), ["segments.inconsistent"])

    def test_missing_conditions_are_asked_for_once(self):
        self.prepare(CHAIN + generator(), "lst_tc")
        self.assertEqual(self.assert_fails(2, "type = lst.geometry").count("error"), 1)

    def test_stored_pieces_must_keep_their_promises(self):
        stored = self.generate("lst_md, lst_ls, lst_t3", events=1).products
        cases = [("lst_md", "x", np.nan), ("lst_md", "module", 60000)]
        for label, column, value in [*cases, ("lst_ls", "md", 60000), ("lst_t3", "md", 60000)]:
            output = self.process(TRACKER, label, {label: changed(stored[label], column, 0, value)})
            self.assertEqual(output.problems, [{f"events.invalid_{label}": 1}])
