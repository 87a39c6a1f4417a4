/* The keys of [job]. */
#ifndef CORE_JOB_SETTINGS_H
#define CORE_JOB_SETTINGS_H

#include <hetreco/module.h>

enum bad_event_policy { BAD_EVENT_FLAG, BAD_EVENT_SKIP, BAD_EVENT_STOP };
enum bad_file_policy { BAD_FILE_STOP, BAD_FILE_SKIP };

/* A zero stands for "not given". */
struct job_settings {
    const char *backend, *include, *plugin_path;
    uint32_t threads, batch_events;
    uint64_t max_events, skip_events, memory_limit, part_size;
    double part_seconds;
    enum bad_event_policy on_bad_event;
    enum bad_file_policy on_bad_file;
    bool debug;
};

extern const hr_fields job_fields;

#endif
