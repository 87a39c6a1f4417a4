"""Today's interface against each frozen one, by abidiff. `make check-abi` runs this."""

import re
import shutil
import subprocess

from support import BUILD, SOURCE, JobTest

HERE = SOURCE / "tests/abi"
VERSIONS = sorted(HERE.glob("v[0-9]*"))
TYPE_NAME = re.compile(r"^(?:typedef )?(struct|enum) (\w+) \{|^HR_PRODUCT\((\w+),", re.M)
GROWING = re.search(r"name_regexp = \^(.*)\$", (HERE / "growing.suppr").read_text())[1]
GROWING_TYPE = re.compile(
    rf"^(?P<head>(?:typedef )?(?:struct (?:{GROWING})|enum \w+) {{)(?P<members>[^}}]*)}}", re.M
)
HAS_CHANGES = 4


def without_comments(path):
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)


def members_of(found):
    """Each with the sign that ends it, if it has one."""
    return re.findall(r"\S[^;]*;" if "struct" in found["head"] else r"\w[^,]*,?", found["members"])


def copy_without_growth(old, new, copy):
    """abidiff's own rule for members at the end also hides any other change to that struct."""
    text = "".join(map(without_comments, old.rglob("*.h")))
    lengths = {found["head"]: len(members_of(found)) for found in GROWING_TYPE.finditer(text)}

    def cut(found):
        return found["head"] + "".join(members_of(found)[: lengths.get(found["head"])]) + "}"

    shutil.copytree(new, copy, dirs_exist_ok=True)
    for path in copy.rglob("*.h"):
        path.write_text(GROWING_TYPE.sub(cut, without_comments(path)))
    return copy


class Baseline(JobTest):
    def abidiff(self, *arguments):
        """Returns the changes that would break a plugin or a program."""
        options = ["--no-default-suppression", "--no-added-syms", "--leaf-changes-only"]
        command = ["abidiff", *options, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertTrue(done.returncode == 0 or done.returncode & HAS_CHANGES, done.stderr)
        return done.stdout if done.returncode else ""

    def compile_types(self, include, name):
        """A library with a variable for each type, since no function leads to most of them."""
        headers = [path for path in sorted(include.rglob("*.h")) if path.parent.name != "target"]
        lines = [f"#include <{path.relative_to(include)}>" for path in headers]
        for kind, tag, product in TYPE_NAME.findall("".join(path.read_text() for path in headers)):
            lines.append(f"{kind or 'struct'} {tag or product} *a_{tag or product};")
        source = self.write(f"{name}/types.c", "\n".join(lines))
        flags = ["-g", "-shared", "-fPIC", f"-I{include}"]
        subprocess.run(["cc", *flags, "-o", source.with_suffix(".so"), source], check=True)
        return source.with_suffix(".so")

    def compare_types(self, old, new):
        new = copy_without_growth(old, new, self.folder / "cut")
        libraries = self.compile_types(old, "old"), self.compile_types(new, "new")
        # A new name for a member is harmless to abidiff, but not to a plugin's source.
        return self.abidiff("--harmless", *libraries)

    def compare_library(self, baseline):
        library = BUILD / "lib/libhetreco.so.1"
        options = ["--suppr", HERE / "private.suppr", "--suppr", HERE / "growing.suppr"]
        options += ["--headers-dir2", BUILD / "include", "--drop-private-types"]
        return self.abidiff("--fail-no-debug-info", *options, baseline, library)

    def test_nothing_breaks(self):
        self.assertTrue(VERSIONS)
        for version in VERSIONS:
            self.assertEqual(self.compare_library(version / "libhetreco.abi"), "")
            self.assertEqual(self.compare_types(version / "include", BUILD / "include"), "")

    def changes_after(self, header, old, new):
        edited = self.folder / "edited"
        shutil.rmtree(edited, ignore_errors=True)
        shutil.copytree(VERSIONS[0] / "include", edited)
        text = (edited / "hetreco" / header).read_text()
        self.assertIn(old, text)
        self.write(f"edited/hetreco/{header}", text.replace(old, new))
        return self.compare_types(VERSIONS[0] / "include", edited)

    def test_it_would_see_a_break_in_a_type(self):
        for change in [
            ("module.h", "    hr_fields fields;", "    void *more; hr_fields fields;"),
            ("module.h", "    hr_module_kind kind;", "    uint64_t kind;"),
            ("module.h", "    HR_FIELD_PATH,", "    HR_FIELD_MORE, HR_FIELD_PATH,"),
            ("module.h", "hr_event *event);", "hr_event *event, int more);"),
            ("module.h", "    size_t self_size;", "    size_t self_size, more;"),
            ("module.h", "const char *rule;", "int rule; void *more;"),
            ("product.h", "} hr_column;", "void *more; } hr_column;"),
            ("product.h", "uint32_t count;\n    uint32_t events;", "uint32_t events, count;"),
            ("plugins/ecal.h", "X(float, jitter", "X(double, jitter"),
            ("plugins/ecal.h", "X(float, jitter", "X(float, time"),
        ]:
            with self.subTest(change):
                self.assertNotEqual(self.changes_after(*change), "")

    def test_it_would_allow_what_the_rules_do(self):
        for change in [
            ("module.h", "} hr_module;", "void *more; } hr_module;"),
            ("module.h", "} hr_field_kind;", "HR_FIELD_MORE } hr_field_kind;"),
        ]:
            self.assertEqual(self.changes_after(*change), "")

    def test_it_would_see_a_break_in_a_function(self):
        baseline = (VERSIONS[0] / "libhetreco.abi").read_text()
        without_parameter = re.sub(r"(decl name='hr_scan'.*\n).*\n", r"\1", baseline)
        for text in (baseline.replace("'hr_scan'", "'hr_gone'"), without_parameter):
            self.assertRegex(self.compare_library(self.write("edited.abi", text)), "hr_(scan|gone)")
