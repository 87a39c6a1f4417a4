/* The kernel language on a CPU, where a launch is one block of one thread. */
#ifndef HETRECO_TARGET_CPU_H
#define HETRECO_TARGET_CPU_H

#define HR_ON_CPU 1
#define HR_BLOCK_THREADS 1
#define HR_TILE 128
#define HR_FUNCTION static inline __attribute__((always_inline, unused))
#define HR_SHARED
#define HR_CONSTANT static const __attribute__((unused))

#ifdef __clang__
#define HR_UNROLL_ _Pragma("unroll")
#define HR_WHOLE_ _Pragma("nounroll")
#define HR_INDEPENDENT_ _Pragma("clang loop vectorize(assume_safety)")
#else
#define HR_UNROLL_ _Pragma("GCC unroll 16")
#define HR_WHOLE_ _Pragma("GCC unroll 1")
#define HR_INDEPENDENT_ _Pragma("GCC ivdep")
#endif

#ifdef HR_IMAGE
/* The copy tells the compiler that no store to a column changes the arguments. */
#define HR_ENTRY_(name, type)                              \
    HR_API const uint32_t hr_sizeof_##name = sizeof(type); \
    HR_API void hr_kernel_##name(const void *self);        \
    void hr_kernel_##name(const void *self)                \
    {                                                      \
        const type copy = *(const type *)self;             \
        name##_body(&copy);                                \
    }
#else
#include <hetreco/module.h>
#define HR_ENTRY_(name, type)                                                      \
    __attribute__((unused)) static inline void name(hr_batch *batch, size_t items, \
                                                    const type *self)              \
    {                                                                              \
        hr_launch(batch, #name, items, self, sizeof *self);                        \
    }
#endif

HR_FUNCTION void hr_stay_scalar_(void)
{
    __asm__("");
}

HR_FUNCTION void hr_prefetch(const void *address)
{
    __builtin_prefetch(address);
}

HR_FUNCTION uint32_t hr_thread(void)
{
    return 0;
}

HR_FUNCTION uint32_t hr_block(void)
{
    return 0;
}

HR_FUNCTION uint32_t hr_blocks(void)
{
    return 1;
}

HR_FUNCTION void hr_barrier(void)
{
}

HR_FUNCTION uint32_t hr_lanes_(void)
{
    return 1;
}

HR_FUNCTION uint32_t hr_shuffle_(uint32_t value, uint32_t lane)
{
    (void)lane;
    return value;
}

HR_FUNCTION uint32_t hr_atomic_load(const uint32_t *word)
{
    return *word;
}

HR_FUNCTION uint32_t hr_atomic_add(uint32_t *word, uint32_t value)
{
    const uint32_t old = *word;
    *word = old + value;
    return old;
}

HR_FUNCTION uint64_t hr_atomic_add64(uint64_t *word, uint64_t value)
{
    const uint64_t old = *word;
    *word = old + value;
    return old;
}

HR_FUNCTION uint32_t hr_atomic_min(uint32_t *word, uint32_t value)
{
    const uint32_t old = *word;
    *word = value < old ? value : old;
    return old;
}

HR_FUNCTION uint32_t hr_atomic_max(uint32_t *word, uint32_t value)
{
    const uint32_t old = *word;
    *word = value > old ? value : old;
    return old;
}

HR_FUNCTION uint32_t hr_atomic_or(uint32_t *word, uint32_t value)
{
    const uint32_t old = *word;
    *word = old | value;
    return old;
}

HR_FUNCTION uint32_t hr_atomic_swap(uint32_t *word, uint32_t value)
{
    const uint32_t old = *word;
    *word = value;
    return old;
}

HR_FUNCTION uint32_t hr_atomic_cas(uint32_t *word, uint32_t expected, uint32_t value)
{
    const uint32_t old = *word;
    if (old == expected)
        *word = value;
    return old;
}

#endif
