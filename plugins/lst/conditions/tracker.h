/* Makes the conditions of LST from a list of sensors, whether they are read or made up. */
#ifndef PLUGINS_LST_TRACKER_H
#define PLUGINS_LST_TRACKER_H

#include "maps.h"

#include <hetreco/io.h>

enum { LST_PS_PIXELS = 23, LST_PS_STRIPS = 24, LST_2S_STRIPS = 25 };

/* What CMSSW's files say of a sensor. One of a module's two may leave the last three at 0. */
struct lst_sensor {
    uint32_t det_id;
    float centre[3];
    int32_t kind;
    float slope; /* dy/dx across the strips, outside the flat barrel; huge if vertical */
    float drdz;  /* in a tilted module */
    float phi;   /* of the centre, in a disc */
};

struct lst_tracker {
    lst_geometry_out geometry;
    lst_pixel_map_out pixel_map;
    lst_module_lists_out lists;
    lst_pt_cut_out pt_cut;
};

/* For a `self` whose member `out` is an lst_tracker. */
#define LST_TRACKER_FIELDS                                                          \
    HR_OUTPUT(geometry, lst_geometry, ""), HR_OUTPUT(pixel_map, lst_pixel_map, ""), \
        HR_OUTPUT(lists, lst_module_lists, ""), HR_OUTPUT(pt_cut, lst_pt_cut, "")

void lst_sort_sensors(struct lst_sensor *sensors, size_t count);

/* Among sorted sensors; or NULL. */
struct lst_sensor *lst_find_sensor(struct lst_sensor *sensors, size_t count, uint32_t det_id);

bool lst_is_lower_sensor(uint32_t det_id);

/* Fills all but the links and the pixel map, which start empty. The sensors must be sorted. If one
 * makes no sense, the job fails with a message that names `origin`, and this is false. */
bool lst_build_tracker(hr_batch *batch, struct lst_tracker *tracker, float pt_cut,
                       const struct lst_sensor *sensors, size_t count, const char *origin);

/* Appends a list of modules, which it sorts, and sets `range`: a module's links, or a bin of the
 * pixel map. */
bool lst_add_list(hr_batch *batch, struct lst_tracker *tracker, uint16_t *modules, size_t count,
                  uint32_t range[2]);

#endif
