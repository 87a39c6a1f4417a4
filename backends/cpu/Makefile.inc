pluginexec_PROGRAMS += lib/hetreco/backend-cpu.so
lib_hetreco_backend_cpu_so_CPPFLAGS = $(INTERNAL_CPPFLAGS)
lib_hetreco_backend_cpu_so_LDADD = $(LDADD) -ldl -lm
lib_hetreco_backend_cpu_so_SOURCES = \
    backends/cpu/cpu.c \
    backends/cpu/processor.c \
    backends/cpu/processor.h \
    core/plugin/library.c
