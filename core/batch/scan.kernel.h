/* The core's own kernels: prefix sums, and the offsets of an output whose size depends on data. */
#ifndef CORE_BATCH_SCAN_KERNEL_H
#define CORE_BATCH_SCAN_KERNEL_H

#include <hetreco/kernel.h>

enum { SCAN_TILE = 2048 };

struct scan {
    uint32_t *counts;
    uint32_t count, tiles;
    uint32_t *tile_sums;
    uint64_t *total; /* in 64 bits, so that the host sees an overflow */

    hr_rows from;      /* the rows that were counted */
    uint32_t *offsets; /* of the output, by event */
};

HR_FUNCTION hr_span scan_tile(const struct scan *m, uint32_t tile)
{
    return hr_range(tile * SCAN_TILE, hr_min((tile + 1) * SCAN_TILE, m->count));
}

/* Scans a span with one block, and returns `running` plus its sum. */
HR_FUNCTION uint32_t scan_span(uint32_t *values, hr_span span, uint32_t running)
{
    for (uint32_t first = span.begin; first < span.end; first += HR_BLOCK_THREADS) {
        const uint32_t i = first + hr_thread();
        const uint32_t before = hr_block_scan(i < span.end ? values[i] : 0, &running);
        if (i < span.end)
            values[i] = before;
    }
    return running;
}

HR_KERNEL(scan_sum_tiles, struct scan, m)
{
    HR_EACH_GROUP (tile, m->tiles) {
        uint64_t sum = 0;
        HR_EACH (i, scan_tile(m, tile))
            sum += m->counts[i];
        uint32_t tile_sum = 0;
        hr_block_scan((uint32_t)sum, &tile_sum);
        if (hr_thread() == 0)
            m->tile_sums[tile] = tile_sum;
        hr_block_add64(m->total, sum);
    }
}

HR_KERNEL(scan_tile_sums, struct scan, m)
{
    HR_EACH_GROUP (only, 1) {
        const uint32_t total = scan_span(m->tile_sums, hr_range(0, m->tiles), 0);
        if (hr_thread() == 0)
            m->counts[m->count] = total;
    }
}

HR_KERNEL(scan_tiles, struct scan, m)
{
    HR_EACH_GROUP (tile, m->tiles)
        scan_span(m->counts, scan_tile(m, tile), m->tile_sums[tile]);
}

#if HR_ON_CPU
HR_KERNEL(scan_in_one_pass, struct scan, m)
{
    uint64_t total = 0;
    for (size_t i = 0; i < m->count; i++) {
        const uint32_t count = m->counts[i];
        m->counts[i] = (uint32_t)total;
        total += count;
    }
    m->counts[m->count] = (uint32_t)total;
    *m->total = total;
}
#endif

HR_KERNEL(scan_pick_offsets, struct scan, m)
{
    const uint32_t rows_each = m->from.count / m->from.events;
    HR_EACH (event, hr_block_share(m->from.events + 1))
        m->offsets[event] = m->counts[m->from.offsets ? m->from.offsets[event] : event * rows_each];
}

#endif
