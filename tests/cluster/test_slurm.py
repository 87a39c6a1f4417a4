"""With a real Slurm of one node, and with MPICH."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from support import HETRECO, options
from support.shards import ShardTest, wait_for

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={0}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000 Gres=gpu:made_up:2
PartitionName=usual Nodes=localhost Default=YES State=UP
PartitionName=other Nodes=localhost State=UP
"""
GPUS = "Name=gpu Type=made_up File=/dev/null\nName=gpu Type=made_up File=/dev/zero\n"
AWKWARD = 'it\'s $(a) `b` "c"; *'


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def start_slurm(home):
    """Its daemons end with this process, under tests/cluster/isolated."""
    home.chmod(0o755)
    (home / "slurm.conf").write_text(CONFIGURATION.format(home))
    (home / "gres.conf").write_text(GPUS)
    os.environ["SLURM_CONF"] = str(home / "slurm.conf")
    subprocess.run(["mungekey", f"--keyfile={home}/munge.key"], check=True)
    files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
    subprocess.run(["munged", "--force", f"--socket={home}/munge.socket", *files], check=True)
    for daemon in (["slurmctld", "-c"], ["slurmd", "-N", "localhost"]):
        subprocess.run([*daemon, "-L", home / f"{daemon[0]}.log"], check=True)
    wait_for(lambda: ask("sinfo", "-h", "-o", "%t") == "idle", 60)


class Launched(ShardTest):
    def setUp(self):
        super().setUp()
        del self.environment["OMP_NUM_THREADS"]
        self.prepare_files(*[30] * 6)
        self.run_single()

    def launch(self, *launcher):
        """Returns the shards' reports."""
        command = [*launcher, *HETRECO, "run", "job.ini", "--shard=auto", "--report=r.json"]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            timeout=120,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assert_merges_to_single()
        return [json.loads(path.read_text()) for path in sorted(self.folder.glob("r.*.json"))]


class Mpich(Launched):
    def test_ranks_share_the_files_and_the_cores(self):
        cores = min(max(os.cpu_count() // 3, 1), len(os.sched_getaffinity(0)))
        reports = self.launch("mpiexec.mpich", "-n", "3")
        self.assertEqual([report["threads"] for report in reports], [cores] * 3)
        self.assertEqual([len(files) for files in self.files_of_shards()], [2, 2, 2])


class Slurm(Launched):
    @classmethod
    def setUpClass(cls):
        home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(home.cleanup)
        start_slurm(Path(home.name))

    def submit(self, shards, *arguments, status=0):
        common = ["job.ini", "--to=slurm", f"--shards={shards}"]
        return self.hetreco("submit", *common, *arguments, status=status)

    def wait_for_queue(self):
        wait_for(lambda: not ask("squeue", "-h"))

    def test_srun(self):
        reports = self.launch("srun", "--ntasks=3", "--cpus-per-task=1")
        self.assertEqual([report["threads"] for report in reports], [1, 1, 1])

    def test_an_array_whose_tasks_call_srun(self):
        self.write("array.sh", '#!/bin/sh\nexec srun "$@"\n')
        reports = self.launch(
            "sbatch", "--quiet", "--wait", "--array=1-2", "--ntasks=2", "array.sh"
        )
        names = [report["shard"]["name"] for report in reports]
        self.assertEqual(names, [f"shard{index}of4" for index in range(4)])

    def test_submit_with_every_option_and_awkward_names(self):
        self.folder = self.folder.rename(self.folder.with_name(f"{self.folder.name} {AWKWARD}"))
        self.addCleanup(self.folder.rename, str(self.folder).removesuffix(f" {AWKWARD}"))
        self.environment["OMP_NUM_THREADS"] = "7"
        requests = [
            "--cpus=1",
            "--gpus=made_up:1",
            "--memory=500M",
            "--time=5",
            "--partition=other",
        ]
        output = f"{AWKWARD}.h5"
        done = self.submit(
            2, *requests, "--directive=--hold", "--at-once=1", "--set", f"out.file={output}"
        )
        array, merge = (line.split()[-1][:-1] for line in done.stdout.splitlines()[-2:])
        fields = "-O", "Partition,TimeLimit,MinMemory,tres-per-node:40"
        asked = ask("squeue", "-h", "-j", array, *fields).split()
        self.assertEqual(asked, ["other", "5:00", "500M", "gres:gpu:made_up:1"])
        ask("scontrol", "release", f"{array},{merge}")
        self.wait_for_queue()
        self.assert_is_single(output)
        report = json.loads((self.folder / f"{output}.shard1of2/report.json").read_text())
        self.assertEqual((report["status"], report["threads"]), ("done", 1))
        self.assertIn("Wrote 1 part", (self.folder / f"{output}.submit/shard1of2.log").read_text())

    def test_the_users_profile_gives_only_what_is_not_asked_for(self):
        profile = {
            "ARRAY_INX": "5-6",
            "JOB_NAME": "mine",
            "MEM_PER_NODE": "7",
            "PARTITION": "usual",
            "TIMELIMIT": "9",
        }
        self.environment.update({f"SBATCH_{key}": value for key, value in profile.items()})

        def queued(*requests):
            self.submit(2, "--directive=--hold", *requests)
            jobs = sorted(ask("squeue", "-h", "-o", "%j %K %P %l %m").splitlines())
            ask("scancel", "--user=root")
            self.wait_for_queue()
            return jobs

        self.assertEqual(
            queued("--time=5", "--memory=500M", "--merge-directive=-p other"),
            ["hetreco-job 0-1 usual 5:00 500M", "hetreco-job-merge N/A other 5:00 0"],
        )
        self.assertEqual(
            queued("--partition=other", "--directive=--mem-per-cpu=20M"),
            ["hetreco-job 0-1 other 9:00 20M", "hetreco-job-merge N/A other 9:00 20M"],
        )

    def test_scancel_and_a_second_submission(self):
        for path in self.inputs[1:]:
            path.unlink()
        self.write_long_input(1, 4000000)
        self.run_as_is("out.file=single.h5")

        slowly = options(["job.batch_events=1", "job.part_seconds=0.2"])
        array = self.submit(2, "--cpus=1", *slowly).stdout.splitlines()[-2].split()[-1][:-1]
        wait_for(lambda: self.parts("*.shard0of2") and self.parts("*.shard1of2"))
        ask("scancel", array)
        self.wait_for_queue()
        logs = self.folder / "out.h5.submit"
        self.assertIn("stopped early", (logs / "shard1of2.log").read_text())
        self.assertIn("shard1of2 is unfinished", (logs / "merge.log").read_text())
        self.assertFalse((self.folder / "out.h5").exists())

        first_log = (logs / "shard0of2.log").read_text()
        self.assertIn("shards: 0\nTo run: 1, of which 1 will resume", self.submit(2).stdout)
        self.wait_for_queue()
        self.hetreco("compare", "single.h5", "out.h5")
        self.assertEqual((logs / "shard0of2.log").read_text(), first_log)
        self.assertIn("that it had", (logs / "shard1of2.log").read_text())
        self.assertIn("Nothing is left", self.submit(2).stdout)

    def test_a_refusal_by_sbatch_is_passed_on(self):
        stderr = self.submit(2, "--partition=none", status=1).stderr
        self.assertIn("invalid partition", stderr)
        self.assertEqual(ask("squeue", "-h"), "")
