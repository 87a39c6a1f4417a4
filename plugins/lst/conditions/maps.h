/* Which modules a seed or a module leads to, as the searches want it. The layout is internal. */
#ifndef PLUGINS_LST_CONDITIONS_MAPS_H
#define PLUGINS_LST_CONDITIONS_MAPS_H

#include "../lst.h"

/* A seed's superbin is 1800 * its eta bin + 25 * its phi bin + its dz bin. Each axis starts at
 * minus its reach. The map has all superbins for each of three kinds of seed in turn. */
enum { LST_ETA_BINS = 25, LST_PHI_BINS = 72, LST_DZ_BINS = 25 };
enum { LST_SUPERBINS = LST_ETA_BINS * LST_PHI_BINS * LST_DZ_BINS };
enum { LST_HIGH_PT, LST_LOW_PT_POSITIVE, LST_LOW_PT_NEGATIVE, LST_SEED_KINDS };
#define LST_ETA_REACH 2.6f
#define LST_DZ_REACH 30.0f
#define LST_LEAST_HIGH_PT 2.0f

#define LST_PIXEL_MAP_COLUMNS_(X) \
    X(uint32_t, modules, [2], "", \
      "begin and end in lst.module_lists of those that a seed may reach")
HR_PRODUCT(lst_pixel_map, "lst.pixel_map", LST_PIXEL_MAP_COLUMNS_);

/* A list is a rising series of runs of modules, since neighbours are searched together. */
#define LST_MODULE_LISTS_COLUMNS_(X) X(uint16_t, run, [2], "", "begin and end in lst.geometry")
HR_PRODUCT(lst_module_lists, "lst.module_lists", LST_MODULE_LISTS_COLUMNS_);

#endif
