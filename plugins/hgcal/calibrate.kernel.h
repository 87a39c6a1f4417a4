#include "hgcal.h"

#include <hetreco/math.h>

#define HGCAL_PS_PER_COUNT 24.41f

struct calibrate {
    hgcal_calibration constants;
    hgcal_time_calibration timing;
    struct {
        hgcal_digis digis;
    } in;
    struct {
        hgcal_channel_hits_out hits;
    } out;
};

/* In all of these, i is a row of the batch and c its channel. */

HR_FUNCTION float charge_from_adc(const struct calibrate *m, size_t i, size_t c)
{
    const hgcal_digis *digis = &m->in.digis;
    const hgcal_calibration *k = &m->constants;
    const float common_mode = k->cm_slope[c] * (0.5f * (float)digis->cm[i] - k->cm_pedestal[c]);
    const float current = ((float)digis->adc[i] - k->adc_pedestal[c]) - common_mode;
    const float previous = ((float)digis->adcm1[i] - k->adc_pedestal[c]) - common_mode;
    return current - k->previous_slope[c] * previous;
}

HR_FUNCTION float charge_from_tot(const struct calibrate *m, size_t i, size_t c)
{
    const hgcal_calibration *k = &m->constants;
    const float tot = (float)m->in.digis.tot[i];
    const float line = k->tot_slope[c] * (tot - k->tot_pedestal[c]);
    const float parabola = (k->tot_p0[c] + k->tot_p1[c] * tot) + (k->tot_p2[c] * tot) * tot;
    return tot > k->tot_linear_above[c] ? line : parabola;
}

HR_FUNCTION uint16_t hit_flags(const struct calibrate *m, size_t i, size_t c)
{
    const uint16_t read_out = m->in.digis.flags[i];
    const bool no_energy = (m->constants.valid[c] == 0) | (read_out == HGCAL_DIGI_INVALID) |
                           (read_out == HGCAL_DIGI_ABSENT);
    const bool no_time =
        (read_out == HGCAL_DIGI_NO_TOA) | (read_out == HGCAL_DIGI_NO_TOA_OR_PREVIOUS_ADC);
    return (uint16_t)((no_energy ? HGCAL_HIT_ENERGY_INVALID : 0) |
                      (no_time ? HGCAL_HIT_TIME_INVALID : 0));
}

/* The energy is right in ADC mode, and the time if the channel has no TDC tables and no walk. */
HR_FUNCTION void store_hit(const struct calibrate *m, size_t i, size_t c)
{
    const uint16_t flags = hit_flags(m, i, c);
    const float energy = charge_from_adc(m, i, c) * m->constants.mip_scale[c];
    const uint16_t toa = m->in.digis.toa[i] % 1024;
    m->out.hits.flags[i] = flags;
    m->out.hits.energy[i] = flags & HGCAL_HIT_ENERGY_INVALID ? 0 : energy;
    m->out.hits.time[i] = (float)(uint16_t)(flags ? 0 : toa) * HGCAL_PS_PER_COUNT;
}

/* About one channel in a hundred is in TOT mode. Mending those spares half the constants. */
HR_FUNCTION void use_tot(const struct calibrate *m, size_t i, size_t c)
{
    if (!(m->out.hits.flags[i] & HGCAL_HIT_ENERGY_INVALID))
        m->out.hits.energy[i] = charge_from_tot(m, i, c) * m->constants.mip_scale[c];
}

/* Every event has a row for each channel. */
HR_KERNEL(calibrate_hits, struct calibrate, m)
{
    HR_EACH (i, hr_block_share(m->in.digis.rows.count)) {
        const uint32_t channel = (uint32_t)i % m->constants.rows.count;
        const bool is_tot = m->in.digis.tctp[i] == HGCAL_TCTP_TOT;
        store_hit(m, i, channel);
        if (is_tot)
            use_tot(m, i, channel);
    }
}

#if HR_ON_CPU
/* The same in two passes, since the division and the branch would keep the loop scalar. */
HR_KERNEL(calibrate_hits_adc_first, struct calibrate, m)
{
    const uint8_t *modes = m->in.digis.tctp;
    HR_EACH_EVENT (span, m->in.digis.rows) {
        HR_EACH_SIMD (i, span)
            store_hit(m, i, i - span.first);

        const uint8_t *next = modes + span.begin, *end = modes + span.end;
        while ((next = __builtin_memchr(next, HGCAL_TCTP_TOT, (size_t)(end - next)))) {
            const size_t i = (size_t)(next++ - modes);
            use_tot(m, i, i - span.first);
        }
    }
}
#endif

/* A time of arrival is two bits of counter, five of the coarse TDC and three of the fine one. */
HR_FUNCTION int32_t linearised_toa(const hgcal_time_calibration *timing, uint32_t toa, size_t c)
{
    return (int32_t)(toa & 0x300) | timing->coarse_codes[c][toa >> 3 & 31] << 3 |
           timing->fine_codes[c][toa & 7];
}

HR_FUNCTION float corrected_time(const struct calibrate *m, size_t i, size_t c, float toa)
{
    const hgcal_time_calibration *timing = &m->timing;
    const float excess = m->out.hits.energy[i] - timing->walk_threshold[c];
    const float logarithm = hr_log(hr_clamp(excess > 0 ? excess : 1, 0, __FLT_MAX__));
    const float walk = timing->walk_offset[c] + timing->walk_slope[c] * logarithm;
    const float counts = hr_clamp(excess > 0 ? toa - walk : toa, 0, 0x1p30f);
    return (float)(int32_t)counts * HGCAL_PS_PER_COUNT;
}

HR_KERNEL(calibrate_times, struct calibrate, m)
{
    HR_EACH_EVENT (span, m->in.digis.rows) {
        HR_EACH_TILE (tile, span) {
            int32_t toas[HR_TILE];
            HR_EACH_LOOK_UP (k, tile)
                toas[k] = linearised_toa(&m->timing, m->in.digis.toa[tile.begin + k],
                                         tile.begin - span.first + k);
            HR_EACH_LANE (i, k, tile) {
                const float time = corrected_time(m, i, i - span.first, (float)toas[k]);
                m->out.hits.time[i] = m->out.hits.flags[i] ? 0 : time;
            }
        }
    }
}
