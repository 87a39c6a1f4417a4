pluginexec_PROGRAMS += lib/hetreco/hgcal.so
lib_hetreco_hgcal_so_CPPFLAGS = $(AM_CPPFLAGS) $(JSON_CFLAGS:-I%=-isystem %)
lib_hetreco_hgcal_so_LDADD = $(LDADD) $(JSON_LIBS) -lm
lib_hetreco_hgcal_so_SOURCES = \
    plugins/common/json_file.c \
    plugins/common/json_file.h \
    plugins/common/text_file.h \
    plugins/hgcal/calibrate.c \
    plugins/hgcal/calibrate.kernel.h \
    plugins/hgcal/calibration.c \
    plugins/hgcal/generated_conditions.c \
    plugins/hgcal/generator.c \
    plugins/hgcal/layout.c \
    plugins/hgcal/map_file.c \
    plugins/hgcal/map_file.h \
    plugins/hgcal/modules.h \
    plugins/hgcal/plugin.c \
    plugins/hgcal/rechits.c \
    plugins/hgcal/rechits.kernel.h \
    plugins/hgcal/uncalib_generator.c
include plugins/hgcal/clustering/Makefile.inc
plugininclude_HEADERS += plugins/hgcal/hgcal.h

KERNEL_FOLDERS += hgcal
kernels_of_hgcal = plugins/hgcal/kernels.c
EXTRA_DIST += $(kernels_of_hgcal)

PLUGIN_JOBS += hgcal/selftest/calibrate.ini hgcal/selftest/rechits.ini
