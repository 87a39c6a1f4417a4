/* How every stage pairs its rows, the seekers, with partners. It narrows down three lists:
 *
 *     chunks   a seeker and a few adjacent partners, from a range that an index gives
 *     pairs    those of a chunk that pass the stage's sieve, which is cheap and loses nothing
 *     found    those that pass its tests: the rows of its output
 *
 * Each list comes from the one before by count, scan and fill, so all are in the order of the
 * seekers and then of the partners. A thread takes an item, so a crowded place holds up no GPU.
 *
 * If an event's next list would exceed its limit, the seekers with the most partners are given up,
 * until it fits. That costs the core of a jet, and spares the rest of the event. */
#ifndef PLUGINS_LST_SEARCH_KERNEL_H
#define PLUGINS_LST_SEARCH_KERNEL_H

#include <hetreco/math.h>
#include <hetreco/sort.h>

enum { WIDEST_CHUNK = 32, CLASSES_PER_OCTAVE = 16, CROWDING_CLASSES = 33 * CLASSES_PER_OCTAVE };

/* A lone thread may write a few items that it does not have, since it overwrites them next. That
 * spares a CPU most of its unpredictable branches. */
enum { WRITES_AHEAD = HR_ON_CPU, PAIRS_AHEAD = 3 * WRITES_AHEAD };

/* Rows are counted in the batch. Each array has a tile to spare. */
struct search_list {
    hr_rows rows;
    uint32_t *seekers;
    uint32_t *partners; /* of a chunk: the place of its first */
    uint32_t *counts;   /* how many items each gives the next list; then, where they start */
};

struct search {
    uint64_t max_pairs;
    uint32_t max_rows;
    hr_problem cut_down, inconsistent;
    hr_rows seekers;
    uint32_t width; /* of a chunk */

    /* Partners have places, which are their rows unless index.rows lists those. A seeker wants a
     * range of places; or, if the index is by event and module, a range of `runs` of modules. */
    uint32_t (*wanted)[2];
    hr_bins index;
    const uint16_t (*runs)[2];
    uint32_t modules;

    struct search_list list, next;
    uint32_t *next_offsets;
    uint32_t *masks;    /* by chunk: a bit for each partner that is still in question */
    uint32_t *crowding; /* by seeker: how many partners it has */
    uint64_t limit;     /* of the next list, in each event */
    uint64_t *totals;   /* by event */
    uint64_t (*totals_by_class)[CROWDING_CLASSES];
};

/* For the stages ----------------------------------------------------------------------------- */

HR_FUNCTION bool is_inconsistent(const struct search *search, uint32_t event)
{
    return search->inconsistent.counts && search->inconsistent.counts[event] > 0;
}

HR_FUNCTION void want_range(const struct search *search, size_t seeker, const uint32_t range[2])
{
    const uint32_t begin = range[0], end = range[1];
    search->wanted[seeker][0] = begin;
    search->wanted[seeker][1] = end;
}

HR_FUNCTION uint32_t bit_if(bool condition, uint32_t bit)
{
    return (condition ? UINT32_C(1) : 0) << bit;
}

/* Bits beyond the end of the chunk are ignored. */
HR_FUNCTION void sieve_chunk(const struct search *search, size_t chunk, uint32_t passed)
{
    const uint32_t mask = search->masks[chunk] & passed;
    search->masks[chunk] = mask;
    search->list.counts[chunk] = hr_popcount(mask);
}

/* From seekers to chunks --------------------------------------------------------------------- */

HR_FUNCTION uint32_t chunks_for(const struct search *search, uint32_t partners)
{
    return (partners + search->width - 1) >> hr_popcount(search->width - 1);
}

HR_FUNCTION hr_span places_in_run(const struct search *search, uint32_t event, uint32_t run)
{
    const uint32_t *starts = &search->index.starts[(size_t)event * search->modules];
    return hr_range(starts[search->runs[run][0]], starts[search->runs[run][1]]);
}

