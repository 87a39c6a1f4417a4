"""What the tests of the Python package share. They need it installed."""

import contextlib
import io
import os
import sys
import warnings

import awkward as ak
import numpy as np
import uproot
from hetreco import cli

from . import HETRECO, JobTest
from .events import read_events

PATH = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])


def lists(events, dtype):
    return ak.values_astype(ak.Array(events), dtype)


def jagged(values, counts):
    return ak.unflatten(np.ascontiguousarray(values), np.asarray(counts, "i8"))


def with_ids(branches, lumi="luminosityBlock", first_event=1):
    count = len(next(iter(branches.values())))
    events = np.arange(count, dtype="u8") + np.uint64(first_event)
    return {
        "run": np.full(count, 7, "u4"),
        lumi: np.full(count, 3, "u4"),
        "event": events,
    } | branches


class PackageTest(JobTest):
    """The package's commands run in this process, which saves a second for each."""

    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        # So that each finds the other under test, whatever else is installed.
        os.environ["HETRECO_PROGRAM"] = HETRECO[-1]
        os.environ["PATH"] = self.environment["PATH"] = PATH

    def command(self, *words, status=0):
        """Returns what it has said."""
        with contextlib.redirect_stderr(io.StringIO()) as said, warnings.catch_warnings():
            warnings.simplefilter("ignore", ResourceWarning)
            found = cli.run([str(word) for word in words])
        self.assertEqual(found, status, said.getvalue())
        return said.getvalue()

    def convert(self, kind, *words):
        self.said = self.command("from-root", kind, *words, "-o", "out.h5")
        return read_events("out.h5")

    def assert_refused(self, words, *phrases, status=2):
        """It must say each phrase, and leave the folder as it found it."""
        before = {path: path.stat().st_mtime_ns for path in self.folder.rglob("*.*")}
        said = self.command(*words.split(), status=status)
        for phrase in phrases:
            self.assertIn(phrase, said)
        self.assertEqual(
            {path: path.stat().st_mtime_ns for path in self.folder.rglob("*.*")}, before
        )

    def write_tree(self, path, branches, name="Events", step=None):
        """A TTree, with a basket for each `step` entries."""
        count = len(next(iter(branches.values())))
        with uproot.recreate(self.folder / path) as file:
            types = {key: ak.type(ak.Array(values)).content for key, values in branches.items()}
            tree = file.mktree(name, types)
            for begin in range(0, count, step or count or 1):
                tree.extend(
                    {key: each[begin : begin + (step or count)] for key, each in branches.items()}
                )

    def write_rntuple(self, path, branches, name="Events"):
        """Only in these can uproot write lists of lists."""
        with uproot.recreate(self.folder / path) as file:
            file.mkrntuple(name, branches)
