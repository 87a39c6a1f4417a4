import numpy as np
from support import DATA, SOURCE, JobTest, lst, module
from support.events import product, read_events

f32 = np.float32
PI = f32(np.pi)
DEFAULTS = {
    "t5_after_build": {"max_deta": 0.1, "max_dphi": 0.1, "min_shared_hits": 7},
    "t5_before_tc": {"max_deta": 0.1, "max_dphi": 0.1, "max_dr2": 0.001, "min_shared_hits": 5},
    "pls_pass1": {"max_deta": 0.1, "min_shared_hits": 3},
    "pls_pass2": {"max_deta": 0.1, "max_dr2": 1e-5, "min_shared_hits": 1},
    "pt3": {"min_shared_hits": 5},
    "pt5": {"min_shared_hits": 7},
}


def matches(hits):
    """[i, j] is the number of slots of row i whose hit row j has."""
    return (hits[:, None, :, None] == hits[None, :, None, :]).any(axis=3).sum(axis=2)


class Pairs:
    """All pairs of an event's rows, as matrices [i, j]: the brute force that the index replaces."""

    def __init__(self, rows, keys):
        self.rows, self.keys = rows, keys
        self.i, self.j = self.of(np.arange(len(rows["score"])))
        self.shares = matches(rows["hits"]) >= keys["min_shared_hits"]
        if "eta" in rows:
            deta, dphi = (np.subtract(*self.of(rows[name])) for name in ("eta", "phi"))
            dphi = np.where(dphi > PI, dphi - 2 * PI, np.where(dphi < -PI, dphi + 2 * PI, dphi))
            self.in_window = ~(abs(deta) > f32(keys["max_deta"]))
            self.in_window &= ~(abs(dphi) > f32(keys.get("max_dphi", np.inf)))
            self.near = deta * deta + dphi * dphi < f32(keys.get("max_dr2", 0))

    def of(self, values):
        values = self.rows[values] if isinstance(values, str) else values
        return values[:, None], values[None, :]

    def losers(self, visited, i_loses):
        """Each visited pair flags its row i or its row j."""
        return (visited & i_loses).any(axis=1) | (visited & ~i_loses).any(axis=0)


def t5_after_build(p, _):
    (mi, mj), (si, sj) = p.of("module"), p.of("score")
    return p.losers((p.i < p.j) & (mi == mj) & p.in_window & p.shares, si >= sj)


def t5_before_tc(p, flags):
    (mi, mj), (si, sj) = p.of("module"), p.of("score")
    (ui, uj), (ai, aj) = p.of(p.rows["part_of_pt5"] != 0), p.of(flags & 1 == 0)
    visited = (p.i != p.j) & (mi <= mj) & ai & aj & ~(ui & uj) & p.in_window & (p.near | p.shares)
    return p.losers(visited, uj | (si > sj) | (~(ui | (si < sj)) & (p.i < p.j)))


def pls_pass1(p, _, visited=True):
    (qi, qj), (si, sj) = p.of(p.rows["is_quad"] != 0), p.of("score")
    visited = visited & (p.i < p.j) & p.in_window & (p.shares | p.near)
    return p.losers(visited, np.where(qi != qj, qi < qj, ~(si < sj)))


def pls_pass2(p, flags):
    alive_i, alive_j = p.of((p.rows["is_quad"] != 0) & (flags & 1 == 0))
    return pls_pass1(p, flags, alive_i & alive_j)


def pt3(p, _):
    (li, lj), (si, sj), hits = p.of("first_layer"), p.of("score"), p.rows["hits"]
    shares = matches(hits[:, :4]) + matches(hits[:, 4:]) >= p.keys["min_shared_hits"]
    loses = (lj < li) | ((lj == li) & ((si > sj) | ((si == sj) & (p.i < p.j))))
    return (shares & loses).any(axis=1)


def pt5(p, _):
    si, sj = p.of("score")
    return (p.shares & ((si > sj) | ((si == sj) & (p.i > p.j)))).any(axis=1)


CHAINS = {
    "lst_t5": [t5_after_build, t5_before_tc],
    "lst_pls": [pls_pass1, pls_pass2],
    "lst_pt3": [pt3],
    "lst_pt5": [pt5],
}