HR_FUNCTION void count_in_runs(const struct search *search, uint32_t event, size_t seeker)
{
    uint32_t partners = 0, chunks = 0;
    for (uint32_t run = search->wanted[seeker][0]; run < search->wanted[seeker][1]; run++) {
        const hr_span places = places_in_run(search, event, run);
        partners += places.end - places.begin;
        chunks += chunks_for(search, places.end - places.begin);
    }
    search->crowding[seeker] = partners;
    search->list.counts[seeker] = chunks;
}

HR_KERNEL(search_count_chunks, struct search, search)
{
    HR_EACH_EVENT (span, search->seekers) {
        if (is_inconsistent(search, span.event)) {
            HR_EACH_SIMD (seeker, span)
                search->list.counts[seeker] = 0;
        } else if (search->runs) {
            HR_EACH (seeker, span)
                count_in_runs(search, span.event, seeker);
        } else {
            HR_EACH_SIMD (seeker, span) {
                search->crowding[seeker] = search->wanted[seeker][1] - search->wanted[seeker][0];
                search->list.counts[seeker] = chunks_for(search, search->crowding[seeker]);
            }
        }
    }
}

HR_FUNCTION void store_chunk(const struct search *search, uint32_t chunk, size_t seeker,
                             uint32_t first, uint32_t end)
{
    search->next.seekers[chunk] = (uint32_t)seeker;
    search->next.partners[chunk] = first;
    search->masks[chunk] = (uint32_t)((UINT64_C(1) << hr_min(end - first, search->width)) - 1);
}

/* Returns the next free chunk. */
HR_FUNCTION uint32_t add_chunks(const struct search *search, uint32_t chunk, size_t seeker,
                                hr_span places, uint32_t count)
{
    if (WRITES_AHEAD)
        store_chunk(search, chunk, seeker, places.begin, places.end);
    for (uint32_t i = WRITES_AHEAD; i < count; i++)
        store_chunk(search, chunk + i, seeker, places.begin + i * search->width, places.end);
    return chunk + count;
}

HR_FUNCTION void add_runs(const struct search *search, uint32_t event, size_t seeker)
{
    const uint32_t end = search->list.counts[seeker + 1];
    uint32_t chunk = search->list.counts[seeker];
    for (uint32_t run = search->wanted[seeker][0]; chunk < end; run++) {
        const hr_span places = places_in_run(search, event, run);
        chunk = add_chunks(search, chunk, seeker, places,
                           chunks_for(search, places.end - places.begin));
    }
}

HR_KERNEL(search_fill_chunks, struct search, search)
{
    const uint32_t *starts = search->list.counts;
    HR_EACH_EVENT (span, search->seekers) {
        HR_EACH (seeker, span) {
            const hr_span places = hr_range(search->wanted[seeker][0], search->wanted[seeker][1]);
            if (search->runs)
                add_runs(search, span.event, seeker);
            else
                add_chunks(search, starts[seeker], seeker, places,
                           starts[seeker + 1] - starts[seeker]);
        }
    }
}

/* From chunks to pairs, and on --------------------------------------------------------------- */

/* Returns the mask without the partner that it has stored. The mask may be 0. */
HR_FUNCTION uint32_t store_pair(const struct search *search, uint32_t pair, uint32_t seeker,
                                uint32_t first, uint32_t mask)
{
    search->next.seekers[pair] = seeker;
    search->next.partners[pair] = first + hr_popcount(~mask & (mask - 1));
    return mask & (mask - 1);
}

HR_KERNEL(search_fill_pairs, struct search, search)
{
    const struct search_list *chunks = &search->list;
    HR_EACH (chunk, hr_block_share(chunks->rows.count)) {
        const uint32_t seeker = chunks->seekers[chunk], first = chunks->partners[chunk];
        const uint32_t begin = chunks->counts[chunk], end = chunks->counts[chunk + 1];
        uint32_t mask = search->masks[chunk];
        HR_UNROLLED (i, PAIRS_AHEAD)
            mask = store_pair(search, begin + (uint32_t)i, seeker, first, mask);
        for (uint32_t pair = begin + PAIRS_AHEAD; pair < end; pair++)
            mask = store_pair(search, pair, seeker, first, mask);
    }
}

