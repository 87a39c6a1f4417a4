"""Each stage of LST against its twin in numpy, on synthetic events. Both start from the plugin's
products of the stages before, so that a row which rounding decides does not spread."""

import math

import numpy as np
from support import JobTest, lst_geometry, section
from support import lst_reference as twin

CHAIN = "[job]\ninclude = lst/efficiency.ini\n"
LOST_CROSS_CLEANING = 4


def tolerance(column, rows):
    """A value may be off by so much of itself, plus so much."""
    if column == "score":
        # In single precision, a circle is placed no better than a fixed share of its radius.
        return 0.003 * rows.pt, 1e-4 + 0.02 * rows.pt * np.sqrt(getattr(rows, "inward", 0))
    if column in ("pt", "fit_radius"):
        return 1e-3, 0
    if column in ("eta", "phi", "first_phi", "last_eta"):
        return 0, 2e-6
    return 0, 1e-3 if column == "bend" else 0


class Event:
    """The plugin's products, and the twin's description of their rows. Each stage returns the
    plugin's columns, the twin's, and the names of those that identify a row."""

    def __init__(self, tracker, output, index, pt3_max_dr2=1e-5):
        self.tracker, self.pt3_max_dr2 = tracker, pt3_max_dr2
        self.ours = {label[4:]: each.event(index) for label, each in output.products.items()}
        self.md = twin.describe_md(tracker, self.ours["hits"], self.rows("md", "hits"))
        self.pls = twin.describe_pls(self.ours["seeds"], self.rows("pls_extra", "seed"))
        self.t3 = twin.describe_t3(self.md, self.rows("t3", "md"))
        self.t5 = twin.describe_t5(self.md, self.rows("t5_extra", "md"))
        self.pls_of_pt5, self.t5_of_pt5 = (self.rows("pt5_extra", each) for each in ("pls", "t5"))
        self.pls_of_pt3, self.t3_of_pt3 = (self.rows("pt3_extra", each) for each in ("pls", "t3"))

    def rows(self, label, column):
        return self.ours[label][column].astype(int)

    def survives(self, label):
        return self.ours[label]["is_dup"] == 0

    def hits_of(self, md):
        return self.md.hits[md].reshape(-1, 2 * md.shape[1])

    def pixel_segments(self):
        pls = twin.build_pls(self.tracker, self.ours["seeds"])
        return self.ours["pls"] | self.ours["pls_extra"], pls.plus(is_dup=0 * pls.seed), ["seed"]

    def mini_doublets(self):
        return self.ours["md"], twin.build_md(self.tracker, self.ours["hits"]), ["hits"]

    def segments(self):
        ls = twin.build_ls(self.tracker, self.md)
        return self.ours["ls"], ls.plus(hits=self.hits_of(ls.md)), ["md"]

    def triplets(self):
        t3 = twin.build_t3(self.tracker, self.md, self.rows("ls", "md"))
        return self.ours["t3"], t3.plus(hits=self.hits_of(t3.md)), ["md"]

    def quintuplets(self):
        t5 = twin.build_t5(self.tracker, self.md, self.t3.md)
        ours = self.ours["t5"] | self.ours["t5_extra"]
        ours["fit_radius"] = ours["circle"][:, 2]
        return ours, t5.plus(hits=self.hits_of(t5.md)), ["t3"]

    def seeded(self, label):
        ours = self.ours[label] | self.ours[f"{label}_extra"]
        return ours | {"hits": ours["hits"][:, 4:]}

    def pixel_quintuplets(self):
        free_pls, free_t5 = self.survives("pls_pass1"), self.survives("t5_after_build")
        pt5 = twin.build_pt5(self.tracker, self.md, self.pls, free_pls, self.t5, free_t5)
        return self.seeded("pt5"), pt5.plus(hits=self.hits_of(self.t5.md[pt5.t5])), ["pls", "t5"]

    def pixel_triplets(self):
        free_pls, free_t3 = self.survives("pls_pass1"), np.ones(len(self.t3.md), bool)
        free_pls[self.pls_of_pt5] = False
        free_t3[self.rows("t5_extra", "t3")[self.t5_of_pt5]] = False
        pt3 = twin.build_pt3(self.tracker, self.md, self.pls, free_pls, self.t3, free_t3)
        return self.seeded("pt3"), pt3.plus(hits=self.hits_of(self.t3.md[pt3.t3])), ["pls", "t3"]

    def is_used_t5(self):
        return np.isin(np.arange(len(self.t5.md)), self.t5_of_pt5)

    def is_t5_candidate(self):
        return (
            self.survives("t5_cleaned") & ~self.is_used_t5() & (self.rows("t5_extra", "tight") == 1)
        )

    def cleaning(self, before, after, is_lost):
        """Only rows that are still in the running are flagged."""
        flags, row = self.ours[before]["is_dup"], np.arange(len(is_lost))
        wanted = flags | np.where(is_lost & (flags == 0), LOST_CROSS_CLEANING, 0)
        return self.ours[after] | {"row": row}, twin.Rows(row=row, is_dup=wanted), ["row"]

    def cleaned_pt3(self):
        seeds = self.pls[self.pls_of_pt3], self.pls[self.pls_of_pt5]
        is_lost = twin.cross_clean_pt3(*seeds, self.pt3_max_dr2)
        return self.cleaning("pt3_dup", "pt3_cleaned", is_lost)

    def cleaned_t5(self):
        is_lost = twin.cross_clean_t5(self.t5, self.t5[self.t5_of_pt5], self.t3[self.t3_of_pt3])
        return self.cleaning("t5_before_tc", "t5_cleaned", is_lost & ~self.is_used_t5())

    def cleaned_pls(self):
        taken = [
            *self.pls_of_pt5[self.survives("pt5_dup")],
            *self.pls_of_pt3[self.survives("pt3_cleaned")],
        ]
        is_lost = twin.cross_clean_pls(self.pls, self.t5[self.is_t5_candidate()], self.pls[taken])
        return self.cleaning("pls_pass2", "pls_cleaned", is_lost & self.pls.is_quad)

    def candidates(self):
        pt5, pt3 = self.survives("pt5_dup"), self.survives("pt3_cleaned")
        tc = twin.candidates(
            self.md,
            (self.pls[self.pls_of_pt5[pt5]], self.t5[self.t5_of_pt5[pt5]]),
            (self.pls[self.pls_of_pt3[pt3]], self.t3[self.t3_of_pt3[pt3]]),
            self.t5[self.is_t5_candidate()],
            self.pls[self.survives("pls_cleaned") & self.pls.is_quad],
        )
        return self.ours["tc"], tc, ["type", "seed", "hits"]


