"""hetreco plot: what the pictures show, and the page in a browser."""

import base64
import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import awkward as ak
import h5py
import hetreco
import numpy as np
from hetreco.plot import filling, lst, report
from hetreco.plot.content import Listing, Picture
from hetreco.plot.drawing import style
from matplotlib.patches import StepPatch
from support import SOURCE, options
from support.events import product, write_events
from support.package import PackageTest
from support.shards import ShardTest

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
# The report allows no script, so a page around it looks at what the browser has made of it.
INSPECTOR = """<iframe src="report.html" width="1000" height="800" onload="
  const page = this.contentDocument, all = (what) => [...page.querySelectorAll(what)];
  document.body.textContent = JSON.stringify({
    title: page.title,
    text: page.body.innerText,
    widths: all('img').map((each) => [each.naturalWidth, each.clientWidth]),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    broken: all('a').filter((each) => !page.getElementById(decodeURI(each.hash.slice(1)))).length,
    tags: [...new Set(all('body *').map((each) => each.localName))],
    loaded: this.contentWindow.performance.getEntriesByType('resource').length,
  })"></iframe>"""


def steps_of(axes):
    """The values and edges of each curve."""
    lines = [each for each in axes.patches if isinstance(each, StepPatch) and not each.get_fill()]
    return [each.get_data()[:2] for each in lines]


def points_of(axes):
    return axes.containers[0].lines[0].get_ydata()


def miss(line, point):
    """The distance from a point to where the line is as far from the origin."""
    x, y = (np.interp(np.hypot(*point), np.hypot(*line.T), each) for each in line.T)
    return np.hypot(x - point[0], y - point[1])


def by_label(figure, label):
    return next(axes for axes in figure.axes if axes.get_xlabel().startswith(label))


class PlotTest(PackageTest):
    def run_example(self, name, *settings, file="a.h5"):
        self.hetreco(
            "run", SOURCE / f"examples/{name}.ini", *options([f"out.file={file}", *settings])
        )
        return hetreco.open(file)

    def gather(self, *names, keep=()):
        samples = report.make_samples({name: hetreco.open(name) for name in names}, keep)
        self.sections = report.gather(samples)
        items = [item for section in self.sections.values() for item in section]
        self.pictures = {item.name: item for item in items if isinstance(item, Picture)}

    def draw(self, name):
        with style():
            return self.pictures[name].draw()


