"""What hetreco new-plugin writes."""

import numpy as np
from support import BACKEND, PREFIX
from support.events import read_events
from support.plugin import PluginTest


class Template(PluginTest):
    def test_it_works_as_it_stands(self):
        self.new_plugin()
        self.assertNotIn("warning", self.make(images=[]))
        report = self.make("check", images=[])
        for backend in {"cpu", BACKEND or "cpu"}:
            self.assertRegex(report, rf"# on {backend}: .*\nok 1 - strips/calibrate\n")
        self.assertIn("ok 4 - ADC 4095", report)
        built = {path.name for path in (self.folder / "build/strips").glob("*.*")}
        self.assertLessEqual({path.name for path in (PREFIX / "lib/hetreco/core").iterdir()}, built)

        self.run_as_is("out.keep=strips_*", "job.max_events=50", job="example.ini")
        output = read_events(self.folder / "strips.h5")
        self.assertEqual(output["strips_hits"].counts(), [1000] * 50)
        energies = np.float32(0.25) * (output["strips_digis"]["adc"].astype("f4") - 100)
        self.assert_same_bits(output["strips_hits"]["energy"], energies)
