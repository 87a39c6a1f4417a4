gpu_sources = \
    backends/gpu/backend.c \
    backends/gpu/driver.c \
    backends/gpu/gpu.h \
    backends/gpu/image.c \
    backends/gpu/memory.c \
    backends/gpu/queue.c \
    core/base/file.c \
    core/plugin/library.c
GPU_CPPFLAGS = $(INTERNAL_CPPFLAGS) -I$(srcdir)/backends
