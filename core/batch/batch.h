/* A batch: some consecutive events, their products, and the memory and queues that they use.
 *
 * One thread at a time owns a batch. All its memory comes from its own arenas and goes back when it
 * is reset, so giving up half-way leaks nothing. */
#ifndef CORE_BATCH_BATCH_H
#define CORE_BATCH_BATCH_H

#include "batch/device.h"
#include "data/arena.h"

#include <inttypes.h>

#define EVENT_FORMAT "run %" PRIu32 ", lumi %" PRIu32 ", event %" PRIu64

enum { KERNEL_CACHE_SIZE = 128 };

/* Bytes that are written once, and then copied to the other place when first needed there. */
struct buffer {
    void *at[PLACES];
    size_t bytes;
    uint32_t users;
    bool is_borrowed;    /* at[ON_HOST] belongs to another batch */
    bool is_guarded;     /* its memory stays until the batch is reset */
    struct buffer *next; /* in a list of scratch */
};

/* Products are immutable once published, so several may share a buffer. */
struct product {
    const hr_product_type *type;
    uint32_t events, rows;
    bool is_appended; /* by hr_add_rows */
    uint32_t last_filled_event;
    struct buffer *offsets; /* always on the host too */
    struct buffer *columns[];
};

/* A module at work on a batch. */
struct call {
    const struct node *node;
    enum place place;
    uint32_t events;
    const hr_event_id *ids; /* NULL if it sees all of the batch's events */
    bool is_running;        /* on a GPU, whose time is then the module's */
    char *self;
    struct product **products;   /* by binding */
    struct product **tables;     /* of an output */
    hr_skipped_problem *skipped; /* the same */
    size_t skipped_count;
    struct buffer *scratch;
    struct guard *guards;
};

/* A step's counts of its problems: by code, then by the events that it saw. */
struct counters {
    struct buffer *counts;
    const bool *unseen; /* NULL, or a flag for each event */
};

/* What a step did in one batch. */
struct tally {
    uint64_t events, input_bytes, output_bytes;
};

struct kernel_cache_entry {
    const char *name;
    const void *image;
    struct kernel kernel;
};

enum batch_status {
    BATCH_OK,
    BATCH_OUT_OF_MEMORY, /* on the host, or past a limit */
    BATCH_GPU_IS_FULL,
    BATCH_FAILED,
    BATCH_GPU_FAILED,
    /* The messages of these name their event: */
    BATCH_LACKS_CONDITIONS,
    BATCH_DIFFERS, /* from its twin */
};

struct hr_batch {
    /* For the batch's whole life: */
    struct plan *plan;
    const struct device *devices[PLACES]; /* NULL on the device, if it has none */
    void *queues[PLACES];
    struct arena arenas[PLACES];
    struct kernel_cache_entry kernels[KERNEL_CACHE_SIZE];
    double *step_seconds;
    uint64_t bytes_copied_to[PLACES];
    bool avoids_gpu;
    uint8_t poison;              /* with job.debug, what a module finds in fresh memory */
    struct trace *trace;         /* or NULL */
    struct queue_trace *on_gpu;  /* the same */
    hr_batch *twin;              /* to validate: repeats its work on the CPU */
    struct product **conditions; /* by label; NULL for those that its events lack */

    /* Until the next reset: */
    enum batch_status status;
    char message[MESSAGE_SIZE];
    size_t memory_limit, memory_peak;
    bool is_downloading;
    hr_events events;
    struct product **products;  /* by label */
    bool **rejected;            /* by label: NULL, or a flag for each event */
    bool *bad;                  /* NULL, or a flag for each event */
    uint32_t *problems;         /* by code, then by event */
    struct counters *uncounted; /* by step: those that are not yet in `problems` */
    struct tally *tallies;      /* by step */
    struct call call;
};

/* batch.c */
/* A batch on the host alone; with no `host`, one that only copies. On failure these log why, and
 * they take NULL in turn. */
hr_batch *batch_create(struct plan *plan, const struct device *host);
/* Before its first use: makes its host memory fit for a GPU's copies. `gpu` may be NULL. */
void batch_pin(hr_batch *batch, const struct device *gpu);
/* The same: lets it work on that GPU. */
void batch_attach(hr_batch *batch, const struct device *gpu);
/* For these two, all its work must have been waited for. */
void batch_destroy(hr_batch *batch);
void batch_reset(hr_batch *batch);
/* Makes the tables for these events. The ids must outlive the batch's use. */
bool batch_begin(hr_batch *batch, hr_events events);
void batch_out_of_memory(hr_batch *batch, const char *format, ...) HR_PRINTF(2, 3);
/* Whether it failed for want of memory, on the host or on its GPU. */
bool batch_did_not_fit(const hr_batch *batch);
/* Gives up with a status of those that name their event. */
void batch_blame(hr_batch *batch, enum batch_status status, hr_event_id id, const char *format, ...)
    HR_PRINTF(4, 5);
/* For the batch's GPU, if it has one. */
bool batch_wait(hr_batch *batch);
/* The same, but only if a copy to the host is under way. */
bool batch_wait_for_downloads(hr_batch *batch);
/* Queues a copy, in the place that has to do it. */
void batch_copy(hr_batch *batch, void *to, enum place to_place, const void *from,
                enum place from_place, size_t bytes);

