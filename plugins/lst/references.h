#ifndef PLUGINS_LST_REFERENCES_H
#define PLUGINS_LST_REFERENCES_H

#include "references.kernel.h"

#define INCONSISTENT_FIELD                                                                         \
    HR_PROBLEM(inconsistent, "an input names a row that another lacks, or is of another geometry", \
               .rejects = true)

/* A copy of a column of `width` references to `target`, counted in the batch. One that leads
 * nowhere is reported, and becomes target.count. */
static inline void *resolve(hr_batch *batch, hr_problem inconsistent, hr_rows rows,
                            const void *column, uint32_t width, hr_rows target)
{
    const struct references references = {
        .rows = rows,
        .target = target,
        .in_event = column,
        .in_batch = hr_scratch(batch, rows.count, width * sizeof(uint32_t)),
        .width = width,
        .inconsistent = inconsistent,
    };
    references_resolve(batch, rows.count, &references);
    return references.in_batch;
}

#endif
