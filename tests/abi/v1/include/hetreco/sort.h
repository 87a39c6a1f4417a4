/* Sorting and binning, for a module's `run`. Both are stable and take linear time. They take device
 * memory, move none of it, and give row numbers, counted in the batch, as scratch. */
#ifndef HETRECO_SORT_H
#define HETRECO_SORT_H

#include <hetreco/product.h>

/* Bin b has rows[starts[b]] up to, but without, rows[starts[b + 1]], in rising order. */
typedef struct hr_bins {
    uint32_t *rows, *starts;
} hr_bins;

#ifndef HR_IMAGE
#include <hetreco/module.h>

/* Lists each event's rows by rising key, in the places that those rows have. Bits in which no keys
 * differ cost nothing, nor does the low half of the key if it rises already. Waits. */
HR_API uint32_t *hr_sort(hr_batch *batch, hr_rows rows, const uint64_t *keys);

/* Puts row i into the bin bin_of[i], or into none if that is not below `bin_count`. All events of
 * the batch share the bins, so give each its own numbers. */
HR_API hr_bins hr_fill_bins(hr_batch *batch, size_t row_count, const uint32_t *bin_of,
                            size_t bin_count);
#endif

#endif
