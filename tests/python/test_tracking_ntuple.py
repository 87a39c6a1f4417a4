"""from-root tracking-ntuple, on synthetic RNTuples with the branches of a trackingNtuple."""

import awkward as ak
import numpy as np
from hetreco.root import nested
from support.package import PackageTest, with_ids

SEED_FLOATS = ["px", "py", "pz", "dxy", "dz", "ptErr", "etaErr"]
SEED_FLOATS += [f"stateTrajGlb{name}" for name in ("X", "Y", "Z", "Px", "Py", "Pz")]
OUR_FLOATS = ["px", "py", "pz", "dxy", "dz", "pt_err", "eta_err"]
OUR_FLOATS += [f"last_{name}" for name in ("x", "y", "z", "px", "py", "pz")]
UNSIGNED = ("ph2_detId", "see_algo", "simvtx_processType")

# The algorithm, the hits and their types.
SEEDS = [
    (4, [0, 1, 2, 3], [0, 0, 0, 0]),
    (5, [0, 1, 2], [0, 0, 4]),
    (22, [3, 2, 1], [0, 0, 0]),
    (4, [0, 1, 2, 1], [0, 0, 0, 4]),
    (4, [0, 1, 2, 3, 4], [0, 0, 0, 0, 0]),
    (4, [0, 1, 2, 0, 4], [0, 0, 0, 4, 0]),
    (22, [0, 1], [0, 0]),
]
EVENT = {
    "ph2_detId": [0x90000000, 5, 0x90000000, 5],
    "ph2_x": [0.0, 1.0, 2.0, 3.0],
    "ph2_y": [10.0, 11.0, 12.0, 13.0],
    "ph2_z": [20.0, 21.0, 22.0, 23.0],
    "ph2_simHitIdx": [[0, 1, 4], [], [3], [2, 0, 1]],
    "pix_simHitIdx": [[1], [3, 0], [], [4, 0], [2, 1]],
    "simhit_simTrkIdx": [0, 1, 2, -1, 0],
    "see_algo": [seed[0] for seed in SEEDS],
    "see_hitIdx": [seed[1] for seed in SEEDS],
    "see_hitType": [seed[2] for seed in SEEDS],
    "see_q": [1, 1, -1, 1, 1, 1, 1],
    **{f"see_{name}": [100.0 * i + row for row in range(7)] for i, name in enumerate(SEED_FLOATS)},
    "sim_pt": [2.0, 9.0, 1.0, 1.0],
    "sim_eta": [0.5] * 4,
    "sim_phi": [0.25] * 4,
    "sim_q": [1, -1, 0, 1],
    "sim_pdgId": [211, 13, 22, -11],
    "sim_event": [0, 0, 17, 17],
    "sim_bunchCrossing": [0, -1, 0, 1],
    "sim_parentVtxIdx": [3, 2, 1, 0],
    "simvtx_x": [0.0, 1.0, 2.0, 3.0],
    "simvtx_y": [4.0] * 4,
    "simvtx_z": [5.0] * 4,
    "simvtx_processType": [121, 14, 201, 0],
}
EMPTY = dict.fromkeys(EVENT, [])
# Its indices mean other rows than the first event's.
OTHER = EVENT | {"sim_pt": [9.0, 2.0, 1.0, 1.0], "simvtx_x": [4.0, 5.0, 6.0, 7.0]}


