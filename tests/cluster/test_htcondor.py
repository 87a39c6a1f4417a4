"""HTCondor's own programs read the files that `submit` writes. There is no pool here, so what one
does with the resulting jobs is imitated, from its manual."""

import json
import os
import shlex
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from support import BUILD, PROBES, module, options, section
from support.shards import CHAIN, FILES, OUTPUT, ShardTest, wait_for

CONDOR = Path(os.environ.get("CONDOR_ROOT", "/usr")) / "bin"
# They do not submit for root.
AS_USER = ["unshare", "--map-user=65534", "--map-group=65534"]
AWKWARD = "it's $(a), `b`; [c]"
SECOND_OUTPUT = section("output", "hdf5.writer", "second", file="second.h5", keep="repeated")


class HTCondor(ShardTest):
    def setUp(self):
        super().setUp()
        self.top = self.folder
        self.folder = self.top / f"access point/{AWKWARD}"
        self.folder.mkdir(parents=True)
        self.scripts = self.folder / "out.h5.submit"
        shim = self.top / "condor_submit_dag"
        real = shlex.join([*AS_USER, str(CONDOR / shim.name), "-no_submit"])
        shim.write_text(f'#!/bin/sh\nexec {real} "$@"\n')
        shim.chmod(0o755)
        self.environment.update(
            PATH=f"{self.top}:{CONDOR}:{os.environ['PATH']}",
            CONDOR_CONFIG="ONLY_ENV",
            _CONDOR_NETWORK_INTERFACE="127.0.0.1",
        )

    def condor(self, *command):
        done = subprocess.run(
            [*AS_USER, *command],
            cwd=self.scripts,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertNotIn("unused", done.stderr)  # which is all that it says of a mistyped key
        return done.stdout

    def job_ad(self, description, *variables):
        text = self.condor("condor_submit", "-dry-run", "-", *variables, description)
        pairs = (line.split("=", 1) for line in text.splitlines() if "=" in line)
        return {key.strip(): value.strip().strip('"') for key, value in pairs}

    def submit(self, shards, *arguments):
        """Returns the job ad of each node."""
        common = ["job.ini", "--to=htcondor", f"--shards={shards}"]
        self.stdout = self.hetreco("submit", *common, *arguments).stdout
        self.condor("condor_dag_checker", "job.dag")
        dag = [shlex.split(line) for line in (self.scripts / "job.dag").read_text().splitlines()]
        variables = {words[1]: words[2:] for words in dag if words[:1] == ["VARS"]}
        nodes = {words[1]: words[2] for words in dag if words[:1] == ["JOB"]}
        self.assertEqual({words[1] for words in dag if words[:1] == ["PARENT"]}, set(variables))
        return {name: self.job_ad(file, *variables.get(name, [])) for name, file in nodes.items()}

    def execute(self, ad, spool=None, evict=False):
        """Runs a job that sees none of the access point's files, and brings its output back."""
        scratch = self.top / "scratch"  # the same each time, as in a container
        for name in ad["TransferInput"].split(","):
            source = Path(ad["Iwd"], name)
            shutil.copytree(source, scratch / source.name, copy_function=shutil.copy)
        if spool:
            shutil.copytree(spool, scratch, copy_function=shutil.copy, dirs_exist_ok=True)
        program = shutil.copy(ad["Cmd"], scratch)
        hide = 'mount -t tmpfs none "$0" && exec "$@"'
        command = ["unshare", "--mount", "sh", "-c", hide, self.folder.parent, program]
        environment = {"PATH": "/usr/bin:/bin", "_CONDOR_SCRATCH_DIR": str(scratch)}
        with Path(ad["Iwd"], ad["Err"]).open("w") as log:
            process = subprocess.Popen(
                [*command, *ad["Arguments"].split()], cwd=scratch, env=environment, stderr=log
            )
        if evict:
            earlier = len(list(Path(spool).rglob("part*"))) if spool else 0
            wait_for(
                lambda: len(list(scratch.glob("*/part*"))) > earlier or process.poll() is not None
            )
            process.terminate()
        self.assertEqual(process.wait(), 143 if evict else 0, Path(log.name).read_text())
        destination = tempfile.mkdtemp(dir=self.top) if evict else ad["Iwd"]
        for name in ad["TransferOutput"].split(","):
            shutil.copytree(scratch / name, Path(destination, name), dirs_exist_ok=True)
        self.inputs_sent = sorted(path.name for path in (scratch / "common").rglob("*.h5"))
        shutil.rmtree(scratch)
        return destination

    def merge(self, ad):
        self.assertEqual(ad["JobUniverse"], "12")  # local
        subprocess.run([ad["Cmd"]], cwd=ad["Iwd"], env={}, capture_output=True, check=True)

    def test_options_reach_the_job_ad(self):
        self.prepare_counter(10)
        requests = ["--cpus=4", "--gpus=2", "--memory=3G", "--time=1:30:00"]
        ad = self.submit(12, *requests, "--at-once=5", '--directive=+JobFlavour = "workday"')[
            "shard07of12"
        ]
        wanted = {
            "Arguments": "7 shard07of12",
            "RequestCpus": "4",
            "RequestGPUs": "2",
            "RequestMemory": "3072",
            "AllowedExecuteDuration": "5400",
            "JobFlavour": "workday",
            "WhenToTransferOutput": "ON_EXIT_OR_EVICT",
        }
        self.assertEqual({key: ad.get(key) for key in wanted}, wanted)

    def test_the_merge_has_its_own_directives(self):
        self.prepare_counter(10)
        ads = self.submit(1, "--directive=+Mine = 1", "--merge-directive=accounting_group = cms")
        found = [[ad.get(key) for key in ("Mine", "AcctGroup")] for ad in ads.values()]
        self.assertEqual(found, [[None, "cms"], ["1", None]])
        self.assertEqual(ads["merge"]["RequestMemory"], "2048")

    def test_the_library_path_reaches_the_shards_and_the_merge(self):
        self.prepare_counter(10)
        self.environment["LD_LIBRARY_PATH"] = str(self.folder)
        self.submit(1)
        for script in ("shard.sh", "merge.sh"):
            lines = (self.scripts / script).read_text().splitlines()
            (line,) = (each for each in lines if "LD_LIBRARY_PATH" in each)
            for own in ([], ["/node"]):
                environment = {"LD_LIBRARY_PATH": own[0]} if own else {}
                command = ["/bin/sh", "-c", f"{line}; /usr/bin/printenv LD_LIBRARY_PATH"]
                found = subprocess.check_output(command, env=environment, text=True)
                self.assertEqual(found.strip().split(":"), [str(self.folder), *own])

    def test_the_jobs_files_travel(self):
        self.prepare_files(5, 5, 5, 5)
        shutil.copytree(PROBES / "plugins", self.folder / "own plugins")
        self.environment["HETRECO_PLUGIN_PATH"] = "own plugins"
        self.write("../lists/in.txt", "0-100001\n")
        self.write("lists/in.txt", "1-999999\n")
        masks = module("select.events", "a", file="../lists/in.txt")
        masks += module("select.events", "b", file=self.folder / "lists/in.txt", select="a")
        self.write("parts/chain.ini", CHAIN)
        self.write(
            "job.ini", f"[job]\ninclude = parts/chain.ini\n{FILES}{masks}{OUTPUT}select = b\n"
        )
        single = self.run_single()
        self.assertEqual(len(single.ids), 6)

        with tarfile.open(self.top / "bundle.tar.gz", "w:gz", compresslevel=1) as bundle:
            for pattern in ("bin/hetreco", "lib/lib*", "lib/hetreco/*.so", "lib/hetreco/core"):
                for path in BUILD.glob(pattern):
                    bundle.add(path, "bundle" / path.relative_to(BUILD))
        ads = self.submit(2, f"--bundle={self.top}/bundle.tar.gz")
        self.assertNotIn(str(BUILD), (self.scripts / "shard.sh").read_text())
        self.execute(ads["shard1of2"])
        self.assertEqual(self.inputs_sent, ["02.h5", "03.h5"])
        self.resume("0/2")  # by hand, which makes it no stranger
        self.merge(ads["merge"])
        merged = self.assert_is_single("out.h5")
        self.assertNotIn("scratch", repr(merged.provenance))

    def test_shared_files_stay_and_missing_ones_are_skipped(self):
        self.prepare_files(5, 5, 5)
        (self.top / "eos").mkdir()
        shared = self.inputs[2].rename(self.top / "eos/02.h5")
        settings = [
            f"events.files=in/00.h5, in/gone.h5, in/01.h5, {shared}",
            "job.on_bad_file=skip",
        ]
        self.run_single(*settings)
        ads = self.submit(1, f"--shared={self.top}/eos/", *options(settings))
        self.execute(ads["shard0of1"])
        self.assertEqual(self.inputs_sent, ["00.h5", "01.h5"])
        self.merge(ads["merge"])
        self.assertIn(
            f"skipped.{self.folder}/in/gone.h5", self.assert_is_single("out.h5").provenance
        )

    def test_parts_survive_evictions_and_a_second_submission_runs_the_rest(self):
        self.prepare_files(5, more=SECOND_OUTPUT)
        self.write_long_input(1, 4000000)
        self.run_as_is("out.file=single.h5", "second.file=wanted.h5")
        ads = self.submit(2, *options(["job.batch_events=1", "job.part_seconds=0.1"]))
        self.execute(ads["shard0of2"])
        spool = self.execute(ads["shard1of2"], evict=True)
        spool = self.execute(ads["shard1of2"], spool, evict=True)
        self.assertRegex((self.scripts / "shard1of2.log").read_text(), r"after the \d+ that it had")

        lock = self.write("out.h5.submit/job.dag.lock", "")
        refusal = self.hetreco("submit", "job.ini", "--to=htcondor", "--shards=2", status=2)
        self.assertIn("still in the queue", refusal.stderr)
        lock.unlink()
        ads = self.submit(2)
        self.assertIn("Done: 1 of 2 shards: 0\n", self.stdout)
        self.assertEqual(set(ads), {"shard1of2", "merge"})
        self.execute(ads["shard1of2"], spool)
        report = json.loads((self.folder / "out.h5.shard1of2/report.json").read_text())
        self.assertGreaterEqual(report["shard"]["earlier_parts"], 2)
        self.merge(ads["merge"])
        self.hetreco("compare", "single.h5", "out.h5")
        self.hetreco("compare", "wanted.h5", "second.h5")
