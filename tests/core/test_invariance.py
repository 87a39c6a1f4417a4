"""A property: products do not depend on threads, batches, or how events are split into files."""

import itertools

from support import READER, SOURCE, JobTest, module, section
from support.events import numbers, write_events

TRIALS = 4


class Invariance(JobTest):
    def random_settings(self, inputs, ids):
        """Writes the events as up to six files, some of them empty or compressed."""
        cuts = sorted(self.random.integers(0, len(ids) + 1, self.random.integers(1, 6)))
        names = []
        for begin, end in itertools.pairwise([0, *cuts, len(ids)]):
            names.append(f"part{len(names)}.h5")
            parts = {label: product.part(begin, end) for label, product in inputs.items()}
            storage = {"compression": "gzip"} if self.random.random() < 0.3 else {}
            write_events(self.folder / names[-1], parts, ids=ids[begin:end], **storage)
        settings = [f"events.files={','.join(names)}", f"job.threads={self.random.integers(1, 9)}"]
        if self.random.random() < 0.8:
            settings.append(f"job.batch_events={self.random.choice([1, 2, 3, 7, 64, 5000])}")
        return settings

    def check(self, inputs, ids, *common):
        write_events(self.folder / "in.h5", inputs, ids=ids)
        reference = self.run_job(*common, "job.threads=1", "job.batch_events=1")
        self.assertTrue(any(product.offsets[-1] for product in reference.products.values()))
        for _ in range(TRIALS):
            settings = self.random_settings(inputs, ids)
            with self.subTest(settings=settings):
                self.assert_same_events(self.run_job(*common, *settings), reference)

    def check_example(self, name, events, *smaller):
        example = SOURCE / f"examples/{name}.ini"
        graph = self.hetreco("graph", example).stdout
        made = graph.split("[source events]")[1].split("[")[0].split("makes")[1:]
        keep = ",".join(line.split(",")[0].strip() for line in made)
        settings = [f"events.events={events}", "out.file=out.h5", f"out.keep={keep}", *smaller]
        generated = self.run_job(*settings, job=example)
        others = [f"[{part}" for part in example.read_text().split("\n[")[1:]]
        kept = [part for part in others if not part.startswith(("[source events]", "[output"))]
        self.prepare(READER + "\n".join(kept) + "\n", "*")
        self.check(generated.products, generated.ids)

    def test_pixel(self):
        self.check_example("pixel", 9, "events.hits=300")

    def test_hgcal(self):
        self.check_example("hgcal", 9, "events.zs_threshold=2")

    def test_ecal(self):
        self.check_example("ecal", 9, "events.crystals=360")

    def test_lst(self):
        self.check_example("lst", 9, "events.pileup=5")

    def test_with_intervals_selections_bad_events_and_sums(self):
        source = section("source", "hgcal.generator", "events", events=40)
        conditions = "".join(
            section(
                "conditions",
                "hgcal.generated_conditions",
                f"run{run}",
                valid=run,
                seed=run,
                modules=2,
            )
            for run in (1, 2, 3)
        )
        inputs = self.process(source + conditions, "hgcal_digis").products
        sizes = self.random.integers(0, 4, 40)
        inputs["numbers"] = numbers(*[self.random.integers(0, 9, size) for size in sizes])
        runs = self.random.integers(1, 4, 10).repeat(4)
        sections = READER + conditions + module("probe.repeat", rejected_value=8)
        sections += module("select.rows", "busy", in_product="repeated", min_rows=4)
        sections += module("select.events", "late", events="5-99")
        sections += module("hgcal.calibrate", select="busy") + module("probe.tally", select="busy")
        self.prepare(sections, "*")
        for policy in ("flag", "skip"):
            ids = [(int(run), 1, number) for number, run in enumerate(runs)]
            self.check(inputs, ids, f"job.on_bad_event={policy}", "out.select=late")
