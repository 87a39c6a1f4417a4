"""Job files, the graph, and the loading of plugins."""

import shutil

from support import BUILD, PROBES, READER, WRITER, JobTest, module, section
from support.events import numbers, product, write_events

COUNTER = "[source events]\ntype = probe.counter\nevents = 5\n"
CLEAN = COUNTER + module("probe.repeat", rejected_value=2) + WRITER.format(keep="repeated")
REPEATED = [[], [1], [], [3] * 3, [4] * 4]


class Syntax(JobTest):
    def repeated(self, text, *settings):
        self.write("job.ini", text)
        return self.run_job(*settings)["repeated"].lists("value")

    def test_files_as_people_save_them(self):
        padding = " " * 5000
        for name, text in {
            "clean": CLEAN,
            "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
            "old Mac": "; a\r" + CLEAN.replace("\n", "\r"),
            "pasted": CLEAN.replace(" ", "\u00a0"),
            "indented": CLEAN.replace("\n", "\n \t").replace(" = ", "\t=\t"),
            "comments": "# a = b\n" + CLEAN.replace("\n", " ; c = d\n").replace("= 2", "= 2 # e"),
            "long lines": f";{padding}events = 1\n" + CLEAN.replace("= 5", f"={padding}5"),
            "quotes": CLEAN.replace("= 2", "= '2'").replace("= repeated", '= "repeated",'),
            "spaced headers": CLEAN.replace("[module ", "[ module  ").rstrip(),
            "exponent": CLEAN.replace("= 5", "= 0.5e1"),
            "reversed": "".join(f"[{part}" for part in reversed(CLEAN.split("[")[1:])),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.repeated(text), REPEATED)

    def test_quotes_round_a_whole_list(self):
        sections = section("source", "ecal.generator", "events", events=1, crystals=9)
        self.prepare(
            sections + module("ecal.weights", gain_factors="2, 3"), "ecal_digis, *_uncalib"
        )
        quoted = ['weights.gain_factors="2, 3"', "out.keep='ecal_digis, *_uncalib'"]
        self.assert_same_events(self.run_job(*quoted), self.run_job())
        self.prepare(READER.replace("in.h5", '"a.h5, b.h5"'), "*")
        self.assert_fails(2, "in a list, quote each file alone")

    def test_paths_follow_the_file_and_settings_the_working_directory(self):
        self.write("dé [1]/job.ini", CLEAN.replace("out.h5", '"a ;b, #c.h5"'))
        self.hetreco("run", "dé [1]/job.ini")
        self.hetreco("run", "dé [1]/job.ini", "--set", "out.file=here.h5")
        self.write("dé [1]/read.ini", READER.replace("in.h5", "a*.h5") + WRITER.format(keep="*"))
        self.hetreco("run", "dé [1]/read.ini")
        written = sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*.h5"))
        self.assertEqual(written, ["dé [1]/a ;b, #c.h5", "dé [1]/out.h5", "here.h5"])

    def test_all_mistakes_are_reported_at_once_with_line_and_nearest_name(self):
        lines = {
            "stray = 1": "the key 'stray' stands before any section",
            "[job]": None,
            "Threads = 2": "[job] has no key 'Threads'; the nearest valid name is 'threads'",
            "batch_events = 0": "batch_events: '0' is not in the range 1..1048576",
            "max_events = -1": "max_events: '-1' is not a whole number",
            "skip_events = 1.5": "skip_events: '1.5' is not a whole number",
            "on_bad_event = skp": "on_bad_event: 'skp' is not one of flag, skip, stop; the nearest",
            "memory_limit = 3X": "memory_limit: '3X' is not a size",
            "memory_limit = 1G": "the key 'memory_limit' is already set on line 8",
            "just words": "expected '[section]' or 'key = value'",
            "[modul a]": "unknown kind of section 'modul'; the nearest valid name is 'module'",
            "[module a.b]": "expected [module NAME]",
            "[module a] x": "a section header must end with its only ']'",
            f"[module {'a' * 60}]": "a key or a section header may have at most 48",
            "[module empty]": "[module empty] needs 'type = PLUGIN.NAME'",
            "[source empty]": "the name 'empty' is already used on line 15",
            "[module b]": None,
            "type = ecal.weight": "{lib}/ecal.so has no module 'weight'; the nearest valid name is",
            "[module c]": None,
            "type = pixle.unpack": "there is no pixle.so in plugin_path",
            "[module d]": None,
            "type = hdf5.reader": "hdf5.reader belongs in a [source] section",
            "[module e]": None,
            "type = pixel.calibrate": None,
            "vcal_gain = nan": "vcal_gain: 'nan' is not a finite number",
            "kink_adc =": "kink_adc: the value is missing",
            "[module f]": None,
            "type = pixel.cluster": None,
            "remove_duplicates = ja": "remove_duplicates: 'ja' is not true or false",
            "backend = cuda": "backend: a module can only be held to 'cpu'",
            "[backend cpuu]": "there is no backend-cpuu.so",
            "[output g]": "[output g] needs the key 'file'",
            "type = hdf5.writer": None,
        }
        self.write("job.ini", "\n".join(lines))
        phrases = [
            f"job.ini:{number}: {message.format(lib=BUILD / 'lib/hetreco')}"
            for number, message in enumerate(lines.values(), 1)
            if message
        ]
        self.assert_fails(2, *phrases, "name is 'pixel'", "needs 'keep", "no [source NAME]")

    def test_settings_override_add_and_are_checked(self):
        settings = ["repeat.rejected_value=9", "repeat.rejected_value=4", "job.skip_events=2"]
        self.assertEqual(self.repeated(CLEAN, *settings), [[2, 2], [3] * 3, []])
        for setting, phrase in [
            ("repaet.x=1", "--set repaet.x: the job has no section named 'repaet'; the nearest"),
            (
                "repeat.in.number=a",
                "has no key 'in.number'; the nearest valid name is 'in.numbers'",
            ),
            ("threads=1", "expected NAME.KEY=VALUE"),
            ("events.seed=18446744073709551616", "is not a whole number"),
            ("cpu.isa=sse", "isa: 'sse' is not one of"),
        ]:
            self.assert_fails(2, phrase, settings=[setting])

    def test_paths_as_a_shell_or_cmssw_takes_them_are_refused_with_the_cause(self):
        self.prepare(module("probe.repeat"), "repeated", {"numbers": numbers([2])})
        causes = {
            "~/data/a.h5": "'~' is not expanded",
            "$CMSSW_BASE/a.h5": "variables are not expanded",
            "file:in.h5": "leave out 'file:'",
            "root://server.invalid//store/a.h5": "a job takes local files only",
        }
        for key in ("events.files", "out.file", "job.include", "job.plugin_path"):
            for path, cause in causes.items():
                stderr = self.assert_fails(2, f"{path}: {cause}", settings=[f"{key}={path}"])
                self.assertEqual(stderr.count(cause), 1, stderr)
        (self.folder / "in.h5").rename(self.folder / "~in.h5")
        self.assertEqual(self.run_job("events.files=./~in.h5")["repeated"].lists("value"), [[2, 2]])

    def test_files_that_are_no_job(self):
        self.assert_fails(2, "cannot read the job file job.ini: No such file")
        self.assert_fails(2, "Is a directory", job=".")
        self.write("job.ini", CLEAN.encode("utf-16"))
        self.assert_fails(2, "job.ini is not a job file")
        self.write("job.ini", "\x1b[2J = 1\n" * 1000)
        stderr = self.assert_fails(2, "further errors are not shown")
        self.assertNotIn("\x1b", stderr)


