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

HR_FUNCTION float weights_scaled(const struct weights *m, uint32_t sample)
{
    const float gain_10 = m->gain_factors[0], gain_1 = m->gain_factors[1];
    return (float)(int32_t)(sample & ECAL_ADC_MASK) * (sample & ECAL_GAIN_BIT ? gain_1 : gain_10);
}

/* Stores a hit with the amplitude in f32; or, if `values` is given, leaves the amplitude to the
 * caller and the scaled samples there, HR_TILE apart. */
HR_FUNCTION void weights_read_channel(const struct weights *m, size_t i, float *values)
{
    const struct sample_row row = ((const struct sample_row *)m->in.digis.samples)[i];
    const uint32_t gain_bits = (uint32_t)ECAL_GAIN_BIT << 16 | ECAL_GAIN_BIT;
    const uint32_t flagging_bits = m->gain_flag == FLAG_ANY_SAMPLE ? gain_bits : 0;
    float amplitude = 0, jitter = 0;
    uint32_t seen = 0, pair = 0;
    HR_UNROLLED (p, ECAL_SAMPLES / 2) {
        pair = row.pairs[p];
        seen |= pair;
        HR_UNROLLED (half, 2) {
            const int sample = 2 * p + half;
            const float value = weights_scaled(m, pair >> 16 * half);
            if (values)
                values[(size_t)sample * HR_TILE] = value;
            amplitude = hr_fma(value, m->rounded_weights[sample], amplitude);
            jitter = hr_fma(value, m->time_weights[sample], jitter);
        }
    }
    const uint32_t switched = (seen & flagging_bits) | (pair >> 16 & ECAL_GAIN_BIT);
    if (!values)
        m->out.hits.amplitude[i] = amplitude;
    m->out.hits.amplitude_error[i] = 1;
    m->out.hits.jitter[i] = jitter;
    m->out.hits.flags[i] = switched ? ECAL_GAIN_1_SEEN : 0;
}

HR_KERNEL(weights_sum_f32, struct weights, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.digis.rows.count))
        weights_read_channel(m, i, NULL);
}

/* The sum is rounded to f32 after each term. That chain is long and slow, so a CPU advances a
 * whole tile's sums by one term at a time. */
HR_KERNEL(weights_sum_f64, struct weights, m)
{
    const hr_span share = hr_block_share(m->in.digis.rows.count);
    HR_EACH_TILE (tile, share) {
        float values[ECAL_SAMPLES * HR_TILE];
        float sums[HR_TILE];
        HR_EACH_LANE (i, k, tile) {
            weights_read_channel(m, i, values + k);
            sums[k] = 0;
        }
        for (size_t sample = 0; sample < ECAL_SAMPLES; sample++)
            HR_EACH_LANE (i, k, tile)
                sums[k] = (float)(sums[k] + values[sample * HR_TILE + k] * m->weights[sample]);
        HR_EACH_LANE (i, k, tile)
            m->out.hits.amplitude[i] = sums[k];
    }
}
