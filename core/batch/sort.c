/* Sorting and binning. One thread has a way of its own; all else sorts the whole batch at once. */
#include "batch/batch.h"
#include "batch/sort.kernel.h"

enum { FEW_TILES = 16 };

static void launch(hr_batch *batch, const char *name, size_t items, const struct sort *sort)
{
    void *image = batch->devices[batch->call.place]->core_image;
    call_launch(batch, image, name, items, sort, sizeof *sort);
}

static bool has_one_thread(const hr_batch *batch)
{
    return batch->devices[batch->call.place]->info.allows_run_cpu;
}

static void allocate_lists(hr_batch *batch, struct sort *sort)
{
    const size_t rows = sort->rows.count;
    sort->from.rows = hr_scratch(batch, rows, sizeof *sort->from.rows);
    sort->from.keys = hr_scratch(batch, rows, sizeof *sort->from.keys);
    sort->to.rows = hr_scratch(batch, rows, sizeof *sort->to.rows);
    sort->to.keys = hr_scratch(batch, rows, sizeof *sort->to.keys);
}

static void allocate_counts(hr_batch *batch, struct sort *sort)
{
    sort->tiles = (sort->rows.count + SORT_TILE - 1) / SORT_TILE;
    sort->counts = hr_scratch(batch, (size_t)sort->tiles * SORT_DIGITS, sizeof *sort->counts);
    sort->totals = hr_scratch(batch, SORT_DIGITS, sizeof *sort->totals);
}

/* Gives back all scratch that came after `mark`, except for the result. */
static uint32_t *keep_only(hr_batch *batch, const struct buffer *mark, uint32_t *result)
{
    struct buffer **link = &batch->call.scratch;
    while (*link != mark) {
        struct buffer *buffer = *link;
        if (buffer->at[batch->call.place] == result) {
            link = &buffer->next;
        } else {
            *link = buffer->next;
            buffer_release(batch, buffer);
        }
    }
    return hr_failed(batch) ? NULL : result;
}

static void sort_by_one_digit(hr_batch *batch, struct sort *sort)
{
    launch(batch, "sort_count_digits", HR_GROUPS(sort->tiles), sort);
    if (sort->tiles <= FEW_TILES)
        launch(batch, "sort_scan_few_tiles", SORT_DIGITS, sort);
    else
        launch(batch, "sort_scan_tiles", HR_GROUPS(SORT_DIGITS), sort);
    launch(batch, "sort_move_rows", HR_GROUPS(sort->tiles), sort);
    const struct sort_list spare = sort->from;
    sort->from = sort->to;
    sort->to = spare;
}

static void sort_by_bits(hr_batch *batch, struct sort *sort, uint64_t bits)
{
    while (bits && sort->rows.count > 0) {
        sort->shift = (uint32_t)__builtin_ctzll(bits);
        sort_by_one_digit(batch, sort);
        bits = sort_without_digit(bits, sort->shift, SORT_DIGIT_BITS);
    }
}

static uint64_t bits_of_numbers_up_to(uint32_t largest)
{
    return largest > 0 ? UINT32_MAX >> __builtin_clz(largest) : 0;
}

/* The event is the highest digit of all. */
static void sort_whole_batch(hr_batch *batch, struct sort *sort)
{
    struct sort_survey survey;
    sort->survey = hr_scratch_filled(batch, 1, sizeof survey, 0);
    launch(batch, "sort_begin", sort->rows.count, sort);
    hr_fetch(batch, &survey, sort->survey, sizeof survey);
    const uint64_t bits = sort_bits_that_matter(survey);
    if (!bits)
        return;
    allocate_counts(batch, sort);
    sort_by_bits(batch, sort, bits);
    if (sort->rows.events > 1) {
        launch(batch, "sort_key_by_event", sort->rows.count, sort);
        sort_by_bits(batch, sort, bits_of_numbers_up_to(sort->rows.events - 1));
    }
}

uint32_t *hr_sort(hr_batch *batch, hr_rows rows, const uint64_t *keys)
{
    if (!rows.offsets)
        hr_fail(batch, "%s sorts rows that are not those of a field", batch->call.node->type);
    const struct buffer *mark = batch->call.scratch;
    struct sort sort = {.rows = rows, .keys = keys};
    allocate_lists(batch, &sort);
    if (has_one_thread(batch))
        launch(batch, "sort_event_by_event", rows.count, &sort);
    else
        sort_whole_batch(batch, &sort);
    return keep_only(batch, mark, sort.from.rows);
}

static uint32_t *sort_by_bin(hr_batch *batch, struct sort *sort)
{
    const struct buffer *mark = batch->call.scratch;
    allocate_lists(batch, sort);
    allocate_counts(batch, sort);
    launch(batch, "sort_key_by_bin", sort->rows.count, sort);
    hr_scan(batch, sort->bins.starts, sort->bin_count);
    sort_by_bits(batch, sort, bits_of_numbers_up_to(sort->bin_count));
    return keep_only(batch, mark, sort->from.rows);
}

hr_bins hr_fill_bins(hr_batch *batch, size_t row_count, const uint32_t *bin_of, size_t bin_count)
{
    struct sort sort = {
        .rows.count = (uint32_t)row_count,
        .bin_of = bin_of,
        .bin_count = (uint32_t)bin_count,
        .bins.starts = hr_scratch_filled(batch, bin_count + 2, sizeof(uint32_t), 0),
    };
    if (has_one_thread(batch)) {
        sort.bins.rows = hr_scratch(batch, row_count, sizeof(uint32_t));
        launch(batch, "sort_into_bins", row_count, &sort);
    } else {
        sort.bins.rows = sort_by_bin(batch, &sort);
    }
    return hr_failed(batch) ? (hr_bins){0} : sort.bins;
}
