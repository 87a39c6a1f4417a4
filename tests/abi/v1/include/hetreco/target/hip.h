/* The kernel language for AMD GPUs, on clang's builtins alone, so that no ROCm file is needed. */
#ifndef HETRECO_TARGET_HIP_H
#define HETRECO_TARGET_HIP_H

#define HR_ON_CPU 0
#define HR_BLOCK_THREADS HR_GPU_BLOCK_THREADS
#define HR_TILE 1
#define HR_FUNCTION static inline __attribute__((device, always_inline, unused))
#define HR_SHARED __attribute__((shared))
#define HR_CONSTANT static const __attribute__((constant, unused))
#define HR_UNROLL_ _Pragma("unroll")
#define HR_WHOLE_ _Pragma("unroll")
#define HR_INDEPENDENT_

/* A driver tells the size of a variable, but not that of a kernel's argument. */
#define HR_ENTRY_(name, type)                                                                    \
    __attribute__((device)) char hr_sizeof_##name[sizeof(type)];                                 \
    extern "C"                                                                                   \
        __attribute__((global, amdgpu_flat_work_group_size(                                      \
                                   1, HR_BLOCK_THREADS))) void hr_kernel_##name(const type self) \
    {                                                                                            \
        name##_body(&self);                                                                      \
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
    return __builtin_amdgcn_workitem_id_x();
}

HR_FUNCTION uint32_t hr_block(void)
{
    return __builtin_amdgcn_workgroup_id_x();
}

HR_FUNCTION uint32_t hr_blocks(void)
{
    return __builtin_amdgcn_grid_size_x() / HR_BLOCK_THREADS;
}

HR_FUNCTION void hr_barrier(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

HR_FUNCTION uint32_t hr_lanes_(void)
{
    return __builtin_amdgcn_wavefrontsize();
}

HR_FUNCTION uint32_t hr_shuffle_(uint32_t value, uint32_t lane)
{
    return (uint32_t)__builtin_amdgcn_ds_bpermute((int)(lane << 2), (int)value);
}

HR_FUNCTION uint32_t hr_atomic_load(const uint32_t *word)
{
    return __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

HR_FUNCTION uint32_t hr_atomic_add(uint32_t *word, uint32_t value)
{
    return __hip_atomic_fetch_add(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

HR_FUNCTION uint64_t hr_atomic_add64(uint64_t *word, uint64_t value)
{
    return __hip_atomic_fetch_add(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

HR_FUNCTION uint32_t hr_atomic_min(uint32_t *word, uint32_t value)
{
    return __hip_atomic_fetch_min(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

HR_FUNCTION uint32_t hr_atomic_max(uint32_t *word, uint32_t value)
{
    return __hip_atomic_fetch_max(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

HR_FUNCTION uint32_t hr_atomic_or(uint32_t *word, uint32_t value)
{
    return __hip_atomic_fetch_or(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

HR_FUNCTION uint32_t hr_atomic_swap(uint32_t *word, uint32_t value)
{
    return __hip_atomic_exchange(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

HR_FUNCTION uint32_t hr_atomic_cas(uint32_t *word, uint32_t expected, uint32_t value)
{
    __hip_atomic_compare_exchange_strong(word, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                         __HIP_MEMORY_SCOPE_AGENT);
    return expected;
}

#endif
