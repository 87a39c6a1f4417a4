/* For the modules that run on the host: sources, conditions, outputs, and algorithms that set
 * `on_host`. Their views and their scratch are ordinary memory. */
#ifndef HETRECO_IO_H
#define HETRECO_IO_H

#include <hetreco/module.h>

/* It never grows. */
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

/* The events of a batch; for an algorithm or an output, without those that it does not see.
 * It never grows. */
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

/* In a source's `next`, if it cannot read a file or the rest of one: fails the job with
 * "PATH: cause", unless the job says to skip such files. Then it records that; go on if not
 * hr_failed. */
HR_API void hr_give_up_file(hr_batch *batch, const char *path, const char *format, ...)
    HR_PRINTF(3, 4);

/* The same in two steps, for `open`: whether the job says to go on; and if so, the record. `next`
 * may call them too, with the `setup` that `open` got. */
HR_API bool hr_may_skip_files(hr_setup *setup);
HR_API void hr_skip_file(hr_setup *setup, const char *path, const char *cause);

/* Filling outputs ---------------------------------------------------------------------------- */

/* Appends `count` zeroed rows to an output, for `event` of the batch; events must not go back.
 * The view's column pointers may move. Conditions have the one event 0. */
HR_API bool hr_add_rows(hr_batch *batch, hr_rows *output, uint32_t event, size_t count);

/* For conditions alone: a whole file, followed by a zero byte, as scratch; or NULL, and the job
 * fails. The file's checksum joins the provenance. */
HR_API char *hr_read_file(hr_batch *batch, const char *path, size_t *size);

/* Inputs of any type ------------------------------------------------------------------------- */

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

/* Outputs ------------------------------------------------------------------------------------ */

/* In an output's `open`: makes an empty file to write in place of the HR_OUTPUT_PATH `key`, and
 * returns its path, or NULL. The core gives it its name once every output has finished, and
 * removes it if the job fails. */
HR_API const char *hr_stage_file(hr_setup *setup, const char *key);

#endif