class Includes(JobTest):
    def test_the_including_file_reopens_sections_and_paths_follow_their_own_file(self):
        self.write("sub/base.ini", CLEAN.replace("out.h5", "../out.h5"))
        self.write("sub/middle.ini", "[job]\ninclude = base.ini\n[source events]\nevents = 4\n")
        self.write(
            "job.ini",
            "[module repeat]\nrejected_value = 1\n[job]\ninclude = sub/middle.ini, sub/base.ini\n",
        )
        self.assertEqual(self.run_job()["repeated"].lists("value"), [[], [], [2, 2], [3] * 3])

    def test_installed_chains_are_found_on_the_plugin_path(self):
        self.write("site/probe/chain.ini", module("probe.repeat", rejected_value=2))
        self.prepare("[job]\nplugin_path = site\ninclude = probe/chain.ini\n" + COUNTER, "repeated")
        self.assertEqual(self.run_job()["repeated"].lists("value"), REPEATED)

    def test_missing_circular_deep_and_clashing_includes(self):
        self.write("job.ini", "[job]\ninclude = 0.ini\n")
        self.assert_fails(2, "job.ini:2: include: there is no", "0.ini")
        self.write("0.ini", "[job]\ninclude = job.ini\n")
        self.assert_fails(2, "job.ini includes itself")
        for depth in range(20):
            self.write(f"{depth}.ini", f"[job]\ninclude = {depth + 1}.ini\n")
        self.assert_fails(2, "at most 16 deep")
        self.write("a.ini", CLEAN)
        self.write("b.ini", module("probe.nothing", "repeat"))
        self.assert_fails(
            2, "b.ini:2: repeat.type is also set at", settings=["job.include=a.ini,b.ini"]
        )


