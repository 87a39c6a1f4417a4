"""The names that new-plugin takes, and the make rules for plugins. No backend matters here."""

import shutil

from support import PREFIX
from support.events import read_events
from support.plugin import PluginTest


class Names(PluginTest):
    def test_any_name_that_it_takes_builds(self):
        self.environment["PATH"] = self.environment["PATH"].split(":", 1)[1]
        for name in ("MTD", "calibrate", "math", "tests", "x" * 32):
            self.folder = self.scratch
            self.hetreco("new-plugin", name)
            self.enter(name)
            self.assertIn(f"ok 1 - {name}/calibrate", self.make("check"))

    def test_other_names_are_refused(self):
        for name in ("my-plugin", "2d", "a/b", "", "é", "x" * 33):
            self.assertIn("cannot name a plugin", self.hetreco("new-plugin", name, status=2).stderr)
        for name in ("pixel", "hdf5", "core", "sdk", "hr"):
            self.assertIn("is taken", self.hetreco("new-plugin", name, status=2).stderr)
        self.assertIn("expected one name", self.hetreco("new-plugin", status=2).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_an_existing_folder_is_left_alone(self):
        mine = self.write("strips/plugin.c", "my work")
        stderr = self.hetreco("new-plugin", "strips", status=2).stderr
        self.assertIn("the name 'strips' is taken in this folder", stderr)
        self.assertEqual((list(mine.parent.iterdir()), mine.read_text()), ([mine], "my work"))


class Rules(PluginTest):
    def setUp(self):
        super().setUp()
        self.new_plugin()

    def test_only_what_changed_is_rebuilt(self):
        self.make()
        self.assertNotIn("build/", self.make())
        self.edit("calibrate.kernel.h", "m->gain *", "2 * m->gain *")
        rebuilt = self.make()
        self.assertRegex(rebuilt, r"(?s)calibrate\.o.*strips\.so.*cpu-generic\.so")
        self.assertNotIn("generator.o", rebuilt)
        self.assertIn("not ok 1 - ADC 0 should give -50 MeV", self.make("check", status=2))

    def test_what_is_no_longer_made_is_removed(self):
        self.make()
        stale = self.write("build/strips/cuda.fatbin", "of an earlier source")
        self.write("build/strips/copy of example.ini", "")
        (self.folder / "selftest/calibrate.ini").unlink()
        self.call("make", "NVCC=", "HIP_CLANG=")
        self.assertFalse(stale.exists())
        self.assertTrue((self.folder / "example.ini").exists())
        self.assertEqual(list(self.folder.glob("build/strips/selftest/*")), [])

    def test_a_test_must_keep_to_its_plan(self):
        for script in ("echo 1..2; echo ok", "echo ok", "echo 1..1; echo ok; exit 3"):
            self.write("tests/more.sh", script)
            self.assertIn("not ok - tests/more.sh ended", self.make("check", status=2))
        self.write("tests/more.sh", '"$HETRECO" --version >/dev/null && echo ok; echo 1..1')
        self.assertIn(" 0 failed", self.make("check"))

    def test_no_flag_changes_the_bits(self):
        self.edit("calibrate.kernel.h", "m->gain *", "hr_sin(m->gain) / 3 *")
        results = []
        for flags in ("-O0", "-Ofast", "-O2 -funsafe-math-optimizations -ffp-contract=fast"):
            self.call("make", "clean")
            self.call("make", "NVCC=", "HIP_CLANG=", f"CFLAGS={flags}")
            self.run_as_is("job.backend=cpu", "job.max_events=9", job="example.ini")
            results.append(read_events(self.folder / "strips.h5"))
            self.assert_same_events(results[-1], results[0])
        by_hand = ["cc", "-ffast-math", "-fsyntax-only", f"-I{PREFIX / 'include'}", "calibrate.c"]
        self.assertIn("would give other bits", self.call(*by_hand, status=1))

    def test_a_name_that_would_remove_other_files(self):
        for name in ("", "a b", "../x", "*"):
            self.assertIn(
                "set NAME", self.call("make", "-n", "uninstall", f"NAME={name}", status=2)
            )
        self.edit("Makefile", "NAME = strips", "NAME = strips # with a comment")
        self.assertIn("build/strips.so", self.make())

    def test_in_an_install_with_a_space_in_its_path(self):
        moved = self.scratch / "het reco"
        for part in ("bin", "include", "lib"):
            shutil.copytree(PREFIX / part, moved / part, symlinks=True)
        self.folder = self.scratch
        self.call(moved / "bin/hetreco", "new-plugin", "spaced")
        self.enter("spaced")
        self.write("selftest/some data/table", "1")
        self.environment["PREFIX"] = str(self.scratch / "of another tool")
        self.assertIn(" 0 failed", self.make("check", "install"))
        self.assertTrue((moved / "lib/hetreco/spaced/selftest/some data/table").exists())

        (self.folder / "selftest/calibrate.ini").rename(self.folder / "selftest/newer.ini")
        self.assertNotIn("spaced/calibrate", self.make("check"))
        for name in ("pixel", "core", "hdf5"):
            refusal = self.call("make", "uninstall", f"NAME={name}", status=2)
            self.assertIn(f"{name} is a part of hetreco itself", refusal)
        self.call("make", "uninstall")
        listings = (
            {path.name for path in (root / "lib/hetreco").iterdir()} for root in (moved, PREFIX)
        )
        self.assertEqual(*listings)

    def test_another_plugin_builds_on_an_installed_one(self):
        site = self.scratch / "my site"
        self.write("chains/hits.ini", "[module strips]\ntype = strips.calibrate\n")
        self.make("install", f"prefix={site}")
        self.environment["HETRECO_PLUGIN_PATH"] = str(site / "lib/hetreco")
        self.assertIn(
            " - strips/calibrate\n", self.hetreco("selftest", "--seconds=0", "strips").stdout
        )

        self.new_plugin("user")
        self.edit(
            "calibrate.kernel.h", "#include <", "#include <hetreco/plugins/strips.h>\n#include <"
        )
        self.edit("calibrate.kernel.h", "user_digis digis", "strips_digis digis")
        self.edit("calibrate.c", 'user_digis, "user_digis"', 'strips_digis, "strips_digis"')
        self.edit("example.ini", "user.generator", "strips.generator")
        self.make(f"CPPFLAGS=-I'{site}/include'")
        settings = ["job.include=strips/hits.ini", "out.keep=*_hits", "job.backend=cpu"]
        self.run_as_is(*settings, job="example.ini")
        output = read_events(self.folder / "user.h5")
        self.assert_same_bits(output["user_hits"]["energy"], output["strips_hits"]["energy"])

        self.enter("strips")
        self.call("make", "uninstall", f"PREFIX={site}")
        self.assertEqual([path for path in site.rglob("*") if "strips" in path.name], [])

    def test_selftest_finds_it_among_the_others(self):
        self.make()
        self.assertIn(
            "no strips/selftest/*.ini", self.hetreco("selftest", "strips", status=2).stderr
        )
        self.environment["HETRECO_PLUGIN_PATH"] = "build"
        report = self.hetreco("selftest", "--seconds=0", "--backend=cpu").stdout
        self.assertRegex(report, r"ok 1 - strips/calibrate\nok 2 - ecal/")
