/* The core's radix sort, which goes from the lowest digit to the highest, and its binning. */
#ifndef CORE_BATCH_SORT_KERNEL_H
#define CORE_BATCH_SORT_KERNEL_H

#include "scan.kernel.h"

#include <hetreco/sort.h>

enum {
    SORT_DIGIT_BITS = 8,
    SORT_DIGITS = 1 << SORT_DIGIT_BITS,
    SORT_TILE = 1024,
    SORT_MOST_CPU_DIGIT_BITS = 11,
};

struct sort_list {
    uint64_t *keys;
    uint32_t *rows;
};

enum { SORT_KEY_DESCENDS = 1, SORT_LOW_HALF_DESCENDS = 2 };

/* Of keys, each held against the one before it in its event. */
struct sort_survey {
    uint32_t varying_low, varying_high; /* the bits in which any differ */
    uint32_t descents;
};

struct sort {
    hr_rows rows;
    const uint64_t *keys;
    struct sort_survey *survey;

    /* A pass takes the rows from one list to the other, in the order of the digit at `shift`. */
    struct sort_list from, to;
    uint32_t shift, tiles;
    uint32_t *counts; /* by digit, and then by tile */
    uint32_t *totals; /* by digit */

    const uint32_t *bin_of;
    uint32_t bin_count;
    hr_bins bins;
};

/* Rows that are in the order of the low half need only the passes that would follow it. */
HR_FUNCTION uint64_t sort_bits_that_matter(struct sort_survey survey)
{
    const uint32_t low = survey.descents & SORT_LOW_HALF_DESCENDS ? survey.varying_low : 0;
    return survey.descents & SORT_KEY_DESCENDS ? (uint64_t)survey.varying_high << 32 | low : 0;
}

HR_FUNCTION uint64_t sort_without_digit(uint64_t bits, uint32_t shift, uint32_t digit_bits)
{
    return bits & ~((((uint64_t)1 << digit_bits) - 1) << shift);
}

/* This thread's part of the rows of a span, none of which may be the first of its event. */
HR_FUNCTION struct sort_survey sort_survey_span(const uint64_t *keys, hr_span span)
{
    uint64_t varying = 0, descents = 0;
    HR_EACH (i, span) {
        varying |= keys[i] ^ keys[i - 1];
        descents |= keys[i] < keys[i - 1] ? SORT_KEY_DESCENDS : 0;
        descents |= keys[i] << 32 < keys[i - 1] << 32 ? SORT_LOW_HALF_DESCENDS : 0;
    }
    const struct sort_survey survey = {(uint32_t)varying, (uint32_t)(varying >> 32),
                                       (uint32_t)descents};
    return survey;
}

/* Most callers find their bits there already, and write nothing. */
HR_FUNCTION void sort_set_bits(uint32_t *word, uint32_t bits)
{
    if (bits & ~hr_atomic_load(word))
        hr_atomic_or(word, bits);
}

HR_KERNEL(sort_begin, struct sort, m)
{
    HR_EACH_EVENT (span, m->rows) {
        HR_EACH_SIMD (i, span) {
            m->from.keys[i] = m->keys[i];
            m->from.rows[i] = (uint32_t)i;
        }
        const struct sort_survey own =
            sort_survey_span(m->keys, hr_range(hr_max(span.begin, span.first + 1), span.end));
        sort_set_bits(&m->survey->varying_low, own.varying_low);
        sort_set_bits(&m->survey->varying_high, own.varying_high);
        sort_set_bits(&m->survey->descents, own.descents);
    }
}

HR_KERNEL(sort_key_by_event, struct sort, m)
{
    HR_EACH (i, hr_block_share(m->rows.count))
        m->from.keys[i] = hr_event_of(m->rows, m->from.rows[i]);
}

/* Rows in no bin get one more, which comes last. */
HR_KERNEL(sort_key_by_bin, struct sort, m)
{
    HR_EACH (i, hr_block_share(m->rows.count)) {
        const uint32_t bin = hr_min(m->bin_of[i], m->bin_count);
        m->from.keys[i] = bin;
        m->from.rows[i] = (uint32_t)i;
        if (bin < m->bin_count)
            hr_atomic_add(&m->bins.starts[bin], 1);
    }
}

