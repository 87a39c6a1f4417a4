"""The parsers of job files, selections and LST's geometry, under libFuzzer."""

from support import (
    SOURCE,
    WRITER,
    lst_geometry,
    module,
    section,
)
from support.fuzz import FuzzTest


class Fuzz(FuzzTest):
    def fuzz_lst_geometry(self, *names):
        files = lst_geometry.sample(lst_geometry.built_in(self, "tracker.coverage=0.05"))
        lst_geometry.write(self, {name: files[name] for name in files if name not in names})
        for number, name in enumerate(names):
            (self.folder / "tracker" / name).symlink_to(self.folder / str(number))
        sections = (SOURCE / "plugins/lst/tracking.ini").read_text()
        sections += section("conditions", "lst.geometry", directory="tracker")
        sections += section("source", "lst.generator", "events", events=1)
        seed = [lst_geometry.as_bytes(files[name]) for name in names]
        self.fuzz(sections, "lst_tc", seed, runs=300)

    def test_lst_sensors(self):
        self.fuzz_lst_geometry(lst_geometry.CENTROIDS, lst_geometry.ENDCAP, lst_geometry.TILTED)

    def test_lst_links_and_pixel_maps(self):
        maps = lst_geometry.map_name(0, 1), lst_geometry.map_name(1, 7)
        self.fuzz_lst_geometry(lst_geometry.LINKS, *maps)

    def test_job_files(self):
        examples = [[path.read_text()] for path in sorted(SOURCE.glob("examples/*.ini"))]
        top = "[job]\ninclude = 1, 2\nmemory_limit = 1.5G\n[backend cpu]\nisa = 'generic' ; c\n"
        top += section("source", "hgcal.generator", events=1) + module(
            "hgcal.calibrate", select="a"
        )
        for name, valid in {"early": "1-1:9", "late": "2:1 - max"}.items():
            top += section("conditions", "hgcal.generated_conditions", name, valid=valid)
        masks = module("select.events", "a", events="1-5, 1:*:7", select="b", invert="no")
        masks += module("select.column", "b", in_product="hgcal_digis", column="adc", min=1e1)
        masks += module("select.rows", "c", in_product="hgcal_channel_hits", max_rows=9)
        self.fuzz(None, None, [top, masks, WRITER.format(keep='"hgcal_*", [a-c]')], *examples)

    def fuzz_selection(self, kind, text):
        sections = section("source", "ecal.generator", events=3, crystals=1)
        self.fuzz(sections + module(kind, "chosen", file=0), "chosen", [text])

    def test_event_lists(self):
        text = "\ufeff# picked\r\n1:1:2\n3\n'1:*:*', 2:1:5-2:3:9,\n4:2:* - 4:7:*\n1-2\n"
        self.fuzz_selection("select.events", text)

    def test_luminosity_json(self):
        self.fuzz_selection("select.lumis", '{"1": [[1, 5], [4, 9]], /* c */ "7": []}')
