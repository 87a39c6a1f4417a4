# `make check-gpu-standin`: see docs/gpu-testing.md. None of this is installed.

standin_sources = $(addprefix $(srcdir)/tests/standin/, \
    machine.c memory.c module.c races.c simt.c stream.c standin.h twin.h)
TWIN_FOLDERS = $(KERNEL_FOLDERS) probe

# Not CFLAGS: the sanitizers cannot follow the fibres.
STANDIN_LINK = $(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(AM_CPPFLAGS) $(AM_CFLAGS) -O3 -g -shared \
    -Wl,-z,defs -Wl,-soname,$(@F) -o $@ $(filter %.c,$^) -ldl

tests/standin/cuda/libcuda.so.1: $(srcdir)/tests/standin/cuda.c $(standin_sources)
	$(STANDIN_LINK) $(CUDA_CPPFLAGS)

tests/standin/hip/libamdhip64.so.7: $(srcdir)/tests/standin/hip.c $(standin_sources)
	$(STANDIN_LINK) $(HIP_CPPFLAGS)

TWIN_ROOT = tests/standin/twins
STANDIN_SOURCE = $(srcdir)/tests/standin
STANDIN_BUILD = tests/standin
include tests/standin/twins.mk

standin_twins =
standin_backends =
if WITH_CUDA
standin_backends += cuda
standin_twins += nvcc.ptx ptx.c ptx.so
endif
if WITH_HIP
standin_backends += hip
standin_twins += $(foreach name,gfx942 gfx1100,$(name).amd.ll $(name).host.ll $(name).so)
endif
TWINS = $(foreach name,$(TWIN_FOLDERS),$(standin_twins:%=tests/standin/twins/$(name)/%))

standin_tests = \
    tests/standin/test_backend.py \
    tests/standin/test_failures.py \
    tests/standin/test_images.py \
    tests/standin/test_planted_faults.py
EXTRA_DIST += $(standin_tests) $(standin_sources) $(addprefix tests/standin/, \
    amd_twin.py cuda.c hip.c leaks.supp ptx.h ptx_instructions.py ptx_twin.py)

STANDIN_TESTS = $(kernel_tests) $(sdk_tests) $(standin_tests)
compilers_for_tests = NVCC='$(NVCC)' CUDA_ROOT='$(CUDA_ROOT)' HIP_CLANG='$(HIP_CLANG)' \
    CUDA_ARCHITECTURES='$(CUDA_ARCHITECTURES)'

.PHONY: gpu-standin check-gpu-standin clean-standin
gpu-standin: all $(check_PROGRAMS) $(check_DATA) $(TWINS)

check-gpu-standin: gpu-standin
	@test -n '$(standin_backends)' || { echo 'configure found no GPU toolchain' >&2; exit 1; }
	for backend in $(standin_backends); do \
	    HETRECO_TEST_BACKEND=$$backend $(compilers_for_tests) \
	    LD_LIBRARY_PATH="$(abs_builddir)/tests/standin/$$backend$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}" \
	    $(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(STANDIN_TESTS)' || exit; \
	done

clean-standin:
	rm -rf tests/standin/cuda tests/standin/hip tests/standin/twins
	rm -f $(standin_tests:.py=.log) $(standin_tests:.py=.trs)
