/* An event file with all that it holds, as it is stored. The first failure is kept in its fault;
 * after one, reads give zeros. */
#ifndef TOOLS_EVENT_FILE_H
#define TOOLS_EVENT_FILE_H

#include "hdf5/input_file.h"
#include "tools.h"
#include "words.h"

#include <inttypes.h>

#define ID_FORMAT "%" PRIu32 ":%" PRIu32 ":%" PRIu64

enum { PROBLEM_CODE, PROBLEM_COUNT };

/* Holds a piece of a column in memory. */
struct cursor {
    struct input_column *column;
    struct fault *fault;
    uint64_t first, count;
    char *rows;
};

/* Or a table of conditions, which has no offsets, and whose label is its type. */
struct product {
    struct input_product input;
    char label[NAME_SIZE], type_name[NAME_SIZE];
    hr_column *formats;
    char (*column_names)[NAME_SIZE];
    struct cursor *cursors; /* by column */
    bool is_conditions;
};

struct sums {
    char label[NAME_SIZE], help[NAME_SIZE];
    size_t axis_count, count;
    char axis_names[HR_MAX_AXES][NAME_SIZE];
    hr_axis axes[HR_MAX_AXES];
    int64_t *values;
};

struct event_file {
    struct input_file input;
    struct product *products; /* by label */
    size_t product_count;
    struct product *problems; /* one of them, or NULL */
    char (*problem_names)[NAME_SIZE];
    size_t problem_name_count;
    struct product *conditions;
    size_t conditions_count;
    struct sums *sums; /* by label */
    size_t sums_count;
    struct input_column skipped_columns[SKIPPED_COLUMNS];
    struct cursor skipped[SKIPPED_COLUMNS];
    uint64_t skipped_rows;
    size_t left_out; /* members that are no table of numbers, each with a warning */
    bool has_more;   /* products or columns than the file from which it has moved */
};

/* event_file.c */
/* Opens the products, conditions and sums whose labels match one of the shell patterns; or all, if
 * there is none. Close the result even if it has failed. */
struct event_file *event_file_open(const char *path, struct words patterns);
/* Opens the same products, columns and sums in another file, but not for cursors. False on failure.
 */
bool event_file_move_to(struct event_file *file, const char *path);
bool event_file_failed(const struct event_file *file);
/* Reports the fault, if there is one, and returns false then. */
bool event_file_close(struct event_file *file);
/* Brings the window of ids and offsets to the event after its last. False at the end. */
bool event_file_advance(struct event_file *file);
/* Of an event of the window. */
hr_event_id event_file_id(const struct event_file *file, uint64_t event);
hr_event_id event_file_skipped_id(struct event_file *file, uint64_t row);
/* Reads a code and checks it, so that it indexes problem_names. */
uint32_t event_file_code(struct event_file *file, struct cursor *codes, uint64_t row);
struct product *event_file_product(const struct event_file *file, const char *label);
struct product *event_file_conditions(const struct event_file *file, const char *label);
struct sums *event_file_sums(const struct event_file *file, const char *label);
bool event_file_has_match(const struct event_file *file, const char *pattern);
/* Its place, or the number of columns. */
uint32_t product_find_column(const struct product *product, const char *name);

/* cursor.c */
/* That row, followed by cursor_rows_from(cursor, row) - 1 more, until the next call. */
const void *cursor_at(struct cursor *cursor, uint64_t row);
uint64_t cursor_rows_from(const struct cursor *cursor, uint64_t row);
uint32_t cursor_u32(struct cursor *cursor, uint64_t row);

/* sums.c */
void sums_read(struct sums *sums, struct fault *fault, hid_t group);
/* The bin that an index into its values has on one axis. */
uint32_t sums_bin(const struct sums *sums, size_t index, size_t axis);

#endif