class Graph(JobTest):
    def test_only_what_is_kept_is_run_read_or_loaded(self):
        unneeded = module("pixel.calibrate") + module("probe.forgetful")
        unneeded += "[conditions gains]\ntype = pixel.gains\nfile = absent.bin\n"
        output = self.process(COUNTER + module("probe.nothing") + unneeded, "same")
        self.assertEqual(list(output.products), ["same"])
        self.assertNotIn("forgetful", self.stderr)

    def test_ports_rewire_and_a_module_hides_a_source(self):
        sections = module("probe.repeat", "second", in_numbers="once", out_numbers="twice")
        sections += module("probe.repeat", "first", out_numbers="once")
        output = self.process(sections, "*ce", {"numbers": numbers([2]), "once": numbers([7])})
        self.assertEqual(output["once"].lists("value"), [[2, 2]])
        self.assertEqual(output["twice"].lists("value"), [[2] * 4])

    def test_graphs_that_cannot_run(self):
        repeat = module("probe.repeat")
        for sections, keep, phrase in [
            (repeat, "repeatd", "keep: no source or module provides 'repeatd'; the nearest valid"),
            (
                repeat + module("probe.repeat", "again"),
                "*",
                "both 'again' and 'repeat' make repeated",
            ),
            (module("probe.repeat", in_numbers="repeated"), "*", "the labels form a cycle"),
            (module("probe.repeat", out_numbers="a/b"), "*", "the label 'a/b' must be made of"),
            (module("probe.repeat", out_numbers="problems"), "*", "'problems' is reserved"),
            (module("ecal.weights"), "*", "in.digis: no source or module provides 'ecal_digis'"),
            (module("ecal.weights", in_digis="numbers"), "*", "but ecal.digis is needed"),
            (module("pixel.calibrate"), "*", "section with 'type = pixel.gains'"),
            (COUNTER.replace("events]", "twin]"), "*", "provide numbers"),
        ]:
            with self.subTest(phrase):
                self.prepare(COUNTER + sections, keep)
                self.assert_fails(2, phrase)

    def test_a_label_from_two_sources_is_refused_whatever_their_names(self):
        write_events(self.folder / "in.h5", {"lst_seeds": product("lst.pls", [{}])})
        for name in ("a", "z"):
            source = f"[source {name}]\ntype = lst.generator\nevents = 1\n"
            tracker = "[conditions tracker]\ntype = lst.generated_conditions\n"
            self.prepare(READER + source + tracker, "lst_hits, lst_seeds")
            self.assert_fails(2, "provide lst_seeds")
        self.assert_fails(2, "the label '/hits' must be", settings=["z.out.hits=/hits"])

    def test_sources_side_by_side_must_agree(self):
        self.prepare(COUNTER.replace("events]", "made]"), "*", {"read": numbers(*[[9]] * 5)})
        output = self.run_job()
        self.assertEqual(
            (output["read"]["value"].sum(), output["numbers"]["value"].sum()), (45, 10)
        )
        self.assert_fails(1, "'made' ends after 4 events", settings=["made.events=4"])
        self.assert_fails(1, "disagree on event index 0", "2:1:1", settings=["made.run=2"])


class Plugins(JobTest):
    def test_foreign_truncated_misnamed_and_newer_plugins(self):
        probe = (PROBES / "plugins/probe.so").read_bytes()
        image = (PROBES / "plugins/probe/cpu-generic.so").read_bytes()
        self.prepare("[job]\nplugin_path = .\n" + COUNTER + module("other.thing"), "numbers")
        for content, phrase in [
            (b"not a library" * 10, "invalid ELF header"),
            (probe[: len(probe) // 8], "the file is truncated"),
            (image, "is not a hetreco plugin: it has no symbol hetreco_plugin"),
            (probe, "holds the plugin 'probe', not 'other'"),
            (
                (PROBES / "plugins/future.so").read_bytes(),
                "ABI version 2; this hetreco has version 1",
            ),
        ]:
            self.write("other.so", content)
            self.assert_fails(2, "job.ini:7:", "other.so", phrase)

    def test_missing_and_wrong_kernel_images(self):
        self.write("job.ini", "[job]\nplugin_path = .\n" + CLEAN)
        shutil.copy(PROBES / "plugins/probe.so", self.folder)
        self.assert_fails(1, "launches the kernel repeat_count", "no ", "probe/cpu-generic.so")
        self.write("probe/cpu-generic.so", "not a library")
        self.assert_fails(2, "cannot load the cpu kernels", "probe/cpu-generic.so")

    def test_an_output_that_is_never_sized(self):
        self.prepare(COUNTER + module("probe.forgetful"), "repeated")
        self.assert_fails(1, "probe.forgetful never sized its out.numbers")

    def test_a_backend_asked_for_never_falls_back(self):
        self.write("job.ini", CLEAN)
        distant = f"job.plugin_path={PROBES / 'backends'}"
        absent = [distant, "distant.devices=0"]
        self.assert_fails(2, "there is no backend-tpu.so", settings=["job.backend=tpu"])
        self.assert_fails(1, "no GPU backend", settings=[*absent, "job.backend=gpu"])
        self.assert_fails(
            1,
            "the distant backend cannot start: it is pretending",
            settings=[*absent, "job.backend=distant"],
        )
        self.assertEqual(self.run_job(distant).provenance["backend"], "distant")
        self.assertEqual(self.run_job(*absent).provenance["backend"], "cpu")
        self.assertIn("of cpu:", self.stderr)
