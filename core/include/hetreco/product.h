/* Data products: tables of columns that hold the rows of a batch of events. */
#ifndef HETRECO_PRODUCT_H
#define HETRECO_PRODUCT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks what a library or a plugin exports. Everything else is hidden. */
#define HR_API __attribute__((visibility("default")))

#define HR_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The most rows that a product holds in one batch, and so in one event. */
#define HR_MAX_ROWS (UINT32_C(1) << 28)

typedef enum hr_element {
    HR_U8,
    HR_I8,
    HR_U16,
    HR_I16,
    HR_U32,
    HR_I32,
    HR_U64,
    HR_I64,
    HR_F32,
    HR_F64,
} hr_element;

/* This and the next never grow, since every plugin has tables of them. What a later release adds
 * about a type goes into hr_owned_type. */
typedef struct hr_column {
    const char *name;
    hr_element element;
    uint32_t width; /* elements a row */
    const char *unit;
    const char *help;
} hr_column;

typedef struct hr_product_type {
    const char *name; /* "plugin.thing" */
    const hr_column *columns;
    uint32_t column_count;
} hr_product_type;

/* Rows offsets[e] to offsets[e + 1] belong to event e. Like the columns, the offsets are in the
 * memory of the module's device: an algorithm's host code may read `count` and `events` only. */
typedef struct hr_rows {
    uint32_t count;
    uint32_t events;
    const uint32_t *offsets;
} hr_rows;

/* Declares a product type from a list of X(element, name, shape, unit, help), where the shape is
 * empty or [N]. It defines three names:
 *
 *     NAME        a read-only view: `rows`, and a pointer for each column
 *     NAME_out    the same, writable
 *     NAME_type   the schema, for host code
 *
 * Views are bound by column name, so a type may gain columns without breaking its readers. */
#define HR_PRODUCT(name, type_name, COLUMNS) \
    HR_SCHEMA_(name, type_name, COLUMNS)     \
    typedef struct name {                    \
        hr_rows rows;                        \
        COLUMNS(HR_READ_POINTER_)            \
    } name;                                  \
    typedef struct name##_out {              \
        hr_rows rows;                        \
        COLUMNS(HR_WRITE_POINTER_)           \
    } name##_out

/* clang-format off */
#define HR_READ_POINTER_(element, name, shape, unit, help) const element (*name) shape;
#define HR_WRITE_POINTER_(element, name, shape, unit, help) element (*name) shape;

#ifdef HR_IMAGE
#define HR_SCHEMA_(name, type_name, COLUMNS)
#else
#define HR_SCHEMA_(name, type_name, COLUMNS)                             \
    static const hr_column name##_columns[] = {COLUMNS(HR_COLUMN_)};     \
    static const hr_product_type name##_type __attribute__((unused)) = { \
        type_name, name##_columns, HR_COUNT(name##_columns)};
#endif

#define HR_COLUMN_(element, name, shape, unit, help) \
    {#name, HR_ELEMENT_(element), sizeof(char shape), unit, help},

#define HR_ELEMENT_(element)                \
    _Generic((element)0, /* a number, not bool */ \
        uint8_t: HR_U8,   int8_t: HR_I8,    \
        uint16_t: HR_U16, int16_t: HR_I16,  \
        uint32_t: HR_U32, int32_t: HR_I32,  \
        uint64_t: HR_U64, int64_t: HR_I64,  \
        float: HR_F32,    double: HR_F64)
/* clang-format on */

/* One counter for each event of the batch. A module declares it with HR_PROBLEM. */
typedef struct hr_problem {
    uint32_t *counts;
} hr_problem;

/* Totals over the job, such as a histogram. A module declares them with HR_SUMS, and adds to them
 * with hr_sum. Each batch starts from zero, and counts once it has succeeded. */
typedef struct hr_sums {
    uint64_t *totals; /* signed numbers, in two's complement; then a count of bad indices */
    uint32_t count;
} hr_sums;

#define HR_MAX_AXES 4

/* Bins of equal width. */
typedef struct hr_axis {
    uint32_t bins;
    float low, high;
} hr_axis;

#endif
