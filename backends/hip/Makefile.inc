if WITH_HIP
pluginexec_PROGRAMS += lib/hetreco/backend-hip.so
endif
lib_hetreco_backend_hip_so_CPPFLAGS = $(GPU_CPPFLAGS) -I$(srcdir)/backends/hip $(HIP_CPPFLAGS)
lib_hetreco_backend_hip_so_LDADD = $(LDADD) -ldl -lm
lib_hetreco_backend_hip_so_SOURCES = $(gpu_sources) backends/hip/vendor.c backends/hip/vendor.h
