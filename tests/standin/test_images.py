"""What the vendor's compiler made of the kernels, and what its real library has.

Each check is first shown a kernel that breaks its rule."""

import linecache
import os
import re
import subprocess
from pathlib import Path

from support import BACKEND, BUILD, SOURCE, JobTest

TWINS = BUILD / "tests/standin/twins"
# These only move bytes, so one more access to memory costs them dearly.
STREAMING = re.compile(r"hr_kernel_(weights_|calibrate_|rechits_|unpack_digis)\w*")
PLUGINS = sorted(path.parent.name for path in SOURCE.glob("plugins/*/kernels.c"))

SAMPLE = """
extern "C" __attribute__((global)) void hr_kernel_calibrate_sample(float *x, int *n) { %s }
"""
FUSED, DIVIDED = "x[0] = x[1] * x[2] + x[3];", "x[0] = x[1] / x[2];"
SPILLED = "float own[999]; for (int i = 0; i < n[0]; i++) own[n[i]] = x[i]; x[0] = own[n[1]];"


def call(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


class Cuda:
    intermediates = "*/nvcc.ptx"
    loose_flags = {FUSED: [], DIVIDED: ["--prec-div=false"], "x[0] += 1;": ["--ftz=true"]}

    def compile(self, source, flags=()):
        call(
            os.environ["NVCC"],
            "-x",
            "cu",
            "-ptx",
            "-lineinfo",
            *flags,
            "-o",
            f"{source}.ptx",
            source,
        )
        return Path(f"{source}.ptx")

    def inexact(self, text):
        """Without .rn, ptxas may fuse a product and a sum."""
        opcodes = set(re.findall(r"^\t(?:@\S+ )?([a-z][\w.]*)", text, re.M))
        loose = re.compile(r"\.(approx|ftz|full)\b|^(add|sub|mul|mad|atom.*|red.*)\.f(16|32|64)")
        return {opcode for opcode in opcodes if loose.search(opcode)} | set(self.unasked_fma(text))

    def unasked_fma(self, text):
        files = dict(re.findall(r'\.file\s+(\d+) "(.*?)"', text))
        for section in text.split("\t.loc\t")[1:]:
            if re.search(r"\bfma\.", section):
                file, number = re.match(r"(\d+) (\d+)", section).groups()
                line = linecache.getline(str(BUILD / files[file]), int(number))
                if "__builtin_fma" not in line:
                    yield f"fma at {files[file]}:{number}"

    def spills_in(self, ptx, folder):
        kernels = sorted({match[0] for match in STREAMING.finditer(ptx.read_text())})
        kernels = [name for name in kernels if "_param_" not in name]
        ptxas = Path(os.environ["NVCC"]).with_name("ptxas")
        for architecture in os.environ["CUDA_ARCHITECTURES"].split(",") if kernels else []:
            choice = [f"-arch={architecture}", "--entry", ",".join(kernels)]
            report = call(ptxas, "-v", *choice, "-o", folder / "cubin", ptx)
            pattern = r"properties for (\w+)\s+(\d+) bytes stack frame, (\d+) bytes spill"
            for name, *sizes in re.findall(pattern, report):
                yield name, sum(map(int, sizes))

    def spills_of_sample(self, source):
        return self.spills_in(self.compile(source), source.parent)

    def spills_of_plugin(self, name, folder):
        return self.spills_in(TWINS / name / "nvcc.ptx", folder)


class Hip:
    intermediates = "*/*.amd.ll"
    loose_flags = {
        FUSED: [],
        DIVIDED: ["-ffp-contract=off", "-fno-hip-fp32-correctly-rounded-divide-sqrt"],
        "x[0] += 1;": ["-ffp-contract=off", "-fgpu-flush-denormals-to-zero"],
    }

    def clang(self, source, *flags):
        target = ["--offload-device-only", "-nogpulib", "-nogpuinc", "--offload-arch=gfx942"]
        call(
            os.environ["HIP_CLANG"],
            "-x",
            "hip",
            "-O3",
            *target,
            *flags,
            "-o",
            f"{source}.o",
            source,
        )
        return Path(f"{source}.o")

    def compile(self, source, flags=()):
        return self.clang(source, "-S", "-emit-llvm", *flags)

    def inexact(self, text):
        code = "\n".join(line for line in text.splitlines() if line.startswith((" ", "attributes")))
        flags = "fmuladd|contract|afn|arcp|reassoc|fast|fpmath|preserve-sign|atomicrmw f[a-z]+"
        functions = r"llvm\.(?:log|exp|sin|cos|pow)\w*|llvm\.amdgcn\.(?:rcp|rsq|sqrt)"
        return set(re.findall(rf"\b(?:{flags}|{functions})\b", code))

    def spills_in(self, bundle):
        """The metadata is MessagePack with sorted keys, in which a count of zero is a zero byte."""
        keys = (rb"\.private_segment_fixed_size", rb"\.sgpr_spill_count", rb"\.vgpr_spill_count")
        pattern = rb"\.name.{1,2}(hr_kernel_\w+)" + b"".join(b".*?" + key + b"(.)" for key in keys)
        for name, *counts in re.findall(pattern, bundle.read_bytes(), re.S):
            if STREAMING.fullmatch(name.decode()):
                yield name.decode(), sum(b"".join(counts))

    def spills_of_sample(self, source):
        return self.spills_in(self.clang(source))

    def spills_of_plugin(self, name, folder):
        return self.spills_in(BUILD / "lib/hetreco" / name / "hip.bundle")


VENDOR = {"cuda": Cuda, "hip": Hip}[BACKEND]()


class Images(JobTest):
    def test_no_arithmetic_is_fused_or_approximate(self):
        for body, flags in VENDOR.loose_flags.items():
            sample = VENDOR.compile(self.write("sample.c", SAMPLE % body), flags)
            self.assertTrue(VENDOR.inexact(sample.read_text()), body)
        files = list(TWINS.glob(VENDOR.intermediates))
        self.assertLessEqual({"core", *PLUGINS}, {path.parent.name for path in files})
        for path in files:
            self.assertEqual(VENDOR.inexact(path.read_text()), set(), path)

    def test_streaming_kernels_do_not_spill(self):
        sample = VENDOR.spills_of_sample(self.write("sample.c", SAMPLE % SPILLED))
        self.assertTrue(any(count for _, count in sample))
        found = [spill for name in PLUGINS for spill in VENDOR.spills_of_plugin(name, self.folder)]
        self.assertGreaterEqual(len({name for name, _ in found}), 8)
        self.assertEqual([name for name, count in found if count], [])


class RealLibrary(JobTest):
    def listing(self, *folders):
        self.environment["LD_LIBRARY_PATH"] = ":".join(map(str, folders))
        return re.search(rf"^{BACKEND} .*", self.hetreco("devices").stdout, re.M)[0]

    def test_it_has_every_symbol(self):
        """The backend looks them all up before its first call, whose answer this is."""
        if BACKEND == "cuda":
            toolkit = Path(os.environ.get("CUDA_STUB_ROOT") or os.environ["CUDA_ROOT"])
            stub = next(toolkit.glob("**/stubs/libcuda.so"), None)
            if not stub:
                self.skipTest(f"{toolkit} has no stub of libcuda.so")
            (self.folder / "libcuda.so.1").symlink_to(stub)
        self.assertRegex(self.listing(self.folder), r" yes |: lib\S+ reports .* \(\d+\)")

    def test_a_missing_symbol_is_named(self):
        name = {"cuda": "libcuda.so.1", "hip": "libamdhip64.so.7"}[BACKEND]
        (self.folder / name).symlink_to(BUILD / "lib/hetreco/ecal.so")
        self.assertRegex(self.listing(self.folder), f"too old: {name} has no (cuDriverGet|hipInit)")

    def test_an_old_driver_that_lacks_a_symbol_is_named_by_its_version(self):
        if BACKEND != "cuda":
            self.skipTest("one build serves every version of HIP")
        text = "int cuDriverGetVersion(int *version) { *version = 11020; return 0; }"
        library = self.folder / "libcuda.so.1"
        call("cc", "-shared", "-fPIC", "-o", library, self.write("old.c", text))
        self.assertIn("too old: it is for CUDA 11.2, and hetreco was", self.listing(self.folder))
