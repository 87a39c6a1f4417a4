"""hr_sort and hr_fill_bins, against numpy's stable sort."""

import numpy as np
from support import module
from support.events import numbers
from support.extremes import SIZES, integers
from support.versions import VersionsTest

# One thread changes its method at 48 and 4096 rows; many threads, at 16 tiles of 1024.
ALL_SIZES = [*SIZES, 2, 47, 48, 49, 4095, 4096]


class Sort(VersionsTest):
    def check(self, events):
        events = [np.asarray(keys, "u8") for keys in events]
        products = {
            "high": numbers(*(keys >> np.uint64(32) for keys in events)),
            "numbers": numbers(*(keys.astype("u4") for keys in events)),
        }
        self.compare(module("probe.sort"), "sorted", products, timed=False)
        got = self.run_job()["sorted"].lists("value")
        for keys, rows in zip(events, got, strict=True):
            self.assert_same_bits(np.array(rows, "i8"), np.argsort(keys, kind="stable"))

    def keys(self, size, mask):
        return self.random.integers(0, 2**64, size, "u8") & np.uint64(mask)

    def test_ties_keep_their_order_at_every_size(self):
        self.check([self.keys(size, 0x8000_0000_0000_0103) for size in ALL_SIZES])

    def test_every_bit_counts(self):
        single_bits = np.array([0, 2**64 - 1, *(1 << bit for bit in range(64))] * 2, "u8")
        self.check([self.keys(300, 2**64 - 1), self.random.permutation(single_bits)])

    def test_many_tiles(self):
        self.check([self.keys(17000, 0xFFF << 28)])

    def test_rows_that_are_wholly_or_partly_in_order(self):
        rising = np.arange(300, dtype="u8")
        low_half_rising = self.keys(300, 7 << 32) | rising // 2
        self.check([rising, [7] * 300, rising[::-1], np.roll(rising, -1), low_half_rising])
        self.check([low_half_rising, low_half_rising[:100]])

    def test_order_within_events_suffices(self):
        self.check([np.arange(100) + start for start in (900, 0, 50)])


class Bins(VersionsTest):
    def check(self, bins, events):
        """The probe lists each row as its bin above its number."""
        section = module("probe.bin", bins_per_event=bins)
        self.compare(section, "binned", {"numbers": numbers(*events)}, timed=False)
        for bin_of, got in zip(events, self.run_job()["binned"].lists("value"), strict=True):
            wanted = sorted(int(b) << 16 | row for row, b in enumerate(bin_of) if b < bins)
            self.assertEqual(got, wanted)

    def test_rows_rise_in_each_bin_and_strays_are_in_none(self):
        self.check(37, [integers(self.random, size, 40, [2**32 - 1]) for size in SIZES])

    def test_one_bin(self):
        self.check(1, [[0] * 1500, [1, 1], [], [1, 0]])

    def test_more_bins_than_rows(self):
        self.check(4096, [[4095, 0, 4096, 256, 255, 0]])