class Pictures(PlotTest):
    def test_spectra_of_two_files_and_their_ratio(self):
        hetreco.write("a.h5", {"rows": {"n": [[1, 1, 2], [3]]}})
        hetreco.write("b.h5", {"rows": {"n": [[1, 2, 2, 4]]}, "more": {"x": [[1.0]]}})
        self.gather("a.h5", "b.h5")
        upper, ratio = self.draw("spectra-rows").axes[2:]
        (first, edges), (second, _) = steps_of(upper)
        self.assertEqual(edges.tolist(), [0.5, 1.5, 2.5, 3.5, 4.5])
        self.assertEqual((first.tolist(), second.tolist()), ([1, 0.5, 0.5, 0], [1, 2, 0, 1]))
        np.testing.assert_array_equal(points_of(ratio), [1, 4, 0, np.nan])
        arrows = next(line for line in ratio.lines if line.get_marker() == "^")
        self.assertEqual(list(arrows.get_xdata()), [4])
        self.assertIn("Only b.h5 has it", self.pictures["spectra-more"].caption)

    def test_values_that_stand_for_none_do_not_set_the_range_but_are_counted(self):
        values = np.append(
            self.random.uniform(1, 2, 600), [3e38] * 200 + [-99] * 100 + [np.nan] * 100
        )
        hetreco.write("a.h5", {"rows": {"x": values[np.newaxis]}})
        self.gather("a.h5")
        axes = by_label(self.draw("spectra-rows"), "x")
        ((counts, edges),) = steps_of(axes)
        self.assertEqual((counts.sum(), axes.get_title("right")), (600, "40% beyond"))
        self.assertTrue(0.99 < edges[0] < edges[-1] < 2.01)

    def test_a_survey_is_bounded_and_sees_the_end_of_a_file(self):
        surveyed = filling.survey(np.full(100_000, piece) for piece in range(30))
        self.assertLess(len(surveyed), 250_000)
        self.assertAlmostEqual(np.median(surveyed), 14.5, delta=1)

    def test_pixel_occupancy_and_charge(self):
        events = self.run_example("pixel", "events.events=2", "events.hits=500")
        hits, digis = ak.flatten(events["pixel_rec_hits"]), ak.flatten(events["pixel_digis"])
        self.gather("a.h5")
        second_layer = hits[(hits.module_id >= 96) & (hits.module_id < 320)]
        maps = [
            axes.images[0].get_array() for axes in self.draw("occupancy-pixel_rec_hits").axes[:5]
        ]
        self.assertEqual([2 * maps[1].sum(), 2 * maps[4].sum()], [len(second_layer), len(hits)])
        ((counts, edges),) = steps_of(self.draw("cluster-charge-pixel_rec_hits").axes[1])
        self.assertEqual(list(2 * counts), list(np.histogram(second_layer.charge, 1000 * edges)[0]))
        ((counts, _),) = steps_of(self.draw("module-occupancy-pixel_digis").axes[0])
        self.assertEqual(
            list(2 * counts), list(np.bincount(digis.module_id, minlength=1856)[:1856])
        )

        self.gather("a.h5", keep=["pixel_digis"])
        ((counts, edges),) = steps_of(self.draw("cluster-charge-pixel_digis").axes[0])
        self.assertEqual(list(2 * counts), list(np.histogram(hits.charge, 1000 * edges)[0]))

    def test_ecal_crystals_are_where_their_ids_say(self):
        ids = [
            0x32000000 | 85 << 9 | 1,
            0x32010000 | 2 << 9 | 360,
            0x32010000 | 3 << 9 | 7,
            0x34000201,
        ]
        hits = product("ecal.rechits", [{"id": ids, "energy": [4, 6, -1, 9]}, {}])
        write_events("a.h5", {"hits": hits})
        self.gather("a.h5")
        image = self.draw("eta-phi-map-hits").axes[0].images[0].get_array()
        self.assertEqual(np.argwhere(~image.mask).tolist(), [[0, 0], [87, 359]])
        self.assertEqual(image.compressed().tolist(), [2, 3])

        write_events("b.h5", {"hits": product("ecal.rechits", [{"id": ids[1:3], "energy": 3}])})
        self.gather("a.h5", "b.h5")
        ratio = self.draw("eta-phi-map-hits").axes[2].images[0]
        self.assertEqual(
            ratio.get_array()[[0, 87, 88], [0, 359, 6]].tolist(), [0, 1, ratio.norm.vmax]
        )

    def test_hgcal_layers_show_the_hits_and_clusters_of_the_event(self):
        events = self.run_example("hgcal_simulation", "events.events=1", "events.showers=1")
        hits, clusters = events[0]["clue_hits"], events[0]["layer_clusters"]
        top = clusters[ak.argmax(clusters.energy)]
        self.gather("a.h5")
        title = f"layer {top.layer % 47 + 1} at"
        axes = next(
            each
            for each in self.draw("hgcal-layers-1").axes
            if each.get_title("left").startswith(title)
        )
        cells, rings = axes.collections
        self.assertEqual(sorted(cells.get_array()), sorted(hits.energy[hits.layer == top.layer]))
        self.assertIn([top.x, top.y], rings.get_offsets().tolist())
        ((energies, _),) = steps_of(self.draw("hgcal-energy-by-layer").axes[1])
        self.assertAlmostEqual(
            energies[top.layer % 47], ak.sum(clusters.energy[clusters.layer == top.layer]), 3
        )

    def test_lst_tracks_and_rates(self):
        kept = "out.keep=lst_tc, lst_hits, lst_seeds, lst_rates*"
        events = self.run_example("lst_efficiency", "events.events=3", "out.type=hdf5.writer", kept)
        self.gather("a.h5")
        tracks, hits = events[0]["lst_tc"], events[0]["lst_hits"]
        long_tracks = tracks[tracks["type"] == 7]
        paths = self.draw("tracks-lst_tc-1").axes[1].collections[2].get_segments()
        last_hits = hits[long_tracks.hits[:, 8]]
        self.assertEqual(
            [path[-1].tolist() for path in paths], [[hit.x, hit.y] for hit in last_hits]
        )

        # With no hits in the file, the helices must bend the same way.
        hetreco.write("b.h5", {"lst_tc": events["lst_tc"]})
        figure = self.draw("efficiency-lst_rates_by_eta")
        self.gather("b.h5")
        helices = self.draw("tracks-lst_tc-1").axes[1].collections[1].get_segments()
        misses = [miss(helix, path[5]) for helix, path in zip(helices, paths, strict=True)]
        self.assertLess(np.median(misses), 4)

        counts = events.sums["lst_rates_by_eta"].values[9]
        found = [points_of(axes)[9] for axes in figure.axes]
        np.testing.assert_allclose(found, 100 * counts[[1, 3, 4]] / counts[[0, 2, 2]])
        rate, bars = lst.rate_of(np.array([1, 1, 0, 0, 0]), "efficiency")
        self.assertEqual((rate, bars.tolist()), (100, [50, 0]))


