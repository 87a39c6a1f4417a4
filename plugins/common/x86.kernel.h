/* The widest x86 vectors of an image, for kernels that are written once for AVX2 and AVX-512.
 * Arithmetic on them reads as on numbers, and VECTOR(name) is the intrinsic of that width. */
#ifndef PLUGINS_COMMON_X86_KERNEL_H
#define PLUGINS_COMMON_X86_KERNEL_H

#include <hetreco/kernel.h>

#if HR_ON_CPU && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define X86_BITS 512
#define VECTOR(name) _mm512_##name
#elif HR_ON_CPU && defined(__AVX2__) && defined(__FMA__)
#define X86_BITS 256
#define VECTOR(name) _mm256_##name
#else
#define X86_BITS 0
#endif

#if X86_BITS
#include <immintrin.h>

enum { X86_LANES = X86_BITS / 32 };

typedef long long x86_bits __attribute__((vector_size(X86_BITS / 8))); /* as intrinsics take them */
typedef uint32_t x86_words __attribute__((vector_size(X86_BITS / 8)));
typedef float x86_floats __attribute__((vector_size(X86_BITS / 8)));
typedef double x86_doubles __attribute__((vector_size(X86_BITS / 8)));

HR_FUNCTION x86_words x86_load(const void *from)
{
    x86_words words;
    __builtin_memcpy(&words, from, sizeof words);
    return words;
}

HR_FUNCTION void x86_store(void *to, x86_words words)
{
    __builtin_memcpy(to, &words, sizeof words);
}

HR_FUNCTION x86_words x86_repeat(uint32_t word)
{
    return (x86_words)VECTOR(set1_epi32)((int32_t)word);
}

/* As hr_clamp. */
HR_FUNCTION x86_floats x86_clamp(x86_floats x, float low, float high)
{
    return VECTOR(min_ps)(VECTOR(max_ps)(x, VECTOR(set1_ps)(low)), VECTOR(set1_ps)(high));
}

/* The mask is what a comparison gives. */
HR_FUNCTION x86_floats x86_choose(x86_words mask, x86_floats if_set, x86_floats if_clear)
{
    return (x86_floats)((mask & (x86_words)if_set) | (~mask & (x86_words)if_clear));
}

#if X86_BITS == 512

HR_FUNCTION bool x86_any(x86_words words)
{
    return _mm512_test_epi32_mask((x86_bits)words, (x86_bits)words) != 0;
}

/* table[index], in each lane. */
HR_FUNCTION x86_floats x86_pick_of_four(const float *table, x86_words index)
{
    return _mm512_permutevar_ps(_mm512_broadcast_f32x4(_mm_loadu_ps(table)), (x86_bits)index);
}

/* The values must fit. */
HR_FUNCTION void x86_store_bytes(uint8_t *to, x86_words values)
{
    _mm_storeu_si128((__m128i *)to, _mm512_cvtepi32_epi8((x86_bits)values));
}

#else

HR_FUNCTION bool x86_any(x86_words words)
{
    return !_mm256_testz_si256((x86_bits)words, (x86_bits)words);
}

HR_FUNCTION x86_floats x86_pick_of_four(const float *table, x86_words index)
{
    return _mm256_permutevar_ps(_mm256_broadcast_ps((const __m128 *)table), (x86_bits)index);
}

HR_FUNCTION void x86_store_bytes(uint8_t *to, x86_words values)
{
    const __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128((x86_bits)values),
                                            _mm256_extracti128_si256((x86_bits)values, 1));
    _mm_storeu_si64(to, _mm_packus_epi16(halves, halves));
}

#endif
#endif
#endif