HR_KERNEL(search_name_partners, struct search, search)
{
    HR_EACH (pair, hr_block_share(search->next.rows.count))
        search->next.partners[pair] = search->index.rows[search->next.partners[pair]];
}

HR_KERNEL(search_fill_survivors, struct search, search)
{
    const struct search_list *pairs = &search->list;
    HR_EACH (pair, hr_block_share(pairs->rows.count)) {
        const uint32_t seeker = pairs->seekers[pair], partner = pairs->partners[pair];
        const uint32_t begin = pairs->counts[pair], count = pairs->counts[pair + 1] - begin;
        if (WRITES_AHEAD)
            store_pair(search, begin, seeker, partner, 1);
        for (uint32_t i = WRITES_AHEAD; i < count; i++)
            store_pair(search, begin + i, seeker, partner + i, 1);
    }
}

HR_KERNEL(search_find_offsets, struct search, search)
{
    const hr_rows rows = search->list.rows;
    HR_EACH (event, hr_block_share(rows.events + 1))
        search->next_offsets[event] = search->list.counts[rows.offsets[event]];
}

struct event_sizes {
    hr_rows rows;
    uint32_t *counts;
};

HR_KERNEL(search_count_by_event, struct event_sizes, sizes)
{
    HR_EACH (event, hr_block_share(sizes->rows.events))
        sizes->counts[event] = hr_rows_in(sizes->rows, event);
}

/* Cutting down ------------------------------------------------------------------------------- */

HR_KERNEL(search_add_up, struct search, search)
{
    HR_EACH_EVENT (span, search->list.rows) {
        uint64_t total = 0;
        HR_EACH (item, span)
            total += search->list.counts[item];
        hr_block_add64(&search->totals[span.event], total);
    }
}

/* The logarithm of the seeker's number of partners. Its row breaks ties among small numbers, or
 * most of an event might be in one class. */
HR_FUNCTION uint32_t crowding_class(const struct search *search, uint32_t event, size_t item)
{
    const size_t seeker = search->list.seekers ? search->list.seekers[item] : item;
    const size_t tie_break = (seeker - search->seekers.offsets[event]) % CLASSES_PER_OCTAVE;
    const float partners = (float)hr_max(search->crowding[seeker], 1u);
    const float crowding = partners + (float)tie_break / (float)CLASSES_PER_OCTAVE;
    return (hr_bits(crowding) - hr_bits(1)) / ((1 << 23) / CLASSES_PER_OCTAVE);
}

HR_KERNEL(search_add_up_classes, struct search, search)
{
    HR_EACH_EVENT (span, search->list.rows) {
        if (search->totals[span.event] <= search->limit)
            continue;
        uint64_t *totals = search->totals_by_class[span.event];
        HR_EACH (item, span)
            if (search->list.counts[item] > 0)
                hr_atomic_add64(&totals[crowding_class(search, span.event, item)],
                                search->list.counts[item]);
    }
}

HR_FUNCTION uint32_t classes_that_fit(const struct search *search, uint32_t event)
{
    const uint64_t *totals = search->totals_by_class[event];
    uint32_t classes = 0;
    for (uint64_t room = search->limit; totals[classes] <= room; classes++)
        room -= totals[classes];
    return classes;
}

/* The problem counts the seekers that are given up. A seeker's items are adjacent. */
HR_KERNEL(search_cut_down, struct search, search)
{
    const struct search_list *list = &search->list;
    HR_EACH_EVENT (span, list->rows) {
        if (search->totals[span.event] <= search->limit)
            continue;
        const uint32_t kept_classes = classes_that_fit(search, span.event);
        uint32_t given_up = 0;
        HR_EACH (item, span) {
            if (crowding_class(search, span.event, item) < kept_classes)
                continue;
            list->counts[item] = 0;
            if (list->seekers)
                given_up += item == span.first || list->seekers[item] != list->seekers[item - 1];
            else
                given_up += search->crowding[item] > 0;
        }
        hr_report(search->cut_down, span.event, given_up);
    }
}

#endif
