/* ecal.weights with x86 vectors, each of which holds one sample of many channels. A compiler takes
 * longer to get the samples there than to add them up. Other processors run the portable loop.
 *
 * The sums in f64 are right unless they `may_underflow`. */
#include "../common/x86.kernel.h"
#include "weights.kernel.h"

#if X86_BITS

typedef uint16_t frame[ECAL_SAMPLES];

/* Shuffles are cheap within 128 bits. So until the end, place k of the j-th such part of a vector
 * is channel j + k * X86_LANES / 4. */
#if X86_BITS == 512

HR_FUNCTION x86_bits half_frames(const frame *frames, int half)
{
    const x86_bits first = _mm512_loadu_si512(frames), last = _mm512_loadu_si512(frames + 2);
    return half ? _mm512_shuffle_i32x4(first, last, 0xdd) : _mm512_shuffle_i32x4(first, last, 0x88);
}

HR_FUNCTION x86_floats narrowed(x86_doubles low, x86_doubles high)
{
    const x86_bits order =
        _mm512_setr_epi32(0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23);
    return _mm512_permutex2var_ps(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), order,
                                  _mm512_castps256_ps512(_mm512_cvtpd_ps(high)));
}

HR_FUNCTION x86_floats by_channel(x86_floats values)
{
    const x86_bits order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return _mm512_permutexvar_ps(order, values);
}

#else

HR_FUNCTION x86_bits half_frames(const frame *frames, int half)
{
    const __m128i *first = (const __m128i *)frames[0], *last = (const __m128i *)frames[1];
    return _mm256_loadu2_m128i(last + half, first + half);
}

HR_FUNCTION x86_floats narrowed(x86_doubles low, x86_doubles high)
{
    const x86_floats both = _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
    return (x86_floats)_mm256_permute4x64_pd((x86_doubles)both, 0xd8);
}

