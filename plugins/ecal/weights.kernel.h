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

HR_FUNCTION float weights_scaled(const struct weights *m, uint32_t sample, bool may_switch)
{
    const float gain_10 = m->gain_factors[0], gain_1 = m->gain_factors[1];
    const bool is_gain_1 = may_switch && (sample & ECAL_GAIN_BIT);
    return (float)(int32_t)(sample & ECAL_ADC_MASK) * (is_gain_1 ? gain_1 : gain_10);
}

/* Stores a hit with the amplitude in f32; or, if `values` is given, leaves the amplitude to the
 * caller and the scaled samples there, HR_TILE apart. Returns the samples' gain bits; unless
 * `may_switch`, the hit is right only if there are none. */
HR_FUNCTION uint32_t weights_read_channel(const struct weights *m, size_t i, bool may_switch,
                                          float *values)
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
            const float value = weights_scaled(m, pair >> 16 * half, may_switch);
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
    m->out.hits.flags[i] = may_switch && switched ? ECAL_UNCALIB_GAIN_1_SEEN : 0;
    return seen & gain_bits;
}

/* Gain 1 takes 200 GeV in one crystal. So a CPU first reads a tile as if it had none, and seldom
 * has to read it again. */
HR_FUNCTION void weights_read_tile(const struct weights *m, hr_span tile, float *values)
{
    if (HR_ON_CPU) {
        uint32_t gain_bits = 0;
        HR_EACH_LANE (i, k, tile)
            gain_bits |= weights_read_channel(m, i, false, values ? values + k : NULL);
        if (gain_bits == 0)
            return;
    }
    HR_EACH_LANE (i, k, tile)
        weights_read_channel(m, i, true, values ? values + k : NULL);
}

HR_KERNEL(weights_sum_f32, struct weights, m)
{
    const hr_span share = hr_block_share(m->in.digis.rows.count);
    HR_EACH_TILE (tile, share)
        weights_read_tile(m, tile, NULL);
}

/* (double)(float)x within the normal range of a float, and much cheaper than two conversions. The
 * product has no room for the last 29 bits of x, and so rounds them off, with ties to even. */
HR_FUNCTION double rounded_to_float(double x)
{
    return hr_fma64(x, 0x1p29, x * (1 - 0x1p29));
}

/* Each step of the sums asks for its part of the next tile, so that memory works meanwhile. */
HR_FUNCTION void weights_prefetch(const struct weights *m, hr_span tile, uint32_t step)
{
    enum { ROWS_PER_STEP = HR_TILE / ECAL_SAMPLES, ROWS_PER_LINE = 2 };
    if (tile.end + HR_TILE <= m->in.digis.rows.count)
        HR_UNROLLED (line, ROWS_PER_STEP / ROWS_PER_LINE)
            hr_prefetch(m->in.digis.samples + tile.end + step * ROWS_PER_STEP +
                        ROWS_PER_LINE * line);
}

/* The sum is rounded to f32 after each term. That chain is long and slow, so a CPU advances a
 * whole tile's sums by one term at a time. */
HR_KERNEL(weights_sum_f64, struct weights, m)
{
    const hr_span share = hr_block_share(m->in.digis.rows.count);
    HR_EACH_TILE (tile, share) {
        float values[ECAL_SAMPLES * HR_TILE];
        double sums[HR_TILE];
        weights_read_tile(m, tile, values);
        HR_EACH_LANE (i, k, tile)
            sums[k] = 0;
        for (uint32_t sample = 0; sample < ECAL_SAMPLES; sample++) {
            const float *terms = &values[(size_t)sample * HR_TILE];
            weights_prefetch(m, tile, sample);
            HR_EACH_LANE (i, k, tile)
                sums[k] = rounded_to_float(sums[k] + terms[k] * m->weights[sample]);
        }
        HR_EACH_LANE (i, k, tile)
            m->out.hits.amplitude[i] = (float)sums[k];
    }
}
