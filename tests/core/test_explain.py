"""list, describe, check and graph."""

import html
import re
import shutil
import subprocess

from support import PROBES, READER, SOURCE, WRITER, JobTest, hgcal, module, section
from support.events import numbers, write_events

FEW = {"numbers": numbers([1, 2], [3])}


def rows(text):
    return [re.split(r"  +", line.strip()) for line in text.splitlines()]


class Catalogue(JobTest):
    def test_list_has_every_kind_of_thing_and_those_on_the_path(self):
        self.write("site/probe/chain.ini", "")
        self.environment["HETRECO_PLUGIN_PATH"] += f":{self.folder}/site"
        listed = rows(self.hetreco("list").stdout)
        self.assertIn(["probe", "1", str(PROBES / "plugins/probe.so")], listed)
        self.assertIn(["ecal.weights", "module", "Amplitudes by the weights method"], listed)
        self.assertIn(["probe.numbers", "value"], listed)
        self.assertIn(["probe/chain.ini", str(self.folder / "site/probe/chain.ini")], listed)
        self.assertIn(["cpu"], listed)
        self.assertNotIn("ecal.digis", self.hetreco("list", "modules").stdout)
        self.assertIn("name is 'modules'", self.hetreco("list", "module", status=2).stderr)

    def test_a_plugin_that_cannot_be_loaded_is_only_a_warning(self):
        self.assertRegex(self.hetreco("list").stderr, "warning: .*future.so was built for ABI")

    def test_describe_has_defaults_ranges_units_ports_problems_and_columns(self):
        for name, wanted in {
            "ecal.weights": ["gain_factors", "10, 1", "2 numbers, from 0 to 1e9"],
            "hdf5.writer": ["file", "required", "path"],
            "hgcal.calibrate": ["in.digis", "hgcal_digis", "hgcal.digis"],
            "probe.repeat": ["rejected", "is bad", "has the rejected value"],
            "hgcal.rechits": ["energy", "float", "GeV"],
            "ecal.digis": ["Read by ecal.multifit, ecal.weights."],
            "ecal": ["samples", "uint16_t[16]"],
            "job": ["on_bad_event", "flag", "flag, skip, stop"],
            "cpu": ["kernels", "tuned", "tuned, portable"],
        }.items():
            described = rows(self.hetreco("describe", name).stdout)
            self.assertIn(wanted, [row[: len(wanted)] for row in described], name)
        for mistyped in ("ecal.wieghts", "weights"):
            done = self.hetreco("describe", mistyped, status=2)
            self.assertIn("the nearest valid name is 'ecal.weights'", done.stderr)

    def test_the_module_reference_is_what_the_plugins_declare(self):
        plugins = sorted(path.parent.name for path in SOURCE.glob("plugins/*/plugin.c"))
        generated = self.hetreco("describe", "--format", "markdown", *plugins).stdout
        reference = (SOURCE / "docs/modules.md").read_text()
        self.assertEqual(reference[reference.index("## ") :], generated, "run `make reference`")


