/* Reads the links of each run side by side, and finds the events that all of them have. */
#ifndef PLUGINS_HGCAL_RAW_MATCHING_H
#define PLUGINS_HGCAL_RAW_MATCHING_H

#include "link.h"

struct matching {
    struct run_files files;
    size_t next_file;
    uint32_t run;
    bool has_event;
    size_t link_count;
    struct link links[MAX_LINKS]; /* by rising number */
};

/* NULL on failure. It lasts as long as the job, but must be closed. */
struct matching *matching_create(hr_setup *setup, struct run_files files);

/* Makes each link's current fragment that of the next event, and counts those that it passes over
 * on the way. False at the end. */
bool matching_next(hr_batch *batch, struct matching *matching, uint64_t *unmatched);

void matching_close(struct matching *matching);

#endif
