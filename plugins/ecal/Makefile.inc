pluginexec_PROGRAMS += lib/hetreco/ecal.so
lib_hetreco_ecal_so_SOURCES = \
    plugins/common/x86.kernel.h \
    plugins/ecal/calibration.c \
    plugins/ecal/chi2.kernel.h \
    plugins/ecal/crystal.h \
    plugins/ecal/generated_conditions.c \
    plugins/ecal/generator.c \
    plugins/ecal/lanes.kernel.h \
    plugins/ecal/modules.h \
    plugins/ecal/multifit.c \
    plugins/ecal/multifit.kernel.h \
    plugins/ecal/nnls.kernel.h \
    plugins/ecal/plugin.c \
    plugins/ecal/pulse_model.c \
    plugins/ecal/pulse_model.h \
    plugins/ecal/pulse_tables.h \
    plugins/ecal/rechits.c \
    plugins/ecal/rechits.kernel.h \
    plugins/ecal/synthetic.h \
    plugins/ecal/weights.c \
    plugins/ecal/weights.kernel.h \
    plugins/ecal/weights_cpu.kernel.h
plugininclude_HEADERS += plugins/ecal/ecal.h

KERNEL_FOLDERS += ecal
kernels_of_ecal = plugins/ecal/kernels.c
EXTRA_DIST += $(kernels_of_ecal)

PLUGIN_JOBS += ecal/multifit.ini ecal/rechits.ini
PLUGIN_JOBS += ecal/selftest/weights.ini ecal/selftest/whole_chains.ini
