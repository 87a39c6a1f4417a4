/* What the generator and its conditions agree on. */
#ifndef PLUGINS_ECAL_SYNTHETIC_H
#define PLUGINS_ECAL_SYNTHETIC_H

#include "ecal.h"

#define NS_PER_SAMPLE 6.25f
#define NOISE_MEMORY 0.7f /* the correlation of neighbouring samples */

/* The pulse that the default weights imply. */
static inline float synthetic_pulse(int sample)
{
    static const float shape[ECAL_SAMPLES] = {
        0, 0, 0, 0.05833f, 0.60603f, 1, 0.78422f, 0.40632f, 0.15575f, 0.04816f, 0.0147f, 0.00497f,
    };
    return sample >= 0 && sample < ECAL_SAMPLES ? shape[sample] : 0;
}

/* Its rise from one sample to the next, by a difference over five samples. */
static inline float synthetic_slope(int sample)
{
    const float near = synthetic_pulse(sample + 1) - synthetic_pulse(sample - 1);
    const float far = synthetic_pulse(sample + 2) - synthetic_pulse(sample - 2);
    return synthetic_pulse(sample) > 0 ? (8 * near - far) / 12 : 0;
}

/* Between `sample` and the next it is the cubic that has their values and slopes. */
static inline float synthetic_pulse_between(int sample, float fraction)
{
    const float start = synthetic_pulse(sample), rise = synthetic_pulse(sample + 1) - start;
    const float bend = (1 - fraction) * (synthetic_slope(sample) - rise) -
                       fraction * (synthetic_slope(sample + 1) - rise);
    return start + fraction * (rise + (1 - fraction) * bend);
}

#endif
