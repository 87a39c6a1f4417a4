pluginexec_PROGRAMS += lib/hetreco/ecal.so
lib_hetreco_ecal_so_SOURCES = \
    plugins/ecal/generator.c \
    plugins/ecal/modules.h \
    plugins/ecal/plugin.c \
    plugins/ecal/weights.c \
    plugins/ecal/weights.kernel.h
plugininclude_HEADERS += plugins/ecal/ecal.h

KERNEL_FOLDERS += ecal
kernels_of_ecal = plugins/ecal/kernels.c
EXTRA_DIST += $(kernels_of_ecal)

PLUGIN_JOBS += ecal/selftest/weights.ini
