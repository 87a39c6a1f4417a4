"""Files that are not ours to ship, from the folder SAMPLE_DATA: public ROOT files, a synthetic
trackingNtuple that ROOT has written, and CMS's conditions. The manual's journeys run on them."""

import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import awkward as ak
import hetreco
import matplotlib
import numpy as np
import uproot
from support import PREFIX, SOURCE, hgcal_raw, section
from support.events import read_events
from support.package import PackageTest, jagged, with_ids

DATA = Path(os.environ["SAMPLE_DATA"]).resolve()
NTUPLE = DATA / "root/trackingNtuple_synthetic.root"
NANOAOD = DATA / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
BLOCK = re.compile(r"(?:^`(\S+)`\n\n)?^```(\w+)\n(.*?)^```", re.M | re.S)

matplotlib.use("agg")


class Files(PackageTest):
    def test_a_real_raw_event(self):
        output = self.convert("raw", DATA / "root/rawData_old_format_CMSSW_4_2_8.root")
        feds, words = output["pixel_feds"], output["pixel_fed_words"]["word"]
        self.assertEqual(output.ids, [(180250, 1, 76189)])
        self.assertEqual(
            (feds.counts(), words.nbytes, zlib.crc32(words)), ([628], 363112, 0xEE47BC05)
        )
        ends = np.cumsum(feds["n_words"], dtype="i8")
        self.assertEqual(
            (words[ends - feds["n_words"]] >> 8 & 0xFFF).tolist(), feds["fed_id"].tolist()
        )
        self.assertEqual((words[ends - 1] >> 32 & 0xFFFFFF).tolist(), feds["n_words"].tolist())

    def test_raw_data_in_the_newer_layout(self):
        output = self.convert(
            "raw", DATA / "root/testFEDRawDataCollection_CMSSW_13_1_0_pre3_split_0.root"
        )
        self.assertEqual(
            (output.ids, output["pixel_feds"].lists("fed_id")), ([(1, 1, 1)], [[0, 3]])
        )
        self.assertEqual(
            list(output["pixel_fed_words"]["word"].tobytes()), [*range(8), *range(100, 108)]
        )

    def test_every_branch_of_nanoaod_comes_back(self):
        self.convert("flat", NANOAOD)
        self.command("to-root", "out.h5", "-o", "back.root")
        before, after = (
            uproot.open(name)["Events"].arrays(how=dict) for name in (NANOAOD, "back.root")
        )
        self.assertEqual(set(after) - set(before), {"nProblems", "Problems_code", "Problems_count"})
        self.assertGreater(len(before), 900)
        for name, values in before.items():
            self.assertEqual(repr(after[name].to_list()), repr((values * 1).to_list()), name)

    def test_the_tracking_ntuple_gives_the_events_that_it_was_made_from(self):
        output, wanted = (
            self.convert("tracking-ntuple", NTUPLE),
            read_events(DATA / "lst/chain_small.in.h5"),
        )
        self.assertEqual(output.ids, wanted.ids[:3])
        self.assertEqual(len(wanted.products), 5)
        for label, branch, column in (("lst_hits", "ph2_x", "x"), ("lst_seeds", "see_px", "px")):
            rows = jagged(output[label].columns.pop("ntuple_row"), output[label].counts())
            values = uproot.open(NTUPLE)["trackingNtuple/tree"][branch].array()
            self.assertEqual(values[rows].to_list(), output[label].lists(column))
        for label, product in wanted.products.items():
            self.assert_same_product(output[label], product.part(0, 3), label)


