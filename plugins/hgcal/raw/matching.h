/* Reads the links of each run side by side, and finds the events that all of them have. */
#ifndef PLUGINS_HGCAL_RAW_MATCHING_H
#define PLUGINS_HGCAL_RAW_MATCHING_H

#include "link.h"

struct counters {
    uint64_t l1a, orbit, bx;
};

struct matching {
    struct run_files files;
    size_t next_file;
    uint32_t run;
    bool has_event, run_had_event;
    struct counters event;  /* the last that was found */
    uint64_t passed_over;   /* fragments since the one before it */
    char disagreement[256]; /* the first since then */
    size_t link_count;
    struct link links[MAX_LINKS]; /* by rising number */
};

/* NULL on failure. It lasts as long as the job, but must be closed. */
struct matching *matching_create(hr_setup *setup, struct run_files files);

/* Makes each link's current fragment that of the next event, if there is one. If the event before
 * was the last of its run, returns how many fragments came after it. */
uint64_t matching_advance(hr_batch *batch, struct matching *matching);

void matching_close(struct matching *matching);

#endif
