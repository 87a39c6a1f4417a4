#include "../conditions/gains.h"
#include "../topology.h"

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
    hr_problem unknown_pixel;
};

/* The one row of pixel_gain_scale, in registers. */
struct gain_scale {
    float least_gain, gain_step, least_pedestal, pedestal_step;
    uint16_t dead_code, noisy_code;
};

HR_FUNCTION uint32_t phase1_electrons(const struct calibrate *m, const struct gain_scale *scale,
                                      uint32_t module, uint32_t adc, uint32_t codes)
{
    const float gain = (float)(int32_t)(codes & 0xff) * scale->gain_step + scale->least_gain;
    const float pedestal =
        (float)(int32_t)(codes >> 8) * scale->pedestal_step + scale->least_pedestal;
    const float vcal = (float)(int32_t)adc * gain - pedestal * gain;
    const float inner = vcal * m->vcal_gain_layer1 + m->vcal_offset_layer1;
    const float outer = vcal * m->vcal_gain + m->vcal_offset;
    return (uint32_t)(int32_t)hr_clamp(module < PIXEL_LAYER1_MODULES ? inner : outer, 100,
                                       UINT16_MAX);
}

HR_FUNCTION void calibrate_tile(const struct calibrate *m, const struct gain_scale *scale,
                                hr_span tile)
{
    const pixel_digis *digis = &m->in.digis;
    const struct extent extent = extent_of(TOPOLOGY_PHASE1);
    uint32_t blocks[HR_TILE];
    uint16_t codes[HR_TILE], unknown_pixels = 0;
    HR_EACH_LANE (i, k, tile) {
        blocks[k] = hr_min(gain_block(digis->module_id[i], digis->row[i], digis->col[i]),
                           PIXEL_GAIN_BLOCKS - 1);
        const bool is_bad = (digis->module_id[i] != PIXEL_INVALID) & !is_within(&extent, digis, i);
        unknown_pixels += is_bad;
    }
    /* The table exceeds the cache, and more prefetches than loads can be under way at once. */
    HR_EACH_LOOK_UP (k, tile)
        hr_prefetch(&m->gains.codes[blocks[k]]);
    HR_EACH_LOOK_UP (k, tile)
        codes[k] = m->gains.codes[blocks[k]];
    HR_EACH_LANE (i, k, tile) {
        const uint16_t module = digis->module_id[i], adc = digis->adc[i], pedestal = codes[k] >> 8;
        const uint16_t electrons = (uint16_t)phase1_electrons(m, scale, module, adc, codes[k]);
        const bool is_masked = (pedestal == scale->dead_code) | (pedestal == scale->noisy_code);
        const uint16_t calibrated = is_masked ? 0 : electrons;
        m->out.digis.module_id[i] = is_masked ? (uint16_t)PIXEL_INVALID : module;
        m->out.digis.adc[i] = module == PIXEL_INVALID ? adc : calibrated;
    }
    hr_report(m->unknown_pixel, tile.event, unknown_pixels);
}

HR_KERNEL(calibrate_phase1, struct calibrate, m)
{
    const struct gain_scale scale = {
        *m->scale.least_gain,    *m->scale.gain_step, *m->scale.least_pedestal,
        *m->scale.pedestal_step, *m->scale.dead_code, *m->scale.noisy_code,
    };
    HR_EACH_EVENT (span, m->in.digis.rows)
        HR_EACH_TILE (tile, span)
            calibrate_tile(m, &scale, tile);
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
        uint32_t unknown_pixels = 0;
        HR_EACH_SIMD (i, span) {
            const bool is_valid = digis->module_id[i] != PIXEL_INVALID;
            const double electrons = phase2_electrons(m, digis->adc[i]);
            const uint32_t whole =
                (uint32_t)(int32_t)(electrons < UINT16_MAX ? electrons : UINT16_MAX);
            m->out.digis.adc[i] =
                is_valid ? (uint16_t)hr_min(baseline + whole, UINT16_MAX) : digis->adc[i];
            unknown_pixels += is_valid & !is_within(&extent, digis, i);
        }
        hr_report(m->unknown_pixel, span.event, unknown_pixels);
    }
}