class Journeys(PackageTest):
    def follow(self, page, until="\0"):
        """Writes the page's files, and runs its commands. Returns what its Python has defined."""
        text = (SOURCE / "docs" / page).read_text().partition(until)[0]
        environment = self.environment | {"PATH": f"{PREFIX / 'bin'}:{os.environ['PATH']}"}
        names = {"print": lambda *_: None}
        for name, language, block in BLOCK.findall(text):
            if language == "ini":
                self.write(name, block)
            elif language == "sh":
                done = subprocess.run(
                    ["sh", "-ec", block], env=environment, capture_output=True, text=True
                )
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertNotIn("warning", done.stderr)
            else:
                exec(block, names)
        return names

    def write_test_beam_run(self):
        """The same generated events as .bin files and as NANO. Returns their hits."""
        self.follow("journeys/test-beam.md", until="## 2")
        job = "[job]\ninclude = hgcal/testbeam.ini, conditions.ini\n" + section(
            "conditions", "hgcal.readout"
        )
        job += section("source", "hgcal.raw_generator", events=6, zs_threshold=1)
        made = self.process(
            job,
            "hgcal_raw_words, hgcal_digis, hgcal_fed_info, hgcal_hits, hgcal.cells, hgcal.modules",
        )
        counters = [
            {name: int(each[name][0]) for name in ("l1a", "bx", "orbit")}
            for each in made["hgcal_fed_info"].events()
        ]
        links = [
            [hgcal_raw.fragment(**each) for each in counters],
            made["hgcal_raw_words"].lists("word"),
        ]
        for link, fragments in enumerate(links):
            self.write(f"Relay1/Run1_Link{link}_File0000000000.bin", hgcal_raw.link_file(fragments))

        events = hetreco.open("out.h5")
        digis, cells, modules = (
            events["hgcal_digis"],
            *(events.conditions[f"hgcal.{n}"] for n in ("cells", "modules")),
        )
        channels = ak.local_index(digis.adc)[digis.flags != 0xFFFF]
        module = cells.module[ak.flatten(channels)]
        places = np.argsort(np.lexsort((modules.econd, modules.capture_block)))
        columns = {"fedId": modules.fed_id[module], "fedReadoutSeq": places[module]}
        columns |= {
            "channel": ak.flatten(channels) - modules.first_channel[module],
            "modI2": modules.v[module],
        }
        columns = {name: ak.unflatten(values, ak.num(channels)) for name, values in columns.items()}
        columns |= {name: digis[name][channels] for name in digis.fields}
        branches = {
            "HGCDigi": ak.zip(columns),
            "HGCMetaData_trigType": np.array([1, 1, 1, 1, 1, 4], "u4"),
        }
        self.write_tree("NANO_1.root", with_ids(branches))
        return made["hgcal_hits"]

    def test_a_test_beam_run(self):
        shutil.copytree(
            DATA / "hgcal/conditions", ".", dirs_exist_ok=True, copy_function=shutil.copyfile
        )
        os.chmod(".", 0o700)
        wanted = self.write_test_beam_run()
        self.assertGreater(wanted.offsets[-1], 100)
        names = self.follow("journeys/test-beam.md")
        self.assertEqual(names["hits"].HgcalHits_energy.to_list(), wanted.lists("energy"))
        self.hetreco("run", "nano.ini")
        self.assert_same_product(read_events("hits.h5")["hgcal_hits"], wanted.part(0, 5))

    def test_a_tracking_ntuple(self):
        shutil.copyfile(NTUPLE, "trackingNtuple.root")
        os.mkdir("OT800_IT615_pt0.8")
        for file in (DATA / "lst/OT800_IT615_pt0.8").iterdir():
            os.symlink(file, f"OT800_IT615_pt0.8/{file.name}")
        names = self.follow("journeys/tracking-ntuple.md")
        self.assertGreater(names["found"] / names["selected"], 0.7)
        self.assertTrue(Path("pictures/efficiency-lst_rates_by_pt.png").exists())

    def test_a_pixeltrack_standalone_folder(self):
        os.symlink(DATA / "pixel/phase1", "data")
        names = self.follow("journeys/pixel-notebook.md")
        wanted = read_events(DATA / "pixel/chain.expected.h5")["pixel_rec_hits"]
        self.assertEqual(names["charge"].sum(flow=True), np.sum(wanted["module_id"] < 96))
