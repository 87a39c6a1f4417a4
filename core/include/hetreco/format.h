/* For sources and outputs whose products are known only at run time, such as those of a file
 * format. One that knows its products declares them as fields, and needs none of this. */
#ifndef HETRECO_FORMAT_H
#define HETRECO_FORMAT_H

#include <hetreco/io.h>

HR_API size_t hr_row_bytes(const hr_column *column);

/* Sources -------------------------------------------------------------------------------------- */

typedef struct hr_label hr_label;

/* The type of this name that a loaded plugin declares, or NULL. */
HR_API const hr_product_type *hr_find_type(hr_setup *setup, const char *name);

/* In a source's `setup`: offers a product. The name and the type must last as long as the job. */
HR_API hr_label *hr_offer_product(hr_setup *setup, const char *name, const hr_product_type *type);

typedef enum hr_need { HR_UNUSED, HR_READ_BY_MODULES, HR_KEPT } hr_need;

/* From `open` on: what the job wants of an offered product. */
HR_API hr_need hr_need_of(const hr_label *label);

/* In `run`: allocates a needed product with these offsets, which start at 0 and are one more than
 * the batch has events, and returns its columns to fill; or NULL on failure. */
HR_API void *const *hr_provide(hr_batch *batch, const hr_label *label, const uint32_t *offsets);

/* In a source's `open`: declares a problem that its files already record. Returns its code. */
HR_API uint32_t hr_inherit_problem(hr_setup *setup, const char *name);
HR_API void hr_record_problem(hr_batch *batch, uint32_t code, uint32_t event, uint32_t count);

/* Outputs that take what `keep` lists ---------------------------------------------------------- */

/* Every output receives this product, under this label, beside those that it keeps. */
#define HR_PROBLEMS_LABEL "problems"
#define HR_PROBLEM_COLUMNS_(X)                                  \
    X(uint32_t, code, , "", "index into the names of problems") \
    X(uint32_t, count, , "", "cases in this event")
HR_PRODUCT(hr_problem_rows, "hetreco.problems", HR_PROBLEM_COLUMNS_);

/* Members are only ever added at the end. */
typedef struct hr_table {
    const char *label;
    const hr_product_type *type;
} hr_table;

/* It never grows. */
typedef struct hr_fact {
    const char *key, *value;
} hr_fact;

/* A module's sums. Members are only ever added at the end. */
typedef struct hr_kept_sums {
    const char *label, *help;
    size_t axis_count;
    const char *axis_names[HR_MAX_AXES];
    hr_axis axes[HR_MAX_AXES];
    size_t count;
    const int64_t *values; /* over the events since `open`, and so complete in `finish` */
} hr_kept_sums;

/* Conditions that hold for the whole job, which `keep` names by their type. Members are only ever
 * added at the end. */
typedef struct hr_kept_conditions {
    const hr_product_type *type;
    size_t rows;
    const void *const *columns;
} hr_kept_conditions;

/* What an output will receive. Members are only ever added at the end. */
typedef struct hr_contents {
    const hr_table *const *tables;
    size_t table_count;
    const char *const *problem_names; /* "module.problem", by code */
    size_t problem_count;
    const hr_fact *provenance; /* complete in `finish`, since conditions load as they are needed */
    size_t fact_count;
    const hr_kept_sums *const *sums;
    size_t sums_count;
    const hr_kept_conditions *const *conditions;
    size_t conditions_count;
} hr_contents;

/* From an output's `open` on. It lasts as long as the job. */
HR_API const hr_contents *hr_output_contents(hr_setup *setup);

/* In an output's `run`, which sees the batches one at a time and in order. A batch may have no
 * event that the output takes. */
HR_API hr_rows hr_table_rows(hr_batch *batch, size_t table);
HR_API const void *hr_table_column(hr_batch *batch, size_t table, size_t column);

/* The problems of the bad events that were left out of this batch: by on_bad_event = skip, or since
 * the output's mask could not be made for them. It never grows. */
typedef struct hr_skipped_problem {
    hr_event_id id;
    uint32_t code, count;
} hr_skipped_problem;

HR_API const hr_skipped_problem *hr_skipped_problems(const hr_batch *batch, size_t *count);

#endif
