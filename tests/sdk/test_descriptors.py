"""An author's mistakes that show when the plugin is loaded."""

from support import module
from support.mistakes import JOB, KERNEL, LAUNCH, MODULE, MistakeTest

RANGE, RUN = '.range = "0..1000"', ".run = run,"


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
            (MODULE, '"0..1000"', '"0..1k"', 'in the form "LOW..HIGH"'),
            (MODULE, RANGE, ".rejects = true", "has .rejects, which is for HR_PROBLEM"),
            (MODULE, RANGE, ".rows_per_event = 1", "which are for HR_INPUT and HR_OUTPUT"),
            (MODULE, RANGE, '.shares = "adc"', "has .shares, which is for HR_OUTPUT"),
            (MODULE, RANGE, ".is_divisible = true", "which is for the HR_FILES of a source"),
            (MODULE, RANGE, ".is_written = true", "which only an output may have"),
            (MODULE, '.shares = "channel"', RANGE, "which are for parameters"),
            (MODULE, RUN, RUN + ".concurrent = true,", "has .concurrent, which is for sources"),
            (MODULE, RUN, RUN + ".finish = (void *)run,", "has .finish, which is for outputs"),
            (MODULE, RUN, RUN + ".kind = 1, .open = (void *)run,", "has .open, which conditions"),
            ("generator.c", ".next =", ".on_host = true, .next =", "which are for algorithms"),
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