void *batch_take(hr_batch *batch, enum place place, size_t bytes);
void batch_give(hr_batch *batch, enum place place, void *memory, size_t bytes);
void *batch_zeroed(hr_batch *batch, size_t count, size_t item_size); /* on the host */

/* buffer.c. On failure these return NULL, and they take NULL in turn. */
struct buffer *buffer_create(hr_batch *batch, enum place place, size_t bytes);
struct buffer *buffer_borrow(hr_batch *batch, void *host, size_t bytes);
struct buffer *buffer_retain(struct buffer *buffer);
void buffer_release(hr_batch *batch, struct buffer *buffer);
/* The bytes in that place. A copy to the host is only queued: wait before reading it. */
void *buffer_at(hr_batch *batch, struct buffer *buffer, enum place place);

/* product.c. The caller owns what these return, which is NULL on failure. */
const uint32_t *product_offsets(const struct product *product);
/* With no offsets and no columns yet. */
struct product *product_create(hr_batch *batch, const hr_product_type *type, uint32_t events);
/* Gives a product zeroed offsets of its own, for the caller to fill. */
uint32_t *product_new_offsets(hr_batch *batch, struct product *product);
/* Allocates the columns that it does not have yet. */
bool product_allocate(hr_batch *batch, struct product *product, enum place place, uint64_t rows);
struct product *product_empty(hr_batch *batch, const hr_product_type *type, uint32_t events);
struct product *product_share(hr_batch *batch, const struct product *product);
/* Some events of a product that another batch has on the host, without a copy. */
struct product *product_borrow(hr_batch *batch, const struct product *product, uint32_t first,
                               uint32_t count);
void product_release(hr_batch *batch, struct product *product);
size_t product_bytes(const struct product *product);

/* gather.c. Each consumes the product, and returns one with other events. */
/* The flagged events lose their rows. */
struct product *product_clear_events(hr_batch *batch, struct product *product, const bool *flags);
/* The flagged events are taken out. */
struct product *product_drop_events(hr_batch *batch, struct product *product, const bool *flags);
/* The reverse: of `events` events, the flagged ones are new and empty. */
struct product *product_restore_events(hr_batch *batch, struct product *product, const bool *flags,
                                       uint32_t events);

/* call.c. An index is that of a binding of the node in hand. */
void call_bind(hr_batch *batch, size_t index);
/* The output whose view has these rows, or NULL after failing the batch. */
struct product *call_output(hr_batch *batch, const hr_rows *rows, size_t *index);
void call_launch(hr_batch *batch, void *image, const char *name, size_t items, const void *self,
                 size_t self_size);

/* audience.c: which events a step sees */
/* The product that a field reads; NULL only for conditions that the events lack. */
struct product *audience_product(const hr_batch *batch, const struct binding *binding);
/* The rows that a field with `rows_of` or `rows_per_event` has in that event. */
uint32_t audience_set_rows(const hr_batch *batch, const struct binding *binding, uint32_t event);
/* Flags those that it must not see, or returns NULL if there are none. Fails the batch if another
 * lacks its conditions. */
bool *audience_find_unseen(hr_batch *batch, const struct node *node);
/* Gives the output in hand the problems of the events that it has lost by their being bad. */
void audience_list_skipped(hr_batch *batch, const bool *unseen);

/* step.c: runs one source, conditions or algorithm, and publishes its outputs. */
void step_run(hr_batch *batch, const struct node *node);
/* Runs an output on the batch's kept products. */
void step_write(hr_batch *batch, const struct node *node);

/* sums.c */
void sums_bind(hr_batch *batch);
/* These two need the kept products on the host. */
void sums_check(hr_batch *batch);
void sums_deliver(const hr_batch *batch);

/* guard.c, for job.debug */
/* Poisoned, and with poison before and after it. */
struct buffer *guarded_buffer(hr_batch *batch, enum place place, size_t bytes);
/* Fails the batch if the module has written beyond a buffer: in this kernel, or in host code. */
void guards_check(hr_batch *batch, const char *kernel);

/* unfilled.c */
/* Marks the columns of a freshly allocated output, and later fails the batch if a mark remains. */
void unfilled_mark(hr_batch *batch, size_t index);
void unfilled_check(hr_batch *batch, size_t index);
/* For job.debug: step_run, twice over, failing the batch unless both give the same outputs. */
void unfilled_run_twice(hr_batch *batch, const struct node *node);

/* problems.c */
/* Sets a flag in an array that is made on first use. */
void flag_event(hr_batch *batch, bool **flags, uint32_t event);
void problems_add(hr_batch *batch, uint32_t code, uint32_t event, uint32_t count);
/* Adds a step's counters to batch->problems, and flags the events that they reject. */
void problems_count(hr_batch *batch, const struct node *node, bool **rejected);
struct product *problems_as_product(hr_batch *batch);

/* checks.c */
/* Fails the batch unless what this section has just made passes the checks of its types. */
void check_conditions(hr_batch *batch, const struct node *node);
/* Runs the check of a source's product, and empties the events that fail it. */
void check_product(hr_batch *batch, const hr_label *label);

#endif
