/* Count, scan, fill: sizes that depend on the data. */
#include "batch/batch.h"
#include "batch/scan.kernel.h"

#include <inttypes.h>

static void launch(hr_batch *batch, const char *name, size_t items, const struct scan *scan)
{
    void *image = batch->devices[batch->call.place]->core_image;
    call_launch(batch, image, name, items, scan, sizeof *scan);
}

/* The total's place is easy to forget. */
static void check_room(hr_batch *batch, const uint32_t *counts, size_t n)
{
    const struct call *call = &batch->call;
    const struct buffer *scratch = call->scratch;
    while (scratch && scratch->at[call->place] != counts)
        scratch = scratch->next;
    if (!counts || (scratch && scratch->bytes < (n + 1) * sizeof *counts))
        hr_fail(batch, "%s scans %zu counts, which needs scratch for %zu: one more, for the total",
                call->node->type, n, n + 1);
}

static struct scan queue_scan(hr_batch *batch, uint32_t *counts, size_t n)
{
    check_room(batch, counts, n);
    struct scan scan = {
        .counts = counts,
        .count = (uint32_t)n,
        .tiles = (uint32_t)((n + SCAN_TILE - 1) / SCAN_TILE),
        .total = hr_scratch_filled(batch, 1, sizeof(uint64_t), 0),
    };
    if (batch->devices[batch->call.place]->info.allows_run_cpu) {
        launch(batch, "scan_in_one_pass", 1, &scan);
        return scan;
    }
    scan.tile_sums = hr_scratch(batch, scan.tiles, sizeof *scan.tile_sums);
    launch(batch, "scan_sum_tiles", HR_GROUPS(scan.tiles), &scan);
    launch(batch, "scan_tile_sums", HR_GROUPS(1), &scan);
    launch(batch, "scan_tiles", HR_GROUPS(scan.tiles), &scan);
    return scan;
}

static uint32_t fetch_total(hr_batch *batch, const uint64_t *on_device)
{
    uint64_t total;
    hr_fetch(batch, &total, on_device, sizeof total);
    if (total <= HR_MAX_ROWS)
        return (uint32_t)total;
    batch_out_of_memory(batch, "%s would make %" PRIu64 " rows; the limit is %" PRIu32,
                        batch->call.node->name, total, HR_MAX_ROWS);
    return 0;
}

void hr_scan(hr_batch *batch, uint32_t *counts, size_t n)
{
    queue_scan(batch, counts, n);
}

uint32_t hr_scan_total(hr_batch *batch, uint32_t *counts, size_t n)
{
    return fetch_total(batch, queue_scan(batch, counts, n).total);
}

void hr_size_output(hr_batch *batch, hr_rows *output, hr_rows from, uint32_t *counts)
{
    const struct call *call = &batch->call;
    size_t binding;
    struct product *product = call_output(batch, output, &binding);
    if (product && product->offsets)
        hr_fail(batch, "%s sizes an output twice", call->node->type);
    if (product && from.events != call->events)
        hr_fail(batch, "%s sizes an output from rows that are not those of an input field",
                call->node->type);
    if (!product || hr_failed(batch))
        return;

    const size_t offset_count = (size_t)call->events + 1;
    product->offsets = buffer_create(batch, call->place, offset_count * sizeof(uint32_t));
    struct scan scan = queue_scan(batch, counts, from.count);
    scan.from = from;
    scan.offsets = buffer_at(batch, product->offsets, call->place);
    launch(batch, "scan_pick_offsets", offset_count, &scan);
    buffer_at(batch, product->offsets, ON_HOST);
    if (product_allocate(batch, product, call->place, fetch_total(batch, scan.total))) {
        unfilled_mark(batch, binding);
        call_bind(batch, binding);
    }
}
