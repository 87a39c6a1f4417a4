"""from-root hgcal-nano and hgcal-rechits, on synthetic trees."""

import awkward as ak
import hetreco
import numpy as np
from support import hgcal, module, section
from support.events import product
from support.package import PackageTest, jagged, lists, with_ids

# The file's order, the readout's and that of the channels all differ.
LOCATOR = "1 3 0 ML-F3W-C 0 0 9 -1\n1 2 0 ML-F3W-B 4 1 5 -1\n1 1 0 ML-T3W-A 7 0 5 -1\n"
# By FED and place in its readout: the first channel, and u.
MODULES = {(5, 0): (444, 1), (5, 1): (0, 2), (9, 0): (222, 3)}
CHANNELS = 555
MAPS = "--module-locator locator.txt --silicon-cell-map cells.txt"
CONVERT = f"from-root hgcal-nano in.root -o out.h5 {MAPS}"
# FED, place and channel of each digi.
DIGIS = [[(9, 0, 221), (5, 0, 110), (5, 1, 18)], [], [(5, 1, 0)]]
ROWS = [443, 554, 18, 2 * CHANNELS]


def nano(digis=DIGIS):
    counts = [len(event) for event in digis]
    fed, place, channel = np.array([digi for event in digis for digi in event]).T
    columns = {"fedId": fed, "fedReadoutSeq": place, "channel": channel}
    for offset, name in enumerate(("tctp", "adcm1", "adc", "tot", "toa", "cm", "flags")):
        columns[name] = 10 * offset + np.arange(len(fed))
    columns = {name: values.astype("u2") for name, values in columns.items()}
    columns["modI1"] = [MODULES.get(key, (0, 0))[1] for key in zip(fed, place, strict=True)]
    columns |= {"modI2": 0 * fed, "chI1": channel % 37 % 16, "chI2": channel // 37}
    columns["chType"] = (channel % 37 != 18).astype("i4")
    return with_ids({f"HGCDigi_{name}": jagged(values, counts) for name, values in columns.items()})


def hits(energies):
    columns = {"energy": lists(energies, "f4"), "time": lists(energies, "f4") * 2}
    columns["flags"] = lists(energies, "u2") * 0
    return {f"HGCHit_{name}": values for name, values in columns.items()}


class Nano(PackageTest):
    def setUp(self):
        super().setUp()
        hgcal.write_conditions(self, {"*": hgcal.entry()}, LOCATOR)

    def convert_nano(self, branches):
        self.write_tree("in.root", branches)
        return self.convert("hgcal-nano", "in.root", *MAPS.split())

    def test_listed_digis_go_to_their_channels_and_the_others_are_absent(self):
        trigger = {"HGCMetaData_trigType": np.array([1, 4, 16], "u4")}
        trigger |= {"HGCMetaData_trigTime": np.array([90, 91, 92], "u4")}
        trigger |= {"bunchCrossing": np.array([5, 2**32 - 1, 7], "u4")}
        output = self.convert_nano(nano() | trigger | hits([[1, 2, 3], [], [4]]))
        digis = output["hgcal_digis"]
        self.assertEqual(digis.counts(), [CHANNELS] * 3)
        self.assertEqual(digis["adc"][ROWS].tolist(), [20, 21, 22, 23])
        self.assertEqual(digis["flags"][ROWS].tolist(), [60, 61, 62, 63])
        self.assertEqual(set(np.delete(digis["flags"], ROWS)), {0xFFFF})
        self.assertEqual(set(np.delete(digis["adc"], ROWS)), {0})
        self.assertEqual(output["hgcal_channel_hits"]["time"][ROWS].tolist(), [2, 4, 6, 8])
        self.assertEqual(set(np.delete(output["hgcal_channel_hits"]["flags"], ROWS)), {1})
        first = {"type": [1], "subtype": [0], "bx": [5], "orbit": [0], "time": [90]}
        self.assertEqual(
            {k: v.tolist() for k, v in output["hgcal_trigger"].event(0).items()}, first
        )
        self.assertEqual(output["hgcal_trigger"]["bx"].tolist(), [5, 0, 7])
        self.assertEqual(len(hetreco.open("out.h5").conditions["hgcal.cells"]), CHANNELS)

    def test_later_files_join_hits_to_digis_by_their_dense_index(self):
        indices = {"HGCDigi_denseIndex": lists([[30, 10, 20], [], [10]], "u4")}
        indices["HGCHit_denseIndex"] = lists([[20, 30], [], [10]], "u4")
        output = self.convert_nano(nano() | hits([[1, 2], [], [3]]) | indices)
        self.assertEqual(output["hgcal_channel_hits"]["energy"][ROWS].tolist(), [2, 0, 1, 3])
        indices["HGCHit_denseIndex"] = lists([[20, 30], [], [20]], "u4")
        self.write_tree("in.root", nano() | hits([[1, 2], [], [3]]) | indices)
        self.assert_refused(CONVERT, "entry 2: a hit's denseIndex is no digi's")

    def test_what_does_not_fit_the_layout_is_refused(self):
        cases = {
            "the layout has no module 2 in FED 5": nano([[], [(5, 2, 0)]]),
            "the layout has no module 0 in FED 7": nano([[], [(7, 0, 0)]]),
            "the layout has no module 1 in FED 9": nano([[], [(9, 1, 0)]]),
            "HGCDigi_channel is beyond its module": nano([[], [(5, 0, 111)]]),
            "two digis are of the same channel": nano(
                [[(5, 0, 1)], [(5, 0, 1), (9, 0, 1), (5, 0, 1)]]
            ),
        }
        for name in ("modI1", "modI2", "chI1", "chI2", "chType"):
            changed = {f"HGCDigi_{name}": lists([[], [40]], "i4")}
            cases[f"HGCDigi_{name} is 40, where the layout has"] = nano([[], [(9, 0, 3)]]) | changed
        for cause, branches in cases.items():
            with self.subTest(cause):
                self.write_tree("in.root", branches)
                self.assert_refused(CONVERT, f"in.root: entry 1: {cause}")

    def test_the_map_files_are_needed_and_their_faults_are_named(self):
        self.write_tree("in.root", nano())
        self.assert_refused("from-root hgcal-nano in.root -o out.h5", "--module-locator")
        self.write("locator.txt", hgcal.LOCATOR_HEADER + "1 0 0 XX-Y 0 0 0 -1\n")
        self.assert_refused(CONVERT, "locator.txt:2", "XX-Y")


class RecHits(PackageTest):
    def placed_by_a_job(self):
        """Rec hits in every layer, wafer type and side, and those that place_rechits keeps."""
        sections = {}
        for name, detector, layers in (("ee", 8, 26), ("hef", 9, 21)):
            layer, kind, side = np.indices((layers, 3, 2)).reshape(3, -1)
            ids = detector << 28 | kind << 26 | side << 25 | (layer + 1) << 20 | 3 << 5 | 4
            energies = 10 ** self.random.uniform(-3.5, 0.5, (2, len(ids)))
            events = [
                {"detid": ids, "energy": each, "time": 2, "time_error": -1} for each in energies
            ]
            sections[f"hgcal_{name}_rechits"] = product("hgcal.rechits", events)
        planes = section("conditions", "hgcal.generated_conditions")
        jobs = [planes + module("hgcal.place_rechits", ecut=cut) for cut in (0, 3)]
        return [self.process(job, "clue_hits", sections)["clue_hits"] for job in jobs]

    def test_both_kinds_give_the_hits_of_our_own_chain(self):
        every, wanted = self.placed_by_a_job()
        self.assertTrue(0.3 < wanted.offsets[-1] / every.offsets[-1] < 0.9)
        tile = ak.Array([[0xA0020401], []])
        ids = ak.values_astype(
            ak.concatenate([tile, jagged(every["det_id"], every.counts())], axis=1), "u4"
        )
        columns = {
            name: ak.concatenate([lists(tile, "f4"), jagged(every[name], every.counts())], axis=1)
            for name in ("x", "y", "z", "energy", "time")
        }
        reco = {f"rechit_{name}": values for name, values in (columns | {"detid": ids}).items()}
        self.write_tree("reco.root", with_ids(reco, "lumi"), "ana/hgc")
        signed = columns | {"detId": ak.values_astype(ids, "i4")}
        self.write_tree("ml.root", with_ids({f"RecHitHGC_{k}": v for k, v in signed.items()}))
        for name in ("reco.root", "ml.root"):
            output = self.convert("hgcal-rechits", name)
            rows = output["clue_hits"].event(0)["ntuple_row"]
            self.assertEqual(ids[0][rows].to_list(), wanted.lists("det_id")[0])
            del output["clue_hits"].columns["ntuple_row"]
            self.assert_same_product(output["clue_hits"], wanted)
            self.assertEqual(output.problems, [{"from_root.scintillator_hit": 1}, {}])
        self.assertEqual(
            self.convert("hgcal-rechits", "ml.root", "--ecut=0")["clue_hits"].counts(),
            every.counts(),
        )

    def test_other_geometries_are_refused(self):
        columns = {
            f"RecHitHGC_{name}": lists([[1]], "f4") for name in ("x", "y", "z", "energy", "time")
        }
        for detid in (0x81B00000, 0x91600000, 0x8C100000, 0x66100000, 0x80000000):
            self.write_tree(
                "in.root", with_ids(columns | {"RecHitHGC_detId": lists([[detid]], "u4")})
            )
            self.assert_refused("from-root hgcal-rechits in.root -o out.h5", f"{detid:#x}", "V16")
        self.write_tree("in.root", with_ids(columns))
        self.assert_refused(
            "from-root hgcal-rechits in.root -o out.h5", "'RecHitHGC_detId' is missing"
        )
