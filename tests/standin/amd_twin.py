"""Retargets clang's IR for an AMD GPU to the host: amd_twin.py IN.ll OUT.ll

The arithmetic stays as it is. Each access to memory first goes through simt_access (twin.h)."""

import re
import sys
from pathlib import Path

DEVICE_TAG, OFFSET_BITS = 1 << 62, 40
READ, WRITE, ATOMIC_READ, ATOMIC_WRITE = range(4)

INTRINSICS = {
    "workitem.id.x": "simt_thread",
    "workgroup.id.x": "simt_block",
    "wavefrontsize": "simt_lanes",
    "dispatch.ptr": "simt_dispatch_packet",
    "s.barrier": "simt_barrier",
    "ds.bpermute": "bpermute",
}
PRELUDE = """
declare ptr @simt_access(i64, i32, i32, i32, ptr)
declare i32 @simt_thread()
declare i32 @simt_block()
declare i32 @simt_lanes()
declare ptr @simt_dispatch_packet()
declare void @simt_barrier()
declare i32 @simt_shuffle(i32, i32)

define internal i32 @bpermute(i32 %byte, i32 %value) {
  %lane = lshr i32 %byte, 2
  %result = call i32 @simt_shuffle(i32 %value, i32 %lane)
  ret i32 %result
}
"""

TYPE = r"(?P<type><\d+ x \w+>|\w+)"
POINTER = r"ptr (?P<space>addrspace\(\d\) )?(?P<pointer>[%@][\w.]+|\w+ [\w ]*\(.*\))"
LAST_POINTER = POINTER + r"(?: \w+)?, align (?P<alignment>\d+)"
ACCESSES = [
    (re.compile(rf"= load atomic {TYPE}, {LAST_POINTER}"), ATOMIC_READ),
    (re.compile(rf"= load {TYPE}, {LAST_POINTER}"), READ),
    (re.compile(rf"^  store {TYPE} .*?, {LAST_POINTER}"), WRITE),
    (
        re.compile(rf"= (?:atomicrmw \w+|cmpxchg) {POINTER}, {TYPE} .*, align (?P<alignment>\d+)"),
        ATOMIC_WRITE,
    ),
]
ANY_ACCESS = re.compile(r"^  (%\S+ = )?(load|store|atomicrmw|cmpxchg) |call .*@llvm\.mem")
# The argument, constants, and each thread's own variables.
UNCHECKED_SPACES = ("addrspace(4) ", "addrspace(5) ")
CLEARS_OWN_VARIABLE = "@llvm.memset.p5."


def size_of(kind):
    return f"ptrtoint (ptr getelementptr ({kind}, ptr null, i32 1) to i64)"


def source_lines(text):
    """From the number of each debug location to its file and line."""
    files = dict(re.findall(r'^!(\d+) = !DIFile\(filename: "(.*?)"', text, re.MULTILINE))
    scopes = dict(re.findall(r"^!(\d+) = .*\bfile: !(\d+)", text, re.MULTILINE))
    pattern = r"^!(\d+) = .*!DILocation\(line: (\d+).*?scope: !(\d+)"
    return {
        number: f"{Path(files[scopes[scope]]).name}:{line}"
        for number, line, scope in re.findall(pattern, text, re.MULTILINE)
    }


class Twin:
    def __init__(self, text):
        self.lines_by_location = source_lines(text)
        self.strings = {}
        self.accesses = 0

    def where(self, line):
        location = re.search(r"!dbg !(\d+)", line)
        text = self.lines_by_location[location[1]] if location else "an unknown line"
        return self.strings.setdefault(text, f"@where.{len(self.strings)}")

    def check_access(self, line):
        if CLEARS_OWN_VARIABLE in line:
            return line
        matches = ((pattern.search(line), access) for pattern, access in ACCESSES)
        found, access = next((pair for pair in matches if pair[0]), (None, None))
        if not found:
            sys.exit(f"amd_twin.py does not know this access to memory: {line}")
        if found["space"] in UNCHECKED_SPACES:
            return line
        self.accesses += 1
        name = f"%access.{self.accesses}"
        return (
            f"  {name}.address = ptrtoint ptr {found['pointer']} to i64\n"
            f"  {name}.size = trunc i64 {size_of(found['type'])} to i32\n"
            f"  {name} = call ptr @simt_access(i64 {name}.address, i32 {name}.size,"
            f" i32 {found['alignment']}, i32 {access}, ptr {self.where(line)})\n"
            f"{line[: found.start('pointer')]}{name}{line[found.end('pointer') :]}"
        )

    def definitions(self):
        for text, name in self.strings.items():
            yield f'{name} = private constant [{len(text) + 1} x i8] c"{text}\\00"'


def place_shared_variables(text):
    """Gives each the address of one of the stand-in's first allocations."""
    pattern = re.compile(
        r"^(@\S+) = .*addrspace\(3\) global (.*) (?:undef|poison).*\n", re.MULTILINE
    )
    variables = pattern.findall(text)
    text = pattern.sub("", text)
    for number, (name, _) in enumerate(variables):
        address = f"inttoptr (i64 {DEVICE_TAG | number << OFFSET_BITS} to ptr)"
        text = re.sub(re.escape(name) + r"(?![\w.])", address, text)
    sizes = "".join(f"i64 {size_of(kind)}, " for _, kind in variables)
    return text + f"@twin_shared_sizes = constant [{len(variables) + 1} x i64] [{sizes}i64 0]\n"


def argument_sizes(text):
    for name, kind in re.findall(r"amdgpu_kernel void (@\w+)\(.*byref\((.*?)\)", text):
        yield f"{name}_argument_size = constant i64 {size_of(kind)}"


def variable_sizes(text):
    for name, kind in re.findall(r"^(@hr_\w+) = .*addrspace\(1\) .*global (\[.*?\])", text, re.M):
        yield f"{name}_variable_size = constant i64 {size_of(kind)}"


def forget_target(text):
    for pattern, replacement in [
        (
            r"^(target |attributes |declare .*@llvm\.amdgcn|@llvm\.compiler\.used|@__hip_cuid).*\n",
            "",
        ),
        (r"^(!|  fence ).*\n", ""),
        (r",? ![\w.]+ !\d+", ""),
        (r" #\d+", ""),
        (r",? addrspace\(\d\)", ""),
        (r"\baddrspacecast\b", "bitcast"),
        (r"\.p[1-5]\b", ".p0"),
        (r" (protected|amdgpu_kernel|tail|byref\(.*?\))(?= )", ""),
        (r"@llvm\.amdgcn\.([\w.]+)", lambda call: "@" + INTRINSICS[call[1]]),
    ]:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def retarget(text):
    twin = Twin(text)
    text = re.sub(r' syncscope\(".*?"\)', "", place_shared_variables(text))
    lines = [
        twin.check_access(line) if ANY_ACCESS.search(line) else line for line in text.split("\n")
    ]
    lines += [*argument_sizes(text), *variable_sizes(text), *twin.definitions(), PRELUDE]
    return forget_target("\n".join(lines))


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(retarget(Path(sys.argv[1]).read_text()))
