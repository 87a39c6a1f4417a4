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

CUDA_ARCHITECTURES = compute_75,sm_75,sm_80,sm_86,sm_89,sm_90,sm_100,sm_120
HIP_ARCHITECTURES = gfx908,gfx90a,gfx942,gfx1030,gfx1100,gfx1201
if WERROR
NVCC_WARNINGS = --Werror all-warnings
HIP_WARNINGS = -Werror
endif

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
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(NVCC) -x cu -fatbin $(NVCC_WARNINGS) --fmad=false \
	    --prec-div=true --prec-sqrt=true --ftz=false \
	    -gencode 'arch=compute_75,code=[$(CUDA_ARCHITECTURES)]' $(IMAGE_FLAGS)

%/hip.bundle: $(KERNEL_SOURCE) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(HIP_CLANG) -x hip --offload-device-only -nogpulib -nogpuinc \
	    -O3 -Wall -Wextra $(HIP_WARNINGS) $(EXACT_ARITHMETIC) \
	    --offload-arch=$(HIP_ARCHITECTURES) $(IMAGE_FLAGS)

CPU_IMAGES = $(foreach name,$(KERNEL_FOLDERS),$(CPU_LEVELS:%=$(name)/cpu-%.so))
GPU_IMAGES = $(foreach name,$(KERNEL_FOLDERS),$(name)/cuda.fatbin $(name)/hip.bundle)
BUILT_IMAGES = $(addprefix lib/hetreco/,$(CPU_IMAGES) $(GPU_IMAGES))
CLEANFILES += $(BUILT_IMAGES) $(BUILT_IMAGES:=.d)
-include $(BUILT_IMAGES:=.d)

all-local: $(addprefix lib/hetreco/,$(CPU_IMAGES))

.PHONY: gpu-images
gpu-images: $(addprefix lib/hetreco/,$(GPU_IMAGES))

install-exec-local: all-local
	for image in $(CPU_IMAGES); do \
	    $(MKDIR_P) "$(DESTDIR)$(pkglibdir)/$${image%/*}" && \
	    $(INSTALL_PROGRAM) lib/hetreco/$$image "$(DESTDIR)$(pkglibdir)/$$image" || exit; \
	done
	$(MKDIR_P) "$(DESTDIR)$(libdir)"
	ln -sf $(notdir $(LIBHETRECO)) "$(DESTDIR)$(libdir)/libhetreco.so"

uninstall-local:
	for image in $(CPU_IMAGES); do rm -f "$(DESTDIR)$(pkglibdir)/$$image"; done
	rm -f "$(DESTDIR)$(libdir)/libhetreco.so"
