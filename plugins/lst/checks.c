#include "checks.h"

#include "conditions/maps.h"

#include <hetreco/math.h>

/* By the first of `width` values in each row. */
static bool is_sorted(const void *column, size_t width, uint32_t begin, uint32_t end)
{
    const uint32_t *values = column;
    for (size_t row = begin + 1; row < end; row++)
        if (values[row * width] < values[(row - 1) * width])
            return false;
    return true;
}

static bool is_sorted_by_module(const uint16_t *modules, uint32_t begin, uint32_t end)
{
    for (size_t row = begin + 1; row < end; row++)
        if (modules[row] < modules[row - 1])
            return false;
    return true;
}

bool lst_check_hits(const void *view, uint32_t begin, uint32_t end)
{
    const lst_hits *hits = view;
    return is_sorted(hits->det_id, 1, begin, end);
}

static bool is_doublet_possible(const lst_md *md, uint32_t row)
{
    const float xy = hr_abs(md->x[row]) + hr_abs(md->y[row]);
    const float rest = hr_abs(md->z[row]) + hr_abs(md->other_x[row]) + hr_abs(md->other_y[row]);
    return xy > 1 && xy + rest < 1e4f;
}

bool lst_check_md(const void *view, uint32_t begin, uint32_t end)
{
    const lst_md *md = view;
    for (uint32_t row = begin; row < end; row++)
        if (!is_doublet_possible(md, row))
            return false;
    return is_sorted_by_module(md->module, begin, end);
}

bool lst_check_ls(const void *view, uint32_t begin, uint32_t end)
{
    const lst_ls *ls = view;
    return is_sorted(ls->md, HR_COUNT(*ls->md), begin, end);
}

bool lst_check_t3(const void *view, uint32_t begin, uint32_t end)
{
    const lst_t3 *t3 = view;
    return is_sorted(t3->md, HR_COUNT(*t3->md), begin, end);
}

bool lst_check_t5(const void *view, uint32_t begin, uint32_t end)
{
    const lst_t5 *t5 = view;
    return is_sorted_by_module(t5->module, begin, end);
}

bool lst_check_pixel_map(const void *view, uint32_t begin, uint32_t end)
{
    (void)view;
    return end - begin == LST_SEED_KINDS * LST_SUPERBINS;
}
