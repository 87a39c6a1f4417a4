"""What the tests share. They run the program of the build folder that HETRECO_BUILD names."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

from .events import read_events, write_events

SOURCE = Path(__file__).resolve().parents[2]
DATA = SOURCE / "tests/data"
BUILD = Path(os.environ.get("HETRECO_BUILD", SOURCE / "build")).resolve()
PROBES = BUILD / "tests/lib"
# The install whose program is tested, and against which plugins are built.
PREFIX = Path(os.environ.get("HETRECO_PREFIX", BUILD))
# For example an emulator, or a tool that checks memory.
HETRECO = [*shlex.split(os.environ.get("HETRECO_WRAPPER", "")), str(PREFIX / "bin/hetreco")]
# The GPU backend on which to run the jobs of the plugins' tests. Without one, they see no GPU.
BACKEND = os.environ.get("HETRECO_TEST_BACKEND")
ON_BACKEND = [f"job.backend={BACKEND}", f"{BACKEND}.pool=no"] if BACKEND else []

# A backend that pretends to be a GPU, with memory of its own.
DISTANT = ["job.backend=distant", f"job.plugin_path={PROBES / 'backends'}"]

READER = "[source events]\ntype = hdf5.reader\nfiles = in.h5\n"
WRITER = "[output out]\ntype = hdf5.writer\nfile = out.h5\nkeep = {keep}\n"


def section(word, kind, name=None, **keys):
    """The text of a section. In its keys, in_x stands for in.x, and out_x for out.x."""
    lines = [f"[{word} {name or kind.split('.')[1]}]", f"type = {kind}"]
    for key, value in keys.items():
        is_port = key.startswith(("in_", "out_"))
        lines.append(f"{key.replace('_', '.', is_port)} = {value}")
    return "\n".join(lines) + "\n"


def module(kind, name=None, **keys):
    return section("module", kind, name, **keys)


def options(settings):
    return [word for setting in settings for word in ("--set", setting)]


class JobTest(unittest.TestCase):
    """Each test has an empty folder, in which it runs hetreco."""

    default_settings = ON_BACKEND

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name).resolve()
        self.environment = {**os.environ, "HETRECO_PLUGIN_PATH": str(PROBES / "plugins")}
        self.environment["OMP_NUM_THREADS"] = "2"
        if not BACKEND:
            self.environment.update(CUDA_VISIBLE_DEVICES="-1", HIP_VISIBLE_DEVICES="-1")
        self.random = np.random.default_rng(20261225)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def hetreco(self, *arguments, status=0, **keywords):
        done = subprocess.run(
            [*HETRECO, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            errors="replace",
            timeout=300,
            check=False,
            **keywords,
        )
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("Sanitizer", done.stderr)
        return done

    def prepare(self, sections, keep, products=None, ids=None):
        """Writes job.ini, and in.h5 for its source if there are products."""
        if products is not None:
            write_events(self.folder / "in.h5", products, ids=ids)
            sections = READER + sections
        self.write("job.ini", sections + WRITER.format(keep=keep))

    def run_as_is(self, *settings, job="job.ini", **keywords):
        return self.hetreco("run", job, *options([*self.default_settings, *settings]), **keywords)

    def run_job(self, *settings, job="job.ini"):
        self.stderr = self.run_as_is(*settings, job=job).stderr
        return read_events(self.folder / "out.h5")

    def run_with_report(self, *settings, status=0):
        arguments = options([*self.default_settings, *settings])
        self.hetreco("run", "job.ini", "--report", "report.json", *arguments, status=status)
        return json.loads((self.folder / "report.json").read_text())

    def process(self, sections, keep, products=None, *settings):
        self.prepare(sections, keep, products)
        return self.run_job(*settings)

    def assert_fails(self, status, *phrases, settings=(), job="job.ini", **keywords):
        """The job must say each phrase, and leave the folder as it found it."""
        before = sorted(self.folder.rglob("*"))
        stderr = self.run_as_is(*settings, job=job, status=status, **keywords).stderr
        for phrase in phrases:
            self.assertIn(phrase, stderr)
        self.assertEqual(sorted(self.folder.rglob("*")), before)
        return stderr

    def assert_same_bits(self, got, wanted, what=""):
        self.assertEqual((got.dtype, got.shape), (wanted.dtype, wanted.shape), what)
        if got.tobytes() != wanted.tobytes():
            bits = f"u{got.itemsize}"
            first = tuple(np.argwhere(got.view(bits) != wanted.view(bits))[0])
            self.fail(f"{what} differs first at {first}: {got[first]!r}, not {wanted[first]!r}")

    def assert_same_product(self, got, wanted, what=""):
        self.assertEqual(got.type, wanted.type)
        self.assert_same_bits(got.offsets, wanted.offsets, f"{what} offsets")
        self.assertEqual(set(got.columns), set(wanted.columns), what)
        for name, values in wanted.columns.items():
            self.assert_same_bits(got[name], values, f"{what}.{name}")

    def assert_same_events(self, got, wanted):
        self.assertEqual(got.ids, wanted.ids)
        self.assertEqual(got.problems, wanted.problems)
        self.assertEqual(set(got.products), set(wanted.products))
        for label, product in wanted.products.items():
            self.assert_same_product(got[label], product, label)
        self.assertEqual(set(got.sums), set(wanted.sums))
        for label, totals in wanted.sums.items():
            self.assert_same_bits(got.sums[label], totals, label)
