"""Each test makes one of an author's mistakes in a fresh plugin, and expects a sentence."""

import shutil
import signal

from support import BACKEND, module
from support.plugin import PluginTest

KERNEL, MODULE = "calibrate.kernel.h", "calibrate.c"
LOOP = "HR_EACH_SIMD (i, hr_block_share(m->in.digis.rows.count))"
LAUNCH = "adc_to_energy(batch, m->in.digis.rows.count, m);"
SIZING = ', .rows_of = "in.digis", .shares = "channel"'
JOB = "example.ini"


class MistakeTest(PluginTest):
    def setUp(self):
        super().setUp()
        self.new_plugin()
        self.edit(JOB, "events = 1000", "events = 4")

    def assert_explained(self, status, *phrases, settings=()):
        self.make()
        return self.assert_fails(status, *phrases, settings=settings, job=JOB)


class InDescriptors(MistakeTest):
    def test_each_is_named_with_its_plugin(self):
        for file, old, new, phrase in [
            ("plugin.c", "= HR_ABI_VERSION", "= 2", "ABI version 2; this hetreco has version 1"),
            ("plugin.c", ".abi_version = HR_ABI_VERSION,", "", "lacks '.abi_version"),
            ("plugin.c", "hetreco_plugin", "my_plugin", "it has no symbol hetreco_plugin"),
            ("plugin.c", "&generator_module,", "&calibrate_module,", "'calibrate' is listed twice"),
            ("strips.h", '"strips.hits"', '"hits"', "needs a type with a name of the form"),
            ("strips.h", '"strips.hits"', '"mine.hits"', "does not start with the plugin's"),
            (MODULE, ".size = sizeof(hr_module),", "", "lacks '.size = sizeof(hr_module)'"),
            (MODULE, '.name = "calibrate",', "", "the module '' needs a .name"),
            (MODULE, ".run = run,", "", "the module 'calibrate' has no .run"),
            (MODULE, "HR_PARAM(pedestal", "HR_PARAM(gain", "'gain' of the module 'calibrate' is"),
            (MODULE, '"0..1000"', '"0-1000"', 'in the form "LOW..HIGH"'),
            (MODULE, '.range = "0..1000"', '.choices = "a, b"', "has .choices, but is not an enum"),
            (MODULE, '"strips_hits"', '""', "needs a default label"),
            (MODULE, '.rows_of = "in.digis", ', "", "has .shares, but no .rows_of"),
            ("generator.c", ".kind = HR_KIND_SOURCE,", "", "both or neither of .next and"),
        ]:
            original = (self.folder / file).read_text()
            with self.subTest(phrase):
                self.edit(file, old, new)
                self.call("make", "build/strips.so")
                self.assert_fails(2, "example.ini:", "build/strips.so", phrase, job=JOB)
            self.write(file, original)

    def test_a_function_of_a_later_hetreco(self):
        self.edit(MODULE, LAUNCH, "void hr_later(void); hr_later();" + LAUNCH)
        self.assertIn("undefined reference to `hr_later'", self.make(status=2))
        self.make("LDFLAGS=-Wl,-z,undefs")
        phrases = ("undefined symbol: hr_later", "was built for a later hetreco")
        self.assert_fails(2, *phrases, job=JOB)

    def declare_ecal_digis(self, columns):
        self.edit(
            "strips.h", "#endif", f'#define D(X) {columns}\nHR_PRODUCT(d, "ecal.digis", D);\n#endif'
        )
        self.edit(KERNEL, "strips_digis digis;", "strips_digis digis; d ecal;")
        self.edit(MODULE, "HR_OUTPUT", 'HR_INPUT(ecal, d, "ecal_digis"), HR_OUTPUT')
        self.edit(JOB, "[module", "[source ecal]\ntype = ecal.generator\nevents = 4\n[module")

    def test_two_plugins_declare_a_column_differently(self):
        self.declare_ecal_digis('X(uint32_t, samples, [8], "", "")')
        stderr = self.assert_explained(2, "the column 'samples' of ecal.digis is uint32_t[8] in ")
        self.assertRegex(stderr, r"strips\.so, but uint16_t\[16\] in .*/ecal\.so")

    def test_neither_of_them_owns_the_type(self):
        self.edit("strips.h", '"strips.digis"', '"absent.digis"')
        self.edit("plugin.c", "{.type = &strips_digis_type},", "")
        self.make()
        self.new_plugin("other")
        self.edit("other.h", '"other.digis"', '"absent.digis"')
        self.edit("other.h", "uint16_t, adc", "int32_t, adc")
        self.edit("other.h", 'channel, , ""', 'channel, , "strip"')
        self.edit("plugin.c", "{.type = &other_digis_type},", "")
        self.edit(JOB, "[module", module("strips.calibrate", "first") + "[module")
        settings = ["job.plugin_path=build,../strips/build"]
        stderr = self.assert_explained(2, "'adc' of absent.digis is ", settings=settings)
        self.assertRegex(stderr, r"uint16_t in .*strips\.so, but int32_t in .*other\.so")

    def test_a_view_may_leave_columns_out(self):
        self.declare_ecal_digis('X(uint32_t, id, , "", "")')
        self.make()
        self.assertIn("4 events", self.run_as_is(job=JOB).stderr)


