pluginexec_PROGRAMS += lib/hetreco/hgcal.so
lib_hetreco_hgcal_so_CPPFLAGS = $(AM_CPPFLAGS) $(JSON_CFLAGS:-I%=-isystem %)
lib_hetreco_hgcal_so_LDADD = $(LDADD) $(JSON_LIBS) -lm
lib_hetreco_hgcal_so_SOURCES = \
    plugins/common/json_file.c \
    plugins/common/json_file.h \
    plugins/common/text_file.h \
    plugins/common/text_output.h \
    plugins/hgcal/conditions/calibration.c \
    plugins/hgcal/conditions/calibration_writer.c \
    plugins/hgcal/conditions/calibration_writer.h \
    plugins/hgcal/conditions/energy_loss.c \
    plugins/hgcal/conditions/json_conditions.c \
    plugins/hgcal/conditions/json_conditions.h \
    plugins/hgcal/conditions/layout.c \
    plugins/hgcal/conditions/map_file.c \
    plugins/hgcal/conditions/map_file.h \
    plugins/hgcal/conditions/planes.c \
    plugins/hgcal/conditions/table_sizes.h \
    plugins/hgcal/conditions/typecode.h \
    plugins/hgcal/hits/calibrate.c \
    plugins/hgcal/hits/calibrate.kernel.h \
    plugins/hgcal/hits/hits.c \
    plugins/hgcal/hits/hits.kernel.h \
    plugins/hgcal/hits/lattice.h \
    plugins/hgcal/hits/place.kernel.h \
    plugins/hgcal/hits/place_hits.c \
    plugins/hgcal/hits/place_hits.kernel.h \
    plugins/hgcal/hits/place_rechits.c \
    plugins/hgcal/hits/place_rechits.kernel.h \
    plugins/hgcal/hits/rechits.c \
    plugins/hgcal/hits/rechits.kernel.h \
    plugins/hgcal/hits/rechits_cpu.kernel.h \
    plugins/hgcal/hits/signal.kernel.h \
    plugins/hgcal/hits/simulation_constants.h \
    plugins/hgcal/hits/time_error.h \
    plugins/hgcal/modules.h \
    plugins/hgcal/pedestals.c \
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
    plugins/hgcal/raw/readout.h \
    plugins/hgcal/raw/run_files.c \
    plugins/hgcal/raw/run_files.h \
    plugins/hgcal/raw/unpack.c \
    plugins/hgcal/raw/unpack.h \
    plugins/hgcal/synthetic/generated_conditions.c \
    plugins/hgcal/synthetic/generator.c \
    plugins/hgcal/synthetic/packet.c \
    plugins/hgcal/synthetic/packet.h \
    plugins/hgcal/synthetic/raw_generator.c \
    plugins/hgcal/synthetic/showers.c \
    plugins/hgcal/synthetic/showers.h \
    plugins/hgcal/synthetic/uncalib_generator.c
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
