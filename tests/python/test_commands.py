"""The package's commands as processes, reached through `hetreco`."""

import contextlib
import fcntl
import os
import pty
import re
import resource
import signal
import struct
import subprocess
import sys
import termios

import hetreco
import numpy as np
from support import HETRECO, SOURCE
from support.package import PackageTest, jagged
from support.shards import wait_for

# A child's peak counts its parent's memory, so a small parent starts it.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Commands(PackageTest):
    def write_events(self, name, megabytes):
        piece = {"rows": {"x": jagged(self.random.random(125_000), [1250] * 100)}}
        with hetreco.Writer(name) as writer:
            for _ in range(megabytes):
                writer.append(piece)

    def test_the_manual_has_every_option(self):
        page = (SOURCE / "docs/man/hetreco.1").read_text().replace("\\-", "-")
        parts = dict(re.findall(r"^\.SS (\S+)\n(.*?)(?=^\.S)", page, re.M | re.S))
        for command in ("plot", "from-root", "to-root"):
            listed = re.findall(r"^  (--[a-z-]+)", self.hetreco(command, "--help").stdout, re.M)
            self.assertIn("--output", listed)
            for option in set(listed) - {"--help"}:
                self.assertIn(option, parts[command], command)

    def test_mistakes_on_the_command_line(self):
        self.write("a.root", "")
        cases = {
            "from-root tracking a.root -o o": "'tracking-ntuple'",
            "from-root raw a.root": "--output/-o",
            "from-root raw a.root -o o --fed 1": "error: unknown option '--fed'; see",
            "from-root raw a.root -o o --feds": "error: a value must follow '--feds'; see",
            "from-root raw a.root -o o --for ecal": "error: --for: 'ecal' is not pixel or hgcal",
            "from-root raw -o o": "expected some ROOT files",
            "from-root raw a.root -o o --ecut 1": "--ecut is an option of hgcal-rechits",
            "from-root raw a.root -o o --feds 9-1": "goes backwards",
            "from-root raw a.root -o o --shard 3/3": "'3/3' is not I/N",
            "from-root hgcal-rechits a.root -o o --ecut 1,5": "'1,5' is not a number",
            "from-root raw b.root -o o": "b.root: no such file",
            "from-root raw --file-list a.root -o o": "a.root: it lists no file",
            "plot a.h5 -o a.PDF": "'a.PDF' would hold HTML",
            "to-root \x1b[2J -o o": "?[2J: no such file",
        }
        for words, cause in cases.items():
            with self.subTest(words):
                self.assert_refused(words, cause)

    def test_the_launcher_names_the_shard_and_a_terminal_gets_a_progress_bar(self):
        self.write_events("a.h5", 1)
        self.command("to-root", "a.h5", "-o", "a.root")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        environment = self.environment | {"PMI_RANK": "1", "PMI_SIZE": "4"}
        words = ["from-root", "flat", "a.root", "-o", "b.h5", "--shard", "auto"]
        subprocess.run([*HETRECO, *words], stderr=theirs, env=environment, check=True)
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
        self.assertRegex(shown.decode(), r"converting: +0%.* 0/25 ")
        self.assertEqual(hetreco.open("b.h5.shard1of4/part*").ids.event[0], 26)

    def test_memory_does_not_grow_with_the_file(self):
        peaks = []
        for megabytes in (100, 400):
            self.write_events("a.h5", megabytes)
            commands = (
                "to-root a.h5 -o a.root --compression none",
                "from-root flat a.root -o a.h5",
            )
            measure = [sys.executable, "-c", MEASURE, *HETRECO]
            done = [
                subprocess.run(measure + each.split(), capture_output=True, check=True)
                for each in commands
            ]
            peaks.append([int(each.stdout) / 1000 for each in done])
        self.assertLess(max(np.subtract(peaks[1], peaks[0])), 100, f"peaks in MB: {peaks}")

    def test_a_full_disk_and_a_signal_leave_nothing(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

        self.write_events("a.h5", 20)
        self.command("to-root", "a.h5", "-o", "a.root", "--compression", "none")
        for words in ("to-root a.h5 -o out", "from-root flat a.root -o out"):
            done = self.hetreco(*words.split(), status=1, preexec_fn=limit_files)
            self.assertEqual(done.stderr, "hetreco: error: cannot write out: File too large\n")

        words = ["to-root", "a.h5", "-o", "out", "--compression", "lzma"]
        for number in (signal.SIGTERM, signal.SIGXCPU):
            with subprocess.Popen([*HETRECO, *words], stderr=subprocess.PIPE) as process:
                wait_for(lambda: any(path.stat().st_size for path in self.folder.glob("*.tmp")))
                process.send_signal(number)
                self.assertEqual(process.communicate()[1], b"")
            self.assertEqual(process.returncode, 128 + number)
            self.assertEqual(sorted(os.listdir()), ["a.h5", "a.root"])
