/* A GPU in software, as strict as can be. cuda.c and hip.c give it the vendors' interfaces, and
 * docs/gpu-testing.md lists the variables that steer it. One lock guards everything. */
#ifndef TESTS_STANDIN_STANDIN_H
#define TESTS_STANDIN_STANDIN_H

#include "twin.h"

#include <stdbool.h>
#include <stddef.h>

enum { BLOCK_THREADS = 256, RESIDENT_BLOCKS = 2, MAX_DEVICES = 8, GARBAGE = 0xa5 };

enum status {
    SUCCESS,
    INVALID_VALUE,
    OUT_OF_MEMORY,
    NO_DEVICE,
    INVALID_DEVICE,
    INVALID_IMAGE,
    NO_BINARY,
    PTX_TOO_NEW,
    NOT_FOUND,
    INVALID_CONTEXT,
    NOT_READY,
    ILLEGAL_ADDRESS,
    INJECTED,
    STATUSES,
};

struct device {
    char architecture[16];
    uint32_t lanes, multiprocessors;
    size_t total_bytes, used_bytes;
    bool may_sleep;
    bool has_faulted; /* from then on, every call fails */

    /* For the report: */
    uint64_t launches, waits, allocations, streams_used, pageable_bytes;
};

/* What differs between the vendors. cuda.c or hip.c defines it. */
extern const struct vendor {
    const char *default_devices, *visibility_variable, *image;
    uint32_t (*lanes_of)(const char *architecture);
    /* If the image has code for the architecture, names the twin that stands for that code. */
    enum status (*choose_twin)(const char *image, const char *architecture, const char **twin);
} vendor;

/* Each API call is `leave(enter() ? work : refusal())`. */
#define STANDIN_CALL(work) standin_leave(standin_enter() ? (work) : standin_refusal())

/* machine.c ---------------------------------------------------------------------------------- */

extern _Thread_local struct device *current_device;
extern int64_t live_objects;

bool standin_enter(void);
enum status standin_refusal(void);
enum status standin_leave(enum status status);
uint64_t setting(const char *variable, uint64_t fallback);
/* Says on standard error what was wrong, and returns the status. */
enum status complain(enum status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Zeroed. A stand-in has no better answer to a full host than to abort. */
void *host_memory(size_t bytes);

enum status machine_init(void);
enum status machine_count_devices(int *count);
/* NULL if there is none of that number. */
struct device *machine_device(int number);
enum status machine_device_name(int number, char *name, int size);

/* memory.c ----------------------------------------------------------------------------------- */

struct allocation {
    struct device *device;
    char *bytes; /* NULL once it is freed */
    size_t size;
    bool is_shared;
    struct history *by_word, *by_byte; /* see races.c */
};

enum status memory_query(size_t *free_bytes, size_t *total_bytes);
enum status memory_allocate(uint64_t *address, size_t size);
enum status memory_release(uint64_t address);
enum status memory_allocate_pinned(void **block, size_t size);
enum status memory_release_pinned(void *block);
bool memory_is_pinned(const void *block, size_t size);
/* The allocation that holds all these bytes, or NULL. */
struct allocation *memory_find(const struct device *device, uint64_t address, size_t size);
size_t memory_offset(uint64_t address);
/* Gives the next block its shared variables, full of garbage. */
void memory_prepare_shared(struct device *device, const uint64_t *sizes);

/* module.c ----------------------------------------------------------------------------------- */

struct module;

struct function {
    struct function *next;
    struct device *device;
    char name[128];
    void (*entry)(const void *argument);
    uint64_t argument_size;
    const uint64_t *shared_sizes;
};

enum status module_load(struct module **module, const void *image);
enum status module_unload(struct module *module);
enum status module_variable_size(size_t *bytes, struct module *module, const char *name);
enum status module_function(struct function **function, struct module *module, const char *name);

/* stream.c: nothing that is queued happens before someone waits for it. ---------------------- */

struct stream;
struct event;

struct launch {
    const struct function *function;
    uint32_t grid[3], block[3];
    const void *argument;
    size_t argument_size;
};

enum status stream_create(struct stream **stream);
enum status stream_destroy(struct stream *stream);
enum status stream_fill(struct stream *stream, uint64_t to, uint32_t value, size_t width,
                        size_t count);
enum status stream_upload(struct stream *stream, uint64_t to, const void *from, size_t size);
enum status stream_download(struct stream *stream, void *to, uint64_t from, size_t size);
enum status stream_copy(struct stream *stream, uint64_t to, uint64_t from, size_t size);
enum status stream_launch(struct stream *stream, const struct launch *launch);
/* What freeing memory does. */
void streams_finish(const struct device *device);

enum status event_create(struct event **event, bool is_timed, bool sleeps);
enum status event_destroy(struct event *event);
enum status event_record(struct event *event, struct stream *stream);
enum status event_wait(struct event *event);
enum status event_interval(float *milliseconds, const struct event *start, const struct event *end);

/* simt.c: false if the kernel faults. -------------------------------------------------------- */

bool simt_run(const struct function *function, uint32_t blocks, const void *argument);

/* races.c ------------------------------------------------------------------------------------ */

void races_begin_launch(void);
void races_begin_block(void);
void races_pass_barrier(void);
/* Notes the access. Returns NULL, or the kind of earlier access that nothing orders it with. */
const char *races_check(struct allocation *allocation, size_t offset, size_t size,
                        enum access access, uint32_t thread);

#endif
