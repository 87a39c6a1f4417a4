#ifndef PLUGINS_ECAL_WEIGHTS_KERNEL_H
#define PLUGINS_ECAL_WEIGHTS_KERNEL_H

#include "ecal.h"

#include <hetreco/math.h>

enum weights_accumulator { ACCUMULATE_F64, ACCUMULATE_F32 };
enum weights_gain_flag { FLAG_LAST_SAMPLE, FLAG_ANY_SAMPLE };

struct weights {
    double weights[ECAL_SAMPLES];
    float time_weights[ECAL_SAMPLES];
    float gain_factors[2];
    enum weights_accumulator accumulate;
    enum weights_gain_flag gain_flag;

    float rounded_weights[ECAL_SAMPLES];
    bool may_underflow; /* a sum may be too small for a normal float */

    struct {
        ecal_digis digis;
    } in;
    struct {
        ecal_uncalib_rechits_out hits;
    } out;
};

/* A channel's samples in pairs, the earlier in the low half. That halves the shuffles that a CPU
 * needs to bring one sample of many channels into a vector; and a GPU, which is told the alignment,
 * needs only two loads. */
struct __attribute__((may_alias, aligned(16))) sample_row {
    uint32_t pairs[ECAL_SAMPLES / 2];
};

/* The amplitude is rounded to f32 after each term, whatever the precision of the terms. */
HR_FUNCTION void weigh_channel(const struct weights *m, size_t i, enum weights_accumulator terms)
{
    const struct sample_row row = ((const struct sample_row *)m->in.digis.samples)[i];
    const float gain_10 = m->gain_factors[0], gain_1 = m->gain_factors[1];
    float amplitude = 0, jitter = 0;
    uint32_t seen = 0, word = 0;
    HR_UNROLLED (sample, ECAL_SAMPLES) {
        word = row.pairs[sample / 2] >> 16 * (sample % 2);
        seen |= word;
        const float gain = word & ECAL_GAIN_BIT ? gain_1 : gain_10;
        const float value = (float)(int32_t)(word & ECAL_ADC_MASK) * gain;
        amplitude = terms == ACCUMULATE_F64 ? (float)(amplitude + value * m->weights[sample])
                                            : hr_fma(value, m->rounded_weights[sample], amplitude);
        jitter = hr_fma(value, m->time_weights[sample], jitter);
    }
    const uint32_t flagging = m->gain_flag == FLAG_ANY_SAMPLE ? seen : word;
    m->out.hits.amplitude[i] = amplitude;
    m->out.hits.amplitude_error[i] = 1;
    m->out.hits.jitter[i] = jitter;
    m->out.hits.flags[i] = flagging & ECAL_GAIN_BIT ? ECAL_UNCALIB_GAIN_1_SEEN : 0;
}

HR_FUNCTION void weigh_channels(const struct weights *m, hr_span channels)
{
    if (m->accumulate == ACCUMULATE_F64)
        HR_EACH_SIMD (i, channels)
            weigh_channel(m, i, ACCUMULATE_F64);
    else
        HR_EACH_SIMD (i, channels)
            weigh_channel(m, i, ACCUMULATE_F32);
}

HR_KERNEL(weights_sum, struct weights, m)
{
    weigh_channels(m, hr_block_share(m->in.digis.rows.count));
}

#endif
