"""For tests that build plugins outside the tree, as a user would."""

import os
import shlex
import shutil
import subprocess
import sys

from . import BACKEND, BUILD, PREFIX, SOURCE, JobTest

STANDIN = BUILD / "tests/standin"
IS_ON_STANDIN = str(STANDIN) in os.environ.get("LD_LIBRARY_PATH", "")
TWINS = {"cuda": ["ptx.so"], "hip": ["gfx942.so", "gfx1100.so"]}

# Only the images that the test's jobs will load.
FEW_IMAGES = ["CPU_IMAGES=cpu-generic.so"]
FEW_IMAGES += [] if BACKEND == "cuda" else ["NVCC="]
FEW_IMAGES += [] if BACKEND == "hip" else ["HIP_CLANG="]
if IS_ON_STANDIN:
    FEW_IMAGES += ["CUDA_ARCHITECTURES=sm_80,sm_90", "HIP_ARCHITECTURES=gfx942,gfx1100"]


class PluginTest(JobTest):
    """Once it has a plugin, self.folder is that plugin's."""

    def setUp(self):
        super().setUp()
        for name in ("HETRECO_PLUGIN_PATH", "MAKEFLAGS", "MFLAGS", "MAKELEVEL"):
            self.environment.pop(name, None)
        self.environment["PATH"] = f"{PREFIX / 'bin'}:{self.environment['PATH']}"
        self.scratch = self.folder

    def call(self, *command, status=0):
        """Returns all that it prints."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=900,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def enter(self, name):
        self.folder = self.scratch / name
        self.environment["STANDIN_PLUGIN_BUILD"] = str(self.folder / "build")

    def new_plugin(self, name="strips"):
        self.folder = self.scratch
        self.call("hetreco", "new-plugin", name)
        self.enter(name)

    def copy_plugin(self, folder):
        leftovers = shutil.ignore_patterns("build", "*.h5")
        shutil.copytree(
            folder, self.scratch / folder.name, ignore=leftovers, copy_function=shutil.copyfile
        )
        self.enter(folder.name)
        for path in (self.folder, *self.folder.rglob("*")):
            path.chmod(0o755)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        self.assertIn(old, text)
        self.write(name, text.replace(old, new, 1))

    def twins_command(self, name, *variables):
        """A shell command that readies the plugin's images for a stand-in, if one is in use."""
        if not IS_ON_STANDIN:
            return "true"
        make = ["make", "-f", "Makefile", "-f", str(SOURCE / "tests/standin/twins.mk"), *variables]
        make += ["TWIN_ROOT=build/twins.d", f"PYTHON={sys.executable}"]
        make += [f"STANDIN_SOURCE={SOURCE / 'tests/standin'}", f"STANDIN_BUILD={STANDIN}"]
        make += [f"build/twins.d/{name}/{twin}" for twin in TWINS[BACKEND]]
        return f"command {shlex.join(make)}"

    def make(self, *arguments, images=FEW_IMAGES, status=0):
        if any(self.folder.glob("*.kernel.h")):
            variables = (word for word in (*images, *arguments) if "=" in word)
            self.call("sh", "-c", self.twins_command(self.folder.name, *variables))
        return self.call("make", *images, *arguments, status=status)
