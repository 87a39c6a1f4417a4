"""hetreco submit, as far as it needs no batch system. tests/cluster has the rest."""

import os

from support.shards import ShardTest


class Submit(ShardTest):
    def setUp(self):
        super().setUp()
        self.prepare_files(5, 5, 5, 5, 5)

    def dry_run(self, system, *arguments, status=0):
        before = sorted(self.folder.rglob("*"))
        common = ["job.ini", "--shards=5", f"--to={system}", "--dry-run"]
        done = self.hetreco("submit", *common, *arguments, status=status)
        self.assertEqual(sorted(self.folder.rglob("*")), before)
        return done

    def test_options_become_directives(self):
        requests = ["--cpus=8", "--memory=1.5G", "--time=1-2:03:04"]
        more = ["--gpus=mi250:2", "--partition=a,b", "--directive=--account=cms"]
        script = self.dry_run("slurm", *requests, *more).stdout
        shards, merge = (part.splitlines() for part in script.split("#!/bin/sh\n")[1:])
        common = ["--time=26:04:00", "--partition=a,b", "--account=cms"]
        own = ["--array=0-4", "--cpus-per-task=8", "--mem=1536M", "--gres=gpu:mi250:2"]
        for directive in common + own:
            self.assertIn(f"#SBATCH {directive}", shards)
            self.assertEqual(f"#SBATCH {directive}" in merge, directive in common)
        self.assertNotIn(" merge ", self.dry_run("slurm", "--no-merge").stdout)

    def test_the_merge_may_have_directives_of_its_own(self):
        script = self.dry_run("slurm", "--partition=gpu", "--merge-directive=-p cpu").stdout
        shards, merge = script.split("#!/bin/sh\n")[1:]
        self.assertNotIn("-p cpu", shards)
        self.assertIn("#SBATCH --partition=gpu\n#SBATCH -p cpu\n", merge)

    def test_one_kind_of_request_for_memory(self):
        self.dry_run("slurm", "--memory=1G", "--directive=--mem 2G --mem-bind=local")
        self.dry_run("slurm", "--memory=1G", "--merge-directive=--mem-per-cpu=2G")
        for whose, *requests in (
            ("shards", "--memory=1G", "--directive=--mem-per-cpu=2G"),
            ("merge", "--directive=--mem-per-gpu=1G", "--merge-directive=--mem=2G"),
        ):
            self.assertIn(f"the {whose} would", self.dry_run("slurm", *requests, status=2).stderr)

    def test_a_gpu_backend_with_no_gpus_gives_a_warning(self):
        for system, *arguments in (
            ("slurm", "--backend=gpu", "--partition=gpu", "--directive=-p gpu"),
            ("htcondor", "--set=job.backend=gpu"),
        ):
            self.assertIn("backend is gpu, but no --gpus", self.dry_run(system, *arguments).stderr)
        for system, *arguments in (
            ("slurm", "--backend=cpu"),
            ("slurm", "--backend=gpu", "--gpus=1"),
            ("slurm", "--backend=gpu", "--directive=--gres=gpu"),
            ("slurm", "--backend=gpu", "--directive=-G 1"),
            ("htcondor", "--backend=gpu", "--directive=request_GPUs = 1"),
        ):
            self.assertNotIn("warning", self.dry_run(system, *arguments).stderr)

    def test_a_dag_that_is_in_the_queue_is_not_submitted_again(self):
        self.write("condor_submit_dag", "#!/bin/sh\n").chmod(0o755)
        self.environment["PATH"] = str(self.folder)
        for events, status in {"0": 2, "0 1 4": 2, "0 1 5": 0, "0 9": 0, "0 5 0": 2}.items():
            text = "".join(
                f"00{code} (12.000.000) 01/02 03:04:05\n...\n" for code in events.split()
            )
            self.write("out.h5.submit/job.dag.dagman.log", text)
            done = self.hetreco("submit", "job.ini", "--shards=2", "--to=htcondor", status=status)
            self.assertEqual("still in the queue" in done.stderr, status == 2)

    def test_only_so_many_at_once(self):
        self.assertIn("--array=0-4%2\n", self.dry_run("slurm", "--at-once=2").stdout)
        dag = self.dry_run("htcondor", "--at-once=2").stdout
        self.assertIn("\nCATEGORY shard4of5 shards\n", dag)
        self.assertIn("\nMAXJOBS shards 2\n", dag)

    def test_shards_of_another_number_give_a_warning(self):
        self.shard("1/4", "out.file=other.h5")
        self.assertNotIn("warning", self.dry_run("slurm").stderr)
        self.shard("1/4")
        self.assertIn("out.h5.shard1of4 is one of 4 shards", self.dry_run("slurm").stderr)

    def test_it_says_which_shards_are_done(self):
        for index in (0, 1, 3):
            self.shard(f"{index}/5")
        done = self.dry_run("slurm")
        self.assertIn("Done: 3 of 5 shards: 0-1,3\nTo run: 2,4\n", done.stderr)
        self.assertIn("--array=2,4\n", done.stdout)
        dag = self.dry_run("htcondor").stdout.splitlines()
        jobs = [line.split()[1] for line in dag if line.startswith("JOB")]
        self.assertEqual(jobs, ["merge", "shard2of5", "shard4of5"])

    def test_a_merge_is_left_until_the_output_comes_from_the_shards(self):
        self.run_shards(5)
        self.run_as_is()
        done = self.dry_run("slurm")
        self.assertIn("Only the merge is left", done.stderr)
        self.assertNotIn("--array", done.stdout)
        self.hetreco("merge", "-o", "out.h5", *self.shards())
        done = self.dry_run("slurm")
        self.assertEqual((done.stdout, done.stderr[-23:]), ("", "Nothing is left to do.\n"))
        os.utime(self.folder / "out.h5", (0, 0))
        self.assertIn("Only the merge is left", self.dry_run("slurm").stderr)

    def test_the_job_is_checked(self):
        self.shard("3/5")
        for setting, phrase in {
            "repeat.noted_valu=2": "the nearest valid name is 'noted_value'",
            "repeat.noted_value=2": "out.h5.shard3of5: the job or its inputs have changed",
            "events.files=in/0[0-3].h5, in/gone.h5": "in/gone.h5: No such file",
        }.items():
            self.assertIn(phrase, self.dry_run("slurm", "--set", setting, status=2).stderr)
        unwritable = self.dry_run("slurm", "--set", "out.file=no/out.h5", status=1)
        self.assertIn("cannot write", unwritable.stderr)

    def test_wrong_requests(self):
        for system, argument, phrase in (
            ("pbs", "--cpus=1", "not slurm or htcondor"),
            ("slurm", "--shards=0", "1 to 100000"),
            ("slurm", "--time=2:30", "HOURS:MINUTES:SECONDS"),
            ("slurm", "--memory=4000", "with its unit"),
            ("slurm", "--gpus=1 --wrap=x", "TYPE:NUMBER"),
            ("slurm", "--partition=a\ntouch x", "not a name"),
            ("slurm", "--directive=--a\ntouch x", "not one line"),
            ("slurm", "--directive=account=cms", "not an option of sbatch"),
            ("slurm", "--directive=--array=0-4%2", "use --at-once"),
            ("slurm", "--merge-directive=--qos=a -a 1-2", "use --at-once"),
            ("htcondor", "--merge-directive=queue 9", "not KEY = VALUE"),
            ("slurm", "--shared=/eos", "for HTCondor"),
            ("slurm", "--set=out.file=50%.h5", "for a pattern"),
            ("htcondor", "--partition=a", "no partitions"),
            ("htcondor", "--directive=queue 9", "not KEY = VALUE"),
            ("htcondor", "--bundle=none.tar.gz", "No such file"),
            ("htcondor", "--set=out.file=./$(x).h5", "only letters, digits"),
        ):
            self.assertIn(phrase, self.dry_run(system, argument, status=2).stderr)

    def test_without_the_batch_system(self):
        self.environment["PATH"] = str(self.folder)
        stderr = self.hetreco("submit", "job.ini", "--shards=2", "--to=slurm", status=1).stderr
        self.assertIn("cannot run sbatch", stderr)
        self.assertTrue((self.folder / "out.h5.submit/shards.sh").exists())
