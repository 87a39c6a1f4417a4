"""For tests that make one of an author's mistakes in a fresh plugin, and expect a sentence."""

from .plugin import PluginTest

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
