/* The host's side of a stage's search. The calls come in the order of their declarations, and the
 * stage launches a kernel of its own between each two. */
#ifndef PLUGINS_LST_SEARCH_H
#define PLUGINS_LST_SEARCH_H

#include "../conditions/maps.h"
#include "../references.h"
#include "search.kernel.h"

#define SEARCH_FIELDS(pairs, rows)                                                           \
    HR_PARAM(max_pairs, pairs, .range = "1..250000000",                                      \
             .help = "the most to look at in an event; an eighth may be tested in full"),    \
        HR_PARAM(max_rows, rows, .range = "1..", .help = "the most to find in an event"),    \
        HR_PROBLEM(cut_down, "pieces in the most crowded places were not extended, to keep " \
                             "within max_pairs and max_rows")

/* The start of a search, from a `self` that has SEARCH_FIELDS. */
#define SEARCH_OF(m)  \
    ((struct search){ \
        .max_pairs = (m)->max_pairs, .max_rows = (m)->max_rows, .cut_down = (m)->cut_down})

/* Then the stage says what each seeker wants, which at first is nothing. */
void search_begin(hr_batch *batch, struct search *search, hr_rows seekers, uint32_t width);

/* For seekers that want lists of modules. A partner's bin is event * modules + module. */
void search_index_by_module(hr_batch *batch, struct search *search, size_t partners,
                            const uint32_t *bin_of, lst_geometry geometry, lst_module_lists lists);

/* Scratch with a float for each place, of which a sieve may read a whole chunk from any. */
float *search_column(hr_batch *batch, size_t places);

/* Each makes search->list, and returns its length. The stage then calls sieve_chunk for each chunk,
 * or sets each pair's count to 1 if it passes and to 0 if not. A greater count stands for the
 * partner and the rows that follow it. */
size_t search_list_chunks(hr_batch *batch, struct search *search);
size_t search_list_pairs(hr_batch *batch, struct search *search);
size_t search_list_survivors(hr_batch *batch, struct search *search); /* for a further test */

/* Sizes the output, whose row i is item i of the list. */
size_t search_list_found(hr_batch *batch, struct search *search, hr_rows *output);

/* Sizes a further output alike. */
void search_size_like_found(hr_batch *batch, const struct search *search, hr_rows *output);

#endif
