/* The CRC of an ECON-D payload. A payload that ends with the right one is, as a polynomial, a
 * multiple of the generator. */
#ifndef PLUGINS_HGCAL_RAW_CRC_KERNEL_H
#define PLUGINS_HGCAL_RAW_CRC_KERNEL_H

#include "format.h"

#define CRC_GENERATOR UINT32_C(0x04c11db7)

/* From the remainder of some words, that of those and one more. */
HR_FUNCTION uint32_t crc_append(const hgcal_crc_table *table, uint32_t remainder, uint32_t word)
{
    HR_UNROLLED (byte, 4)
        word ^= table->shifted_bytes[remainder >> 8 * byte & 0xff][byte];
    return word;
}

HR_FUNCTION uint32_t crc_append_pair(const hgcal_crc_table *table, uint32_t remainder,
                                     uint64_t pair)
{
    return crc_append(table, crc_append(table, remainder, (uint32_t)(pair >> 32)), (uint32_t)pair);
}

#if HR_ON_CPU && defined(__PCLMUL__)
#include <wmmintrin.h>

/* Each word is multiplied by its own power of x, so none waits for another. */
HR_FUNCTION uint32_t crc_of_pairs(const hgcal_crc_table *table, const uint64_t *pairs,
                                  uint32_t count)
{
    const uint64_t *power = table->word_power + count;
    __m128i sum = _mm_setzero_si128();
    size_t i = 0;
    for (; i + 2 <= count; i += 2) {
        const __m128i words = _mm_loadu_si128((const __m128i *)(pairs + i));
        const __m128i powers = _mm_loadu_si128((const __m128i *)(power - i - 2));
        sum ^=
            _mm_clmulepi64_si128(words, powers, 0x10) ^ _mm_clmulepi64_si128(words, powers, 0x01);
    }
    const uint64_t odd_one = i < count ? pairs[i] : 0;
    return crc_append_pair(table, (uint32_t)sum[1], (uint64_t)sum[0] ^ odd_one);
}
#else
HR_FUNCTION uint32_t crc_of_pairs(const hgcal_crc_table *table, const uint64_t *pairs,
                                  uint32_t count)
{
    uint32_t remainder = 0;
    for (uint32_t i = 0; i < count; i++)
        remainder = crc_append_pair(table, remainder, pairs[i]);
    return remainder;
}
#endif

/* Of `length` 32-bit words, fewer than 512. */
HR_FUNCTION uint32_t crc_remainder(const hgcal_crc_table *table, const uint64_t *payload,
                                   uint32_t length)
{
    const uint32_t remainder = crc_of_pairs(table, payload, length / 2);
    if (length % 2 == 0)
        return remainder;
    return crc_append(table, remainder, (uint32_t)(payload[length / 2] >> 32));
}

#endif
