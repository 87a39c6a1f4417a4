#include "signal.kernel.h"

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

/* The energy is right in ADC mode, and the time if the channel has no TDC tables and no walk. */
HR_FUNCTION void store_hit(const struct calibrate *m, size_t i, size_t c)
{
    const uint16_t flags = hit_flags(&m->in.digis, &m->constants, i, c);
    const float energy =
        charge_from_adc(&m->in.digis, &m->constants, i, c) * m->constants.mip_scale[c];
    const uint16_t toa = m->in.digis.toa[i] % 1024;
    m->out.hits.flags[i] = flags;
    m->out.hits.energy[i] = flags & HGCAL_HIT_ENERGY_INVALID ? 0 : energy;
    m->out.hits.time[i] = (float)(uint16_t)(flags ? 0 : toa) * HGCAL_PS_PER_COUNT;
}

/* About one channel in a hundred is in TOT mode. Mending those spares half the constants. */
HR_FUNCTION void use_tot(const struct calibrate *m, size_t i, size_t c)
{
    if (!(m->out.hits.flags[i] & HGCAL_HIT_ENERGY_INVALID))
        m->out.hits.energy[i] =
            charge_from_tot(&m->in.digis, &m->constants, i, c) * m->constants.mip_scale[c];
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

HR_KERNEL(calibrate_times, struct calibrate, m)
{
    HR_EACH_EVENT (span, m->in.digis.rows) {
        HR_EACH_TILE (tile, span) {
            int32_t toas[HR_TILE];
            HR_EACH_LOOK_UP (k, tile)
                toas[k] = linearised_toa(&m->timing, m->in.digis.toa[tile.begin + k],
                                         tile.begin - span.first + k);
            HR_EACH_LANE (i, k, tile) {
                const float time = time_without_walk(&m->timing, i - span.first, (float)toas[k],
                                                     m->out.hits.energy[i]);
                m->out.hits.time[i] = m->out.hits.flags[i] ? 0 : time;
            }
        }
    }
}
