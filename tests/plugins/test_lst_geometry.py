"""The conditions of LST: the built-in tracker, and the reader of CMSSW's files."""

import copy
import shutil

import numpy as np
from support import JobTest, lst_geometry, section
from support.lst_geometry import CENTROIDS, CONDITIONS, ENDCAP, LINKS, TILTED, Tracker, words

FROM_FILES = section("conditions", "lst.geometry", "tracker", directory="tracker")
SOURCE = section("source", "lst.generator", "events", events=2)
NARROW = "tracker.coverage=0.05"
MAP = lst_geometry.map_name(1, 7)


def azimuth(points):
    return np.arctan2(points[:, 1], points[:, 0])


class BuiltIn(JobTest):
    def test_has_every_kind_of_module_on_both_sides_of_the_seam(self):
        tracker = lst_geometry.built_in(self)
        _, y, z = tracker["lower_centre"].T
        columns = tracker["layer"], tracker["drdz"] > 0, tracker["is_lower_strip"], y > 0, z > 0
        wanted = {
            (layer, is_tilted, is_lower_strip, is_above, is_forward)
            for layer in range(1, 17)
            for is_tilted in {False, layer <= 3}
            for is_lower_strip in {False, layer <= 3 or 7 <= layer <= 11}
            for is_above in (False, True)
            for is_forward in (False, True)
        }
        self.assertEqual(set(zip(*(each.tolist() for each in columns), strict=True)), wanted)
        self.assertGreater(np.abs(azimuth(tracker["lower_centre"])).min(), 0.74 * np.pi)

    def test_the_lower_sensor_is_the_inner_one_unless_tilted(self):
        tracker = lst_geometry.built_in(self)
        lower, upper = tracker["lower_centre"], tracker["upper_centre"]
        is_inner = np.linalg.norm(lower, axis=1) < np.linalg.norm(upper, axis=1)
        self.assert_same_bits(is_inner, tracker["drdz"] == 0)

    def test_links_lead_one_layer_outwards(self):
        tracker = lst_geometry.built_in(self, NARROW)
        layers = np.where(tracker["layer"] > 11, tracker["layer"] - 5, tracker["layer"]).tolist()
        steps = {(layers[a], layers[b]) for a in range(tracker.count) for b in tracker.links(a)}
        wanted = {(layer, layer + 1) for layer in (1, 2, 3, 4, 5, 7, 8, 9, 10)}
        self.assertEqual(steps, wanted | {(layer, 7) for layer in range(1, 6)})

    def test_the_whole_circle_has_about_as_many_modules_as_cms(self):
        tracker = lst_geometry.built_in(self, "tracker.coverage=1")
        self.assertAlmostEqual(tracker.count, 13200, delta=100)


class Files(JobTest):
    def test_shuffled_records_give_the_tracker_that_they_describe(self):
        wanted = lst_geometry.built_in(self, NARROW)
        filled = np.flatnonzero(wanted.pixel_map[:, 1] > wanted.pixel_map[:, 0])
        rows = np.sort(self.random.choice(filled, 1000, replace=False))
        files = lst_geometry.records(wanted, range(wanted.count), rows)
        for name, records in files.items():
            self.random.shuffle(records)
            for record in records if name not in (CENTROIDS, ENDCAP, TILTED) else []:
                record[2:] = self.random.permutation(record[2:]).tolist()
        lst_geometry.write(self, files)
        output = self.process(
            SOURCE + FROM_FILES, f"lst_hits, {CONDITIONS}", None, "tracker.pt_cut=0.6"
        )
        got = Tracker(self.folder / "out.h5")

        for name, values in wanted.columns.items():
            if name in ("across", "strip_end"):
                np.testing.assert_allclose(got[name], values, atol=1e-5)
            elif name != "links":
                self.assert_same_bits(got[name], values, name)
        for module in range(wanted.count):
            self.assertEqual(got.links(module), wanted.links(module))
        self.assert_same_bits(np.flatnonzero(got.pixel_map[:, 1] > got.pixel_map[:, 0]), rows)
        for row in rows:
            self.assertEqual(got.targets(row), wanted.targets(row))
        self.assertEqual(got.pt_cut, np.float32(0.6))
        self.assertGreater(min(output["lst_hits"].counts()), 100)


