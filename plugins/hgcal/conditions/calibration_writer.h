/* Writes what a pedestal run has measured as a level-0 calibration, in JSON. */
#ifndef PLUGINS_HGCAL_CONDITIONS_CALIBRATION_WRITER_H
#define PLUGINS_HGCAL_CONDITIONS_CALIBRATION_WRITER_H

#include "../hgcal.h"

#include <stdio.h>

typedef char typecode[HGCAL_TYPECODE_SIZE];

enum measured { ADC_PED, NOISE, CM_PED, CM_SLOPE, VALID, MEASURED };

struct measured_channel {
    double values[MEASURED];
};

struct measured_detector {
    size_t module_count;
    typecode *typecodes;
    uint32_t *channel_counts;
    struct measured_channel *channels; /* of all modules in turn */
    float mip_scale;
};

/* Takes a struct measured_detector. */
void hgcal_print_calibration(FILE *out, const void *detector);

#endif
