#include "search.h"

/* A pair costs the tests about so many times what it costs the sieve. */
enum { COST_OF_TESTS = 8 };

void search_begin(hr_batch *batch, struct search *search, hr_rows seekers, uint32_t width)
{
    search->seekers = seekers;
    search->width = width;
    HR_ZEROS(batch, search->wanted, seekers.count);
}

void search_index_by_module(hr_batch *batch, struct search *search, size_t partners,
                            const uint32_t *bin_of, lst_geometry geometry, lst_module_lists lists)
{
    search->runs = lists.run;
    search->modules = geometry.rows.count;
    search->index =
        hr_fill_bins(batch, partners, bin_of, (size_t)search->seekers.events * search->modules);
}

float *search_column(hr_batch *batch, size_t places)
{
    return hr_scratch(batch, places + WIDEST_CHUNK, sizeof(float));
}

static uint32_t *list_column(hr_batch *batch, size_t items)
{
    return hr_scratch(batch, items + HR_TILE, sizeof(uint32_t));
}

static void keep_within(hr_batch *batch, struct search *search, uint64_t limit)
{
    const hr_rows rows = search->list.rows;
    search->limit = limit;
    HR_ZEROS(batch, search->totals, rows.events);
    HR_ZEROS(batch, search->totals_by_class, rows.events);
    search_add_up(batch, rows.count, search);
    search_add_up_classes(batch, rows.count, search);
    search_cut_down(batch, rows.count, search);
}

static uint32_t prepare_next(hr_batch *batch, struct search *search, uint64_t limit)
{
    const hr_rows rows = search->list.rows;
    keep_within(batch, search, limit);
    const uint32_t count = hr_scan_total(batch, search->list.counts, rows.count);
    HR_SCRATCH(batch, search->next_offsets, (size_t)rows.events + 1);
    search_find_offsets(batch, (size_t)rows.events + 1, search);
    search->next = (struct search_list){
        .rows = {count, rows.events, search->next_offsets},
        .seekers = list_column(batch, count),
        .partners = list_column(batch, count),
        .counts = list_column(batch, count),
    };
    return count;
}

static size_t move_on(struct search *search)
{
    search->list = search->next;
    return search->list.rows.count;
}

size_t search_list_chunks(hr_batch *batch, struct search *search)
{
    const size_t seekers = search->seekers.count;
    HR_SCRATCH(batch, search->crowding, seekers);
    search->list = (struct search_list){
        .rows = search->seekers,
        .counts = list_column(batch, seekers),
    };
    search_count_chunks(batch, seekers, search);
    const uint32_t chunks = prepare_next(batch, search, search->max_pairs / search->width);
    search->masks = list_column(batch, chunks);
    search_fill_chunks(batch, seekers, search);
    return move_on(search);
}

static uint64_t most_tested(const struct search *search)
{
    return search->max_pairs / COST_OF_TESTS;
}

size_t search_list_pairs(hr_batch *batch, struct search *search)
{
    const uint32_t pairs = prepare_next(batch, search, most_tested(search));
    search_fill_pairs(batch, search->list.rows.count, search);
    if (search->index.rows)
        search_name_partners(batch, pairs, search);
    return move_on(search);
}

static size_t list_survivors(hr_batch *batch, struct search *search, uint64_t limit)
{
    prepare_next(batch, search, limit);
    search_fill_survivors(batch, search->list.rows.count, search);
    return move_on(search);
}

size_t search_list_survivors(hr_batch *batch, struct search *search)
{
    return list_survivors(batch, search, most_tested(search));
}

size_t search_list_found(hr_batch *batch, struct search *search, hr_rows *output)
{
    const size_t found = list_survivors(batch, search, search->max_rows);
    search_size_like_found(batch, search, output);
    return found;
}

void search_size_like_found(hr_batch *batch, const struct search *search, hr_rows *output)
{
    const uint32_t events = search->seekers.events;
    struct event_sizes sizes = {
        .rows = search->list.rows,
        .counts = hr_scratch(batch, (size_t)events + 1, sizeof(uint32_t)),
    };
    search_count_by_event(batch, events, &sizes);
    hr_size_output(batch, output, hr_even_rows(events, 1), sizes.counts);
}
