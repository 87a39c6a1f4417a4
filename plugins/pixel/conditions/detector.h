/* For the modules that make all of the pixel conditions at once. */
#ifndef PLUGINS_PIXEL_CONDITIONS_DETECTOR_H
#define PLUGINS_PIXEL_CONDITIONS_DETECTOR_H

#include "cabling.h"

#include <hetreco/module.h>

struct pixel_detector {
    pixel_cabling_out slots;
    pixel_fed_list_out listed;
    pixel_gains_out gains;
    pixel_gain_scale_out scale;
    pixel_geometry_out geometry;
    pixel_beam_spot_out beam_spot;
};

#define PIXEL_DETECTOR_FIELDS                                                      \
    HR_OUTPUT(slots, pixel_cabling, ""), HR_OUTPUT(listed, pixel_fed_list, ""),    \
        HR_OUTPUT(gains, pixel_gains, ""), HR_OUTPUT(scale, pixel_gain_scale, ""), \
        HR_OUTPUT(geometry, pixel_geometry, ""), HR_OUTPUT(beam_spot, pixel_beam_spot, "")

#endif
