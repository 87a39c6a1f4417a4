/* One dataset of an event file, written by appending rows.
 *
 * Rows gather here until they fill a chunk, which then goes to the file in one call: HDF5's own
 * appending costs several times the copy. A column that never fills one is stored contiguously. */
#ifndef PLUGINS_HDF5_OUTPUT_COLUMN_H
#define PLUGINS_HDF5_OUTPUT_COLUMN_H

#include "library.h"

struct output_column {
    hid_t group; /* not ours to close */
    hr_column format;
    int gzip_level; /* 0: none */

    hid_t dataset;
    uint64_t written_rows;
    size_t row_bytes, chunk_rows, pending_rows;
    char *pending;
};

/* Returns false if memory runs out. These take the HDF5 lock themselves. */
bool output_column_init(struct output_column *column, hid_t group, const hr_column *format,
                        int gzip_level);
void output_column_append(struct output_column *column, struct fault *fault, const void *rows,
                          size_t count);
void output_column_finish(struct output_column *column, struct fault *fault);

#endif
