"""The links, paths and names in the README and the manual lead to something."""

import re
import subprocess
import sys
import unittest

from support import SOURCE

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/**/*.md"))]
FENCED = re.compile(r"^```.*?^```$", re.M | re.S)
FOLDERS = "backends|bench|build-aux|core|docs|examples|python|sdk|tests|tools"


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def mentions(pattern):
    return {(page, found) for page in PAGES for found in re.findall(pattern, page.read_text())}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


class Chart(unittest.TestCase):
    def test_shows_the_table_of_speeds(self):
        page = (SOURCE / "docs/performance.md").read_text()
        command = [sys.executable, SOURCE / "bench/chart.py"]
        drawn = subprocess.check_output(command, input=page, text=True)
        self.assertEqual((SOURCE / "docs/speed.svg").read_text(), drawn, "run `make reference`")


class Mentions(unittest.TestCase):
    def assert_all(self, mentioned, holds):
        self.assertGreater(len(mentioned), 10)
        self.assertEqual(sorted((p.name, m) for p, m in mentioned if not holds(p, m)), [])

    def test_links(self):
        self.assert_all(mentions(r"\]\((?!https:)([^)\s]+)\)"), leads_somewhere)

    def test_paths_from_the_top_of_the_tree(self):
        of_a_new_plugin = {"tests/calibrate.c"}
        self.assert_all(
            mentions(rf"(?<![\w./-])(?:{FOLDERS})/[\w./-]*\w"),
            lambda _, path: (SOURCE / path).exists() or path in of_a_new_plugin,
        )

    def test_files_of_the_core(self):
        text = (SOURCE / "docs/architecture.md").read_text()
        files = set(re.findall(r"`([\w/]+\.[ch])`", text)) - {"NAME.h"}
        sources = [path for top in ("core", "backends") for path in (SOURCE / top).rglob("*.[ch]")]
        self.assertGreater(len(files), 10)
        self.assertEqual([file for file in files if not any(s.match(file) for s in sources)], [])

    def test_names_of_the_interface(self):
        headers = "".join(path.read_text() for path in SOURCE.glob("core/include/**/*.h"))
        names = {"hr_kernel_NAME", *re.findall(r"\w+", headers)}
        self.assert_all(mentions(r"\b(?:hr|HR)_\w+"), lambda _, name: name in names)

    def test_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text()
        paths = [page.relative_to(SOURCE) for page in PAGES[1:]]
        self.assertEqual([path for path in paths if f"]({path})" not in readme], [])
