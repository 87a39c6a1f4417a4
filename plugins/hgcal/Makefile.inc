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
    plugins/hgcal/energy_loss.c \
    plugins/hgcal/hits.c \
    plugins/hgcal/hits.kernel.h \
    plugins/hgcal/json_conditions.c \
    plugins/hgcal/json_conditions.h \
    plugins/hgcal/lattice.h \
    plugins/hgcal/layout.c \
    plugins/hgcal/map_file.c \
    plugins/hgcal/map_file.h \
    plugins/hgcal/modules.h \
    plugins/hgcal/pedestals.c \
    plugins/hgcal/place.kernel.h \
    plugins/hgcal/place_hits.c \
    plugins/hgcal/place_rechits.c \
    plugins/hgcal/planes.c \
    plugins/hgcal/plugin.c \
    plugins/hgcal/raw/crc.kernel.h \
    plugins/hgcal/raw/format.h \
    plugins/hgcal/raw/framing.kernel.h \
    plugins/hgcal/raw/link.c \
    plugins/hgcal/raw/link.h \
    plugins/hgcal/raw/matching.c \
    plugins/hgcal/raw/matching.h \
    plugins/hgcal/raw/packets.kernel.h \
    plugins/hgcal/raw/payload.kernel.h \
    plugins/hgcal/raw/payload_cpu.kernel.h \
    plugins/hgcal/raw/raw_file.c \
    plugins/hgcal/raw/readout.c \
    plugins/hgcal/raw/run_files.c \
    plugins/hgcal/raw/run_files.h \
    plugins/hgcal/raw/unpack.c \
    plugins/hgcal/raw/unpack.h \
    plugins/hgcal/rechits.c \
    plugins/hgcal/rechits.kernel.h \
    plugins/hgcal/signal.kernel.h \
    plugins/hgcal/simulation_constants.h \
    plugins/hgcal/synthetic/generated_conditions.c \
    plugins/hgcal/synthetic/generator.c \
    plugins/hgcal/synthetic/packet.c \
    plugins/hgcal/synthetic/packet.h \
    plugins/hgcal/synthetic/raw_generator.c \
    plugins/hgcal/synthetic/showers.c \
    plugins/hgcal/synthetic/showers.h \
    plugins/hgcal/synthetic/uncalib_generator.c \
    plugins/hgcal/typecode.h
include plugins/hgcal/clustering/Makefile.inc
plugininclude_HEADERS += plugins/hgcal/hgcal.h

KERNEL_FOLDERS += hgcal
kernels_of_hgcal = plugins/hgcal/kernels.c
EXTRA_DIST += $(kernels_of_hgcal)

PLUGIN_JOBS += \
    hgcal/clusters.ini \
    hgcal/digis.ini \
    hgcal/endcap.ini \
    hgcal/pedestals.ini \
    hgcal/selftest/calibrate.ini \
    hgcal/selftest/detector.ini \
    hgcal/selftest/simulation.ini \
    hgcal/simulation.ini \
    hgcal/testbeam.ini
