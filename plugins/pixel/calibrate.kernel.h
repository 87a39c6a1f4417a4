#include "topology.h"

#include <hetreco/math.h>

struct calibrate {
    enum topology topology;
    float vcal_gain, vcal_offset, vcal_gain_layer1, vcal_offset_layer1;
    float electrons_per_adc;
    int32_t readout_mode;
    uint32_t digi_baseline, kink_adc;

    pixel_gains gains;
    pixel_gain_scale scale;
    struct {
        pixel_digis digis;
    } in;
    struct {
        pixel_digis_out digis;
    } out;
    hr_problem bad_address;
};

HR_KERNEL(calibrate_phase1, struct calibrate, m)
{
    const pixel_digis *digis = &m->in.digis;
    const struct extent extent = extent_of(TOPOLOGY_PHASE1);
    const float least_gain = *m->scale.least_gain, gain_step = *m->scale.gain_step;
    const float least_pedestal = *m->scale.least_pedestal, pedestal_step = *m->scale.pedestal_step;
    const uint32_t dead = *m->scale.dead_code, noisy = *m->scale.noisy_code;
    const float inner_gain = m->vcal_gain_layer1, inner_offset = m->vcal_offset_layer1;
    const float outer_gain = m->vcal_gain, outer_offset = m->vcal_offset;

    HR_EACH_EVENT (span, digis->rows) {
        uint32_t bad_addresses = 0;
        HR_EACH_SIMD (i, span) {
            const uint32_t module = digis->module_id[i], adc = digis->adc[i];
            const uint32_t column =
                hr_min(module * PIXEL_COLUMNS + digis->col[i], PIXEL_MODULES * PIXEL_COLUMNS - 1);
            const uint32_t both = m->gains.codes[(int32_t)column];
            const uint32_t codes = digis->row[i] < PIXEL_CHIP_ROWS ? both & 0xffff : both >> 16;

            const float gain = (float)(int32_t)(codes & 0xff) * gain_step + least_gain;
            const float pedestal = (float)(int32_t)(codes >> 8) * pedestal_step + least_pedestal;
            const float vcal = (float)(int32_t)adc * gain - pedestal * gain;
            const bool is_inner = module < PIXEL_LAYER1_MODULES;
            const float electrons = vcal * (is_inner ? inner_gain : outer_gain) +
                                    (is_inner ? inner_offset : outer_offset);
            const uint32_t charge = (uint32_t)(int32_t)hr_clamp(electrons, 100, UINT16_MAX);

            const bool is_masked = (codes >> 8 == dead) | (codes >> 8 == noisy);
            const uint32_t calibrated = is_masked ? 0 : charge;
            m->out.digis.module_id[i] = (uint16_t)(is_masked ? PIXEL_INVALID : module);
            m->out.digis.adc[i] = (uint16_t)(module == PIXEL_INVALID ? adc : calibrated);
            bad_addresses += (module != PIXEL_INVALID) & !is_within(&extent, digis, i);
        }
        hr_report(m->bad_address, span.event, bad_addresses);
    }
}

/* Above the kink, a count is worth several of those below it. */
HR_FUNCTION double phase2_electrons(const struct calibrate *m, uint32_t adc)
{
    if (m->readout_mode < 0)
        return (float)(int32_t)adc * m->electrons_per_adc;
    const int32_t steps = m->readout_mode < 10 ? m->readout_mode - 1 : 9;
    const double slope = steps > 0 ? steps * steps : 1;
    const double count = (int32_t)adc, kink = m->kink_adc;
    return (count < kink ? count + 0.5 : (count - kink) * slope + kink + 0.5 * slope) *
           m->electrons_per_adc;
}

HR_KERNEL(calibrate_phase2, struct calibrate, m)
{
    const pixel_digis *digis = &m->in.digis;
    const struct extent extent = extent_of(TOPOLOGY_PHASE2);
    const uint32_t baseline = m->readout_mode < 0 ? 0 : m->digi_baseline;
    HR_EACH_EVENT (span, digis->rows) {
        uint32_t bad_addresses = 0;
        HR_EACH_SIMD (i, span) {
            const bool is_valid = digis->module_id[i] != PIXEL_INVALID;
            const double electrons = phase2_electrons(m, digis->adc[i]);
            const uint32_t whole =
                (uint32_t)(int32_t)(electrons < UINT16_MAX ? electrons : UINT16_MAX);
            m->out.digis.adc[i] =
                is_valid ? (uint16_t)hr_min(baseline + whole, UINT16_MAX) : digis->adc[i];
            bad_addresses += is_valid & !is_within(&extent, digis, i);
        }
        hr_report(m->bad_address, span.event, bad_addresses);
    }
}