class Job(PlotTest, ShardTest):
    def test_problems_times_and_sums_of_shards(self):
        self.prepare_files(30, 25)
        single = self.run_single()
        self.run_shards(2)
        self.gather("out.h5.shard*")
        table = next(item for item in self.sections["Problems"] if isinstance(item, Listing))
        for name, *texts in table.rows:
            counts = [event[name] for event in single.problems if name in event]
            self.assertEqual(texts, [str(sum(counts)), str(len(counts))])
        self.assertEqual(len(table.rows), 2)
        totals = self.draw("sums-spectrum").axes[0].images[0].get_array().filled(0).T
        self.assertEqual(totals.tolist(), single.sums["spectrum"].tolist())

        axes = self.draw("time").axes[0]
        bars = {
            label.get_text(): bar.get_width()
            for label, bar in zip(axes.get_yticklabels(), axes.patches, strict=True)
        }
        spent = sum(
            int(each["microseconds.events"]) for each in hetreco.open("out.h5.shard*").provenance
        )
        self.assertEqual(set(bars), {"events", "repeat", "tally", "out"})
        self.assertAlmostEqual(bars["events"], spent / 1000 / 55)

        self.command("plot", *self.shards(), "-o", "a.html", "--keep", "signed_total")
        self.assertIn("<h1>out.h5.shard*</h1>", Path("a.html").read_text())

    def test_mistakes_are_named(self):
        hetreco.write("a.h5", {"rows": {"n": [[1]]}})
        self.assert_refused("plot a.h5 --keep row -o a.html", "did you mean 'rows'")
        self.assert_refused("plot a.h5 --display 5 -o a.html", "a.h5 has no event 5")
        self.assert_refused("plot a.h5 --display 2:1:1 -o a.html", "a.h5 has no event 2:1:1")
        self.assert_refused("plot a.h5 b.h5 c.h5 -o a.html", "one file or two")
        shutil.copy("a.h5", "b.h5")
        self.assert_refused("plot a.h5 -o b.h5", "b.h5 exists, and is another kind")

    def test_empty_and_absurd_files_are_drawn_without_complaint(self):
        odd = [np.nan, np.inf, -1e38, 1e38, 0, 1e-44]
        tracks = product("lst.tc", [{"pt": odd, "eta": odd, "type": [7, 7, 5, 4, 8, 99]}])
        hits = product("hgcal.clue_hits", [{"energy": odd, "x": odd[::-1], "layer": 60000}])
        write_events("odd.h5", {"tracks": tracks, "hits": hits})
        write_events("none.h5", {"tracks": tracks.part(0, 0)})
        hetreco.write(
            "wide.h5",
            {
                "a": {
                    "x": [[-1.7e308, 1.7e308]],
                    "y": [[5e-324, 0]],
                    "z": np.array([[0, 2**64 - 1]], "u8"),
                }
            },
        )
        for names in (["odd.h5", "none.h5"], ["wide.h5"]):
            self.assertNotIn("warning", self.command("plot", *names, "-o", "a.html"))


class Page(PlotTest):
    NAME = "<img src=x onerror=alert(1)> $\\frac{$ &amp;"

    def write_report(self):
        self.run_example("ecal", "events.events=2", "out.keep=ecal_rechits")
        shutil.copy("a.h5", f"{self.NAME}.h5")
        with h5py.File(f"{self.NAME}.h5", "r+") as file:
            file["products/ecal_rechits"][self.NAME] = file["products/ecal_rechits/time"][:]
            file["provenance"].attrs[self.NAME] = f"</pre><script>\n{self.NAME}"
        self.hetreco(
            "plot",
            "a.h5",
            f"{self.NAME}.h5",
            "-o",
            "report.html",
            "--png=pictures",
            "--display=1:1:2",
        )
        return Path("report.html").read_text()

    def test_it_holds_its_pictures_and_a_browser_shows_them(self):
        page = self.write_report()
        embedded = [base64.b64decode(each) for each in re.findall(r'base64,([^"]*)"', page)]
        self.assertCountEqual(embedded, [path.read_bytes() for path in Path("pictures").iterdir()])
        self.assertNotIn("<script", page)
        shutil.rmtree("pictures")

        browser = next(filter(None, map(shutil.which, BROWSERS)), None)
        if not browser:
            self.skipTest("there is no Chromium or Chrome")
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        flags += ["--allow-file-access-from-files", f"--user-data-dir={self.folder / 'profile'}"]
        command = [browser, *flags, "--dump-dom", self.write("inspector.html", INSPECTOR).as_uri()]
        dom = subprocess.run(
            command, capture_output=True, text=True, timeout=120, check=True
        ).stdout
        seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))

        self.assertEqual(seen["title"], f"a.h5 and {self.NAME}.h5")
        self.assertIn(f"a.h5 and {self.NAME}.h5", seen["text"])
        self.assertEqual(len(seen["widths"]), 3)
        for stored, shown in seen["widths"]:
            self.assertTrue(stored == 1500 and 900 < shown <= 1000, (stored, shown))
        self.assertEqual((seen["overflow"], seen["broken"], seen["loaded"]), (0, 0, 0))
        self.assertNotIn("script", seen["tags"])
