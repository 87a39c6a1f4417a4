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

/* Two samples, the earlier in the low half. Loading them together halves the loads on a GPU, and
 * the shuffles that a CPU needs to bring one sample of many channels into a vector. */
typedef uint32_t __attribute__((may_alias)) sample_pair;

HR_FUNCTION float weights_scaled(const struct weights *m, uint32_t sample)
{
    const float gain_10 = m->gain_factors[0], gain_1 = m->gain_factors[1];
    return (float)(int32_t)(sample & ECAL_ADC_MASK) * (sample & ECAL_GAIN_BIT ? gain_1 : gain_10);
}

HR_FUNCTION float weights_add(const struct weights *m, enum weights_accumulator accumulate,
                              float sum, float value, int sample)
{
    if (accumulate == ACCUMULATE_F32)
        return hr_fma(value, m->rounded_weights[sample], sum);
    return (float)((double)sum + (double)value * m->weights[sample]);
}

HR_FUNCTION void weights_sum(const struct weights *m, enum weights_accumulator accumulate)
{
    const sample_pair *pairs = (const sample_pair *)m->in.digis.samples;
    const uint32_t gain_bits = (uint32_t)ECAL_GAIN_BIT << 16 | ECAL_GAIN_BIT;
    const uint32_t earlier_bits = m->gain_flag == FLAG_ANY_SAMPLE ? gain_bits : 0;

    HR_EACH_SIMD (i, hr_block_share(m->in.digis.rows.count)) {
        float amplitude = 0, jitter = 0;
        uint32_t seen = 0, pair = 0;
        HR_UNROLLED (p, ECAL_SAMPLES / 2) {
            pair = pairs[i * (ECAL_SAMPLES / 2) + (size_t)p];
            seen |= pair;
            HR_UNROLLED (half, 2) {
                const int sample = 2 * p + half;
                const float value = weights_scaled(m, pair >> 16 * half);
                amplitude = weights_add(m, accumulate, amplitude, value, sample);
                jitter = hr_fma(value, m->time_weights[sample], jitter);
            }
        }
        const uint32_t switched = (seen & earlier_bits) | (pair >> 16 & ECAL_GAIN_BIT);
        m->out.hits.amplitude[i] = amplitude;
        m->out.hits.amplitude_error[i] = 1;
        m->out.hits.jitter[i] = jitter;
        m->out.hits.flags[i] = switched ? ECAL_GAIN_1_SEEN : 0;
    }
}

HR_KERNEL(weights_sum_f64, struct weights, m)
{
    weights_sum(m, ACCUMULATE_F64);
}

HR_KERNEL(weights_sum_f32, struct weights, m)
{
    weights_sum(m, ACCUMULATE_F32);
}