CLEANINGS = [Event.cleaned_pt3, Event.cleaned_t5, Event.cleaned_pls]
STAGES = [
    Event.pixel_segments, Event.mini_doublets, Event.segments, Event.triplets, Event.quintuplets,
    Event.pixel_quintuplets, Event.pixel_triplets, *CLEANINGS, Event.candidates,
]  # fmt: skip


def differences(ours, theirs, key):
    """A description of each row that only one has, or in which a column of both differs."""
    our_rows, their_rows = (
        {tuple(each): row for row, each in enumerate(np.column_stack([t[c] for c in key]).tolist())}
        for t in (ours, vars(theirs))
    )
    found = {each: "only ours" for each in our_rows.keys() - their_rows.keys()}
    found |= {each: "only the twin's" for each in their_rows.keys() - our_rows.keys()}
    common = [each for each in our_rows if each in their_rows]
    i, j = ([rows[each] for each in common] for rows in (our_rows, their_rows))
    matched = theirs[j]
    for name in ours.keys() & vars(theirs).keys():
        got, wanted = ours[name][i].astype(float), vars(matched)[name].astype(float)
        share, least = tolerance(name, matched)
        for row in np.nonzero(~(abs(got - wanted) <= share * abs(wanted) + least))[0]:
            found[common[row]] = f"{name} is {got[row]}, not {wanted[row]}"
    repeats = ["a row is repeated"] * (len(ours[key[0]]) - len(our_rows))
    return [f"{each}: {what}" for each, what in found.items()] + repeats


def sequences(events, pieces):
    return {tuple(row) for each in events for row in each.md.layer[pieces(each)].tolist()}


def count_cleaned(events, label):
    return sum(
        np.count_nonzero(each.ours[label]["is_dup"] & LOST_CROSS_CLEANING) for each in events
    )


