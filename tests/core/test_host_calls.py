"""What host code asks of the core, and what a program that embeds the core does."""

import shutil
import subprocess

from support import BUILD, HETRECO, section
from support.shards import ShardTest, counter

LETTER = section("output", "probe.letter", heading="heading.txt", file="a.txt", keep="numbers")
COMMA_LOCALE = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'


class LetterTest(ShardTest):
    def setUp(self):
        super().setUp()
        self.write("heading.txt", "Dear")
        self.write("job.ini", counter(3) + LETTER)

    def assert_letter(self, text, name="a.txt"):
        self.assertEqual((self.folder / name).read_text(), text)


class AnOutputThatReads(LetterTest):
    def test_it_needs_no_run(self):
        self.run_as_is()
        self.assert_letter("Dear 0.25 1536")

    def test_its_input_is_checked_listed_and_never_replaced(self):
        self.assertIn("heading.txt", self.hetreco("check", "--list-files", "job.ini").stdout)
        self.assert_fails(2, "is also an input", settings=["letter.file=heading.txt"])
        self.assert_fails(2, "heading: ", "No such file", settings=["letter.heading=absent"])
        self.assert_fails(2, "cannot stage 'heading'", settings=["letter.staged_key=heading"])

    def test_in_a_shard(self):
        self.shard("0/1")
        self.assertEqual([path.name for path in self.shards("*")], ["a.txt.shard0of1"])
        self.assert_letter("Dear 0.25 1536", "a.txt.shard0of1/part0000-last.txt")
        self.write("heading.txt", "Hello")
        self.assertIn("letter.heading = heading.txt: 5 bytes", self.resume("0/1", status=2))


class Sizes(LetterTest):
    def test_whole_numbers_of_bytes(self):
        for text, size in (("2K", 2048), ("1e3", 1000), ("0.1 KiB", 102), ("2B", 2)):
            self.run_as_is(f"letter.size={text}")
            self.assert_letter(f"Dear 0.25 {size}")
        for text in ("0x10", "0.5", "2.5B", "0.0001K"):
            self.assert_fails(2, f"'{text}' is not a size", settings=[f"job.memory_limit={text}"])

    def test_their_range(self):
        for text in ("1", "2049", "3K"):
            self.assert_fails(2, "is not in the range 2..2048", settings=[f"letter.size={text}"])


class Embedding(LetterTest):
    def embed(self, variant, status):
        command = [*HETRECO[:-1], BUILD / "tests/core/embedder", variant]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout.decode()

    def test_options_that_are_incomplete(self):
        self.assertIn("lack '.size = ", self.embed("no-size", 2))
        self.assertIn("no job .file", self.embed("no-file", 2))

    def test_the_locale_is_the_programs_alone(self):
        if not shutil.which("localedef"):
            self.skipTest("there is no localedef")
        source = self.write("comma.txt", COMMA_LOCALE)
        # It complains of the categories that are left out.
        command = ["localedef", "--force", "-i", source, self.folder / "comma"]
        subprocess.run(command, capture_output=True, check=False)
        if not (self.folder / "comma/LC_NUMERIC").exists():
            self.skipTest("localedef has no character maps")
        self.environment.pop("LC_ALL", None)
        self.environment.update(LOCPATH=str(self.folder), LC_NUMERIC="comma")
        self.assertIn("a half is 0,5", self.embed("whole", 0))
        self.assert_letter("Dear 0.25 1536")


class Misuse(ShardTest):
    # With more threads, the second batch may begin before the first has told the size of an event.
    default_settings = [*ShardTest.default_settings, "job.threads=1"]

    def test_by_a_source(self):
        self.prepare(section("source", "probe.careless", events=3), "offered")
        self.assertEqual(self.run_job("job.batch_events=2").problems[1], {"careless.old": 1})
        for mistake, status, phrase in (
            ("default_of_port", 2, "out.rows: hr_default takes a parameter"),
            ("first_offset", 1, "provides offered with offsets that do not rise from 0"),
            ("falling_offset", 1, "provides offered with offsets that do not rise from 0"),
            ("code", 1, "records problem 1 in event 0, but there are 1 and 2"),
            ("event", 1, "records problem 0 in event 2, but there are 1 and 2"),
            ("table", 1, "asks for table 0, but has 0"),
            ("file_read", 1, "calls hr_read_file, which is for conditions"),
            ("late_change", 2, "calls hr_share, which is for `setup`"),
            ("late_offer", 2, "calls hr_offer_product, which is for a source's `setup`"),
        ):
            with self.subTest(mistake):
                settings = [f"careless.mistake={mistake}", "job.batch_events=2"]
                self.assert_fails(status, phrase, settings=settings)

    def test_by_an_output(self):
        self.write("job.ini", counter(2) + section("output", "probe.peek", keep="numbers"))
        self.run_as_is("peek.table=1", "peek.column=1")
        self.assert_fails(1, "asks for table 2, but has 2", settings=["peek.table=2"])
        self.assert_fails(1, "column 1 of probe.numbers, which has 1", settings=["peek.column=1"])
        self.assert_fails(2, "calls hr_inherit_problem, which", settings=["peek.problem=late"])
