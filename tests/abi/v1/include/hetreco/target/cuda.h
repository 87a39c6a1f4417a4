/* The kernel language under nvcc. */
#ifndef HETRECO_TARGET_CUDA_H
#define HETRECO_TARGET_CUDA_H

#define HR_ON_CPU 0
#define HR_BLOCK_THREADS HR_GPU_BLOCK_THREADS
#define HR_TILE 1
#define HR_FUNCTION static __device__ __forceinline__ __attribute__((unused))
#define HR_SHARED __shared__
#define HR_CONSTANT static const __constant__ __attribute__((unused))
#define HR_UNROLL_ _Pragma("unroll")
#define HR_WHOLE_ _Pragma("unroll")
#define HR_INDEPENDENT_

/* A driver tells the size of a variable, but not that of a kernel's argument. */
#define HR_ENTRY_(name, type)                                      \
    __device__ char hr_sizeof_##name[sizeof(type)];                \
    extern "C" __global__ void __launch_bounds__(HR_BLOCK_THREADS) \
        hr_kernel_##name(const __grid_constant__ type self)        \
    {                                                              \
        name##_body(&self);                                        \
    }

HR_FUNCTION void hr_stay_scalar_(void)
{
}

HR_FUNCTION void hr_prefetch(const void *address)
{
    (void)address;
}

HR_FUNCTION uint32_t hr_thread(void)
{
    return threadIdx.x;
}

HR_FUNCTION uint32_t hr_block(void)
{
    return blockIdx.x;
}

HR_FUNCTION uint32_t hr_blocks(void)
{
    return gridDim.x;
}

HR_FUNCTION void hr_barrier(void)
{
    __syncthreads();
}

HR_FUNCTION uint32_t hr_lanes_(void)
{
    return 32;
}

HR_FUNCTION uint32_t hr_shuffle_(uint32_t value, uint32_t lane)
{
    return __shfl_sync(0xffffffff, value, (int)lane);
}

HR_FUNCTION uint32_t hr_atomic_load(const uint32_t *word)
{
    return *(const volatile uint32_t *)word;
}

HR_FUNCTION uint32_t hr_atomic_add(uint32_t *word, uint32_t value)
{
    return atomicAdd(word, value);
}

HR_FUNCTION uint64_t hr_atomic_add64(uint64_t *word, uint64_t value)
{
    return atomicAdd((unsigned long long *)word, (unsigned long long)value);
}

HR_FUNCTION uint32_t hr_atomic_min(uint32_t *word, uint32_t value)
{
    return atomicMin(word, value);
}

HR_FUNCTION uint32_t hr_atomic_max(uint32_t *word, uint32_t value)
{
    return atomicMax(word, value);
}

HR_FUNCTION uint32_t hr_atomic_or(uint32_t *word, uint32_t value)
{
    return atomicOr(word, value);
}

HR_FUNCTION uint32_t hr_atomic_swap(uint32_t *word, uint32_t value)
{
    return atomicExch(word, value);
}

HR_FUNCTION uint32_t hr_atomic_cas(uint32_t *word, uint32_t expected, uint32_t value)
{
    return atomicCAS(word, expected, value);
}

#endif
