"""Follows docs/tutorial.md, block by block, and finds in the output what it says is there."""

import re
import shlex
import sys

from support import SOURCE
from support.plugin import FEW_IMAGES, IS_ON_STANDIN, PluginTest

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)


class Tutorial(PluginTest):
    def apply(self, diff):
        header, hunks = diff.split("\n", 1)
        for hunk in hunks.split("@@\n"):
            lines = hunk.splitlines(keepends=True)
            old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
            self.edit(header.removeprefix("+++ "), old, new)

    def run_commands(self, commands):
        script = f'python3() {{ "{sys.executable}" "$@"; }}\n'
        if IS_ON_STANDIN:
            twins = self.twins_command("strips", *FEW_IMAGES)
            script += f'make() {{ {twins} && command make {shlex.join(FEW_IMAGES)} "$@"; }}\n'
            # A stand-in's speed says nothing, and takes a minute to measure.
            commands = commands.replace("hetreco selftest", "hetreco selftest --seconds 0")
        # With `set -e`, only the last command of a line with && could fail the script.
        script += "".join(f"{line} || exit\n" for line in commands.splitlines())
        output = self.call("bash", "-c", script)
        self.assertNotIn("warning", output)
        self.enter("strips")
        return output

    def test_every_step(self):
        self.environment["HOME"] = str(self.scratch)
        self.environment["STANDIN_PLUGIN_BUILD"] = str(self.scratch / "strips/build")
        blocks = BLOCK.findall((SOURCE / "docs/tutorial.md").read_text())
        self.assertEqual({kind for kind, _ in blocks}, {"sh", "text", "diff", "c"})
        output = ""
        for kind, text in blocks:
            if kind == "sh":
                output = self.run_commands(text)
            elif kind == "text":
                self.assertIn(text.strip("\n"), output)
            elif kind == "diff":
                self.apply(text)
            else:
                self.write(re.match(r"/\* (\S+) \*/", text)[1], text)
