"""The package as users install it. pip fetches its build backend."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import resources

import hetreco
from support import BUILD, SOURCE
from support.package import PackageTest

USE = """import hetreco
hetreco.write("a.h5", {"lst_pt3_dup": {"is_dup": [[1]]}})
print(hetreco.__file__, hetreco.open("a.h5")["lst_pt3_dup"].is_dup.type)"""


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in paths if "__pycache__" not in path.parts}


class Packaging(PackageTest):
    def pip(self, *words):
        done = subprocess.run(
            [sys.executable, "-m", "pip", *words, "--no-deps"], capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, done.stderr)

    def assert_installs(self, requirement):
        self.pip("install", "--target", "site", "--no-compile", requirement)
        environment = os.environ | {"PYTHONPATH": str(self.folder / "site")}
        said = subprocess.check_output(
            [sys.executable, "-B", "-c", USE], env=environment, text=True
        )
        self.assertEqual(said, f"{self.folder}/site/hetreco/__init__.py 1 * var * uint8\n")
        words = subprocess.check_output(["site/bin/hetreco-python", "--version"], env=environment)
        self.assertEqual(words.decode(), self.hetreco("--version").stdout)

    def test_a_wheel_from_the_folder_that_the_program_names(self):
        shutil.copytree(BUILD / "lib/hetreco/python", "it's here/lib/hetreco/python")
        shutil.copy(BUILD / "lib/libhetreco.so.1", "it's here/lib")
        os.mkdir("it's here/bin")
        program = shutil.copy(BUILD / "bin/hetreco", "it's here/bin")
        done = subprocess.run(
            [program, "plot", "a.h5"], env={"PATH": "/nowhere"}, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 2)
        (folder,) = shlex.split(re.search("pip install (.*)", done.stderr)[1])

        self.pip("wheel", folder)
        self.assert_installs(f"hetreco-{hetreco.__version__}-py3-none-any.whl")
        self.assertEqual(
            files_in(self.folder / "site/hetreco"), files_in(SOURCE / "python/hetreco")
        )

    def test_from_a_git_url(self):
        if not (SOURCE / ".git").exists():
            self.skipTest("this is not a git checkout")
        self.assert_installs(f"git+{SOURCE.as_uri()}#subdirectory=python")

    def test_the_schema_is_what_the_plugins_declare(self):
        reference = (SOURCE / "docs/modules.md").read_bytes()
        script = [sys.executable, SOURCE / "build-aux/python_schema.py"]
        schema = resources.files("hetreco").joinpath("schema.json").read_bytes()
        self.assertEqual(
            schema, subprocess.check_output(script, input=reference), "run `make reference`"
        )
