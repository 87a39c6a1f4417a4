"""Another build gives the same bits as this one: by another compiler, or for another processor.

OTHER_HETRECO is its command, with the emulator if it needs one.
"""

import os
import shlex
import shutil
import subprocess

from support import BUILD, HETRECO, SOURCE, JobTest, options, released
from support.sweep import IS_THOROUGH

OTHER = shlex.split(os.environ["OTHER_HETRECO"])


class SameBits(JobTest):
    def outputs(self, command, job, settings):
        folder = self.folder / "jobs"
        shutil.rmtree(folder, ignore_errors=True)
        released.lay_out_jobs(folder)
        before = set(folder.iterdir())
        environment = {**self.environment, "HETRECO_PLUGIN_PATH": ""}
        command = [*command, "run", job, *options(settings)]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)

        found = {}
        for path in set(folder.iterdir()) - before:
            parts = released.results(path) if path.suffix == ".h5" else {"": path.read_bytes()}
            found |= {f"{path.name}/{part}": values for part, values in parts.items()}
        return found

    def assert_same(self, jobs, *settings):
        self.assertTrue(jobs)
        for job in jobs:
            with self.subTest(job):
                ours = self.outputs(HETRECO, job, settings)
                theirs = self.outputs(OTHER, job, settings)
                self.assertTrue(ours)
                self.assertEqual(released.differences(theirs, ours), [])
                print(f"# {os.path.basename(job)}: {len(ours)} datasets and attributes")

    def test_unless_a_key_differs(self):
        ours = self.outputs(HETRECO, "ecal_files.ini", [])
        theirs = self.outputs(OTHER, "ecal_files.ini", ["ecal_rechits.adc_to_gev=0.004884001"])
        energy = "ecal_files.h5/products/ecal_rechits/energy"
        self.assertIn(energy, released.differences(theirs, ours))

    def test_in_the_released_jobs(self):
        self.assert_same(released.JOBS)

    def test_in_every_product_of_the_selftests(self):
        jobs = sorted(BUILD.glob("lib/hetreco/*/selftest/*.ini"))
        few = [] if IS_THOROUGH else ["job.max_events=2"]
        self.assert_same(jobs, "out.keep=*", "out.file=out.h5", *few)

    def test_in_every_product_of_the_examples(self):
        if not IS_THOROUGH:
            self.skipTest("THOROUGH is not set")
        jobs = sorted(set(SOURCE.glob("examples/*.ini")) - {SOURCE / "examples/lst_efficiency.ini"})
        self.assert_same(jobs, "out.keep=*", "out.file=out.h5", "job.max_events=20")
