"""An author's mistakes that show when a module runs."""

import shutil
import signal

from support import BACKEND
from support.mistakes import JOB, KERNEL, LAUNCH, LOOP, MODULE, SIZING, MistakeTest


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
