/* One dataset of an event file, open for reading ranges of rows as a given element type. */
#ifndef PLUGINS_HDF5_INPUT_COLUMN_H
#define PLUGINS_HDF5_INPUT_COLUMN_H

#include "library.h"

/* A piece of a column, of this size, holds at least one row. */
enum { MAX_WIDTH = 1 << 16, PIECE_BYTES = MAX_WIDTH * 8 };

struct input_column {
    char path[3 * NAME_SIZE];
    hid_t dataset, file_space, memory_space, transfer;
    hr_column wanted;
    uint64_t rows;
    hr_element read_as;
    bool changes_sign; /* and nothing else; we check that, since HDF5 does not if it swaps bytes */
    bool is_rounded;   /* from f64 to f32 */
    bool has_changed;  /* a read was given up because a value did not fit */
};

/* The element and width that a dataset has, and its rows. False if it is no table of numbers. */
bool input_column_describe(hid_t group, const char *name, hr_column *column, uint64_t *rows);

/* The element that holds any value of a type in a file. False if those are no numbers. */
bool input_element_of(hid_t type, hr_element *element);

/* Transfer properties that give up a conversion which changes a value, unless both are floats. */
hid_t input_exact_transfer(hr_element from, hr_element to, bool *has_changed);

/* Refuses a dataset whose values are in another file, or need a filter that is missing. */
bool input_check_storage(struct fault *fault, hid_t file, hid_t dataset, const char *path,
                         hid_t creation);

/* Refuses a dataset of that size if its file is far too small: HDF5 would read zeros for hours. */
bool input_check_claim(struct fault *fault, hid_t dataset, const char *path, double bytes);

/* Opens GROUP/NAME. A zeroed or closed column may be closed again. */
bool input_column_open(struct input_column *column, struct fault *fault, hid_t file,
                       const char *group, const hr_column *wanted);
bool input_column_read(struct input_column *column, struct fault *fault, uint64_t first,
                       uint64_t count, void *values);
void input_column_close(struct input_column *column);

#endif
