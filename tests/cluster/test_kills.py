"""Shards that are killed, and that race each other, at random moments."""

import signal
import time

from support import section
from support.shards import ShardTest, wait_for

SECOND_OUTPUT = section("output", "hdf5.writer", "second", file="second.h5", keep="repeated")
# Small parts, so that much of the time goes on ending one and beginning the next.
PARTS = ["job.part_size=60K", "job.batch_events=50"]


class Kills(ShardTest):
    def setUp(self):
        super().setUp()
        self.prepare_files(2500, 2500, 2500, more=SECOND_OUTPUT)
        self.run_single("job.on_bad_event=skip", "second.file=wanted.h5")

    def begin(self, *settings):
        return self.start("0/1", "job.on_bad_event=skip", *PARTS, *settings)

    def time_a_run(self):
        """From the moment at which its folder appears."""
        process = self.begin()
        wait_for(self.shards)
        start = time.monotonic()
        self.assertEqual(process.wait(), 0)
        self.remove_shards()
        return time.monotonic() - start

    def check_result(self):
        for output, wanted in (("out.h5", "single.h5"), ("second.h5", "wanted.h5")):
            self.hetreco("merge", "-o", output, *self.shards(output))
            self.hetreco("compare", wanted, output)
        self.remove_shards()

    def test_a_hundred_kills(self):
        seconds = self.time_a_run()
        parts_left = []
        while len(parts_left) < 100:
            process = self.begin()
            wait_for(self.shards)
            time.sleep(self.random.uniform(0, seconds))
            process.kill()
            if process.wait() == -signal.SIGKILL:
                parts_left.append(len(self.parts()))
            self.resume("0/1", "job.on_bad_event=skip")
            self.check_result()
        self.assertGreaterEqual(len(set(parts_left)), 4, parts_left)

    def test_copies_that_run_at_once(self):
        gave_way = 0
        for _ in range(15):
            sizes = self.random.integers(20, 90, 3)
            copies = [self.begin(f"job.part_size={size}K") for size in sizes]
            statuses = [copy.wait() for copy in copies]
            self.assertIn(0, statuses)
            for copy in copies:
                if copy.returncode != 0:
                    self.assertIn("gives way", copy.stderr.read())
                    gave_way += 1
            self.assertEqual(list(self.folder.rglob("*.tmp")), [])
            self.check_result()
        self.assertGreater(gave_way, 0)
