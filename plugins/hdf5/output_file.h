/* An event file, open for writing. Its columns are filled by appending to them. */
#ifndef PLUGINS_HDF5_OUTPUT_FILE_H
#define PLUGINS_HDF5_OUTPUT_FILE_H

#include "output_column.h"

#define CONDITIONS_GROUP "conditions"

struct output_table {
    hid_t group;
    uint64_t rows;
    struct output_column *offsets, *columns;
};

struct output_file {
    struct fault fault;
    const hr_contents *contents; /* of which only the tables must be known at the start */
    int gzip_level;              /* 0: none */

    hid_t id, events_group, skipped_group;
    struct output_table *tables;
    struct output_column *ids, *skipped, *columns;
    size_t column_count;
    uint64_t flushed_bytes;
};

/* These take the HDF5 lock themselves. Give the file its first three members, and close it even if
 * it has failed. */
void output_file_create(struct output_file *file, const char *path);
/* Call it now and then: the disk then works beside the job, and not only at the end. */
void output_file_begin_flush(struct output_file *file);
void output_file_close(struct output_file *file, bool complete);

#endif
