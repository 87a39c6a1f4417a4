#include "processor.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

const char *isa_name(enum isa isa)
{
    static const char *const names[] = {"auto", "generic", "avx2", "avx512"};
    return names[isa];
}

#ifdef __x86_64__
#include <cpuid.h>

/* The images are for x86-64-v3 and v4, which older compilers cannot test by name; and they
 * multiply without carries, as all such processors can. */
enum isa processor_best_isa(void)
{
    const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                    __builtin_cpu_supports("pclmul");
    const bool v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                    __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl");
    if (!v3)
        return ISA_GENERIC;
    return v4 ? ISA_AVX512 : ISA_AVX2;
}

void processor_name(char *name, size_t size)
{
    unsigned words[13] = {0};
    for (size_t part = 0; part < 3; part++) {
        unsigned *w = &words[4 * part];
        __get_cpuid(0x80000002 + (unsigned)part, &w[0], &w[1], &w[2], &w[3]);
    }
    const char *brand = (const char *)words;
    brand += strspn(brand, " ");
    int length = (int)strlen(brand);
    while (length > 0 && brand[length - 1] == ' ')
        length--;
    snprintf(name, size, "%.*s", length, brand);
}
#else
enum isa processor_best_isa(void)
{
    return ISA_GENERIC;
}

void processor_name(char *name, size_t size)
{
    struct utsname system;
    snprintf(name, size, "%s", uname(&system) == 0 ? system.machine : "unknown processor");
}
#endif
