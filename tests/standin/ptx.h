/* What the C that ptx_twin.py writes is made of. A register is 64 bits of no particular type. */
#ifndef TESTS_STANDIN_PTX_H
#define TESTS_STANDIN_PTX_H

#include "twin.h"

#include <math.h>
#include <string.h>

typedef uint64_t reg;

static inline float as_f32(reg bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double as_f64(reg bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* NVIDIA's f32 arithmetic has this one NaN, which is not x86's. */
static inline reg from_f32(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 0x7fffffff : bits;
}

static inline reg from_f64(double value)
{
    reg bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A NaN is ignored, and -0 is less than +0. */
static inline double minimum(double a, double b)
{
    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

static inline double maximum(double a, double b)
{
    return -minimum(-a, -b);
}

/* Unlike x86, a GPU converts NaN to 0, and what is out of range to the nearest end. */
static inline reg saturate(long double value, long double low, long double high)
{
    if (isnan(value))
        return 0;
    const long double bounded = value < low ? low : value > high ? high : value;
    return bounded < 0 ? (reg)(int64_t)bounded : (reg)bounded;
}

static inline reg load(const void *from, size_t bytes)
{
    reg value = 0;
    memcpy(&value, from, bytes);
    return value;
}

static inline void store(void *to, size_t bytes, reg value)
{
    memcpy(to, &value, bytes);
}

/* An address in shared memory has 32 bits: the variable's number, and an offset. */
enum { SHARED_OFFSET_BITS = 24 };

static inline uint64_t shared_address(reg address)
{
    const uint32_t half_range = 1 << (SHARED_OFFSET_BITS - 1);
    const uint32_t variable = ((uint32_t)address + half_range) >> SHARED_OFFSET_BITS;
    const int32_t offset = (int32_t)((uint32_t)address - (variable << SHARED_OFFSET_BITS));
    return (DEVICE_TAG | (uint64_t)variable << OFFSET_BITS) + (uint64_t)(int64_t)offset;
}

static inline reg low_bits(uint32_t count)
{
    return count < 64 ? ((reg)1 << count) - 1 : ~(reg)0;
}

static inline reg insert_bits(reg field, reg into, uint32_t position, uint32_t length)
{
    if (position >= 64)
        return into;
    const reg mask = low_bits(length) << position;
    return (into & ~mask) | (field << position & mask);
}

/* Each nibble of the selector picks one of eight bytes; with its top bit, that byte's sign. */
static inline reg permute_bytes(uint32_t low, uint32_t high, uint32_t selector)
{
    const uint64_t bytes = (uint64_t)high << 32 | low;
    reg result = 0;
    for (int i = 0; i < 4; i++, selector >>= 4) {
        const uint8_t byte = (uint8_t)(bytes >> 8 * (selector & 7));
        const uint8_t sign = byte & 0x80 ? 0xff : 0;
        result |= (reg)(selector & 8 ? sign : byte) << 8 * i;
    }
    return result;
}

#endif
