/* Memory that lives as long as a job and is freed all at once. Not for the event loop. */
#ifndef CORE_BASE_REGION_H
#define CORE_BASE_REGION_H

#include "base/diagnostics.h"

struct region {
    struct diagnostics *log;
    struct region_block *blocks;
};

/* Zeroed memory. These return NULL after logging a failure, so callers only have to give up. */
void *region_alloc(struct region *region, size_t count, size_t item_size);
char *region_format(struct region *region, const char *format, ...) HR_PRINTF(2, 3);

void region_free(struct region *region);

#endif
