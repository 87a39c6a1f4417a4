"""How a GPU backend chooses its devices and uses them."""

import json
import re
import shutil

from support import BACKEND, PROBES, SOURCE, module, options
from support.events import numbers
from support.standin import ARCHITECTURES, ONE_QUEUE, VISIBLE_DEVICES, StandinTest

ANCIENT = {"cuda": "sm_35", "hip": "gfx803"}[BACKEND]
IMAGE = {"cuda": "cuda.fatbin", "hip": "hip.bundle"}[BACKEND]
HGCAL = SOURCE / "plugins/hgcal/selftest/calibrate.ini"
SMALL_HGCAL = ["out.file=out.h5", "detector.modules=2", "job.batch_events=2"]


class Choice(StandinTest):
    def setUp(self):
        super().setUp()
        self.reference = self.prepare_chain(200)

    def devices_at_work(self, *settings):
        self.assert_same_events(self.run_job("job.batch_events=1", *settings), self.reference)
        return [number for number, count in enumerate(self.count("launches")) if count > 0]

    def test_all_devices_work_by_default(self):
        self.assertEqual(self.devices_at_work(), [0, 1])
        self.assertRegex(
            self.stderr, f"on 8 threads of {BACKEND}: .*{'.*; .*'.join(ARCHITECTURES)}"
        )
        self.assertEqual(self.report()["leaks"], 0)

    def test_devices_count_among_the_visible(self):
        self.assertEqual(self.devices_at_work(f"{BACKEND}.devices=1"), [1])
        self.environment[VISIBLE_DEVICES] = "1"
        self.assertEqual(self.devices_at_work(), [1])
        self.assertEqual(self.devices_at_work(f"{BACKEND}.devices=0"), [1])
        self.assert_fails(1, "no device 1: the visible ones", settings=[f"{BACKEND}.devices=1"])
        self.assert_fails(1, "lists 0 twice", settings=[f"{BACKEND}.devices=0,0"])

    def test_the_ranks_of_a_node_spread_over_its_devices(self):
        self.steer(devices=",".join([ARCHITECTURES[0]] * 4))
        self.prepare_chain(360)
        run = ["run", "job.ini", *options([*self.default_settings, "job.batch_events=1"])]

        def opened(shard, rank, ranks, **more):
            place = {"LOCALID": rank, "NODEID": 0, "STEP_TASKS_PER_NODE": ranks, **more}
            self.environment.update({f"SLURM_{key}": str(value) for key, value in place.items()})
            self.hetreco(*run, f"--shard={shard}/9")
            return [device for device, count in enumerate(self.count("allocations")) if count > 0]

        self.assertEqual([opened(rank, rank, 3) for rank in range(3)], [[0, 3], [1], [2]])
        self.assertEqual(opened(3, 5, 8), [1])
        self.assertEqual(opened(4, 1, 2, GPUS_PER_TASK=4), [0, 1, 2, 3])
        self.assertEqual(opened(5, 1, 2, GPU_BIND="verbose,none"), [1, 3])
        del self.environment["SLURM_GPUS_PER_TASK"], self.environment["SLURM_GPU_BIND"]
        bound = "gres/gpu:per_task:4+gres/nic:none"
        self.assertEqual(opened(6, 1, 2, TRES_BIND=bound), [0, 1, 2, 3])
        self.assertEqual(opened(7, 1, 2, TRES_BIND="gres/nic:closest+gres/gpu:none"), [1, 3])
        self.assertEqual(opened(8, 1, 2, TRES_BIND="gres/nic:closest"), [1, 3])

    def test_auto_and_gpu(self):
        for choice in ("auto", "gpu"):
            self.assertEqual(self.run_job(f"job.backend={choice}").provenance["backend"], BACKEND)
        self.environment[VISIBLE_DEVICES] = ""
        self.assertEqual(self.run_job("job.backend=auto").provenance["backend"], "cpu")
        self.assertNotIn("warning", self.stderr)
        self.assert_fails(1, f"{BACKEND}: no device", settings=["job.backend=gpu"])
        self.assert_fails(1, f"the {BACKEND} backend cannot start: no device")

    def test_a_driver_is_not_started_if_minus_one_hides_its_devices(self):
        self.environment[VISIBLE_DEVICES] = "-1"
        self.steer(fail_call=1)
        self.assertEqual(self.run_job("job.backend=auto").provenance["backend"], "cpu")
        self.assertNotIn("warning", self.stderr)
        self.assert_fails(1, f"no device: {VISIBLE_DEVICES} is -1")

    def test_auto_hides_neither_a_wrong_key_nor_a_broken_driver(self):
        self.assert_fails(1, "no device 5", settings=["job.backend=auto", f"{BACKEND}.devices=5"])
        self.steer(fail_call=1)
        self.assertEqual(self.run_job("job.backend=auto").provenance["backend"], "cpu")
        self.assertIn(
            f"warning: the {BACKEND} backend cannot start: the driver does not", self.stderr
        )
        if BACKEND == "cuda":
            self.steer(fail_call=0, cuda_version=10020)
            self.assert_fails(1, "the driver is too old: it is for CUDA 10.2")

    def test_a_device_without_an_image(self):
        self.steer(devices=f"{ANCIENT},{ARCHITECTURES[0]}")
        cause = f"{IMAGE} has no image for the architecture of Stand-in {ANCIENT}"
        self.assertEqual(self.devices_at_work(), [1])
        self.assertRegex(self.stderr, f"warning: {BACKEND} device 0 cannot be used: .*{cause}")
        self.assert_fails(1, cause, settings=[f"{BACKEND}.devices=0,1"])
        listing = self.hetreco("devices").stdout
        self.assertRegex(listing, f"{BACKEND} +0 +no .*{cause}.*\n{BACKEND} +1 +yes +Stand-in")

        self.steer(devices=ANCIENT)
        self.assert_fails(1, cause, f"the {BACKEND} backend cannot start")
        self.assertEqual(self.run_job("job.backend=auto").provenance["backend"], "cpu")
        self.assertIn(cause, self.stderr)

    def test_a_driver_that_cannot_compile_for_a_later_device(self):
        if BACKEND != "cuda":
            self.skipTest("AMD's images hold only machine code")
        self.steer(devices="sm_990")
        self.assertEqual(self.devices_at_work(), [0])
        self.steer(refuse_ptx=1)
        self.assert_fails(1, "; add it to --with-cuda-architectures, or update the driver")

    def test_a_plugin_with_a_missing_or_damaged_image(self):
        shutil.copytree(PROBES / "plugins", self.folder / "plugins")
        image, here = self.folder / "plugins/probe" / IMAGE, "job.plugin_path=plugins"
        image.write_bytes(image.read_bytes()[:5000])
        self.assert_fails(1, f"probe/{IMAGE} is truncated", settings=[here])
        image.unlink()
        self.assert_fails(1, "no image", f"probe/{IMAGE}: No such file", settings=[here])
        held = [f"{name}.backend=cpu" for name in ("first", "mirror", "second")]
        self.assertEqual(self.devices_at_work(here, *held), [])

    def test_any_modules_may_stay_on_the_cpu(self):
        for policy in ("job.on_bad_event=flag", "job.on_bad_event=skip"):
            reference = self.run_job(policy, "job.backend=cpu")
            for held in ([], ["first"], ["mirror"], ["second"], ["first", "second"]):
                settings = [f"{name}.backend=cpu" for name in held]
                self.assert_same_events(
                    self.run_job(policy, "job.batch_events=30", *settings), reference
                )


