/* select.rows: events by the number of rows that a product has in them. */
#include "modules.h"

#include <hetreco/kernel.h>

struct rows {
    uint32_t min_rows, max_rows;
    bool invert;
    struct {
        hr_any product;
    } in;
    struct {
        hr_mask_out mask;
    } out;
};

#define HR_SELF struct rows
static const hr_field fields[] = {
    HR_INPUT(product, hr_any, NULL),
    HR_PARAM(min_rows, "", .help = "the fewest rows; default: 1, or 0 if max_rows is given"),
    HR_PARAM(max_rows, "", .help = "the most rows"),
    MASK_FIELDS,
};

static void setup(hr_setup *setup, void *self)
{
    struct rows *m = self;
    hr_default(setup, "min_rows", hr_is_given(setup, "max_rows") ? "0" : "1");
    if (!hr_is_given(setup, "max_rows"))
        m->max_rows = UINT32_MAX;
    if (m->min_rows > m->max_rows)
        hr_refuse(setup, "min_rows", "is above max_rows, so no event could be selected");
}

static void run(hr_batch *batch, void *self)
{
    const struct rows *m = self;
    const hr_rows rows = m->in.product.rows;
    (void)batch;
    for (uint32_t event = 0; event < rows.events; event++) {
        const uint32_t count = hr_rows_in(rows, event);
        m->out.mask.pass[event] = (count >= m->min_rows && count <= m->max_rows) != m->invert;
    }
}

const hr_module select_rows_module = {
    .size = sizeof(hr_module),
    .name = "rows",
    .help = "Selects events by the number of rows of a product",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
    .on_host = true,
};
