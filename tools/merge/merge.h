/* `hetreco merge`. */
#ifndef TOOLS_MERGE_H
#define TOOLS_MERGE_H

#include "event_file.h"
#include "hdf5/output_file.h"
#include "hdf5/place.h"

#include <json.h>

/* What its provenance says of a part. */
struct part {
    char *path, *hardware, *job_folder;
    struct place place;
    bool has_skipped_files;
};

struct parts {
    struct part *items;
    size_t count, capacity;
    char *job;          /* its text, or NULL */
    json_object *facts; /* what the merged file's provenance takes from any of them */
    char *conflict;     /* among those; or NULL */
    size_t skipped_files;
};

/* parts.c. These complain, and return false, on failure. */
/* Adds a part, or those in a shard's folder. */
bool parts_add(struct parts *parts, const char *path);
/* Takes the job that would give the merged file; or complains. */
bool parts_read_job(struct parts *parts);
void parts_set_fact(const struct parts *parts, const char *key, const char *value);
void parts_free(struct parts *parts);

/* order.c: sorts them, and checks that they are the whole of one job. */
bool parts_order(struct parts *parts);

/* join.c: writes the event file `name` at `path`, and returns the exit status. */
int parts_join(const struct parts *parts, const char *name, const char *path, uint64_t *events);

#endif
