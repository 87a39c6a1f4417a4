pluginexec_PROGRAMS += lib/hetreco/lst.so
lib_hetreco_lst_so_SOURCES = \
    plugins/lst/dedup.c \
    plugins/lst/dedup.h \
    plugins/lst/dedup.kernel.h \
    plugins/lst/dedup_pls.c \
    plugins/lst/dedup_pls.kernel.h \
    plugins/lst/dedup_seeded.c \
    plugins/lst/dedup_seeded.kernel.h \
    plugins/lst/dedup_t5.c \
    plugins/lst/dedup_t5.kernel.h \
    plugins/lst/generator.c \
    plugins/lst/geometry.c \
    plugins/lst/index.kernel.h \
    plugins/lst/modules.h \
    plugins/lst/plugin.c \
    plugins/lst/tracker.c \
    plugins/lst/tracker.h
plugininclude_HEADERS += plugins/lst/lst.h

KERNEL_FOLDERS += lst
kernels_of_lst = plugins/lst/kernels.c
# These kernels are nearly all scalar, and a few 512-bit instructions slow the whole core down.
vector_bits_of_lst = 256
EXTRA_DIST += $(kernels_of_lst)

PLUGIN_JOBS += lst/selftest/dedup.ini
