"""A plugin and a job file of version 1 keep working."""

import json
import re

from support import BUILD, SOURCE
from support.plugin import PluginTest

FROZEN = SOURCE / "tests/abi/v1"
PROGRAM = "build/work.d/tests/program"
# A library that was built with a sanitizer needs its run-time in the program.
SANITIZERS = re.findall(
    r"-fsanitize=[\w,-]+", (BUILD / "config.log").read_text().split("\n## -")[0]
)
LISTING = """\
2 picks 2 10
3 picks 2 10
3 picks 3 15
4 picks 2 10
4 picks 3 15
4 picks 4 20
4 problems 0 1
spectrum by energy: 3 2 1
pick.too_high, complete = 1
"""
ARCHIVE_LISTING = """\
1 ranked 0 0.5
1 ranked 1 1.5
1 ranked 2 4
1 problems 1 3
2 skipped: ranked.unlucky
2 skipped: events.old
veteran.scale: 0.5
ranked.unlucky, complete = 1
"""
PROGRAM_OUTPUT = "run: 0\nbench: 0\nstopped: 3\n4 events, events first, pick.too_high 1 times\n"


class Veteran(PluginTest):
    def run_archive(self):
        for name, text in {"1": "381", "2": "47", "empty": "", "scale": "0.5\n"}.items():
            self.write(f"{name}.txt", text)
        stderr = self.run_as_is(job="archive.ini").stderr
        self.assertEqual((self.folder / "listing.txt").read_text(), ARCHIVE_LISTING)
        for phrase in (
            "first.txt: it is the first",
            "empty.txt: it has no digits",
            "rows of 8 bytes",
            "greeted with 0.5\n",
            "2 and 2 are odd",
        ):
            self.assertIn(phrase, stderr)
        settings = ["ranked.most_rows=1"]
        self.assert_fails(2, "most_rows: is not for version", settings=settings, job="archive.ini")

    def run_program(self, *variables):
        self.call("make", PROGRAM, f"LDFLAGS={' '.join(SANITIZERS)}", *variables)
        self.assertEqual(self.call(PROGRAM), PROGRAM_OUTPUT)
        self.assertTrue(json.loads((self.folder / "trace.json").read_text())["traceEvents"])

    def build_and_run(self, *variables):
        """Returns the files that it was compiled from."""
        self.copy_plugin(FROZEN / "veteran")
        self.assertNotIn("warning", self.make(*variables))
        self.run_as_is()
        self.assertEqual((self.folder / "listing.txt").read_text(), LISTING)
        self.run_archive()
        self.run_program(*variables)
        return "".join(
            path.read_text() for path in self.folder.glob("build/**/*.d") if path.is_file()
        )

    def test_as_it_was_compiled_then(self):
        sources = self.build_and_run(f"IMAGE_CPPFLAGS=-I{FROZEN / 'include'}")
        headers = {word for word in sources.split() if "/include/hetreco/" in word}
        self.assertEqual({word.split("/include/")[0] for word in headers}, {str(FROZEN)})

        text = "".join(path.read_text() for path in FROZEN.glob("include/hetreco/*.h"))
        functions = set(re.findall(r"^HR_API [^(;]*?(\w+)\(", text, re.M))
        symbols = self.call("nm", "--dynamic", "--undefined-only", "build/veteran.so", PROGRAM)
        self.assertEqual(set(re.findall(r"\bhr_\w+", symbols)), functions)

    def test_compiled_again_today(self):
        self.assertNotIn(str(FROZEN), self.build_and_run())
