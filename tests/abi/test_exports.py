"""Each shared object exports its interface, and nothing else."""

import re
import subprocess
import unittest

from support import BUILD, SOURCE

PLUGINS = BUILD / "lib/hetreco"


def exported(path):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", path], text=True)
    names = {line.split()[-1] for line in listing.splitlines()}
    return {name for name in names if not name.startswith("__odr_asan")}


def declared(*headers):
    text = "".join(path.read_text() for path in headers)
    return set(re.findall(r"^HR_API [^(;]*?(\w+)\(", text, re.M))


class Exports(unittest.TestCase):
    def test_the_library_has_what_the_headers_declare(self):
        public = declared(*SOURCE.glob("core/include/hetreco/*.h"))
        self.assertIn("hr_launch", public)
        names = exported(BUILD / "lib/libhetreco.so.1")
        (version,) = (name for name in names if re.fullmatch(r"HETRECO_PRIVATE_[\d.]+", name))
        private = {f"{name}@@{version}" for name in declared(SOURCE / "core/private.h")}
        self.assertEqual(names, {*public, *private, version})

    def test_a_plugin_or_a_backend_has_one_symbol(self):
        files = list(PLUGINS.glob("*.so"))
        self.assertGreater(len(files), 5)
        for path in files:
            kind = "backend" if path.name.startswith("backend-") else "plugin"
            self.assertEqual(exported(path), {f"hetreco_{kind}"}, path)

    def test_an_image_has_two_for_each_kernel(self):
        files = list(PLUGINS.glob("*/cpu-*.so"))
        self.assertGreater(len(files), 4)
        for path in files:
            names = exported(path)
            kernels = {name.removeprefix("hr_kernel_") for name in names if "hr_kernel_" in name}
            wanted = {f"hr_{part}_{name}" for part in ("kernel", "sizeof") for name in kernels}
            self.assertEqual(names, wanted, path)