class InImages(MistakeTest):
    def setUp(self):
        super().setUp()
        self.make()

    def test_the_folder_is_missing(self):
        shutil.rmtree(self.folder / "build/strips")
        self.assert_fails(1, "there is no ", "build/strips/cpu-generic.so", job=JOB)

    def test_the_image_lacks_a_kernel(self):
        for file in (KERNEL, MODULE):
            self.edit(file, "adc_to_energy", "calibrate_all")
        self.call("make", "build/strips.so")
        phrase = f"the kernel calibrate_all, which is not in the {BACKEND or 'cpu'} image in "
        self.assert_fails(1, phrase, job=JOB)

    def test_the_image_takes_another_argument(self):
        self.edit(KERNEL, "float pedestal,", "double more; float pedestal,")
        self.call("make", "build/strips.so")
        phrases = ("adc_to_energy an argument of 80 bytes", "build/strips takes 72")
        self.assert_fails(1, *phrases, job=JOB)

    def test_an_argument_that_no_gpu_would_take(self):
        self.edit(KERNEL, "float pedestal,", "float table[2000], pedestal,")
        self.assertIn("argument may have at most 4096 bytes", self.call("make", status=2))

    def test_an_argument_of_another_type(self):
        self.edit(MODULE, "rows.count, m)", "rows.count, &m->in)")
        self.assertIn("incompatible", self.call("make", status=2))


