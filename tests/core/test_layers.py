"""The folders of libhetreco depend on each other in one direction."""

import re
import subprocess
import unittest

from support import BUILD, SOURCE

LAYERS = ["base", "data", "plugin", "job", "batch", "run", "explain"]
CORE = SOURCE / "core"


def symbols(layer, which):
    folder = BUILD / "core" / layer
    objects = [
        folder / source.relative_to(CORE / layer).parent / f"lib_libhetreco_so_1-{source.stem}.o"
        for source in (CORE / layer).rglob("*.c")
        if source.name != "kernels.c"
    ]
    listing = subprocess.check_output(["nm", "--extern-only", which, *objects], text=True)
    return set(re.findall(r" [A-Z] (\w+)$", listing, re.M))


class Layers(unittest.TestCase):
    def test_every_folder_has_its_place(self):
        folders = {path.relative_to(CORE).parts[0] for path in CORE.glob("*/*.c")}
        self.assertEqual(folders, {*LAYERS, "cli"})

    def test_none_includes_a_later_one(self):
        for place, layer in enumerate(LAYERS):
            for path in (CORE / layer).rglob("*.[ch]"):
                used = set(re.findall(r'#include "(\w+)/', path.read_text()))
                self.assertLessEqual(used, set(LAYERS[: place + 1]), path)

    def test_none_calls_a_later_one(self):
        called_below = set()
        for layer in LAYERS:
            defined = symbols(layer, "--defined-only")
            self.assertTrue(defined, layer)
            self.assertEqual(defined & called_below, set(), layer)
            called_below |= symbols(layer, "--undefined-only")