HR_FUNCTION x86_floats by_channel(x86_floats values)
{
    return _mm256_permutevar8x32_ps(values, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

#endif

/* A term must wait for the one before, so a block has two vectors of channels, which take turns. */
enum { TURNS = 2, BLOCK = TURNS * X86_LANES, HALF_FRAME = ECAL_SAMPLES / 2, AHEAD = 64 };

struct sums {
    x86_floats amplitude, jitter;
    x86_doubles amplitude64[2];
};

/* Each of the four `pairs` gets two of the samples of half a frame. Returns their bits, ORed. */
HR_FUNCTION x86_bits transpose(const frame *frames, int half, x86_bits *pairs)
{
    x86_bits rows[4];
    HR_UNROLLED (k, 4)
        rows[k] = half_frames(frames + k * X86_LANES / 4, half);
    const x86_bits early_01 = VECTOR(unpacklo_epi16)(rows[0], rows[1]);
    const x86_bits early_23 = VECTOR(unpacklo_epi16)(rows[2], rows[3]);
    const x86_bits late_01 = VECTOR(unpackhi_epi16)(rows[0], rows[1]);
    const x86_bits late_23 = VECTOR(unpackhi_epi16)(rows[2], rows[3]);
    pairs[0] = VECTOR(unpacklo_epi32)(early_01, early_23);
    pairs[1] = VECTOR(unpackhi_epi32)(early_01, early_23);
    pairs[2] = VECTOR(unpacklo_epi32)(late_01, late_23);
    pairs[3] = VECTOR(unpackhi_epi32)(late_01, late_23);
    return rows[0] | rows[1] | rows[2] | rows[3];
}

/* Beside the right exponent, a count is the float 2^23 + count. */
HR_FUNCTION x86_floats scaled(x86_bits pair, bool second, float gain)
{
    const x86_bits exponent = VECTOR(set1_epi16)(0x4b00);
    const x86_bits raised =
        second ? VECTOR(unpackhi_epi16)(pair, exponent) : VECTOR(unpacklo_epi16)(pair, exponent);
    return VECTOR(fmadd_ps)((x86_floats)raised, VECTOR(set1_ps)(gain),
                            VECTOR(set1_ps)(-0x1p23f * gain));
}

/* Moved down by three, the bits of a float that is not negative are a double 2^896 times smaller.
 */
HR_FUNCTION x86_doubles product64(x86_floats value, bool high, double weight)
{
    const x86_bits top = VECTOR(srli_epi32)((x86_bits)value, 3);
    const x86_bits rest = VECTOR(slli_epi32)((x86_bits)value, 29);
    const x86_bits tiny =
        high ? VECTOR(unpackhi_epi32)(rest, top) : VECTOR(unpacklo_epi32)(rest, top);
    return (x86_doubles)tiny * (weight * 0x1p896);
}

/* (double)(float)x within the normal range of a float, and much cheaper than two conversions. The
 * product has no room for the last 29 bits of x, and so rounds them off, with ties to even. */
HR_FUNCTION x86_doubles rounded_to_float(x86_doubles x)
{
    return VECTOR(fmadd_pd)(x, VECTOR(set1_pd)(0x1p29), x * (1 - 0x1p29));
}

/* The compiler drops the amplitude that is not stored. */
HR_FUNCTION void add_term(const struct weights *m, struct sums *sums, int sample, x86_floats value)
{
    const x86_floats weight = VECTOR(set1_ps)(m->rounded_weights[sample]);
    const x86_floats time_weight = VECTOR(set1_ps)(m->time_weights[sample]);
    sums->amplitude = VECTOR(fmadd_ps)(value, weight, sums->amplitude);
    sums->jitter = VECTOR(fmadd_ps)(value, time_weight, sums->jitter);
    HR_UNROLLED (high, 2) {
        const x86_doubles term = product64(value, high, m->weights[sample]);
        sums->amplitude64[high] = rounded_to_float(sums->amplitude64[high] + term);
    }
}

HR_FUNCTION void store_hits(const struct weights *m, size_t first, const struct sums *sums,
                            enum weights_accumulator terms)
{
    const x86_floats amplitude = terms == ACCUMULATE_F64
                                     ? narrowed(sums->amplitude64[0], sums->amplitude64[1])
                                     : sums->amplitude;
    VECTOR(storeu_ps)(m->out.hits.amplitude + first, by_channel(amplitude));
    VECTOR(storeu_ps)(m->out.hits.jitter + first, by_channel(sums->jitter));
    VECTOR(storeu_ps)(m->out.hits.amplitude_error + first, VECTOR(set1_ps)(1));
    x86_store(m->out.hits.flags + first, x86_repeat(0));
}

/* Gain 1 takes 200 GeV in one crystal, so this assumes gain 10. Returns whether that was right. */
HR_FUNCTION bool weigh_block(const struct weights *m, size_t first, enum weights_accumulator terms)
{
    const frame *frames = m->in.digis.samples + first;
    const frame *later = first + AHEAD + BLOCK <= m->in.digis.rows.count ? frames + AHEAD : frames;
    struct sums sums[TURNS] = {0};
    x86_bits pairs[TURNS][4], seen = {0};
    HR_UNROLLED (sample, ECAL_SAMPLES) {
        const int half = sample / HALF_FRAME, place = sample % HALF_FRAME;
        if (2 * sample < BLOCK)
            hr_prefetch(later + 2 * sample);
        HR_UNROLLED (turn, TURNS) {
            if (place == 0)
                seen |= transpose(frames + turn * X86_LANES, half, pairs[turn]);
            const x86_floats value = scaled(pairs[turn][place / 2], place % 2, m->gain_factors[0]);
            add_term(m, &sums[turn], sample, value);
        }
    }
    HR_UNROLLED (turn, TURNS)
        store_hits(m, first + (size_t)turn * X86_LANES, &sums[turn], terms);
    return !x86_any((x86_words)seen & ~(ECAL_ADC_MASK * 0x10001u));
}

/* Returns the first channel of the block that it could not do. */
HR_FUNCTION uint32_t weigh_blocks(const struct weights *m, uint32_t first)
{
    const uint32_t end = m->in.digis.rows.count / BLOCK * BLOCK;
    if (m->accumulate == ACCUMULATE_F64)
        while (first < end && weigh_block(m, first, ACCUMULATE_F64))
            first += BLOCK;
    else
        while (first < end && weigh_block(m, first, ACCUMULATE_F32))
            first += BLOCK;
    return first;
}

HR_KERNEL(weights_sum_cpu, struct weights, m)
{
    const uint32_t count = m->in.digis.rows.count;
    for (uint32_t first = 0; first < count; first += BLOCK) {
        first = weigh_blocks(m, first);
        weigh_channels(m, hr_range(first, hr_min(first + BLOCK, count)));
    }
}

#elif HR_ON_CPU

HR_KERNEL(weights_sum_cpu, struct weights, m)
{
    weights_sum_body(m);
}

#endif
