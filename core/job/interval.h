/* Intervals of validity. A moment is a run and a luminosity block, as one number. */
#ifndef CORE_JOB_INTERVAL_H
#define CORE_JOB_INTERVAL_H

#include "base/text.h"

#include <hetreco/io.h>

/* Both ends belong to it. */
struct interval {
    uint64_t first, last;
};

#define ALWAYS ((struct interval){0, UINT64_MAX})
#define NEVER ((struct interval){1, 0})

static inline uint64_t moment_of(hr_event_id id)
{
    return (uint64_t)id.run << 32 | id.lumi;
}

static inline hr_event_id id_at(uint64_t moment)
{
    return (hr_event_id){.run = (uint32_t)(moment >> 32), .lumi = (uint32_t)moment};
}

static inline bool interval_has(struct interval interval, uint64_t moment)
{
    return interval.first <= moment && moment <= interval.last;
}

bool interval_is_empty(struct interval interval);
bool interval_is_always(struct interval interval);
struct interval interval_overlap(struct interval a, struct interval b);

/* Reads RUN[:LUMI]-RUN[:LUMI], or one RUN[:LUMI] alone. A number may be "max". */
bool interval_parse(const char *text, struct interval *interval);

#endif
