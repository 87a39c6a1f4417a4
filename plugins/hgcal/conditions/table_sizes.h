/* Conditions that go row for row may come from different sections, and so may not fit. */
#ifndef PLUGINS_HGCAL_CONDITIONS_TABLE_SIZES_H
#define PLUGINS_HGCAL_CONDITIONS_TABLE_SIZES_H

#include "../hgcal.h"

#include <hetreco/io.h>

static inline void require_rows(hr_batch *batch, const hr_product_type *type, hr_rows rows,
                                const hr_product_type *other_type, hr_rows other_rows)
{
    if (rows.count != other_rows.count)
        hr_fail(batch, "%s has %u rows, but needs one for each of the %u of %s", type->name,
                rows.count, other_rows.count, other_type->name);
}

static inline void require_timing_rows(hr_batch *batch, hr_rows timing, hr_rows constants)
{
    if (timing.count > 0)
        require_rows(batch, &hgcal_time_calibration_type, timing, &hgcal_calibration_type,
                     constants);
}

#endif