/* A pass ------------------------------------------------------------------------------------- */

HR_FUNCTION hr_span sort_tile(const struct sort *m, uint32_t tile)
{
    return hr_range(tile * SORT_TILE, hr_min((tile + 1) * SORT_TILE, m->rows.count));
}

HR_FUNCTION uint32_t sort_digit(const struct sort *m, size_t i)
{
    return (uint32_t)(m->from.keys[i] >> m->shift) % SORT_DIGITS;
}

HR_KERNEL(sort_count_digits, struct sort, m)
{
    HR_SHARED uint32_t counts[SORT_DIGITS];
    HR_EACH_GROUP (tile, m->tiles) {
        HR_EACH (digit, hr_range(0, SORT_DIGITS))
            counts[digit] = 0;
        hr_barrier();
        HR_EACH (i, sort_tile(m, tile))
            hr_atomic_add(&counts[sort_digit(m, i)], 1);
        hr_barrier();
        HR_EACH (digit, hr_range(0, SORT_DIGITS))
            m->counts[digit * m->tiles + tile] = counts[digit];
    }
}

/* With few tiles, a thread for each digit will do. */
HR_KERNEL(sort_scan_few_tiles, struct sort, m)
{
    HR_EACH (digit, hr_block_share(SORT_DIGITS)) {
        uint32_t total = 0;
        for (size_t at = digit * m->tiles; at < (digit + 1) * m->tiles; at++) {
            const uint32_t count = m->counts[at];
            m->counts[at] = total;
            total += count;
        }
        m->totals[digit] = total;
    }
}

HR_KERNEL(sort_scan_tiles, struct sort, m)
{
    HR_EACH_GROUP (digit, SORT_DIGITS) {
        const hr_span tiles = hr_range(digit * m->tiles, (digit + 1) * m->tiles);
        const uint32_t total = scan_span(m->counts, tiles, 0);
        if (hr_thread() == 0)
            m->totals[digit] = total;
    }
}

enum { SORT_CLAIM_WORDS = (HR_BLOCK_THREADS + 31) / 32 };

/* By digit: the next free place, and a bit for each thread that has a row with it. */
struct sort_places {
    uint32_t next[SORT_DIGITS];
    uint32_t claims[SORT_CLAIM_WORDS][SORT_DIGITS];
};

HR_FUNCTION void sort_open_places(const struct sort *m, struct sort_places *places, uint32_t tile)
{
    uint32_t running = 0;
    for (uint32_t first = 0; first < SORT_DIGITS; first += HR_BLOCK_THREADS) {
        const uint32_t digit = first + hr_thread();
        const uint32_t with_lower_digits = hr_block_scan(m->totals[digit], &running);
        places->next[digit] = with_lower_digits + m->counts[digit * m->tiles + tile];
        HR_UNROLLED (word, SORT_CLAIM_WORDS)
            places->claims[word][digit] = 0;
    }
    hr_barrier();
}

/* All threads call this. Those with one digit get its next places, in the order of their numbers.
 */
HR_FUNCTION uint32_t sort_take_place(struct sort_places *places, uint32_t digit)
{
    const uint32_t own_word = hr_thread() / 32, own_bit = 1U << hr_thread() % 32;
    hr_atomic_add(&places->claims[own_word][digit], own_bit);
    hr_barrier();
    uint32_t place = places->next[digit];
    for (uint32_t word = 0; word < own_word; word++)
        place += (uint32_t)__builtin_popcountll(places->claims[word][digit]);
    place += (uint32_t)__builtin_popcountll(places->claims[own_word][digit] & (own_bit - 1));
    hr_barrier();
    hr_atomic_add(&places->claims[own_word][digit], -own_bit);
    hr_atomic_add(&places->next[digit], 1);
    return place;
}