class Damage(JobTest):
    def setUp(self):
        super().setUp()
        self.files = lst_geometry.sample(lst_geometry.built_in(self, NARROW))
        lst_geometry.write(self, self.files)
        self.process(SOURCE + FROM_FILES, "lst_hits")

    def check(self, name, content, phrase, blamed=None):
        with self.subTest(name=name, phrase=phrase):
            is_raw = isinstance(content, bytes)
            self.write(f"tracker/{name}", content if is_raw else lst_geometry.as_bytes(content))
            self.assert_fails(2, f"tracker/{blamed or name}: ", phrase)
        lst_geometry.write(self, {name: self.files[name]})

    def changed(self, name, record, word, *values):
        records = copy.deepcopy(self.files[name])
        records[record][word : word + len(values)] = values
        return records

    def test_a_name_that_tells_of_another_cut_gets_a_warning(self):
        (self.folder / "tracker").rename(self.folder / "OT800_pt0.6")
        self.run_job("tracker.directory=OT800_pt0.6")
        self.assertIn("OT800_pt0.6 seems made for a cut of 0.6 GeV, but pt_cut is 0.8", self.stderr)
        self.run_job("tracker.directory=OT800_pt0.6/", "tracker.pt_cut=0.6")
        self.assertNotIn("warning", self.stderr)

    def test_missing_files(self):
        for name in (CENTROIDS, ENDCAP, TILTED, LINKS, MAP):
            (self.folder / "tracker" / name).unlink()
            self.assert_fails(2, f"tracker/{name}", "No such file")
            lst_geometry.write(self, self.files)
        shutil.rmtree(self.folder / "tracker/pixelmap")
        self.assert_fails(2, "tracker/pixelmap is missing", "pixelmap.tar.xz")

    def test_short_files(self):
        for name in (CENTROIDS, ENDCAP, TILTED, LINKS, MAP):
            self.check(name, b"", "it has 0 bytes")
            self.check(name, lst_geometry.as_bytes(self.files[name])[:-1], "truncated")
        self.check(CENTROIDS, lst_geometry.as_bytes(self.files[CENTROIDS])[:-4], "multiple of 20")

    def test_sensors(self):
        """The last two are those of a 2S module in the barrel."""
        sensors = self.files[CENTROIDS]
        det_id, x, y, z, _ = sensors[-1]
        for word, values, phrase in [
            (0, [5], "sensor 5 is not a DetId of the outer tracker"),
            (0, [det_id | 7 << 20], "has no partner"),
            (4, [26], f"sensor {det_id} has a kind other than"),
            (4, [23], "has the wrong kind for its layer"),
            (1, words(1, 1), "is not where the outer tracker can be"),
            (3, words(np.nan), "is not where the outer tracker can be"),
            (1, sensors[-2][1:4], "cm away from its partner"),
            (3, words(300), "cm away from its partner"),
        ]:
            self.check(CENTROIDS, self.changed(CENTROIDS, -1, word, *values), phrase)
        self.check(CENTROIDS, sensors[:-1], "has no partner")
        self.check(CENTROIDS, [*sensors, [det_id, x, y, z, 25]], f"{det_id} is listed twice")
        pixels = [record[4] for record in sensors].index(lst_geometry.PS_PIXELS)
        self.check(CENTROIDS, self.changed(CENTROIDS, pixels, 4, 24), "neither a PS nor a 2S")

    def test_orientations(self):
        for name in (ENDCAP, TILTED):
            self.check(name, self.changed(name, 0, 0, 77), f"77 is not in {CENTROIDS}")
            self.check(name, self.changed(name, 0, 1, *words(np.inf)), "impossible orientation")
            self.check(name, self.changed(name, 0, 2, *words(np.nan)), "impossible orientation")
        self.check(TILTED, self.changed(TILTED, 0, 1, *words(-1)), "impossible orientation")
        self.check(TILTED, self.files[TILTED][1:], "is tilted, but neither", blamed=CENTROIDS)

    def test_lists(self):
        for name in (LINKS, MAP):
            lists = self.files[name]
            key, _, lower, *_ = lists[0]
            for first, phrase in [
                ([key, 1, lower ^ 3], f"{lower ^ 3} is not a lower sensor"),
                ([key, 1, 77], "77 is not a lower sensor"),
                ([key, 1001, *[lower] * 1001], "has 1001 modules, but the limit is 1000"),
                ([key, 2**32 - 1], f"truncated within the list of {key}"),
            ]:
                # The map's first key is one that this file's seeds do not use.
                first[0] = key if name == LINKS else 1
                self.check(name, [first, *lists[1:]], phrase.replace(str(key), str(first[0])))
            self.check(name, [*lists, lists[0]], f"{key} has two lists")
            self.check(name, [*lists[1:], [key]], f"truncated within the list of {key}")
        self.check(LINKS, self.changed(LINKS, 0, 0, 77), "77 is not a lower sensor")
        self.check(MAP, self.changed(MAP, 0, 0, 90000), "the key 90000 is not below 90000")
