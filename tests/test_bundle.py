"""The archive that `make bundle` makes. `make check-bundle` runs this."""

import re
import subprocess
import tarfile
from pathlib import Path

from support import BUILD, JobTest

C_LIBRARY = re.compile(r"(lib(c|m|dl|pthread|rt|resolv)|ld-linux.*)\.so\.\d")


class Bundle(JobTest):
    def setUp(self):
        super().setUp()
        (self.archive,) = BUILD.glob("hetreco-*-*.tar.gz")
        with tarfile.open(self.archive) as archive:
            archive.extractall(self.folder / "some where")
        (self.root,) = (self.folder / "some where").iterdir()

    def output_of(self, *arguments):
        return subprocess.run(
            [self.root / "bin/hetreco", *arguments],
            env={"LD_DEBUG": "libs"},
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=True,
        )

    def test_it_is_small(self):
        self.assertLess(self.archive.stat().st_size, 20e6)

    def test_it_has_all_that_was_built(self):
        built = BUILD / "lib/hetreco"
        for path in built.rglob("*"):
            if path.suffix != ".d" and not path.name.startswith("."):
                self.assertTrue(
                    (self.root / "lib/hetreco" / path.relative_to(built)).exists(), path
                )

    def test_it_needs_only_the_c_library(self):
        example = self.root / "share/doc/hetreco/examples/hgcal.ini"
        settings = ["--set=job.backend=cpu", "--set=job.max_events=2", "--set=out.file=out.h5"]
        log = self.output_of("run", example, *settings).stderr
        log += self.output_of("selftest", "--backend=cpu", "--seconds=0").stderr
        log += self.output_of("inspect", "out.h5").stderr
        loaded = {Path(path).resolve() for path in re.findall(r"calling init: (.*)", log)}
        self.assertTrue(any("libhdf5" in path.name for path in loaded))
        foreign = [path for path in loaded if not path.is_relative_to(self.root)]
        self.assertEqual([path for path in foreign if not C_LIBRARY.fullmatch(path.name)], [])
        self.assertTrue((self.folder / "out.h5").exists())
