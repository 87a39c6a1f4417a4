/* Columns that name rows of another product. If the two come from different jobs or files, such a
 * row may not exist, and no check at the door can tell. */
#ifndef PLUGINS_LST_REFERENCES_KERNEL_H
#define PLUGINS_LST_REFERENCES_KERNEL_H

#include <hetreco/kernel.h>

struct references {
    hr_rows rows, target;
    const uint32_t *in_event;
    uint32_t *in_batch;
    uint32_t width;
    hr_problem inconsistent;
};

HR_KERNEL(references_resolve, struct references, r)
{
    HR_EACH_EVENT (span, r->rows) {
        const uint32_t first = r->target.offsets[span.event];
        const uint32_t count = hr_rows_in(r->target, span.event);
        uint32_t missing = 0;
        HR_EACH_SIMD (i, hr_range(span.begin * r->width, span.end * r->width)) {
            const uint32_t row = r->in_event[i];
            r->in_batch[i] = row < count ? first + row : r->target.count;
            missing += row >= count;
        }
        hr_report(r->inconsistent, span.event, missing);
    }
}

#endif