HR_KERNEL(sort_move_rows, struct sort, m)
{
    HR_SHARED struct sort_places places;
    HR_EACH_GROUP (tile, m->tiles) {
        const hr_span span = sort_tile(m, tile);
        sort_open_places(m, &places, tile);
        for (uint32_t first = span.begin; first < span.end; first += HR_BLOCK_THREADS) {
            /* Threads past the end come last, so the places that they take are nobody's. */
            const uint32_t i = first + hr_thread();
            const uint32_t place = sort_take_place(&places, i < span.end ? sort_digit(m, i) : 0);
            if (i < span.end) {
                m->to.keys[place] = m->from.keys[i];
                m->to.rows[place] = m->from.rows[i];
            }
        }
    }
}

/* For one thread ----------------------------------------------------------------------------- */

#if HR_ON_CPU
enum { SORT_MOST_TO_INSERT = 48 };

HR_FUNCTION void sort_by_insertion(const uint64_t *keys, uint32_t *rows, hr_span span)
{
    HR_EACH (i, span) {
        size_t place = i;
        for (; place > span.begin && keys[rows[place - 1]] > keys[i]; place--)
            rows[place] = rows[place - 1];
        rows[place] = (uint32_t)i;
    }
}

/* Replaces each count by `first` plus those before it. */
HR_FUNCTION void sort_counts_to_places(uint32_t *counts, size_t n, uint32_t first)
{
    for (size_t i = 0; i < n; i++) {
        const uint32_t count = counts[i];
        counts[i] = first;
        first += count;
    }
}

HR_FUNCTION void sort_by_digit(const uint64_t *keys, const uint32_t *rows, struct sort_list to,
                               hr_span span, uint32_t shift, uint32_t bits)
{
    uint32_t next[1 << SORT_MOST_CPU_DIGIT_BITS];
    const uint32_t mask = (1U << bits) - 1;
    __builtin_memset(next, 0, sizeof *next << bits);
    HR_EACH (i, span)
        next[keys[i] >> shift & mask]++;
    sort_counts_to_places(next, mask + 1, span.begin);
    HR_EACH (i, span) {
        const uint64_t key = keys[i];
        const uint32_t place = next[key >> shift & mask]++;
        to.keys[place] = key;
        to.rows[place] = rows[i];
    }
}

/* The rows begin and end in m->from. Wide digits pay only if there are more rows than digits. */
HR_FUNCTION void sort_by_digits(const struct sort *m, hr_span span, uint64_t varying)
{
    const uint32_t count = span.end - span.begin;
    const uint32_t bits = count < 4096 ? SORT_DIGIT_BITS : SORT_MOST_CPU_DIGIT_BITS;
    const uint64_t *keys = m->keys;
    struct sort_list from = m->from, to = m->to;
    while (varying) {
        const uint32_t shift = (uint32_t)__builtin_ctzll(varying);
        sort_by_digit(keys, from.rows, to, span, shift, bits);
        varying = sort_without_digit(varying, shift, bits);
        const struct sort_list spare = from;
        from = to;
        to = spare;
        keys = from.keys;
    }
    if (from.rows != m->from.rows)
        __builtin_memcpy(m->from.rows + span.begin, from.rows + span.begin,
                         count * sizeof *from.rows);
}

HR_KERNEL(sort_event_by_event, struct sort, m)
{
    HR_EACH_EVENT (span, m->rows) {
        if (span.count <= SORT_MOST_TO_INSERT) {
            sort_by_insertion(m->keys, m->from.rows, span);
            continue;
        }
        HR_EACH_SIMD (i, span)
            m->from.rows[i] = (uint32_t)i;
        const struct sort_survey survey =
            sort_survey_span(m->keys, hr_range(span.begin + 1, span.end));
        sort_by_digits(m, span, sort_bits_that_matter(survey));
    }
}

/* While the bins fill, the start of each next one serves as the place to put a row. */
HR_KERNEL(sort_into_bins, struct sort, m)
{
    uint32_t *next = m->bins.starts + 1;
    HR_EACH (i, hr_range(0, m->rows.count))
        next[hr_min(m->bin_of[i], m->bin_count)]++;
    sort_counts_to_places(next, (size_t)m->bin_count + 1, 0);
    HR_EACH (i, hr_range(0, m->rows.count))
        m->bins.rows[next[hr_min(m->bin_of[i], m->bin_count)]++] = (uint32_t)i;
}
#endif

#endif
