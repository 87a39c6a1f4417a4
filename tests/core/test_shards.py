"""How a job is divided, and how a process finds its share."""

import json
import os
import shutil

from support import WRITER, pixel, section
from support.events import numbers, read_events, write_events
from support.shards import CHAIN, FILES, OUTPUT, SMALL_PARTS, ShardTest, counter


class Division(ShardTest):
    def check(self, count, *settings):
        self.remove_shards()
        single = self.run_single(*settings)
        self.run_shards(count, *settings)
        self.assert_merges_to_single()
        return single

    def test_files_are_balanced_by_size(self):
        self.prepare_files(4000, 1000, 1000, 1000, 1000, 0, 2000, 2000)
        self.check(3)
        self.assertEqual(self.files_of_shards(), [[0], [1, 2, 3, 4], [6, 7]])

    def test_each_shard_gets_a_file_whatever_the_sizes(self):
        for sizes in ((9000, 1, 1), (1, 1, 9000)):
            self.prepare_files(*sizes)
            self.check(3)
            self.assertEqual(self.files_of_shards(), [[0], [1], [2]])

    def test_a_shard_opens_no_other_file(self):
        self.prepare_files(5, 5, 5)
        for other in (self.inputs[0], self.inputs[2]):
            other.unlink()
            os.mkfifo(other)  # to open it would never return
        self.shard("1/3")
        self.assertEqual(self.files_of_shards(), [[1]])

    def test_fewer_files_than_shards_are_divided_by_events(self):
        self.prepare_files(31, 9)
        self.check(4, "job.on_bad_event=skip")
        self.check(4)
        self.assertEqual([len(self.ids_of(shard)) for shard in self.shards()], [10] * 4)

    def test_limits_count_through_the_whole_job(self):
        self.prepare_files(10, 10, 10, 10)
        self.assertEqual(len(self.check(2, "job.skip_events=7", "job.max_events=22").ids), 22)
        self.assertEqual([len(self.ids_of(shard)) for shard in self.shards()], [11, 11])
        self.assertEqual(self.check(2, "job.skip_events=70").ids, [])

    def test_a_generator_with_fewer_events_than_shards(self):
        for events in (0, 2):
            self.prepare_counter(events)
            self.assertEqual(len(self.check(4).ids), events)

    def test_generated_events_are_those_of_a_single_run(self):
        source = section("source", "pixel.generator", "events", events=7, hits=30)
        source += section("conditions", "pixel.generated_conditions")
        self.write("job.ini", source + WRITER.format(keep="pixel_fed*"))
        self.check(3)
        self.assertEqual([len(self.ids_of(shard)) for shard in self.shards()], [3, 2, 2])

    def test_raw_files_keep_their_numbers_by_files_and_by_events(self):
        for index in range(3):
            events = [[(1200, [7] * 40 * n)] for n in range(6)]
            self.write(f"raw{index}.bin", pixel.raw_file(events))
        source = section("source", "pixel.raw_file", "events", files="raw*.bin")
        self.write("job.ini", source + WRITER.format(keep="pixel_fed*"))
        for count in (3, 4):
            self.assertEqual(self.check(count).ids[-1], (1, 3, 6))
            self.assertTrue(all(3 <= len(self.ids_of(shard)) <= 7 for shard in self.shards()))

    def test_two_sources_stay_side_by_side(self):
        self.prepare_files(3, 3, 3, 3)
        for index in range(4):
            write_events(self.folder / f"friend{index}.h5", {"extra": numbers([1], [], [index])},
                         first_event=100000 * index)  # fmt: skip
        friend = section("source", "hdf5.reader", "friend", files="friend?.h5")
        self.write("job.ini", FILES + friend + WRITER.format(keep="numbers, extra"))
        self.check(2)
        self.assertEqual(self.files_of_shards(), [[0, 1], [2, 3]])

    def test_names_sort_as_numbers_do(self):
        self.prepare_counter(100)
        self.shard("03/10")
        self.assertEqual(self.parts(), [self.folder / "out.h5.shard03of10/part0000-last.h5"])
        self.assertFalse((self.folder / "out.h5").exists())

    def test_wrong_values(self):
        self.prepare_counter(1)
        for value, phrase in {
            "4/4": "shards count from 0, so the last is 3/4",
            "0/0": "there can be 1 to 100000 shards",
            "1/99999999999999999999": "there can be 1 to 100000 shards",
            "-1/4": "is not I/N",
            "1/4x": "is not I/N",
            "/4": "is not I/N",
            "auto": "no task of a Slurm array",
        }.items():
            self.assertIn(phrase, self.shard(value, status=2))
        self.assertIn("needs --shard", self.hetreco("run", "job.ini", "--resume", status=2).stderr)
        self.assertIn("cannot write", self.shard("0/2", "out.file=nowhere/out.h5", status=1))
        self.assertEqual(self.shards(), [])


def array(index, first, last, count=None):
    values = {"ID": index, "MIN": first, "MAX": last, "COUNT": count or last - first + 1}
    return {f"SLURM_ARRAY_TASK_{name}": value for name, value in values.items()}


