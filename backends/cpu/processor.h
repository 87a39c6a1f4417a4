/* What this processor is, and which kernel images it can run. */
#ifndef BACKENDS_CPU_PROCESSOR_H
#define BACKENDS_CPU_PROCESSOR_H

#include <stddef.h>

/* Each level can run the images of those before it. */
enum isa { ISA_AUTO, ISA_GENERIC, ISA_AVX2, ISA_AVX512 };
#define ISA_CHOICES "auto, generic, avx2, avx512"

const char *isa_name(enum isa isa);
enum isa processor_best_isa(void);
void processor_name(char *name, size_t size);

#endif
