"""HGCal's channel numbers. The C program reads the map files, so they are those of a job."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from .. import events, writing
from ..errors import Error, cause_of
from ..table import Columns, Values, columns_of

_JOB = """
[job]
backend = cpu
[source none]
type = hdf5.reader
files = none.h5
[conditions layout]
type = hgcal.layout
[output out]
type = hdf5.writer
file = layout.h5
keep = unused, hgcal.modules, hgcal.cells
"""


class Layout:
    def __init__(self, map_files: dict[str, Path]) -> None:
        """Takes the keys of the conditions hgcal.layout."""
        self.tables = _run_job(map_files)
        self.modules, self.cells = self.tables["hgcal.modules"], self.tables["hgcal.cells"]
        self.channels = len(self.cells["module"])
        feds = self.modules["fed_id"]
        self._by_readout = np.lexsort((self.modules["econd"], self.modules["capture_block"], feds))
        self._feds = feds[self._by_readout]

    def find_modules(self, fed_ids: Values, places: Values) -> Values:
        """Those that are read out at these places of these FEDs; or -1."""
        wanted = np.searchsorted(self._feds, fed_ids) + places
        found = np.minimum(wanted, len(self._feds) - 1)
        exists = (wanted == found) & (self._feds[found] == fed_ids)
        return np.where(exists, self._by_readout[found], -1)


def _run_job(map_files: dict[str, Path]) -> dict[str, Columns]:
    program = os.environ.get("HETRECO_PROGRAM", "hetreco")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.ini").write_text(_JOB)
        writing.write(folder / "none.h5", {"unused": {"value": np.empty(0)}})
        settings = [f"--set=layout.{key}={path}" for key, path in map_files.items()]
        command = [program, "run", str(folder / "job.ini"), *settings]
        try:
            done = subprocess.run(command, capture_output=True, errors="replace", check=False)
        except OSError as error:
            raise Error(f"the layout needs the program {program}: {cause_of(error)}") from None
        if done.returncode != 0:
            raise Error("\n  ".join(["cannot read the layout:", *done.stderr.splitlines()]))
        tables = events.open(folder / "layout.h5").conditions
        return {name: columns_of(table) for name, table in tables.items()}