def step(rank, ranks):
    return {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": ranks}


class Launchers(ShardTest):
    """By their variables alone. tests/cluster has the real ones."""

    def report(self, variables, status=0):
        self.prepare_counter(20)
        self.remove_shards()
        clean = self.environment
        self.environment = {**clean, **{name: str(value) for name, value in variables.items()}}
        self.stderr = self.shard("auto", flags=["--report", "r.json"], status=status)
        self.environment = clean
        if status != 0:
            return None
        (path,) = self.folder.glob("r.shard*.json")
        report = json.loads(path.read_text())
        self.assertEqual(path.name, f"r.{report['shard']['name']}.json")
        path.unlink()
        return report

    def test_the_share(self):
        for name, variables in {
            "shard2of4": array(2, 0, 3),
            "shard1of4": array(2, 1, 4),
            "shard1of3": step(1, 3),
            "shard5of8": array(2, 0, 3) | step(1, 2),
            "shard4of6": step(0, 2) | {"PMI_RANK": 4, "PMI_SIZE": 6},
            "shard2of5": {"OMPI_COMM_WORLD_RANK": 2, "OMPI_COMM_WORLD_SIZE": 5},
        }.items():
            self.assertEqual(self.report(variables)["shard"]["name"], name)

    def test_what_does_not_tell_the_count_is_refused(self):
        for variables in (array(3, 3, 4), array(0, 0, 7, count=2)):
            self.report(variables, status=2)
            self.assertIn("--shard $SLURM_ARRAY_TASK_ID/N", self.stderr)
        self.report({"SLURM_PROCID": 0, "SLURM_NTASKS": 4}, status=2)  # a script with no srun

    def test_threads_are_the_cores_granted(self):
        cores = len(os.sched_getaffinity(0))
        del self.environment["OMP_NUM_THREADS"]
        on_node = {
            "SLURM_CPUS_ON_NODE": 8,
            "SLURM_LOCALID": 0,
            "SLURM_STEP_TASKS_PER_NODE": "4(x2),8",
        }
        for threads, variables in (
            (1, {"SLURM_CPUS_PER_TASK": 1}),
            (cores, {"SLURM_CPUS_ON_NODE": 4096}),
            (min(cores, 2), on_node | {"SLURM_NODEID": 1}),
            (1, on_node | {"SLURM_NODEID": 2}),
            (1, {"MPI_LOCALRANKID": 0, "MPI_LOCALNRANKS": 4096}),
            (3, {"SLURM_CPUS_PER_TASK": 1, "OMP_NUM_THREADS": 3}),
        ):
            self.assertEqual(self.report(step(0, 16) | variables)["threads"], threads, variables)


class AsInput(ShardTest):
    def setUp(self):
        super().setUp()
        self.write("job.ini", counter(60) + CHAIN + OUTPUT)
        self.run_shards(3, *SMALL_PARTS)
        source = section("source", "hdf5.reader", "events", files="out.h5.shard*")
        self.write("next.ini", source + WRITER.format(keep="*").replace("out.h5", "next.h5"))

    def read(self, *settings, **keywords):
        return self.run_as_is(*settings, job="next.ini", **keywords).stderr

    def test_shards_give_the_events_of_the_merged_file(self):
        self.run_single()
        self.read("events.files=single.h5", "out.file=wanted.h5")
        self.assertNotIn("warning", self.read())
        self.hetreco("compare", "wanted.h5", "next.h5")
        for index in range(2):
            self.shard(f"{index}/2", "events.files=out.h5.shard*/", job="next.ini")
        self.hetreco("merge", "-o", "next.h5", *self.shards("next.h5"))
        self.hetreco("compare", "wanted.h5", "next.h5")

    def test_a_pattern_warns_of_a_missing_shard(self):
        for missing, pattern in enumerate(("[12]", "[02]", "[01]")):
            stderr = self.read(f"events.files=out.h5.shard{pattern}of3")
            self.assertIn(f"out.h5.shard{missing}of3 is not among the inputs", stderr)
            self.assertEqual(stderr.count("warning"), 1)
        self.assertNotIn("warning", self.read("events.files=out.h5.shard1of3"))
        self.assertEqual(len(read_events(self.folder / "next.h5").ids), 20)

    def test_an_unfinished_shard_is_refused(self):
        self.parts("out.h5.shard1of3")[-1].unlink()
        self.parts("out.h5.shard2of3")[0].unlink()
        stderr = self.read(status=2)
        self.assertIn("out.h5.shard1of3 is unfinished, or has lost a part", stderr)
        self.assertIn("out.h5.shard2of3 is unfinished, or has lost a part", stderr)

    def test_two_divisions_are_refused(self):
        self.shard("0/1")
        self.assertIn("events would be read twice", self.read(status=2))

    def test_a_shard_of_another_job_is_refused(self):
        shutil.rmtree(self.shards()[1])
        self.shard("1/3", "events.seed=2")
        self.assertIn("shard1of3/part0000-last.h5 does not go on from", self.read(status=1))

    def test_the_shards_of_two_jobs_may_follow_each_other(self):
        self.run_shards(3, "events.seed=2", "out.file=two.h5")
        self.read("events.files=out.h5.shard*, two.h5.shard*")
        self.assertEqual(len(read_events(self.folder / "next.h5").ids), 120)

    def test_a_plain_file_may_have_the_name_of_a_shard(self):
        self.run_as_is("out.file=plain.shard0of4")
        self.read("events.files=plain.shard0of4")
        self.assertEqual(len(read_events(self.folder / "next.h5").ids), 60)

    def test_a_command_on_one_file_says_what_a_shard_is(self):
        for name in ("out.h5.shard0of3", "out.h5.shard0of3/"):
            self.assertIn("name one of its parts", self.hetreco("inspect", name, status=2).stderr)
