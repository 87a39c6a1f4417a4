"""The manual pages and the completion know what the program does."""

import re
import subprocess

from support import HETRECO, SOURCE, JobTest, module

COMPLETE = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
_hetreco "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf '%s\\n' "${COMPREPLY[@]}" """


def page(name):
    return (SOURCE / "docs/man" / name).read_text().replace("\\-", "-")


def listed(help_text):
    return re.findall(r"^  ([a-z-]+) ", help_text, re.M)


class Pages(JobTest):
    def test_every_command_has_its_options(self):
        parts = dict(re.findall(r"^\.SS (\S+)\n(.*?)(?=^\.S)", page("hetreco.1"), re.M | re.S))
        words = listed(self.hetreco("--help").stdout)
        commands = [word for word in words if not word.startswith("-")]
        self.assertEqual(list(parts), commands)
        for option in set(words) - set(commands):
            self.assertIn(option, page("hetreco.1"))
        # The Python package's own tests do this for its commands.
        for command in set(commands) - {"plot", "from-root", "to-root"}:
            for option in set(listed(self.hetreco(command, "--help").stdout)) - {"--help"}:
                self.assertIn(option, parts[command], command)

    def test_every_key_of_the_core_is_described(self):
        files = ("core/job/settings.c", "backends/cpu/cpu.c", "backends/gpu/backend.c")
        text = "".join((SOURCE / file).read_text() for file in files)
        keys = re.findall(r"HR_(?:PARAM|LIST)\((\w+)", text)
        self.assertGreater(len(keys), 10)
        for key in keys:
            self.assertRegex(page("hetreco-job.5"), rf"\n\.B\w? .*\b{key}\b")

    def test_the_reference_has_every_name_of_the_kernel_language(self):
        reference = (SOURCE / "docs/kernels.md").read_text()
        include = SOURCE / "core/include/hetreco"
        text = "".join((include / f).read_text() for f in ("kernel.h", "math.h", "target/cpu.h"))
        names = re.findall(r"^(?:#define |HR_FUNCTION \w+ )(hr_\w*[^\W_])\b", text, re.M | re.I)
        self.assertGreater(len(names), 40)
        self.assertEqual([name for name in names if not re.search(rf"{name}\b", reference)], [])


class Completion(JobTest):
    def complete(self, *words):
        script = SOURCE / "core/cli/completion/hetreco"
        command = ["bash", "-c", COMPLETE, "bash", script, HETRECO[-1], *words]
        return subprocess.check_output(command, cwd=self.folder, text=True).splitlines()

    def test_commands_options_files_and_sections(self):
        self.write("my job.ini", module("a.b", "cut") + "[module $(touch x)]\n")
        self.write("my notes.txt", "")
        self.assertEqual(self.complete("ne"), ["new-plugin"])
        self.assertEqual(self.complete("bench", "--se"), ["--set", "--seconds"])
        self.assertEqual(self.complete("selftest", "--backend", "h"), ["hip"])
        self.assertEqual(self.complete("describe", "ecal.w"), ["ecal.weights"])
        self.assertEqual(self.complete("from-root", "hgcal-n"), ["hgcal-nano"])
        self.assertEqual(self.complete("check", "my"), ["my job.ini"])
        self.assertEqual(self.complete("run", "my"), ["my job.ini"])
        self.assertEqual(self.complete("run", "my job.ini", "--set", ""), ["job.", "cut."])
        self.assertFalse((self.folder / "x").exists())
