/* For the modules that run on the host: sources, conditions, outputs, and algorithms that set
 * `on_host`. Their views and their scratch are ordinary memory. */
#ifndef HETRECO_IO_H
#define HETRECO_IO_H

#include <hetreco/module.h>

typedef struct hr_event_id {
    uint32_t run, lumi;
    uint64_t event;
} hr_event_id;

/* The core asks a source's `next` for events one by one, and then its `run` for a batch of them:
 * always the earliest that were not skipped and not yet read. Unless the source is `concurrent`,
 * `next` is at most one event ahead of them. Members are only ever added at the end. */
struct hr_event {
    /* From the core: */
    uint64_t index; /* counts the source's events from 0 */
    bool skipped;   /* `run` will not ask for this one */

    /* From the source: */
    hr_event_id id;
    uint64_t bytes;           /* of its products, roughly; 0 if like the events before */
    uint64_t expected_events; /* in the whole source, roughly; 0 if unknown. Shards go by it */
    bool ends_batch;          /* `run` cannot read this event and the next together */
};

/* The events of a batch; for an algorithm or an output, without those that it does not see. */
typedef struct hr_events {
    uint64_t first_index; /* for sources */
    uint32_t count;
    const hr_event_id *ids;
} hr_events;

HR_API hr_events hr_batch_events(const hr_batch *batch);

/* Ends the job with this message, which names the file and the cause. Only the first counts. */
HR_API void hr_fail(hr_batch *batch, const char *format, ...) HR_PRINTF(2, 3);
HR_API bool hr_failed(const hr_batch *batch);
HR_API void hr_warn(hr_batch *batch, const char *format, ...) HR_PRINTF(2, 3);

/* The same outside the event loop, for faults that are not the job file's. */
HR_API void hr_setup_fail(hr_setup *setup, const char *format, ...) HR_PRINTF(2, 3);
HR_API void hr_setup_warn(hr_setup *setup, const char *format, ...) HR_PRINTF(2, 3);

/* Zeroed memory that lasts as long as the job. On failure the job fails, and this is NULL. */
HR_API void *hr_setup_memory(hr_setup *setup, size_t count, size_t item_size);

/* In `open`: the file of the HR_PATH parameter `key`, followed by a zero byte, in such memory; or
 * NULL, and the job fails. The file's checksum joins the provenance. */
HR_API char *hr_setup_file(hr_setup *setup, const char *key, size_t *size);

/* For a source that cannot read a file, or the rest of one: whether the job says to go on. If so,
 * report the file with hr_skip_file, which `next` may call too, with the `setup` that `open` got.
 */
HR_API bool hr_may_skip_files(hr_setup *setup);
HR_API void hr_skip_file(hr_setup *setup, const char *path, const char *cause);

/* Filling outputs ---------------------------------------------------------------------------- */

/* Appends `count` zeroed rows to an output, for `event` of the batch; events must not go back.
 * The view's column pointers may move. Conditions have the one event 0. */
HR_API bool hr_add_rows(hr_batch *batch, hr_rows *output, uint32_t event, size_t count);

/* For conditions: a whole file, followed by a zero byte, as scratch; or NULL, and the job fails.
 * The file's checksum joins the provenance. */
HR_API char *hr_read_file(hr_batch *batch, const char *path, size_t *size);

/* Products that are known only at run time --------------------------------------------------- */

typedef struct hr_label hr_label;

HR_API size_t hr_row_bytes(const hr_column *column);

/* For HR_INPUT(port, hr_any, ...): a view of a product of any type, with at most one column. */
typedef struct hr_any {
    hr_rows rows;
    const void *values; /* NULL unless a column is picked */
    hr_element element;
    uint32_t width;
} hr_any;
static const hr_product_type hr_any_type __attribute__((unused)) = {"hetreco.any", NULL, 0};

/* In `setup`: gives such a field, as "in.product", the column that the text parameter `key` names.
 */
HR_API void hr_pick_column(hr_setup *setup, const char *field, const char *key);

