"""Runs a command many times under tests/trust/faults.c, each time with another call failing."""

import functools
import io
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from . import BUILD, HETRECO, PROBES, JobTest, released

# Otherwise, of the calls from one place in the code only the first fails.
IS_THOROUGH = bool(os.environ.get("THOROUGH"))
CAUSES = {
    "allocation": "memory|Resource temporarily unavailable",
    "foreign": "",
    "read": "Input/output error",
    "write": "No space left on device",
}
FOR_GOOD = 2**63
STATUSES = 0, 1, 2
SIDE_FILES = "report.json", "trace.json"

# The small form of each chain: an example, and its settings.
CHAINS = {
    "pixel": ["events.hits=3"],
    "hgcal": ["detector.modules=1"],
    "hgcal_simulation": ["events.showers=1"],
    "ecal": ["events.crystals=4", "events.showers=1"],
    "lst": ["events.pileup=0", "events.jets=1", "tracker.coverage=0.05"],
}


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    log: list  # pairs of a word and a stack
    files: dict  # those that are new or changed, and None for those that are gone

    def stacks(self, word):
        return [stack for each, stack in self.log if each == word]


@functools.lru_cache(maxsize=64)
def without_times(event_file):
    found = released.content(io.BytesIO(event_file))
    return {path: None if "@microseconds." in path else each for path, each in found.items()}


def without_numbers(report):
    return json.loads(report, parse_int=lambda _: 0, parse_float=lambda _: 0) | {"warnings": []}


def is_right(name, got, wanted):
    if got is None or wanted is None:
        return got == wanted
    try:
        if name.endswith(".h5"):
            return without_times(got) == without_times(wanted)
        if name == "report.json":
            return without_numbers(got) == without_numbers(wanted)
        if name == "trace.json":
            return json.loads(got).keys() == json.loads(wanted).keys()
    except (OSError, KeyError, RuntimeError, ValueError):
        return False
    tokens = re.compile(rb"token \w+")  # of a checkpoint
    return tokens.sub(b"", got) == tokens.sub(b"", wanted)


def wrong_files(got, wanted, names):
    return [name for name in sorted(names) if not is_right(name, got.get(name), wanted.get(name))]


@functools.cache
def in_source(stack):
    """The functions and lines of a stack."""
    places = []
    for frame in stack.split():
        name, address = frame.split("+")
        paths = [
            path for folder in (BUILD / "bin", BUILD / "lib", PROBES) for path in folder.rglob(name)
        ]
        command = ["addr2line", "-fsp", "-e", paths[0], address]
        places.append(subprocess.run(command, capture_output=True, text=True).stdout.strip())
    return re.sub(r" \(discriminator \d+\)", "", ", ".join(places))