class Stages(JobTest):
    def setUp(self):
        super().setUp()
        # The twin works out every alternative of a formula, and not only the one that applies.
        self.addCleanup(np.seterr, **np.seterr(divide="ignore", invalid="ignore"))

    def generate(self, conditions=lst_geometry.BUILT_IN, pt3_max_dr2=None, **keys):
        sections = CHAIN + section("source", "lst.generator", **keys) + conditions
        cleaning = {"pt3_max_dr2": pt3_max_dr2} if pt3_max_dr2 else {}
        settings = [f"lst_cross_clean.{key}={value}" for key, value in cleaning.items()]
        self.output = self.process(sections, f"lst_*, {lst_geometry.CONDITIONS}", None, *settings)
        self.assertFalse(any(self.output.problems))
        self.geometry = lst_geometry.Tracker(self.folder / "out.h5")
        tracker = twin.Tracker(self.geometry)
        return [Event(tracker, self.output, e, **cleaning) for e in range(len(self.output.ids))]

    def assert_agree(self, events):
        """Rounding may decide one row in a thousand. Cleaning flags too few for that."""
        for stage in STAGES:
            rows, found = 0, []
            for ours, theirs, key in map(stage, events):
                rows += len(ours[key[0]])
                found += differences(ours, theirs, key)
            self.assertGreater(rows, 10, stage.__name__)
            allowed = 0 if stage in CLEANINGS else math.ceil(rows / 1000)
            self.assertLessEqual(len(found), allowed, (stage.__name__, found[:10]))
        for each in events:
            np.testing.assert_array_equal(each.ours["t5"]["part_of_pt5"], each.is_used_t5())

    def test_pile_up_in_every_part_of_the_tracker(self):
        events = self.generate(events=5, pileup=100)
        self.assert_agree(events)

        md = events[0].md
        self.assertEqual(set(md.layer), set(range(1, 17)))
        for is_kind in (md.is_tilted, md.is_disc & ~md.is_2s, (md.layer <= 3) & ~md.is_tilted):
            self.assertEqual(set(md.is_lower_strip[is_kind]), {False, True})
        self.assertEqual(set(md.drdz[md.is_tilted] < 1), {False, True})
        self.assertGreaterEqual(len(sequences(events, lambda e: e.t3.md)), 22)
        self.assertGreaterEqual(len(sequences(events, lambda e: e.t5.md)), 17)
        self.assertGreaterEqual(len(sequences(events, lambda e: e.t5.md[e.t5_of_pt5])), 17)
        self.assertGreaterEqual(len(sequences(events, lambda e: e.t3.md[e.t3_of_pt3])), 9)
        self.assertEqual(set(self.output["lst_t5_extra"]["tight"]), {0, 1})
        self.assertEqual(set(self.output["lst_tc"]["type"]), {4, 5, 7, 8})
        self.assertGreater(count_cleaned(events, "t5_cleaned"), 1)
        self.assertGreater(count_cleaned(events, "pls_cleaned"), 100)

    def test_jets(self):
        """At the default distance, hardly any pT3 is cross-cleaned."""
        events = self.generate(events=3, pileup=10, jet_pt=200, pt3_max_dr2=3e-3)
        self.assert_agree(events)
        self.assertGreater(count_cleaned(events, "pt3_cleaned"), 1)
        self.assertGreater(self.output["lst_t5_extra"]["pt"].max(), 20)

    def test_another_pt_cut(self):
        """The same tracker from files, with those rows of the pixel map that the seeds need."""
        keys = {"events": 2, "pileup": 50}
        usual = self.generate(**keys)
        bins = np.unique(np.concatenate([each.pls.superbin for each in usual]))
        bins = bins[(bins >= 0) & (bins < lst_geometry.SUPERBINS)]
        rows = np.add.outer(np.arange(3) * lst_geometry.SUPERBINS, bins).ravel()
        lst_geometry.write(
            self, lst_geometry.records(self.geometry, range(self.geometry.count), rows)
        )
        files = section("conditions", "lst.geometry", directory="tracker", pt_cut=0.6)
        looser = self.generate(files, **keys)
        self.assert_agree(looser)
        self.assertGreater(len(looser[0].md.r), 1.1 * len(usual[0].md.r))
