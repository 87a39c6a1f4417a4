"""A parser under libFuzzer: a fixed number of inputs from a fixed seed, or for FUZZ_SECONDS."""

import os
import re
import subprocess

from . import BUILD, WRITER, JobTest

SECONDS = os.environ.get("FUZZ_SECONDS")
SEPARATOR = b"\n--next file--\n"
JOB = "[job]\nbackend = cpu\nthreads = 1\n[backend cpu]\nisa = generic\n"


class FuzzTest(JobTest):
    def fuzz(self, sections, keep, *seeds, runs=3000):
        """Each seed is a list of files. The first seed must be valid."""
        for number, files in enumerate(seeds):
            parts = [part.encode() if isinstance(part, str) else part for part in files]
            self.write(f"corpus/{number}", SEPARATOR.join(parts))
        for number, part in enumerate(seeds[0]):
            self.write(str(number), part)
        if sections:
            self.write("job.ini", JOB + sections + WRITER.format(keep=keep))
        self.hetreco("run", "job.ini" if sections else "0")

        length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", f"-runs={runs}"]
        limits = ["-timeout=60", "-malloc_limit_mb=1000", "-rss_limit_mb=3000", "-max_len=2000000"]
        if max(len(part) for files in seeds for part in files) < 30000:
            limits[-1] = "-max_len=40000"
        findings = f"-artifact_prefix={BUILD}/{self._testMethodName}-"
        command = [BUILD / "tests/fuzz/target", *length, *limits, findings, "corpus"]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            errors="replace",
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr[-5000:])
        (totals,) = re.findall(r"^#(\d+)\s+DONE\s+cov: (\d+)", done.stderr, re.M)
        print(f"# {totals[0]} inputs reached {totals[1]} edges")
        self.assertGreater(int(totals[1]), 200)
