/* select.column: events in which enough rows of a column have a wanted value. */
#include "modules.h"

#include <float.h>
#include <math.h>

enum { MAX_VALUES = 64 };

struct column {
    const char *column;
    double min, max, equals[MAX_VALUES];
    uint32_t equals_count, min_rows;
    bool invert;
    struct {
        hr_any product;
    } in;
    struct {
        hr_mask_out mask;
    } out;
};

#define HR_SELF struct column
static const hr_field fields[] = {
    HR_INPUT(product, hr_any, NULL),
    HR_PARAM(column, NULL, .help = "the name of a column; of an array, any element counts"),
    HR_PARAM(min, "", .help = "a row counts if its value is at least this"),
    HR_PARAM(max, "", .help = "and at most this"),
    HR_LIST(equals, equals_count, "", .help = "and is one of these"),
    HR_PARAM(min_rows, "1", .range = "1..", .help = "that must count"),
    MASK_FIELDS,
};

static void setup(hr_setup *setup, void *self)
{
    struct column *m = self;
    hr_pick_column(setup, "in.product", "column");
    if (!hr_is_given(setup, "min"))
        m->min = -INFINITY;
    if (!hr_is_given(setup, "max"))
        m->max = INFINITY;
    if (isinf(m->min) && isinf(m->max) && m->equals_count == 0)
        hr_refuse(setup, NULL, "select.column needs one of min, max and equals");
    if (m->min > m->max)
        hr_refuse(setup, "min", "is above max, so no event could be selected");
}

static double round_to_f32(double value)
{
    return fabs(value) <= FLT_MAX ? (float)value : value;
}

/* So that a stored 0.1 is within "max = 0.1". */
static void match_precision(hr_setup *setup, void *self)
{
    struct column *m = self;
    (void)setup;
    if (m->in.product.element != HR_F32)
        return;
    m->min = round_to_f32(m->min);
    m->max = round_to_f32(m->max);
    for (uint32_t i = 0; i < m->equals_count; i++)
        m->equals[i] = round_to_f32(m->equals[i]);
}

static bool is_listed(const struct column *m, double value)
{
    for (uint32_t i = 0; i < m->equals_count; i++)
        if (value == m->equals[i])
            return true;
    return m->equals_count == 0;
}

static bool has_enough_rows(const struct column *m, size_t first_row, size_t end_row)
{
    const hr_any product = m->in.product;
    const double min = m->min, max = m->max;
    uint32_t missing = m->min_rows;
    for (size_t i = first_row * product.width; i < end_row * product.width; i++) {
        const double value = hr_number_at(product.values, product.element, i);
        if (!(value >= min && value <= max && is_listed(m, value)))
            continue;
        if (--missing == 0)
            return true;
        if (product.width > 1)
            i += product.width - 1 - i % product.width; /* a row counts once */
    }
    return false;
}

static void run(hr_batch *batch, void *self)
{
    const struct column *m = self;
    const hr_rows rows = m->in.product.rows;
    (void)batch;
    for (uint32_t event = 0; event < rows.events; event++)
        m->out.mask.pass[event] =
            has_enough_rows(m, rows.offsets[event], rows.offsets[event + 1]) != m->invert;
}

const hr_module select_column_module = {
    .size = sizeof(hr_module),
    .name = "column",
    .help = "Selects events by the values in a column",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .open = match_precision,
    .run = run,
    .on_host = true,
};
