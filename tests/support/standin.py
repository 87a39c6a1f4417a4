"""For the tests that `make check-gpu-standin` runs, once for each backend."""

import json
import tempfile
from pathlib import Path

from . import BACKEND, SOURCE, JobTest, module
from .events import numbers

ARCHITECTURES = {"cuda": ["sm_90", "sm_80"], "hip": ["gfx942", "gfx1100"]}[BACKEND]
ILLEGAL_ADDRESS = {"cuda": "CUDA_ERROR_ILLEGAL_ADDRESS", "hip": "hipErrorIllegalAddress"}[BACKEND]
VISIBLE_DEVICES = f"{BACKEND.upper()}_VISIBLE_DEVICES"
ONE_QUEUE = [f"{BACKEND}.devices=0", f"{BACKEND}.queues=1"]

CHAIN = module("probe.repeat", "first", out_numbers="once", rejected_value=5, noted_value=1)
CHAIN += module("probe.mirror", in_numbers="once")
CHAIN += module("probe.repeat", "second", in_numbers="mirrored", out_numbers="twice")


class StandinTest(JobTest):
    default_settings = [f"job.backend={BACKEND}"]

    def setUp(self):
        super().setUp()
        elsewhere = tempfile.TemporaryDirectory()
        self.addCleanup(elsewhere.cleanup)
        self.report_path = Path(elsewhere.name) / "report.json"
        self.environment["STANDIN_REPORT"] = str(self.report_path)
        suppressions = SOURCE / "tests/standin/leaks.supp"
        self.environment["LSAN_OPTIONS"] = f"print_suppressions=0:suppressions='{suppressions}'"

    def steer(self, **variables):
        self.environment.update({f"STANDIN_{key.upper()}": str(v) for key, v in variables.items()})

    def report(self):
        return json.loads(self.report_path.read_text())

    def count(self, what):
        return [device[what] for device in self.report()["devices"]]

    def prepare_chain(self, events):
        """Returns what the CPU makes of it."""
        lists = [self.random.integers(0, 6, 1 + n % 4).tolist() for n in range(events)]
        self.prepare(CHAIN, "once, twice", {"numbers": numbers(*lists)})
        return self.run_job("job.backend=cpu")
