/* Rows of numbers on standard output, as a table, as CSV or as JSON. */
#ifndef TOOLS_SHEET_H
#define TOOLS_SHEET_H

#include "hdf5/library.h"

enum sheet_format { SHEET_TABLE, SHEET_CSV, SHEET_JSON };

struct field {
    char name[2 * NAME_SIZE];
    hr_element element;
    uint32_t width;    /* 0 for text */
    const void *value; /* in the row to be printed */
    int characters;    /* of one element, in a table; 0 for what its type needs */
    char *json_name;
};

struct sheet {
    enum sheet_format format;
    struct field *fields;
    size_t field_count;
    uint64_t rows;
};

void sheet_begin(struct sheet *sheet);
void sheet_print_row(struct sheet *sheet);
void sheet_end(struct sheet *sheet);

/* With as few digits as give the value back. */
struct number_text {
    char text[48];
};
struct number_text number_text(const void *values, hr_element element, size_t index);

#endif
