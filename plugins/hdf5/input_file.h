/* An event file, open for reading, checked against format 1. */
#ifndef PLUGINS_HDF5_INPUT_FILE_H
#define PLUGINS_HDF5_INPUT_FILE_H

#include "input_column.h"

/* Ids and offsets are read for so many events at a time. */
enum { WINDOW_EVENTS = 4096 };

/* A product that the job wants. It outlives each file. */
struct input_product {
    struct input_product *next;
    const char *name;
    hr_product_type type;
    uint32_t declared_columns; /* the first of type.columns; the others are only in the file */
    const hr_label *label;

    size_t row_bytes;
    uint64_t rows;
    struct input_column offsets, *columns;
    uint64_t *window; /* WINDOW_EVENTS + 1 offsets */
};

struct input_file {
    struct fault fault;
    hid_t id;
    uint64_t events;
    bool is_partial;
    struct input_product *products;
    struct input_column id_columns[ID_COLUMNS];

    uint64_t window_first, window_count;
    uint32_t runs[WINDOW_EVENTS], lumis[WINDOW_EVENTS];
    uint64_t numbers[WINDOW_EVENTS];
};

/* Opens an event file, and nothing in it. Negative on failure. */
hid_t input_file_open_root(struct fault *fault, const char *path);
/* Opens the file and its event ids. Failures are in file->fault. Close it either way. */
bool input_file_open(struct input_file *file, const char *path);
/* Whether /products has a group of this name. */
/* Whether those of all its groups and datasets can be read. */
bool input_file_check_headers(struct input_file *file);
bool input_file_has(const struct input_file *file, const char *name);
bool input_file_open_product(struct input_file *file, struct input_product *product);
/* Reads the ids, and the offsets of file->products that are open, from this event on. */
bool input_file_load_window(struct input_file *file, uint64_t first);
/* Reads all that is open, only to see that it can be, into a buffer of PIECE_BYTES. */
bool input_file_read_through(struct input_file *file, void *piece);
void input_file_close(struct input_file *file);

#endif
