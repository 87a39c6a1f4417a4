from support import JobTest, section
from support import hgcal_raw as raw
from support.events import read_events
from support.hgcal_raw import fragment, link_file, record

SOURCE = section("source", "hgcal.raw_file", "events", files="Run*.bin")
UNMATCHED = "events.unmatched_fragment"


def name(link, number=0, run=7):
    return f"Run{run}_Link{link}_File{number:010}.bin"


def fragments(link, l1as):
    """The body tells the link and the event; the trigger type, in link 0, is the event's too."""
    trigger = [(l1a, 9) if link == 0 else (0, 0) for l1a in l1as]
    return [
        fragment([link, l1a], l1a=l1a, bx=100 + l1a % 99, orbit=50, trigger=kind)
        for l1a, kind in zip(l1as, trigger, strict=True)
    ]


class RawFile(JobTest):
    def setUp(self):
        super().setUp()
        self.prepare(SOURCE, "hgcal_*")

    def write_run(self, *l1as_by_link, run=7):
        for link, l1as in enumerate(l1as_by_link):
            self.write(name(link, run=run), link_file(fragments(link, l1as)))

    def numbers(self, output):
        """Of the events, each of which must have its own fragments."""
        numbers = [event for _, _, event in output.ids]
        words = [[w for link in (1, 2) for w in fragments(link, [n])[0]] for n in numbers]
        self.assertEqual(output["hgcal_raw_words"].lists("word"), words)
        self.assertEqual(output["hgcal_trigger"]["type"].tolist(), numbers)
        return numbers

    def test_series_of_files_and_several_runs(self):
        self.write_run([1, 2, 3], [1], [1, 2, 3], run=10)
        self.write(name(1, 2, run=10), link_file(fragments(1, [3])))
        self.write(name(1, 1, run=10), record([0], state=18) + record(fragments(1, [2])[0]))
        self.write_run([5], [5], [5], run=9)
        output = self.run_job("job.batch_events=2")
        self.assertEqual(self.numbers(output), [5, 1, 2, 3])
        self.assertEqual([run for run, _, _ in output.ids], [9, 10, 10, 10])
        self.assertEqual(output["hgcal_raw_fragments"].lists("fed_id"), [[0, 1]] * 4)
        trigger = {key: values[0] for key, values in output["hgcal_trigger"].columns.items()}
        self.assertEqual(trigger, {"type": 5, "subtype": 9, "bx": 105, "orbit": 50})
        self.assertEqual(output.problems, [{}] * 4)
        self.assertEqual(
            self.numbers(self.run_job("job.skip_events=1", "job.max_events=2")), [1, 2]
        )

    def test_feds_belong_to_links_whichever_are_read(self):
        self.write_run([1], [1], [1])
        for settings, wanted in [
            (["events.link_feds=20, 10"], [20, 10]),
            (["events.link_feds=20, 10", "events.files=Run7_Link[02]*"], [10]),
            (["events.trigger_link=-1"], [0, 1, 2]),
            (["events.trigger_link=1"], [0, 1]),
        ]:
            output = self.run_job(*settings)
            self.assertEqual(output["hgcal_raw_fragments"].lists("fed_id"), [wanted])

    def test_a_link_that_is_behind_skips_forward(self):
        self.write_run([1, 2, 3, 4, 5, 6], [2, 3, 5, 6], [1, 2, 3, 4, 5])
        output = self.run_job()
        self.assertEqual(self.numbers(output), [2, 3, 5])
        self.assertEqual(output.problems, [{UNMATCHED: 2}, {}, {UNMATCHED: 4}])
        self.assertIn(f"{name(2)}: run 7 ends with 2 fragments on which", self.stderr)
        self.assertIn("link 0 has l1a 6, orbit 50 and bx 106, but link 2 has ended", self.stderr)

    def test_counters_that_jump_ahead_do_not_end_the_run(self):
        far = 2**40
        for links, wanted in [
            ([[1, 2, 3, 4, 5], [1, far, far + 1, 4, 5], [1, 2, 3, 4, 5]], [1, 4, 5]),
            ([[1, 4, 5], [1, far, 3, 4, 5], [1, 2, 3, 4, 5]], [1, 4, 5]),
            ([[1, 2, 3], [far, 2, 3], [1, 2, 3]], [2, 3]),
            ([[1, 2, 3, 4, 5], [1, 4, 0, 5], [1, 2, 3, 4, 5]], [1, 4, 5]),
        ]:
            self.write_run(*links)
            output = self.run_job()
            self.assertEqual(self.numbers(output), wanted)
            left_out = sum(event.get(UNMATCHED, 0) for event in output.problems)
            self.assertEqual(left_out, sum(map(len, links)) - 3 * len(wanted))

    def test_a_run_whose_links_never_agree_is_unreadable(self):
        self.write_run([1, 2], [3, 4], [1, 2])
        self.write_run([1], [1], [1], run=8)
        cause = "run 7 has no event, only 6 fragments on which its links do not agree"
        self.assert_fails(1, cause, "but link 1 has l1a 3")
        output = self.run_job("job.on_bad_file=skip")
        self.assertEqual((output.ids, output.problems), ([(8, 1, 1)], [{}]))
        self.assertIn(cause, output.provenance[f"skipped.{self.folder / name(0)}"])

    def test_missing_files_and_unknown_records_are_told_of(self):
        self.write_run([1], [1], [1])
        self.write(name(1, 2), record([1, 2], state=6))
        self.assertEqual(self.numbers(self.run_job()), [1])
        self.assertIn(f"{name(1)} is missing: the next is number 2", self.stderr)
        self.assertIn(f"{name(1, 2)}: the record at byte 0 has the unknown state 6", self.stderr)
        self.write(name(1, 2), b"")
        self.assert_fails(1, f"{name(1, 2)}: the file is empty")

    def test_one_damaged_fragment_costs_one_event(self):
        self.write_run(*[[1, 2, 3, 4]] * 3)
        for damaged in (
            fragment(l1a=2**40),
            fragment(l1a=0),
            fragment(l1a=2, bx=3000, orbit=50),
            fragment(l1a=2, bx=102, orbit=49),
            [1, 2, 3],
        ):
            first, _, *rest = fragments(1, [1, 2, 3, 4])
            self.write(name(1), link_file([first, damaged, *rest]))
            output = self.run_job()
            self.assertEqual(self.numbers(output), [1, 3, 4])
            self.assertEqual(output.problems, [{}, {UNMATCHED: 3}, {}])

    def test_a_damaged_file_is_named_with_the_place(self):
        self.write_run([1, 2, 3, 4], [], [1, 2, 3, 4])
        self.write(name(1, 1), link_file(fragments(1, [4])))
        start = b"".join(map(record, fragments(1, [1, 2])))
        for rest, cause in [
            (record(fragments(1, [3])[0])[:-3], "the file is truncated"),
            (b"<html>Not found", "not a record of a test-beam run"),
        ]:
            self.write(name(1), start + rest)
            self.assert_fails(1, f"{name(1)}: from byte 112 on: {cause}")
            output = self.run_job("job.on_bad_file=skip")
            self.assertEqual(self.numbers(output), [1, 2, 4])
            self.assertIn(cause, output.provenance[f"skipped.{self.folder / name(1)}"])

    def test_files_that_make_no_run_are_refused(self):
        self.write_run([1], [1], [1])
        self.write("other/" + name(1), b"")
        self.write("other/" + name(0, run=8), b"")
        self.write("other/Run7_Link1.bin", b"")
        for setting, phrase in [
            (f"events.files=Run*, other/{name(1)}", f"{name(1)} repeats "),
            ("events.files=Run*, other/Run8*", "run 8 has no file of link 1"),
            ("events.files=other/Run7_Link1.bin", "Run7_Link1.bin is not named as"),
            ("events.files=Run7_Link1*", "no file is of link 0"),
            ("events.link_feds=4, 4", "two links have the FED 4"),
            ("events.link_feds=4", "link 2 needs value 2, but the list has only 1"),
        ]:
            with self.subTest(phrase):
                self.assert_fails(2, phrase, settings=[setting])

    def test_shards_merge_to_the_whole_run(self):
        self.write_run(range(1, 40), range(3, 40), range(1, 40))
        whole = self.run_job()
        (self.folder / "out.h5").unlink()
        for shard in range(3):
            self.hetreco("run", "job.ini", "--shard", f"{shard}/3")
        self.hetreco("merge", "-o", "out.h5", *self.folder.glob("out.h5.shard*"))
        self.assert_same_events(read_events(self.folder / "out.h5"), whole)

    def test_unpacking_only_the_beam_triggers(self):
        raw.write_layout(self)
        body = raw.block(raw.packet(raw.half_chip({0: raw.entry("0001", 77)})))
        kinds = [1, 4, 1, 2]
        self.write(name(0), link_file(fragment(l1a=n, trigger=(k, 0)) for n, k in enumerate(kinds)))
        self.write(name(1), link_file(fragment(body, l1a=n) for n in range(4)))
        self.prepare("[job]\ninclude = hgcal/testbeam.ini\n" + SOURCE + raw.READOUT, "hgcal_digis")
        output = self.run_job("events.link_feds=7", "hgcal_unpack.select=beam", "out.select=beam")
        self.assertEqual([event for _, _, event in output.ids], [0, 2])
        self.assertEqual([adc[333] for adc in output["hgcal_digis"].lists("adc")], [77, 77])
