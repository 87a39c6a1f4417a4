"""What all the commands do alike: options, standard output, and exit statuses."""

import json
import os
import shutil
import subprocess

from support import HETRECO, PREFIX, JobTest, module
from support.events import numbers

WITH_A_REPORT = (["run", "job.ini", "--report"], ["bench", "job.ini", "--seconds=0", "--json"])


class Conventions(JobTest):
    def setUp(self):
        super().setUp()
        self.prepare(module("probe.repeat"), "repeated", {"numbers": numbers([1, 2], [3])})

    def status_of(self, *command, stdout=subprocess.DEVNULL):
        places = {"cwd": self.folder, "env": self.environment, "stderr": subprocess.DEVNULL}
        return subprocess.call(command, stdout=stdout, **places)

    def test_an_option_is_spelled_out(self):
        for *arguments, word in [
            ["run", "job.ini", "--rep=r.json"],
            ["run", "job.ini", "--rep"],
            ["run", "job.ini", "-xy"],
            ["submit", "job.ini", "--to=slurm", "--dry-run", "--shard=3"],
            ["inspect", "in.h5", "--j"],
            ["list", "--hel"],
        ]:
            self.assertIn(
                f"unknown option '{word}'", self.hetreco(*arguments, word, status=2).stderr
            )

    def test_options_may_follow_operands_until_two_dashes(self):
        self.environment["POSIXLY_CORRECT"] = "1"
        self.assertIn("[job]", self.hetreco("check", "job.ini", "--job").stdout)
        (self.folder / "in.h5").rename(self.folder / "--job")
        self.hetreco("compare", "./--job", "--atol", "0", "--", "--job")

    def test_each_command_on_a_job_takes_its_backend(self):
        submit = ["submit", "--shards=1", "--to=slurm", "--dry-run"]
        for command in (["run"], ["bench"], ["check"], ["graph"], ["validate"], submit):
            done = self.hetreco(*command, "job.ini", "--backend", "typo", status=2)
            self.assertIn("backend-typo.so", done.stderr)

    def test_a_dash_is_standard_output_and_a_log_keeps_its_lines(self):
        failing = [[*command, "-", "--set=repeat.x=1"] for command in WITH_A_REPORT]
        passing = [[*command, "-"] for command in (*WITH_A_REPORT, ["run", "job.ini", "--trace"])]
        for arguments in passing + failing:
            log = self.write("log", "earlier\n")
            with log.open("a") as stdout:
                status = self.status_of(*HETRECO, *arguments, stdout=stdout)
            first, rest = log.read_text().split("\n", 1)
            self.assertEqual((first, status), ("earlier", 2 if arguments in failing else 0))
            self.assertEqual(json.loads(rest).get("exit_status", 0), status)
        self.assertNotIn("-", os.listdir(self.folder))

    def test_a_job_that_does_not_start_has_a_report(self):
        for command in WITH_A_REPORT:
            self.hetreco(*command, f"{command[0]}.json", "--set=repeat.x=1", status=2)
            report = json.loads((self.folder / f"{command[0]}.json").read_text())
            self.assertIn("has no key 'x'", report["errors"][0])

    def test_what_cannot_be_written_gives_1_unless_that_means_different(self):
        for command in WITH_A_REPORT:
            self.assertIn("cannot write no/x", self.hetreco(*command, "no/x", status=1).stderr)
        for status, *arguments in [
            (1, "graph", "job.ini"),
            (1, "inspect", "in.h5"),
            (2, "compare", "in.h5", "in.h5"),
            (2, "validate", "job.ini"),
        ]:
            with open("/dev/full", "w") as full:
                self.assertEqual(self.status_of(*HETRECO, *arguments, stdout=full), status)

    def test_an_install_that_lacks_a_part_gives_2(self):
        for name in ("bin/hetreco", "lib/libhetreco.so.1"):
            shutil.copy(PREFIX / name, self.write(f"install/{name}", ""))
        program = self.folder / "install/bin/hetreco"
        program.chmod(0o755)
        self.assertEqual(self.status_of(*HETRECO[:-1], program, "--version"), 0)
        for arguments in (["--sdk"], ["new-plugin", "mine"], ["inspect", "in.h5"]):
            self.assertEqual(self.status_of(*HETRECO[:-1], program, *arguments), 2)

    def test_validate_keeps_1_for_a_difference(self):
        self.write("in.h5", "damaged")
        self.hetreco("run", "job.ini", status=1)
        self.hetreco("validate", "job.ini", status=2)

    def test_selftest_gives_up_on_a_wrong_setting(self):
        for argument in ("--backend=typo", "--set=cpu.typo=1"):
            done = self.hetreco("selftest", argument, status=2)
            self.assertRegex(done.stdout, r"^Bail out! .*\n$")
            self.assertEqual(done.stderr.count("error"), 1, done.stderr)