class Dedup(JobTest):
    def check_against_all_pairs(self, products, **changes):
        keys = {step: {k: changes.get(k, v) for k, v in d.items()} for step, d in DEFAULTS.items()}
        settings = [f"{step}.{k}={changes[k]}" for step in keys for k in keys[step] if k in changes]
        output = self.process(lst.MODULES, lst.KEEP, products, *settings)
        # One odd event takes its whole batch from the sieve to the portable kernels.
        for version in ("job.batch_events=1", "job.batch_events=2", "cpu.kernels=portable"):
            self.assert_same_events(self.run_job(*settings, version), output)
        for label, rules in CHAINS.items():
            for index, rows in enumerate(products[label].events()):
                flags = rows["is_dup"]
                for bit, rule in enumerate(rules):
                    with np.errstate(all="ignore"):
                        lost = rule(Pairs(rows, keys[rule.__name__]), flags)
                    flags = flags | lost.astype("u1") << bit
                    got = output[lst.LABELS[rule.__name__]].event(index)["is_dup"]
                    self.assert_same_bits(got, flags, f"{rule.__name__} of event {index}")
        return output

    def test_gives_the_answers_of_cmssw(self):
        output = self.check_against_all_pairs(read_events(DATA / "lst_dedup_edge.in.h5").products)
        for label, wanted in read_events(DATA / "lst_dedup_edge.expected.h5").products.items():
            self.assert_same_product(output[label], wanted, label)

    def test_finds_what_all_pairs_find(self):
        output = self.check_against_all_pairs(lst.random_events(self.random, [0, 1, 2, *[200] * 9]))
        for label in lst.LABELS.values():
            self.assertTrue(0.2 < np.mean(output[label]["is_dup"] > 0) < 0.95, label)

    def test_finds_what_all_pairs_find_with_other_keys(self):
        products = lst.random_events(self.random, [120] * 6)
        self.check_against_all_pairs(products, min_shared_hits=1, max_dr2=0, max_deta=0.01)
        self.check_against_all_pairs(products, min_shared_hits=2, max_dr2=1e-4, max_dphi=9)
        self.check_against_all_pairs(products, min_shared_hits=4, max_dr2=1, max_deta=9, max_dphi=9)
        self.check_against_all_pairs(products, min_shared_hits=4, max_dr2=0.01)

    def test_finds_what_all_pairs_find_with_close_scores_odd_flags_and_an_oblong_window(self):
        products = lst.random_events(self.random, [120] * 2)
        for each in products.values():
            rows = len(each["score"])
            each["score"][:] = 1 + np.spacing(f32(1)) * self.random.integers(0, 4, rows)
            for name in each.columns.keys() & {"is_quad", "part_of_pt5", "first_layer"}:
                each[name][:] *= self.random.choice([1, 2, 128, 255], rows).astype("u1")
        self.check_against_all_pairs(products, max_deta=0.2, max_dphi=0.01)

    def test_finds_what_all_pairs_find_at_the_rim_of_the_window_and_of_a_cell(self):
        """Cells divide a turn by a power of two. One of each pair is in a pT5."""
        events = []
        for side in (-1, 1):
            for nudge in (-6e-6, -3e-6, 0, 3e-6):
                rim = np.arange(-16, 16) * np.pi / 8 + nudge
                eta = np.column_stack([rim, rim + side * 0.0999995]).ravel()
                events.append({"eta": eta, "part_of_pt5": [1, 0] * 32, "module": np.arange(64)})
        for event in events:
            event["hits"] = np.arange(64)[:, None] // 2 * 10 + np.arange(10)
        products = lst.random_events(self.random, [0] * len(events))
        output = self.check_against_all_pairs(products | {"lst_t5": product("lst.t5", events)})
        self.assertEqual(output["lst_t5_before_tc"]["is_dup"].tolist(), [0, 2] * 32 * len(events))

    def test_finds_what_all_pairs_find_where_each_hit_is_in_hundreds_of_rows(self):
        products = lst.random_events(self.random, [420, 500])
        for each in products.values():
            rows, slots = each["hits"].shape
            choices = np.resize([1, 12, 3, 5] if slots > 4 else [1, 1, 600, 90], slots)
            each["hits"][:] = 1000 * np.arange(slots) + self.random.integers(
                0, choices, (rows, slots)
            )
            each["hits"][::9, 1] = each["hits"][::9, 0]
        output = self.check_against_all_pairs(products)
        for step in ("t5_after_build", "pls_pass1"):
            self.assertTrue(0.2 < np.mean(output[lst.LABELS[step]]["is_dup"] > 0) < 0.99, step)

    def test_finds_what_all_pairs_find_in_generated_events(self):
        settings = "events.events=2", "out.file=out.h5", f"out.keep={','.join(CHAINS)}"
        pieces = self.run_job(*settings, job=SOURCE / "examples/lst.ini").products
        for each in pieces.values():
            each["is_dup"][:] = 0
        output = self.check_against_all_pairs(pieces)
        for label in lst.LABELS.values():
            self.assertTrue(0.2 < np.mean(output[label]["is_dup"] > 0) < 0.95, label)

    def test_a_narrow_jet_needs_no_search_of_all_pairs(self):
        """All pairs of these rows would take minutes."""
        rows = 300000
        hits = (np.arange(rows) // 3 * 14)[:, None] + np.arange(14)
        jet = product("lst.pt5", [{"hits": hits, "score": np.arange(rows) % 3}])
        output = self.process(module("lst.dedup_pt5"), "lst_pt5_dup", {"lst_pt5": jet})
        self.assertEqual(output["lst_pt5_dup"]["is_dup"].tolist(), [0, 1, 1] * (rows // 3))

    def test_an_event_past_the_work_limit_is_flagged_and_the_job_goes_on(self):
        def crowd(rows):
            hits = np.arange(rows * 4).reshape(rows, 4)
            hits[:, 0] = 0
            return {"hits": hits}

        seeds = {"lst_pls": product("lst.pls", [crowd(10), crowd(100000), crowd(10)])}
        sections = module("lst.dedup_pls_pass1", "first") + module("lst.dedup_pls_pass2")
        output = self.process(sections, "lst_pls_pass2", seeds, "job.batch_events=3")
        self.assertEqual(output["lst_pls_pass2"].counts(), [10, 0, 10])
        self.assertEqual(output.problems, [{}, {"first.too_crowded": 1}, {}])

    def test_an_event_with_fewer_pairs_of_rows_than_the_limit_is_never_flagged(self):
        seeds = {"lst_pls": product("lst.pls", [{"hits": [[1, 2, 3, 4]] * n} for n in (5, 6)])}
        self.prepare(module("lst.dedup_pls_pass1", "first", reject_above_pairs=10), "*1", seeds)
        for kernels in ("tuned", "portable"):
            output = self.run_job(f"cpu.kernels={kernels}", "job.batch_events=1")
            self.assertEqual(output.problems, [{}, {"first.too_crowded": 1}])

    def test_unsorted_quintuplets_are_refused_at_the_door(self):
        events = [{"module": [1, 2]}, {"module": [2, 1]}, {"module": [0]}]
        sections = module("lst.dedup_t5_after_build")
        output = self.process(sections, "lst_t5*", {"lst_t5": product("lst.t5", events)})
        self.assertEqual(output["lst_t5"].lists("module"), [[1, 2], [], [0]])
        self.assertEqual(output["lst_t5_after_build"].counts(), [2, 0, 1])
        self.assertEqual(output.problems, [{}, {"events.invalid_lst_t5": 1}, {}])

    def test_flags_of_another_length_make_the_event_bad(self):
        products = {
            "lst_pls": product("lst.pls", [{"eta": [0, 1]}] * 2),
            "lst_pls_pass1": product("lst.dup_flags", [{"is_dup": [1]}, {"is_dup": [1, 0]}]),
        }
        output = self.process(module("lst.dedup_pls_pass2", "second"), "lst_pls_pass2", products)
        self.assertEqual(output["lst_pls_pass2"].lists("is_dup"), [[], [1, 0]])
        self.assertEqual(output.problems, [{"second.wrong_row_count": 1}, {}])
