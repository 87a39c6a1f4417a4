/* The pulse model as the multifit wants it. Its layout is internal. */
#ifndef PLUGINS_ECAL_PULSE_TABLES_H
#define PLUGINS_ECAL_PULSE_TABLES_H

#include "ecal.h"

/* A row for each sample. The pulses have an amplitude of 1, and the noise a variance of 1. */
#define ECAL_PULSE_MODEL_COLUMNS_(X)                                                              \
    X(double, pulses, [ECAL_CROSSINGS], "", "P: the pulse of each crossing")                      \
    X(double, covariances, [ECAL_CROSSINGS * ECAL_SAMPLES], "", "theirs, by crossing and sample") \
    X(uint8_t, uncertain, , "", "a bit for each crossing whose covariances are not all 0")        \
    X(double, noise_correlation, , "", "with sample 0")                                           \
    X(double, noise_inverse, [ECAL_SAMPLES], "", "W: the inverse of the matrix of those")         \
    X(double, noise_curvature, [ECAL_CROSSINGS], "", "P' W P, in the first five rows")
HR_PRODUCT(ecal_pulse_model, "ecal.pulse_model", ECAL_PULSE_MODEL_COLUMNS_);

#endif