class TrackingNtuple(PackageTest):
    def write_ntuple(self, *events, leave_out=(), **replaced):
        branches = {}
        for name in (name for name in EVENT if not name.startswith(tuple(leave_out))):
            dtype = "u4" if name in UNSIGNED else "f4" if type(EVENT[name][0]) is float else "i4"
            branches[name] = ak.values_astype(ak.Array([each[name] for each in events]), dtype)
        self.write_rntuple("in.root", with_ids(branches | replaced, "lumi"), "trackingNtuple/tree")

    def test_hits_are_sorted_and_their_truth_follows_them(self):
        self.write_ntuple(EVENT, EMPTY, OTHER)
        output = self.convert("tracking-ntuple", "in.root")
        self.assertEqual(output.ids, [(7, 3, 1), (7, 3, 2), (7, 3, 3)])
        self.assertEqual(output["lst_hits"].lists("ntuple_row"), [[1, 3, 0, 2], [], [1, 3, 0, 2]])
        self.assertEqual(output["lst_hits"].lists("y")[2], [11, 13, 10, 12])
        self.assertEqual(
            output["lst_hit_truth"].lists("particle"), [[-1, 1, 1, -1], [], [-1, 0, 0, -1]]
        )
        self.assertEqual(output["lst_hit_links"].lists("hit"), [[1, 1, 2], [], [1, 1, 2]])
        self.assertEqual(output["lst_hit_links"].lists("particle"), [[0, 2, 0], [], [1, 2, 1]])
        self.assertEqual(output["lst_pixel_hit_truth"].lists("particle")[0], [1, 0, -1, 0, 1])
        self.assertEqual(output["lst_pixel_hit_links"].lists("hit"), [[4], [], [4]])

    def test_seeds_that_cannot_be_held_are_counted(self):
        self.write_ntuple(EMPTY, EVENT)
        output = self.convert("tracking-ntuple", "in.root")
        seeds = output["lst_seeds"].event(1)
        self.assertEqual(seeds["ntuple_row"].tolist(), [0, 2, 4])
        self.assertEqual(seeds["hits"].tolist(), [[0, 1, 2, 3], [3, 2, 1, 1], [0, 1, 2, 4]])
        self.assertEqual(
            (seeds["n_hits"].tolist(), seeds["charge"].tolist()), ([4, 3, 4], [1, -1, 1])
        )
        self.assertEqual([seeds[name][1] for name in OUR_FLOATS], [100 * i + 2 for i in range(13)])
        counts = {"from_root.outer_tracker_seed": 2, "from_root.short_seed": 1}
        self.assertEqual(output.problems, [{}, counts])
        self.assertIn("outer_tracker_seed: 2 seeds were left out", self.said)

        output = self.convert("tracking-ntuple", "in.root", "--seed-algos", "5, 22")
        self.assertEqual(output["lst_seeds"].lists("ntuple_row"), [[], [2]])
        self.convert("tracking-ntuple", "in.root", "--seed-algos", "9")
        self.assertIn("keep no seed, since their see_algo is 4, 5, 22", self.said)

    def test_particles_get_their_vertices_and_only_one_collision_is_the_hard_one(self):
        self.write_ntuple(EVENT, OTHER)
        particles = self.convert("tracking-ntuple", "in.root")["lst_particles"].event(1)
        self.assertEqual(particles["vx"].tolist(), [7, 6, 5, 4])
        self.assertEqual(particles["origin"].tolist(), [0, 1, 2, 3])
        self.assertEqual(particles["collision"].tolist(), [0, 65535, 17, 17])
        self.assertEqual(particles["pdg_id"].tolist(), EVENT["sim_pdgId"])

    def test_missing_and_mistyped_branches_are_named_together(self):
        mistyped = {"see_hitIdx": ak.Array([[1.5] * 7]), "see_pterr": ak.Array([[0.5] * 7])}
        self.write_ntuple(EVENT, leave_out=["see_ptErr", "sim_q"], **mistyped)
        self.assert_refused(
            "from-root tracking-ntuple in.root -o out.h5",
            "in.root: in the tree 'trackingNtuple/tree'",
            "'see_ptErr' is missing; did you mean 'see_pterr'?",
            "'sim_q' is missing",
            "'see_hitIdx' must hold lists of lists of integers, but is std::vector<double>",
            "includeSeeds",
        )

    def test_an_ntuple_with_no_simulation(self):
        self.write_ntuple(EVENT, leave_out=["sim", "ph2_sim", "pix_"])
        self.assert_refused("from-root tracking-ntuple in.root -o out.h5", "--no-truth")
        output = self.convert("tracking-ntuple", "in.root", "--no-truth")
        self.assertEqual(set(output.products), {"lst_hits", "lst_seeds"})

    def test_an_index_never_reaches_into_another_event(self):
        cases = {
            "'sim_parentVtxIdx' names a row": {"sim_parentVtxIdx": [4, 0, 0, 0]},
            "'ph2_simHitIdx' names a row": {"ph2_simHitIdx": [[5], [], [], []]},
            "'pix_simHitIdx' names a row": {"pix_simHitIdx": [[-1]]},
            "'simhit_simTrkIdx' names a row": {"simhit_simTrkIdx": [0, 1, 4, -1, 0]},
            "'ph2_detId' and 'ph2_z' differ in length": {"ph2_z": [1.0]},
            "see_hitIdx has a negative index": {
                "see_hitIdx": [[0, 1, 2, -1], *EVENT["see_hitIdx"][1:]]
            },
            "see_hitIdx and see_hitType differ": {"see_hitType": [[0]] * 7},
        }
        for cause, changes in cases.items():
            with self.subTest(cause):
                self.write_ntuple(EVENT, EVENT | changes, EVENT)
                self.assert_refused(
                    "from-root tracking-ntuple in.root -o out.h5", f"entry 1: {cause}"
                )

    def test_a_shard_with_no_event_has_the_same_columns(self):
        self.write_ntuple(EVENT)
        whole = self.convert("tracking-ntuple", "in.root")
        for shard in ("0/2", "1/2"):
            self.command("from-root", "tracking-ntuple", "in.root", "-o", "s.h5", "--shard", shard)
        self.hetreco("merge", "-o", "merged.h5", "s.h5.shard0of2", "s.h5.shard1of2")
        self.hetreco("compare", "out.h5", "merged.h5")
        self.assertEqual(whole["lst_seeds"]["hits"].dtype, np.uint32)

    def test_lists_of_lists_as_a_ttree_holds_them(self):
        def decode(*entries):
            data = b"".join(bytes(6) + np.array(each, ">i4").tobytes() for each in entries)
            return nested.decode([6 + 4 * len(each) for each in entries], np.frombuffer(data, "u1"))

        self.assertEqual(decode([3, 2, 7, -1, 0, 1, 9], [0]).to_list(), [[[7, -1], [], [9]], []])
        self.assertEqual(str(decode().type), "0 * var * var * int32")
        for damaged in ([1, -1, 5], [-1, 0], [1, 2, 5], [1, 0, 5]):
            with self.assertRaises(ValueError):
                decode(damaged, [1, 1, 1])
