#ifndef PLUGINS_ECAL_PULSE_MODEL_H
#define PLUGINS_ECAL_PULSE_MODEL_H

#include "pulse_tables.h"

#include <hetreco/io.h>

/* The model as a file has it: for the in-time pulse alone. */
struct pulse_template {
    int32_t first_sample; /* of the frame, at which the next two begin */
    float shape[ECAL_SAMPLES];
    float covariance[ECAL_SAMPLES][ECAL_SAMPLES];
    double noise_correlation[ECAL_SAMPLES];
};

/* Fills the conditions with the pulse, moved to each crossing. */
void pulse_model_fill(hr_batch *batch, ecal_pulse_model_out *model,
                      const struct pulse_template *pulse);

#endif
