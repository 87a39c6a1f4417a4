/* The module ABI: what a plugin declares, and what its algorithms may ask of the core.
 *
 * A module keeps its parameters, ports and scratch pointers in one struct, `self`, which is also
 * the argument of its kernels. The core fills it from the job file and hands each batch a fresh
 * copy, so `run` keeps no state, may run on many threads at once, and may be repeated. Only what
 * takes its batches one at a time keeps its changes: an output, or a source that is not
 * `concurrent`. */
#ifndef HETRECO_MODULE_H
#define HETRECO_MODULE_H

#include <hetreco/product.h>

/* Rises with each release that adds to these headers. A core loads plugins up to its own. */
#define HR_ABI_VERSION 1

#define HR_PRINTF(string, first) __attribute__((format(printf, string, first)))

typedef struct hr_setup hr_setup; /* one section of a job, outside the event loop */
typedef struct hr_batch hr_batch; /* the events in hand; valid during one callback */
typedef struct hr_event hr_event; /* see io.h */
typedef struct hr_array hr_array; /* see array.h */

/* Fields ------------------------------------------------------------------------------------- */

typedef enum hr_field_kind {
    HR_FIELD_BOOL,
    HR_FIELD_I32,
    HR_FIELD_U32,
    HR_FIELD_U64,
    HR_FIELD_F32,
    HR_FIELD_F64,
    HR_FIELD_TEXT,
    HR_FIELD_PATH,
    HR_FIELD_FILES,
    HR_FIELD_INPUT,
    HR_FIELD_OUTPUT,
    HR_FIELD_CONDITIONS,
    HR_FIELD_PROBLEM,
    HR_FIELD_SUMS,
} hr_field_kind;

/* One member of `self`. Write it with the macros below. Members are only ever added at the end. */
typedef struct hr_field {
    hr_field_kind kind;
    bool is_list;     /* the array may be filled in part */
    bool rejects;     /* an event with this problem is a bad event, and the outputs lose its rows */
    const char *name; /* the key in the job file */
    size_t offset, size;
    size_t count_offset;  /* of the uint32_t that receives a list's length */
    const char *fallback; /* default value or label. NULL: required; "": may stay zero */
    const char *help;

    const char *unit;    /* with "bytes", a value may end in K, M or G */
    const char *range;   /* "LOW..HIGH", inclusive; either end may be left out */
    const char *choices; /* "a, b, c": the member is an enum that counts them from 0 */

    const hr_product_type *type;
    /* Names an input or conditions field. An output gets that one's rows before `run`. An input
     * must have as many rows in each event, or the event is rejected. */
    const char *rows_of;
    /* Columns that an output takes from its `rows_of` without a copy: "id, time=jitter". Their
     * pointers in the output's view are NULL. */
    const char *shares;
    /* In place of `rows_of`: so many rows in each event. */
    uint32_t rows_per_event;
    /* Of a source's HR_FILES: each file gives the same events, ids included, whether or not those
     * before it are read. A shard may then be given some of the files. */
    bool is_divisible;
    bool is_written; /* set by HR_OUTPUT_PATH */
} hr_field;

/* Absolute paths, with shell patterns expanded. The core owns them, as it does all text. */
typedef struct hr_files {
    const char *const *paths;
    size_t count;
    size_t begin, end; /* those to read: all, unless the field `is_divisible` */
} hr_files;

/* Define HR_SELF as the type of `self` first. In each macro the default comes first among the
 * remaining arguments, and any named members of hr_field may follow. */

/* clang-format off */

/* A bool, number, enum or string, or an array of numbers that must be given whole. */
#define HR_PARAM(member, ...) {HR_MEMBER_(member), .fallback = __VA_ARGS__}

/* An array of numbers that may be shorter than the member. */
#define HR_LIST(member, count, ...) \
    {HR_MEMBER_(member), .is_list = true, .count_offset = HR_OFFSET_(count, uint32_t), \
     .fallback = __VA_ARGS__}

/* A file or a folder to read, as a `const char *`; or a list of files, as hr_files. */
#define HR_PATH(member, ...) {HR_TYPED_(PATH, member, const char *), .fallback = __VA_ARGS__}
#define HR_FILES(member, ...) {HR_TYPED_(FILES, member, hr_files), .fallback = __VA_ARGS__}

/* A file that an output writes, as a `const char *`: see hr_stage_file. */
#define HR_OUTPUT_PATH(member, ...) \
    {HR_TYPED_(PATH, member, const char *), .is_written = true, .fallback = __VA_ARGS__}

/* The view self->in.PORT or self->out.PORT, which the job file rewires under the same name. The
 * outputs of conditions are found by type, and have the label "". Any other output whose label is
 * NULL takes the name of its section. */
