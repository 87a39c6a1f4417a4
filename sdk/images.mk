# Kernel images: FOLDER/NAME/IMAGE, for each target, from the file that `kernels_of_NAME` names.
# hetreco's own build includes this, and so does plugin.mk. Automake reads it too, hence no `ifeq`.

# No fused multiply-add and no approximate division: the same bits everywhere.
EXACT_ARITHMETIC = -fno-fast-math -ffp-contract=off -fno-math-errno
CUDA_EXACT_ARITHMETIC = --fmad=false --prec-div=true --prec-sqrt=true --ftz=false

if_cc_takes = $(shell $(CC) -Werror $(1) -E -x c /dev/null >/dev/null 2>&1 && echo $(2))

CPU_IMAGES := cpu-generic.so $(call if_cc_takes,-march=x86-64-v3,cpu-avx2.so) \
    $(call if_cc_takes,-march=x86-64-v4,cpu-avx512.so)
IMAGE_FILES = $(CPU_IMAGES) $(and $(CUDA_ARCHITECTURES),$(NVCC),cuda.fatbin) \
    $(and $(HIP_ARCHITECTURES),$(HIP_CLANG),hip.bundle)

# These passes of gcc turn selects into branches, which leaves a loop scalar.
WITHOUT_GCC_PASSES = -fno-thread-jumps -fno-split-paths -fno-tree-sink -fno-tree-pre
KEEP_SELECTS := $(call if_cc_takes,$(WITHOUT_GCC_PASSES),$(WITHOUT_GCC_PASSES))

# Without these, gcc for x86 leaves each long chain of operations in one piece, and the processor
# cannot see far enough ahead to overlap them.
SCHEDULING = -fschedule-insns -fsched-pressure
INTERLEAVE := $(call if_cc_takes,$(SCHEDULING),$(SCHEDULING))

IMAGE_FLAGS = -DHR_IMAGE $(IMAGE_CPPFLAGS) -MD -MP -MT $@ -MF $@.d -o $@ $<

# Ours follow CFLAGS, whose -O2 would leave the loops scalar.
IMAGE_OPTIMISATION = -O3
CPU_IMAGE = $(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) $(AM_CFLAGS) $(CFLAGS) $(EXACT_ARITHMETIC) \
    $(IMAGE_OPTIMISATION) -fno-trapping-math $(KEEP_SELECTS) $(INTERLEAVE) -shared \
    $(NO_UNDEFINED) $(LDFLAGS) $(IMAGE_FLAGS)

CUDA_COMPILE = $(NVCC) -x cu $(NVCCFLAGS) $(CUDA_EXACT_ARITHMETIC)
# One pass of the front end, for the oldest, serves all. Its PTX serves GPUs yet to come.
CUDA_PTX_ARCHITECTURE = $(shell echo $(CUDA_ARCHITECTURES) | tr , '\n' | sort -V | \
    sed -n '1s/sm_/compute_/p')

# Later compilers default to a code object that earlier runtimes cannot load.
HIP_COMPILE = $(HIP_CLANG) -x hip --offload-device-only -nogpulib -nogpuinc \
    -mcode-object-version=5 -O3 -Wall -Wextra $(HIPFLAGS) $(EXACT_ARITHMETIC)
# Clang 23 ignores -MF for device code, and an image would then not follow its headers.
HIP_IMAGE_FLAGS = -DHR_IMAGE $(IMAGE_CPPFLAGS) -o $@ $< \
    $(addprefix -Xclang ,-dependency-file $@.d -MT $@ -MP -sys-header-deps)

.SECONDEXPANSION:
KERNEL_SOURCE = $$(kernels_of_$$(*F)) $(RULE_FILES)

# Without a fused multiply-add in hardware, hr_fma is a call to libm. The other images go without
# that library, so a kernel that calls it does not link.
%/cpu-generic.so: $(KERNEL_SOURCE)
	$(CPU_IMAGE) -lm

%/cpu-avx2.so: $(KERNEL_SOURCE)
	$(CPU_IMAGE) -march=x86-64-v3 -mpclmul

# Whatever width is preferred, gcc would copy and clear memory in 512 bits, which can slow the core.
NARROW_COPIES = -mmove-max=256 -mstore-max=256

%/cpu-avx512.so: $(KERNEL_SOURCE)
	$(CPU_IMAGE) -march=x86-64-v4 -mpclmul $(call if_cc_takes,$(NARROW_COPIES),$(NARROW_COPIES)) \
	    -mprefer-vector-width=512

%/cuda.fatbin: $(KERNEL_SOURCE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CUDA_COMPILE) -fatbin -Xfatbin -compress-all \
	    $(IMAGE_FLAGS) -gencode \
	    'arch=$(CUDA_PTX_ARCHITECTURE),code=[$(CUDA_PTX_ARCHITECTURE),$(CUDA_ARCHITECTURES)]'

%/hip.bundle: $(KERNEL_SOURCE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(HIP_COMPILE) --offload-arch=$(HIP_ARCHITECTURES) \
	    $(HIP_IMAGE_FLAGS)