class Check(JobTest):
    def check(self, *arguments, status=0):
        before = sorted(self.folder.rglob("*"))
        done = self.hetreco("check", "job.ini", *arguments, status=status)
        self.assertEqual(sorted(self.folder.rglob("*")), before)
        return done

    def test_it_reads_no_event_and_needs_no_device(self):
        source = section("source", "pixel.raw_file", files="damaged.raw")
        self.write("damaged.raw", b"\xff" * 9)
        self.prepare(source + module("probe.repeat"), "pixel_feds")
        absent = [f"job.plugin_path={PROBES}/backends", "job.backend=distant", "distant.devices=0"]
        done = self.check(*[f"--set={setting}" for setting in absent])
        self.assertRegex(done.stdout, r"no mistakes found.*\nNot run, .*: repeat\n")
        self.assert_fails(1, "damaged.raw")

    def test_mistakes_in_keys_files_conditions_inputs_and_outputs_come_at_once(self):
        hgcal.write_conditions(self, {"other": {}})
        self.write("later.h5", "not HDF5")
        sections = hgcal.CONDITIONS + module("hgcal.calibrate", selekt="m")
        sections += module("select.lumis", "golden", file="absent.json")
        sections += module("select.rows", in_product="hgcal_digs")
        self.prepare(sections, "*", hgcal.random_digis(self.random, 1))
        settings = ["--set=events.files=in.h5,later.h5", "--set=out.file=no/out.h5"]
        done = self.check(*settings, status=2)
        self.assertEqual(done.stdout, "")
        patterns = [
            "job.ini:14: hgcal.calibrate has no key 'selekt'; the nearest valid name is 'select'",
            "job.ini:20: in.product: .*'hgcal_digs'; the nearest valid name is 'hgcal_digis'",
            "job.ini:17: file: .*absent.json: No such file",
            "cannot write .*no/out.h5: No such file",
            "later.h5: cannot be read as HDF5",
            "job.ini:9: .*calibration.json: no key matches",
        ]
        for pattern, line in zip(patterns, done.stderr.splitlines(), strict=True):
            self.assertRegex(line, pattern)

    def test_outputs_that_clash(self):
        self.prepare(WRITER.format(keep="*").replace("out]", "twin]"), "*", FEW)
        self.assertIn("two outputs write", self.check(status=2).stderr)
        self.assertIn("also an input", self.check("--set=out.file=in.h5", status=2).stderr)
        self.assertIn("Not a directory", self.check("--set=out.file=in.h5/x", status=1).stderr)

    def test_a_file_that_is_listed_twice_gets_a_warning(self):
        self.prepare("", "*", FEW)
        self.assertIn("listed more than once", self.check("--set=events.files=*.h5,in.h5").stderr)

    def test_the_listed_files_are_enough_to_run_the_job_elsewhere(self):
        hgcal.write_conditions(self, {"*": hgcal.entry()})
        shutil.copytree(PROBES / "plugins", self.folder / "lib")
        unneeded = section("conditions", "pixel.gains", file="unused.bin")
        self.write("sub é/more.ini", unneeded + module("probe.repeat"))
        top = "[job]\ninclude = sub é/more.ini\nplugin_path = lib\n" + hgcal.CONDITIONS
        inputs = hgcal.random_digis(self.random, 2) | FEW
        self.prepare(top + module("hgcal.calibrate"), "repeated, *_hits", inputs)
        listed = self.check("--list-files").stdout.splitlines()
        names = {path.removeprefix(f"{self.folder}/") for path in listed}
        data = {"job.ini", "sub é/more.ini", "in.h5", "cells.txt", "locator.txt"}
        self.assertEqual({n for n in names if "probe" not in n}, data | {"calibration.json"})
        self.assertEqual(len(names), len(listed))

        for path in [*self.folder.rglob("*")]:
            if path.is_file() and str(path) not in listed:
                path.unlink()
        del self.environment["HETRECO_PLUGIN_PATH"]
        self.assertEqual(self.run_job()["repeated"].counts(), [3, 3])
        (self.folder / "cells.txt").unlink()
        self.assertEqual(self.check("--list-files", status=2).stdout.splitlines(), listed)

    def test_the_printed_job_is_the_one_that_outputs_record(self):
        output = self.process(module("probe.repeat"), "repeated", FEW)
        self.assertEqual(self.check("--job").stdout, output.provenance["job"])
        self.assertIn("rejected_value = 1000\n", output.provenance["job"])


class Graph(JobTest):
    def test_text_follows_the_order_of_work(self):
        sections = module("probe.repeat", "a", select="z", backend="cpu") + module("probe.tally")
        self.prepare(sections + module("select.rows", "z", in_product="numbers"), "repeated", FEW)
        self.assertEqual(
            self.hetreco("graph", "job.ini").stdout.splitlines(),
            [
                "[source events] hdf5.reader",
                "    makes  numbers",
                "[module z] select.rows, on the CPU",
                "    reads  numbers, from events",
                "    makes  z",
                "[module a] probe.repeat, on the CPU",
                "    select z, from z",
                "    reads  numbers, from events",
                "    makes  repeated",
                "[output out] hdf5.writer",
                "    keeps  repeated, from a",
                "Not run, since no output needs them: tally",
            ],
        )
        self.assertEqual(self.hetreco("graph", "job.ini", "--set=a.x=1", status=2).stdout, "")

    def test_graphviz_draws_a_label_as_it_is_and_no_conditions_are_loaded(self):
        if not shutil.which("dot"):
            self.skipTest("Graphviz is not installed")
        odd = 'é "]; x -> y [label="\\N &lt; <b> \\'
        write_events(
            self.folder / "in.h5", hgcal.random_digis(self.random, 2) | {odd: FEW["numbers"]}
        )
        self.prepare(READER + hgcal.CONDITIONS + module("hgcal.calibrate"), "*")
        dot = self.hetreco("graph", "job.ini", "--format=dot", "--set=layout.valid=1-5").stdout
        picture = subprocess.check_output(["dot", "-Tsvg"], input=dot, text=True)
        texts = [html.unescape(text).strip() for text in re.findall(">([^<]*)</text>", picture)]
        self.assertIn(odd, texts)
        self.assertIn("valid 1-5", texts)
        self.assertEqual(picture.count('class="node"'), 5)
        self.assertIn('"layout" -> "calibration"', dot)