class Economy(StandinTest):
    def run_hgcal(self, events, *settings):
        self.run_job(*SMALL_HGCAL, f"events.events={events}", *settings, job=HGCAL)

    def test_only_conditions_come_from_pageable_memory_and_once_a_device(self):
        self.run_hgcal(0)
        conditions = self.count("pageable_bytes")
        self.assertGreater(min(conditions), 0)
        self.run_hgcal(100)
        self.assertEqual(self.count("pageable_bytes"), conditions)
        self.prepare_chain(20)
        self.run_job("job.batch_events=3", "mirror.backend=cpu")
        self.assertEqual(self.count("pageable_bytes"), [0, 0])

    def test_each_slot_has_a_stream_and_the_steady_state_allocates_nothing(self):
        self.run_hgcal(20, f"{BACKEND}.devices=0")
        allocations = self.count("allocations")
        self.run_hgcal(200, f"{BACKEND}.devices=0")
        self.assertEqual(self.count("allocations"), allocations)
        self.assertEqual(self.count("streams_used"), [6, 0])

    def test_a_batch_of_fixed_sizes_waits_once_and_launches_once(self):
        self.run_hgcal(21, *ONE_QUEUE, "job.batch_events=10")
        conditions, batches = 1, 3  # the first has one event, to learn its size
        self.assertEqual(self.count("waits")[0], conditions + batches)
        self.assertEqual(self.count("launches")[0], batches)

    def test_a_batch_waits_for_sizes_rejections_and_results(self):
        self.prepare_chain(10)
        self.run_job(*ONE_QUEUE, "job.batch_events=10")
        sizes, rejections, results = 2, 2, 1
        self.assertEqual(self.count("waits")[0], sizes + rejections + results)

    def test_bench_reports_the_copies_and_the_time_on_the_device(self):
        self.prepare(module("probe.mirror"), "mirrored", {"numbers": numbers([7] * 1000)})
        settings = options([*self.default_settings, "job.batch_events=1"])
        self.hetreco("bench", "job.ini", *settings, "--seconds", "0.05", "--json", "b")
        figures = json.loads((self.folder / "b").read_text())
        self.assertEqual(figures["uploaded_bytes"], figures["events"] * (4000 + 8))
        self.assertEqual(figures["downloaded_bytes"], figures["events"] * (4000 + 4))
        self.assertGreater(figures["steps"]["mirror"]["seconds"], 0)
        self.assertEqual(self.count("pageable_bytes"), [0, 0])


class Selftest(StandinTest):
    def test_it_finds_a_kernel_that_faults(self):
        self.steer(fault_kernel="hr_kernel_weights_sum")
        done = self.hetreco("selftest", "--backend", BACKEND, *options(ONE_QUEUE), status=1)
        self.assertRegex(done.stdout, f"^# on {BACKEND}: Stand-in.*\nnot ok 1 - ecal/weights")
        self.assertEqual(re.findall("(?m)^ok", done.stdout), [])
