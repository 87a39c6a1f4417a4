#ifndef PLUGINS_LST_DOUBLET_H
#define PLUGINS_LST_DOUBLET_H

#include "doublet.kernel.h"

static inline struct doublets load_doublets(hr_batch *batch, lst_md md, lst_geometry geometry,
                                            hr_problem inconsistent)
{
    const size_t rows = md.rows.count;
    const struct doublets doublets = {md, geometry, inconsistent,
                                      hr_scratch(batch, rows + 1, sizeof(struct doublet))};
    doublets_load(batch, rows, &doublets);
    return doublets;
}

#endif
