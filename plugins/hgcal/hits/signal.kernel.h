/* One digi's charge and time. In all of these, i is a row of the batch and c its channel. */
#ifndef PLUGINS_HGCAL_SIGNAL_KERNEL_H
#define PLUGINS_HGCAL_SIGNAL_KERNEL_H

#include "../hgcal.h"

#include <hetreco/math.h>

#define HGCAL_PS_PER_COUNT 24.41f

HR_FUNCTION float charge_from_adc(const hgcal_digis *digis, const hgcal_calibration *k, size_t i,
                                  size_t c)
{
    const float common_mode = k->cm_slope[c] * (0.5f * (float)digis->cm[i] - k->cm_pedestal[c]);
    const float current = ((float)digis->adc[i] - k->adc_pedestal[c]) - common_mode;
    const float previous = ((float)digis->adcm1[i] - k->adc_pedestal[c]) - common_mode;
    return current - k->previous_slope[c] * previous;
}

HR_FUNCTION float charge_from_tot(const hgcal_digis *digis, const hgcal_calibration *k, size_t i,
                                  size_t c)
{
    const float tot = (float)digis->tot[i];
    const float line = k->tot_slope[c] * (tot - k->tot_pedestal[c]);
    const float parabola = (k->tot_p0[c] + k->tot_p1[c] * tot) + (k->tot_p2[c] * tot) * tot;
    return tot > k->tot_linear_above[c] ? line : parabola;
}

HR_FUNCTION uint16_t hit_flags(const hgcal_digis *digis, const hgcal_calibration *k, size_t i,
                               size_t c)
{
    const uint16_t read_out = digis->flags[i];
    const bool no_energy =
        (k->valid[c] == 0) | (read_out == HGCAL_DIGI_INVALID) | (read_out == HGCAL_DIGI_ABSENT);
    const bool no_time =
        (read_out == HGCAL_DIGI_NO_TOA) | (read_out == HGCAL_DIGI_NO_TOA_OR_PREVIOUS_ADC);
    return (uint16_t)((no_energy ? HGCAL_HIT_ENERGY_INVALID : 0) |
                      (no_time ? HGCAL_HIT_TIME_INVALID : 0));
}

/* A time of arrival is two bits of counter, five of the coarse TDC and three of the fine one. */
HR_FUNCTION int32_t linearised_toa(const hgcal_time_calibration *timing, uint32_t toa, size_t c)
{
    return (int32_t)(toa & 0x300) | timing->coarse_codes[c][toa >> 3 & 31] << 3 |
           timing->fine_codes[c][toa & 7];
}

HR_FUNCTION float time_without_walk(const hgcal_time_calibration *timing, size_t c, float toa,
                                    float energy)
{
    const float excess = energy - timing->walk_threshold[c];
    const float logarithm = hr_log(hr_clamp(excess > 0 ? excess : 1, 0, __FLT_MAX__));
    const float walk = timing->walk_offset[c] + timing->walk_slope[c] * logarithm;
    const float counts = hr_clamp(excess > 0 ? toa - walk : toa, 0, 0x1p30f);
    return (float)(int32_t)counts * HGCAL_PS_PER_COUNT;
}

#endif
