/* A silicon module's typecode, such as ML-F3W: M, the density, a dash, the shape, the thickness. */
#ifndef PLUGINS_HGCAL_TYPECODE_H
#define PLUGINS_HGCAL_TYPECODE_H

#include "../hits/lattice.h"

#include <string.h>

enum { THICKNESSES = 3 };

static inline bool typecode_is_tile(const char *typecode)
{
    return typecode[0] == 'T';
}

/* 0, 1 or 2, for 120, 200 or 300 um; or -1. */
static inline int typecode_thickness(const char *typecode)
{
    const bool has_one = typecode[0] == 'M' && strlen(typecode) > 4;
    return has_one && typecode[4] >= '1' && typecode[4] <= '3' ? typecode[4] - '1' : -1;
}

/* As in a DetId; or -1. */
static inline int typecode_wafer_type(const char *typecode)
{
    static const int dense[THICKNESSES] = {WAFER_DENSE_120, WAFER_DENSE_200, -1};
    static const int sparse[THICKNESSES] = {-1, WAFER_SPARSE_200, WAFER_SPARSE_300};
    const int thickness = typecode_thickness(typecode);
    if (thickness < 0)
        return -1;
    return typecode[1] == 'H' ? dense[thickness] : sparse[thickness];
}

#endif
