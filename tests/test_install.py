"""hetreco as a user gets it: from the tarball or a git URL, installed, and then moved.

`make check-install` runs this. Only what is committed is in the clone."""

import os
import shutil
import sys

from support import BUILD, SOURCE
from support.events import read_events
from support.plugin import PluginTest

QUICK_IMAGES = "IMAGE_OPTIMISATION=-O1"  # the build under test has them at -O3
PROGRAM = """
#include <hetreco/job.h>
#include <hetreco/plugins/pixel.h>
int main(int count, char **words)
{
    const hr_job_options options = {.size = sizeof options, .file = words[count - 1]};
    hr_job *job;
    return hr_job_open(&options, &job) || hr_job_bench(job, 0, 0) || !hr_job_summary(job)->events;
}
"""


class Install(PluginTest):
    def setUp(self):
        super().setUp()
        self.environment["PATH"] = os.environ["PATH"]

    def install_and_move(self, source, place, *options):
        self.enter(source)
        self.call("./configure", "--quiet", f"--prefix={self.scratch / 'first'}", *options)
        self.call("make", f"-j{os.cpu_count()}", "install", QUICK_IMAGES)
        shutil.rmtree(self.folder)
        self.prefix = (self.scratch / "first").rename(self.scratch / place)
        self.environment["PATH"] = f"{self.prefix / 'bin'}:{self.environment['PATH']}"
        self.write(self.scratch / "elsewhere/.empty", "")
        self.enter("elsewhere")

    def assert_it_works(self):
        job = self.prefix / "share/doc/hetreco/examples/pixel.ini"
        self.call("hetreco", "run", job, "--set=out.file=out.h5")
        self.assertEqual(len(read_events(self.folder / "out.h5").ids), 100)
        self.assertIn("100 events", self.call("hetreco", "inspect", "out.h5"))
        self.assertIn("ok 5 - ", self.call("hetreco", "selftest", "--seconds=0"))

        (self.environment["PKG_CONFIG_PATH"],) = map(str, self.prefix.glob("**/pkgconfig"))
        self.write("program.c", PROGRAM)
        self.call("sh", "-c", 'eval "cc program.c $(pkg-config --cflags --libs hetreco)"')
        libraries = f"LD_LIBRARY_PATH={self.environment['PKG_CONFIG_PATH']}/.."
        self.call("env", libraries, "./a.out", job)
        for page in ("hetreco", "hetreco-job", "hetreco-plugin"):
            self.assertIn(str(self.prefix), self.call("man", "--where", page))
        self.assertTrue((self.prefix / "share/bash-completion/completions/hetreco").exists())

        self.new_plugin()
        self.call("make", "check", "install")
        self.enter("elsewhere")
        self.assertIn("ok 1 - strips/", self.call("hetreco", "selftest", "--seconds=0", "strips"))
        self.enter("strips")
        self.call("make", "uninstall")

    def test_it_is_small_with_every_architecture(self):
        self.call("make", "-C", BUILD, "install", f"DESTDIR={self.scratch / 'staged'}")
        size = sum(path.lstat().st_size for path in (self.scratch / "staged").rglob("*"))
        print(f"# the install has {size / 1e6:.1f} MB")
        self.assertTrue(1e6 < size < 20e6)

    def test_from_the_tarball_with_every_backend(self):
        name = self.hetreco("--version").stdout.strip().replace(" ", "-")
        self.call("tar", "-xf", BUILD / f"{name}.tar.gz")
        self.install_and_move(name, "moved", *os.environ["GPU_OPTIONS"].split())
        self.assert_it_works()
        self.environment["HETRECO_PREFIX"] = str(self.prefix)
        for test in ("sdk/test_examples.py", "sdk/test_tutorial.py", "abi/test_version_1.py"):
            report = self.call(
                sys.executable, "-B", SOURCE / "tests/tap.py", SOURCE / "tests" / test
            )
            self.assertIn("\nok 1 ", report)
            self.assertNotIn("not ok", report)

    def test_from_a_git_url_with_other_folders(self):
        if not (SOURCE / ".git").exists():
            self.skipTest("this is not a git checkout")
        self.call("git", "clone", "--quiet", SOURCE.as_uri(), "clone")
        self.call("autoreconf", "--install", "clone")
        options = ["--without-cuda", "--without-hip", "--libdir=${prefix}/lib/some-machine"]
        self.install_and_move("clone", "moved far", *options, "CFLAGS=-O1")
        self.assert_it_works()