class InRun(MistakeTest):
    def test_an_output_is_never_sized(self):
        self.edit(MODULE, SIZING, "")
        self.edit(MODULE, LAUNCH, "(void)batch, (void)m;")
        self.assert_explained(1, "strips.calibrate never sized its out.hits")

    def test_a_column_is_never_filled(self):
        self.edit(MODULE, ', .shares = "channel"', "")
        phrase = "strips.calibrate never filled out.hits.channel"
        self.assert_explained(1, phrase, settings=["job.backend=cpu"])
        self.assertIn("not ok 1 - strips/calibrate", self.make("check", status=2))

    def test_counts_have_no_room_for_their_total(self):
        self.edit(MODULE, LAUNCH, "hr_scan(batch, hr_scratch(batch, 9, 4), 9);" + LAUNCH)
        self.assert_explained(1, "scans 9 counts, which needs scratch for 10")

    def test_rows_are_added_to_an_earlier_event(self):
        self.edit("generator.c", "rows, event,", "rows, event % 2,")
        phrase = "adds rows to event 0 of the batch, but may do so only to 1 to 3"
        self.edit("generator.c", ".next = hr_generator_next", ".next = next")
        next_event = "static bool next(hr_batch *b, void *s, hr_event *e) {"
        next_event += " e->bytes = 1; return hr_generator_next(b, s, e); }\n"
        self.edit("generator.c", "const hr_module", next_event + "const hr_module")
        self.assert_explained(1, phrase)

    def test_rows_are_added_to_an_output_that_was_sized(self):
        sizing = "hr_size_output(batch, &m->out.digis.rows, (hr_rows){1, 1, NULL}, "
        sizing += "hr_scratch_filled(batch, 2, 4, 0));\n"
        self.edit("generator.c", "    for (uint32_t event", sizing + "for (uint32_t event")
        self.assert_explained(1, "calls hr_add_rows on an output that it has sized")

    def test_a_float_is_summed(self):
        self.edit(KERNEL, "    HR_EACH", "hr_sums sums = {0, 0}; hr_sum(sums, 0, m->gain); HR_EACH")
        self.assertIn("integers only", self.call("make", status=2))

    def test_a_crash_names_its_kernel(self):
        self.edit(KERNEL, "hits.energy[i] =", "hits.channel[i] = (uint32_t)")
        self.make()
        self.environment["ASAN_OPTIONS"] = (
            self.environment.get("ASAN_OPTIONS", "") + ":handle_segv=0"
        )
        done = self.run_as_is("job.backend=cpu", "job.threads=4", job=JOB, status=-signal.SIGSEGV)
        self.assertRegex(done.stderr, r"(?s)a crash.*strips/cpu-generic.so\(hr_kernel_adc_to_e")


class WithDebug(MistakeTest):
    default_settings = [*MistakeTest.default_settings, "job.debug=true"]

    def test_one_row_is_not_written(self):
        self.edit(KERNEL, LOOP, LOOP + " if (m->in.digis.channel[i] != 17)")
        self.assert_explained(1, "out.hits.energy differs between two runs in row 17 of event 1")

    def test_scratch_is_read_before_it_is_written(self):
        self.edit(KERNEL, "float pedestal,", "float *spare; float pedestal,")
        self.edit(KERNEL, "m->pedestal)", "m->pedestal - *m->spare)")
        self.edit(MODULE, "const struct calibrate *m", "struct calibrate *m")
        self.edit(MODULE, LAUNCH, "m->spare = hr_scratch(batch, 1, 4);" + LAUNCH)
        self.assert_explained(1, "out.hits.energy differs between two runs in row 0")
        self.edit(MODULE, "hr_scratch(batch, 1, 4)", "hr_scratch_filled(batch, 1, 4, 0)")
        self.make()
        self.assertIn("4 events", self.run_as_is(job=JOB).stderr)

    def test_a_problem_is_counted_from_fresh_memory(self):
        self.edit(KERNEL, "float pedestal,", "uint32_t *spare; hr_problem odd; float pedestal,")
        self.edit(KERNEL, "    HR_EACH", "hr_report(m->odd, 0, *m->spare & 1); HR_EACH")
        self.edit(MODULE, "HR_OUTPUT", 'HR_PROBLEM(odd, "odd"), HR_OUTPUT')
        self.edit(MODULE, "const struct calibrate *m", "struct calibrate *m")
        self.edit(MODULE, LAUNCH, "m->spare = hr_scratch(batch, 1, 4);" + LAUNCH)
        self.assert_explained(1, "the count of calibrate.odd differs between two runs")

    def test_a_kernel_writes_past_the_end(self):
        self.edit(KERNEL, "energy[i]", "energy[i + 1]")
        phrase = "wrote past the end of out.hits.energy (4000 bytes), in the kernel adc_to_energy"
        self.assert_explained(1, phrase)

    def test_a_kernel_writes_before_the_start(self):
        self.edit(KERNEL, "energy[i]", "energy[(ptrdiff_t)i - 1]")
        self.assert_explained(1, "wrote before the start of out.hits.energy")

    def test_a_source_writes_past_the_end(self):
        self.edit("generator.c", "adc[first + channel]", "adc[first + channel + 1]")
        self.assert_explained(1, "past the end of out.digis.adc (2000 bytes), in its host code")
