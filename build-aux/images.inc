# Kernel images: each plugin's kernels.c, compiled once for each target into lib/hetreco/NAME/.

# No fused multiply-add and no approximate division: the same bits everywhere.
EXACT_ARITHMETIC = -ffp-contract=off -fno-math-errno

IMAGE_FLAGS = -DHR_IMAGE -I$(srcdir)/core/include -MD -MP -MT $@ -MF $@.d -o $@ $<

# These follow CFLAGS, whose -O2 would leave the loops scalar.
CPU_IMAGE = $(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) $(AM_CFLAGS) $(CFLAGS) $(EXACT_ARITHMETIC) -O3 \
    -fno-trapping-math $(KEEP_SELECTS) -shared $(NO_UNDEFINED) $(LDFLAGS) $(IMAGE_FLAGS)

# These passes of gcc turn selects into branches, which leaves a loop scalar.
if HAVE_GCC_PASSES
KEEP_SELECTS = -fno-thread-jumps -fno-split-paths -fno-tree-sink -fno-tree-pre
endif

CPU_LEVELS = generic
if HAVE_AVX2
CPU_LEVELS += avx2
endif
if HAVE_AVX512
CPU_LEVELS += avx512
endif

IMAGE_FILES = $(CPU_LEVELS:%=cpu-%.so)
if WITH_CUDA
IMAGE_FILES += cuda.fatbin
endif
if WITH_HIP
IMAGE_FILES += hip.bundle
endif

if WERROR
NVCC_WARNINGS = --Werror all-warnings
HIP_WARNINGS = -Werror
endif

CUDA_COMPILE = $(NVCC) -x cu $(NVCC_WARNINGS) --fmad=false --prec-div=true --prec-sqrt=true \
    --ftz=false
# Later compilers default to a code object that earlier runtimes cannot load.
HIP_COMPILE = $(HIP_CLANG) -x hip --offload-device-only -nogpulib -nogpuinc \
    -mcode-object-version=5 -O3 -Wall -Wextra $(HIP_WARNINGS) $(EXACT_ARITHMETIC)

.SECONDEXPANSION:
KERNEL_SOURCE = $$(kernels_of_$$(*F))

# Without a fused multiply-add in hardware, hr_fma is a call to libm.
%/cpu-generic.so: $(KERNEL_SOURCE) Makefile
	$(CPU_IMAGE) -lm

%/cpu-avx2.so: $(KERNEL_SOURCE) Makefile
	$(CPU_IMAGE) -march=x86-64-v3

%/cpu-avx512.so: $(KERNEL_SOURCE) Makefile
	$(CPU_IMAGE) -march=x86-64-v4 -mprefer-vector-width=$(or $(vector_bits_of_$(*F)),512)

%/cuda.fatbin: $(KERNEL_SOURCE) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CUDA_COMPILE) -fatbin $(IMAGE_FLAGS) -gencode \
	    'arch=$(CUDA_PTX_ARCHITECTURE),code=[$(CUDA_PTX_ARCHITECTURE),$(CUDA_ARCHITECTURES)]'

%/hip.bundle: $(KERNEL_SOURCE) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(HIP_COMPILE) --offload-arch=$(HIP_ARCHITECTURES) $(IMAGE_FLAGS)

IMAGES = $(foreach name,$(KERNEL_FOLDERS),$(IMAGE_FILES:%=$(name)/%))
CLEANFILES += $(IMAGES:%=lib/hetreco/%.d)
-include $(IMAGES:%=lib/hetreco/%.d)
