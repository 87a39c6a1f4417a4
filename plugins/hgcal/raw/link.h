/* Reads the fragments of one link in one run, from its series of files.
 *
 * A file is a sequence of records, each a word of header and a payload. That of an event is one
 * S-link fragment. The others tell of the run's state, and are passed over. */
#ifndef PLUGINS_HGCAL_RAW_LINK_H
#define PLUGINS_HGCAL_RAW_LINK_H

#include "run_files.h"

#include <stdio.h>

enum { MAX_RECORD_WORDS = 4095, LINK_WINDOW = 8 };

struct record {
    uint32_t length; /* 0: there is none */
    uint64_t *words; /* room for MAX_RECORD_WORDS */
};

struct link {
    uint32_t number;
    const struct run_file *next_file, *end_of_files;
    FILE *stream;
    bool has_warned;
    uint64_t offset;                   /* of the next record in the file */
    uint64_t bytes_passed;             /* of the fragments before the current one, in all runs */
    struct record window[LINK_WINDOW]; /* the current fragment, and those after it */
};

/* Moves to the first fragment of these files. */
void link_start(hr_batch *batch, struct link *link, const struct run_file *files, size_t count);

/* A damaged file fails the batch, unless the job says to skip its rest. */
void link_advance(hr_batch *batch, struct link *link);

void link_close(struct link *link);

#endif