#define HR_INPUT(port, product, ...) \
    {HR_TYPED_(INPUT, in.port, product), .type = &product##_type, .fallback = __VA_ARGS__}
#define HR_OUTPUT(port, product, ...) \
    {HR_TYPED_(OUTPUT, out.port, product##_out), .type = &product##_type, .fallback = __VA_ARGS__}

/* The hr_sums self->out.PORT: one total, unless `setup` gives it axes. */
#define HR_SUMS(port, ...) {HR_TYPED_(SUMS, out.port, hr_sums), .fallback = __VA_ARGS__}

/* A view of conditions: a product of one event, which holds for the whole batch. */
#define HR_CONDITIONS(member, product) \
    {HR_TYPED_(CONDITIONS, member, product), .type = &product##_type}

/* An hr_problem. Its help comes first. */
#define HR_PROBLEM(member, ...) {HR_TYPED_(PROBLEM, member, hr_problem), .help = __VA_ARGS__}

typedef struct hr_fields {
    const hr_field *table;
    size_t count;
    size_t field_size;
    size_t self_size;
} hr_fields;

#define HR_FIELDS(table) {table, HR_COUNT(table), sizeof(hr_field), sizeof(HR_SELF)}

/* A member of the wrong type does not compile. */
#define HR_OF_SELF_(member) (((HR_SELF *)0)->member)
#define HR_OFFSET_(member, type) _Generic(HR_OF_SELF_(member), type: offsetof(HR_SELF, member))
#define HR_MEMBER_(member) \
    .kind = HR_KIND_(member), .name = #member, .offset = offsetof(HR_SELF, member), \
    .size = sizeof HR_OF_SELF_(member)
#define HR_TYPED_(field_kind, member, type) \
    .kind = HR_FIELD_##field_kind, .name = #member, .offset = HR_OFFSET_(member, type), \
    .size = sizeof(type)
#define HR_KIND_(member)                                  \
    _Generic(HR_OF_SELF_(member), /* 32 or 64 bits, bool or text */ \
        bool: HR_FIELD_BOOL,    const char *: HR_FIELD_TEXT, \
        int32_t: HR_FIELD_I32,  int32_t *: HR_FIELD_I32,  \
        uint32_t: HR_FIELD_U32, uint32_t *: HR_FIELD_U32, \
        uint64_t: HR_FIELD_U64, uint64_t *: HR_FIELD_U64, \
        float: HR_FIELD_F32,    float *: HR_FIELD_F32,    \
        double: HR_FIELD_F64,   double *: HR_FIELD_F64)
/* clang-format on */

/* Descriptors -------------------------------------------------------------------------------- */

/* The kind of section that a module stands in. All but algorithms are host code: see io.h. */
typedef enum hr_module_kind {
    HR_KIND_ALGORITHM,
    HR_KIND_CONDITIONS,
    HR_KIND_SOURCE,
    HR_KIND_OUTPUT,
} hr_module_kind;

/* Only `run` is required, except of an output; and `next` of a source.
 * Members are only ever added at the end. */
typedef struct hr_module {
    size_t size; /* sizeof(hr_module) */
    hr_module_kind kind;
    const char *name;
    const char *help;
    hr_fields fields;

    /* Runs once, if every parameter is valid: checks them together and derives constants. Ports
     * and conditions are still empty. */
    void (*setup)(hr_setup *setup, void *self);
    void (*run)(hr_batch *batch, void *self);
    /* Replaces `run` on a CPU, with the same bits. Add one only when a measurement asks for it. */
    void (*run_cpu)(hr_batch *batch, void *self);
    /* Algorithms: `run` is ordinary C, like a source's. It reads its views itself, may use io.h,
     * and stays on the CPU in every job. */
    bool on_host;

    /* All but conditions: before the first event, if the job needs the section. In a shard, an
     * output goes from `open` to `finish` once for each part. */
    void (*open)(hr_setup *setup, void *self);
    /* Sources: describes the next event, or returns false at the end. */
    bool (*next)(hr_batch *batch, void *self, hr_event *event);
    /* Sources: `run` depends on the event numbers alone, so threads may call it side by side. */
    bool concurrent;
    /* Outputs: after the last event, unless the job failed. Not `complete` if it was stopped. */
    void (*finish)(hr_setup *setup, void *self, bool complete);
    /* Frees what the others made. Always called if `setup` was reached. */
    void (*destroy)(void *self);
} hr_module;

/* A product type that the plugin owns. If `check` is given, it sees each event that a source
 * provides, as rows `begin` to `end` of a host view; one that breaks the `rule` is rejected. It
 * also sees conditions as they load, even with no rows, and then a failure ends the job.
 * Members are only ever added at the end. */
typedef struct hr_owned_type {
    const hr_product_type *type;
    bool (*check)(const void *view, uint32_t begin, uint32_t end);
    const char *rule;
} hr_owned_type;

/* clang-format off */
typedef struct hr_owned_types {
    const hr_owned_type *table;
    size_t count;
    size_t type_size;
} hr_owned_types;
#define HR_OWNED_TYPES(table) {table, HR_COUNT(table), sizeof(hr_owned_type)}

typedef struct hr_modules {
    const hr_module *const *table;
    size_t count;
} hr_modules;
#define HR_MODULES(table) {table, HR_COUNT(table)}
/* clang-format on */

/* Members are only ever added at the end. */
typedef struct hr_plugin {
    uint32_t abi_version; /* HR_ABI_VERSION */
    size_t size;          /* sizeof(hr_plugin) */
    const char *name;     /* as in NAME.so */
    const char *version;
    const char *help;
    hr_owned_types types;
    hr_modules modules;
    /* Of a plugin for a file format: serves hr_read_arrays, with hr_read_file and hr_fail. */
    void (*read_arrays)(hr_batch *batch, const char *path, const char *group,
                        hr_array *const *arrays, size_t count);
} hr_plugin;

/* The one symbol that a plugin defines for the outside. */
HR_API extern const hr_plugin hetreco_plugin;

/* During `setup` ----------------------------------------------------------------------------- */

/* Whether the job sets this key. Ask only of one whose default is "": the job that an output
 * records sets all the others. */
HR_API bool hr_is_given(hr_setup *setup, const char *key);

/* Gives a parameter this value, unless the job file gave one. The text must outlive the job. */
HR_API void hr_default(hr_setup *setup, const char *key, const char *value);

/* Switches an input or conditions field off: the job need not provide it. */
HR_API void hr_disable(hr_setup *setup, const char *field);

/* Replaces the `shares` of an output field, such as "out.digis". */
HR_API void hr_share(hr_setup *setup, const char *field, const char *columns);

/* Gives the sums of a field, such as "out.charge", a further dimension. As in a C array, the last
 * varies fastest. The name must outlive the job. */
HR_API void hr_add_axis(hr_setup *setup, const char *field, const char *name, hr_axis axis);

/* Reports a mistake in the job file as "FILE:LINE: KEY: message". With a NULL `key`, it is the
 * whole section's. */
HR_API void hr_refuse(hr_setup *setup, const char *key, const char *format, ...) HR_PRINTF(3, 4);

/* During `run` --------------------------------------------------------------------------------
 * A failure is sticky: from then on these calls do nothing, and return NULL or 0. An algorithm
 * that only launches kernels therefore needs no error paths. Host code must look before it touches
 * the memory, and return: a batch that did not fit is tried again. */

/* Device memory for `count` items, aligned to 64 bytes, that lasts until `run` returns. */
HR_API void *hr_scratch(hr_batch *batch, size_t count, size_t item_size);

/* The same, with every byte set to `byte`. */
HR_API void *hr_scratch_filled(hr_batch *batch, size_t count, size_t item_size, uint8_t byte);

/* These two set a pointer to scratch for `count` of what it points to. */
#define HR_SCRATCH(batch, pointer, count) ((pointer) = hr_scratch(batch, count, sizeof *(pointer)))
#define HR_ZEROS(batch, pointer, count) \
    ((pointer) = hr_scratch_filled(batch, count, sizeof *(pointer), 0))

/* Replaces counts[0..n) by the sum of those before each, and sets counts[n] to the total.
 * Sums wrap at 32 bits. */
HR_API void hr_scan(hr_batch *batch, uint32_t *counts, size_t n);

/* The same, but waits and returns the total, which may be at most HR_MAX_ROWS. */
HR_API uint32_t hr_scan_total(hr_batch *batch, uint32_t *counts, size_t n);

/* Allocates an output that has counts[i] rows for each row i of `from`, and scans `counts`, which
 * needs room for one more. Row i then owns the output rows from counts[i] to counts[i + 1]. If
 * from.offsets is NULL, its rows are spread evenly over the events. Waits. */
HR_API void hr_size_output(hr_batch *batch, hr_rows *output, hr_rows from, uint32_t *counts);

/* Waits, and copies device memory to the host. */
HR_API void hr_fetch(hr_batch *batch, void *host, const void *device, size_t bytes);

/* What the functions that HR_KERNEL defines call. `kernel` must be a string constant. */
HR_API void hr_launch(hr_batch *batch, const char *kernel, size_t items, const void *self,
                      size_t self_size);

#endif
