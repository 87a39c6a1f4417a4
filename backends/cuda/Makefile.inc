if WITH_CUDA
pluginexec_PROGRAMS += lib/hetreco/backend-cuda.so
endif
lib_hetreco_backend_cuda_so_CPPFLAGS = $(GPU_CPPFLAGS) -I$(srcdir)/backends/cuda $(CUDA_CPPFLAGS)
lib_hetreco_backend_cuda_so_LDADD = $(LDADD) -ldl -lm
lib_hetreco_backend_cuda_so_SOURCES = $(gpu_sources) backends/cuda/vendor.c backends/cuda/vendor.h
