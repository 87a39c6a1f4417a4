"""A plugin and a job file of version 1 keep working."""

from support import SOURCE
from support.plugin import PluginTest

FROZEN = SOURCE / "tests/abi/v1"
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


class Veteran(PluginTest):
    def build_and_run(self, *variables):
        """Returns the files that it was compiled from."""
        self.copy_plugin(FROZEN / "veteran")
        self.assertNotIn("warning", self.make(*variables))
        self.run_as_is()
        self.assertEqual((self.folder / "listing.txt").read_text(), LISTING)
        return "".join(
            path.read_text() for path in self.folder.glob("build/**/*.d") if path.is_file()
        )

    def test_as_it_was_compiled_then(self):
        sources = self.build_and_run(f"IMAGE_CPPFLAGS=-I{FROZEN / 'include'}")
        headers = {word for word in sources.split() if "/include/hetreco/" in word}
        self.assertEqual({word.split("/include/")[0] for word in headers}, {str(FROZEN)})

    def test_compiled_again_today(self):
        self.assertNotIn(str(FROZEN), self.build_and_run())