/* values[index], whatever the type. Integers beyond 2^53 are rounded. */
static inline double hr_number_at(const void *values, hr_element element, size_t index)
{
    switch (element) {
    case HR_U8:
        return ((const uint8_t *)values)[index];
    case HR_I8:
        return ((const int8_t *)values)[index];
    case HR_U16:
        return ((const uint16_t *)values)[index];
    case HR_I16:
        return ((const int16_t *)values)[index];
    case HR_U32:
        return ((const uint32_t *)values)[index];
    case HR_I32:
        return ((const int32_t *)values)[index];
    case HR_U64:
        return (double)((const uint64_t *)values)[index];
    case HR_I64:
        return (double)((const int64_t *)values)[index];
    case HR_F32:
        return ((const float *)values)[index];
    default:
        return ((const double *)values)[index];
    }
}

/* The type of this name that a loaded plugin declares, or NULL. */
HR_API const hr_product_type *hr_find_type(hr_setup *setup, const char *name);

/* In a source's `setup`: offers a product. The name and the type must last as long as the job. */
HR_API hr_label *hr_offer_product(hr_setup *setup, const char *name, const hr_product_type *type);

typedef enum hr_need { HR_UNUSED, HR_READ_BY_MODULES, HR_KEPT } hr_need;

/* From `open` on: what the job wants of an offered product. */
HR_API hr_need hr_need_of(const hr_label *label);

/* In `run`: allocates a needed product with these offsets, one more than the batch has events, and
 * returns its columns to fill; or NULL on failure. */
HR_API void *const *hr_provide(hr_batch *batch, const hr_label *label, const uint32_t *offsets);

/* In a source's `open`: declares a problem that its files already record. Returns its code. */
HR_API uint32_t hr_inherit_problem(hr_setup *setup, const char *name);
HR_API void hr_record_problem(hr_batch *batch, uint32_t code, uint32_t event, uint32_t count);

/* Outputs ------------------------------------------------------------------------------------ */

/* In an output's `open`: makes an empty file to write in place of the HR_PATH parameter `key`, and
 * returns its path, or NULL. The core gives it its name once every output has finished, and
 * removes it if the job fails. */
HR_API const char *hr_stage_file(hr_setup *setup, const char *key);

/* An output that knows its products declares them with HR_INPUT, as an algorithm does. The rest of
 * this part serves one that takes whatever the job's `keep` lists. */

/* Every output receives this product, under this label, beside those that it keeps. */
#define HR_PROBLEMS_LABEL "problems"
#define HR_PROBLEM_ROWS(X)                                      \
    X(uint32_t, code, , "", "index into the names of problems") \
    X(uint32_t, count, , "", "cases in this event")
HR_PRODUCT(hr_problem_rows, "hetreco.problems", HR_PROBLEM_ROWS);

typedef struct hr_table {
    const char *label;
    const hr_product_type *type;
} hr_table;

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

/* Conditions that hold for the whole job, which `keep` names by their type. */
typedef struct hr_kept_conditions {
    const hr_product_type *type;
    size_t rows;
    const void *const *columns;
} hr_kept_conditions;

/* What an output will receive. Members are only ever added at the end. */
typedef struct hr_contents {
    const hr_table *tables;
    size_t table_count;
    const char *const *problem_names; /* "module.problem", by code */
    size_t problem_count;
    const hr_fact *provenance; /* complete in `finish`, since conditions load as they are needed */
    size_t fact_count;
    const hr_kept_sums *const *sums;
    size_t sums_count;
    const hr_kept_conditions *conditions;
    size_t conditions_count;
} hr_contents;

/* From an output's `open` on. It lasts as long as the job. */
HR_API const hr_contents *hr_output_contents(hr_setup *setup);

/* In an output's `run`, which sees the batches one at a time and in order. A batch may have no
 * event that the output takes. */
HR_API hr_rows hr_table_rows(hr_batch *batch, size_t table);
HR_API const void *hr_table_column(hr_batch *batch, size_t table, size_t column);

/* The problems of the bad events that were left out of this batch: by on_bad_event = skip, or since
 * the output's mask could not be made for them. */
typedef struct hr_skipped_problem {
    hr_event_id id;
    uint32_t code, count;
} hr_skipped_problem;

HR_API const hr_skipped_problem *hr_skipped_problems(const hr_batch *batch, size_t *count);

#endif