class SweepTest(JobTest):
    tried = set()  # kinds of call with their stacks, by all the tests

    def setUp(self):
        super().setUp()
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.log, self.counter = Path(scratch.name, "log"), Path(scratch.name, "counter")
        self.environment["OMP_NUM_THREADS"] = "1"  # so that the calls come in one order

    def state(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.stat().st_mtime_ns for path in paths}

    def remember_folder(self):
        self.times = self.state()
        self.originals = {name: (self.folder / name).read_bytes() for name in self.times}
        self.folders = set(self.folder.glob("*/"))

    def changes(self):
        now = self.state()
        return {
            name: (self.folder / name).read_bytes() if name in now else None
            for name in now.keys() | self.times.keys()
            if now.get(name) != self.times.get(name)
        }

    def restore_folder(self):
        for name in self.changes():
            if name in self.originals:
                os.utime(self.write(name, self.originals[name]), ns=(0, self.times[name]))
            else:
                (self.folder / name).unlink()
        for folder in set(self.folder.glob("*/")) - self.folders:
            shutil.rmtree(folder)

    def attempt(self, arguments, kind, first=0, last=0):
        self.log.write_text("")
        self.counter.write_bytes(bytes(8))
        settings = {"KIND": kind, "FIRST": first, "LAST": last, "OURS": BUILD}
        settings |= {"LOG": self.log, "COUNTER": self.counter}
        environment = self.environment | {f"FAULT_{k}": str(v) for k, v in settings.items()}
        environment["LD_PRELOAD"] = str(PROBES / "faults.so")
        environment["MALLOC_PERTURB_"] = "165"  # spoils what is fresh, and what is freed
        done = subprocess.run(
            [*HETRECO, *map(str, arguments)],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            errors="replace",
            timeout=300,
        )
        log = [line.partition(" ")[::2] for line in self.log.read_text().splitlines()]
        return Outcome(done.returncode, done.stdout, done.stderr, log, self.changes())

    def chosen_calls(self, kind, stacks):
        for number, stack in enumerate(stacks, 1):
            is_new = (kind, stack) not in self.tried
            self.tried.add((kind, stack))
            if is_new or (IS_THOROUGH and kind != "foreign"):
                yield number, number
            if is_new and (kind == "write" or (IS_THOROUGH and kind == "allocation")):
                yield number, FOR_GOOD

    def fault_in(self, outcome, clean, kind, is_timed):
        """What is wrong with an outcome, if anything."""
        has_failed = outcome.status != clean.status or "error: " in outcome.stderr
        has_crashed = outcome.status not in STATUSES
        if has_crashed and kind != "foreign":
            return f"it crashed, with the status {outcome.status}"
        if kind != "foreign" and (leaks := outcome.stacks("leak")):
            return f"it leaked what {in_source(leaks[0])} allocated"

        names = outcome.files.keys() | clean.files.keys()
        if has_failed:
            names = outcome.files.keys() - SIDE_FILES  # which then tell of the failure
        # A crash leaves temporary files, and a shard those that its next run will see to.
        names = {n for n in names if not (n.endswith(".tmp") and (has_crashed or ".shard" in n))}
        if wrong := wrong_files(outcome.files, clean.files, names):
            return f"it damaged {wrong[0]}"

        if has_crashed:
            return None
        if has_failed and outcome.status == 0:
            return "it gave an error, but the status 0"
        if has_failed:
            is_clear = "error: " in outcome.stderr and re.search(CAUSES[kind], outcome.stderr)
            return None if is_clear else "it did not give the cause"
        return None if is_timed or outcome.stdout == clean.stdout else "it printed something else"

    def faults(self, arguments, kind, status=0, is_timed=False, then=None):
        """For each call whose failure is not borne as it should be, the fault and its story.
        `then` gets each outcome that is in order so far, and may return a fault."""
        clean = self.attempt(arguments, kind)
        self.restore_folder()
        self.assertEqual(clean.status, status, clean.stderr)
        self.assertEqual(list(map(in_source, clean.stacks("leak"))), [], "leaks with no fault")
        calls, ends = clean.stacks("call"), Counter()
        for first, last in self.chosen_calls(kind, calls):
            outcome = self.attempt(arguments, kind, first, last)
            fault = self.fault_in(outcome, clean, kind, is_timed) or (then and then(outcome))
            self.restore_folder()
            for stack in outcome.stacks("failed"):
                ends[f"status {outcome.status}" if outcome.status in STATUSES else "a crash"] += 1
                if fault:
                    which = f"{kind} {first}{' and all later' if last > first else ''}"
                    yield fault, f"{which}, in {in_source(stack)}: {outcome.stderr[-200:]!r}"
        if ends:
            counts = ", ".join(f"{count} with {end}" for end, count in sorted(ends.items()))
            print(f"# {kind}: {len(calls)} calls; {ends.total()} runs, {counts}")

    def sweep(self, *arguments, **keywords):
        self.remember_folder()
        kinds = ["allocation", "read", "write", *(["foreign"] if IS_THOROUGH else [])]
        found = [each for kind in kinds for each in self.faults(arguments, kind, **keywords)]
        if found:
            self.fail("\n".join(f"{fault}, after {story}" for fault, story in found))
