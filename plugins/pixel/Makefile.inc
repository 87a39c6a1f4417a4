pluginexec_PROGRAMS += lib/hetreco/pixel.so
lib_hetreco_pixel_so_SOURCES = \
    plugins/pixel/beam_spot.c \
    plugins/pixel/cabling.c \
    plugins/pixel/calibrate.c \
    plugins/pixel/calibrate.kernel.h \
    plugins/pixel/charge_cut.c \
    plugins/pixel/charge_cut.kernel.h \
    plugins/pixel/charge_cut_cpu.kernel.h \
    plugins/pixel/check_counts.c \
    plugins/pixel/cluster.c \
    plugins/pixel/cluster.kernel.h \
    plugins/pixel/cluster_grid.kernel.h \
    plugins/pixel/cluster_runs.kernel.h \
    plugins/pixel/cluster_sweep.kernel.h \
    plugins/pixel/data_folder.c \
    plugins/pixel/dump.h \
    plugins/pixel/gains.c \
    plugins/pixel/generated_conditions.c \
    plugins/pixel/generator.c \
    plugins/pixel/geometry.c \
    plugins/pixel/modules.h \
    plugins/pixel/particles.c \
    plugins/pixel/particles.h \
    plugins/pixel/plugin.c \
    plugins/pixel/position.h \
    plugins/pixel/raw_file.c \
    plugins/pixel/raw_format.h \
    plugins/pixel/readers.h \
    plugins/pixel/rec_hits.c \
    plugins/pixel/rec_hits.kernel.h \
    plugins/pixel/rec_hits_cpu.kernel.h \
    plugins/pixel/topology.h \
    plugins/pixel/unpack.c \
    plugins/pixel/unpack.kernel.h
plugininclude_HEADERS += plugins/pixel/pixel.h

KERNEL_FOLDERS += pixel
kernels_of_pixel = plugins/pixel/kernels.c
EXTRA_DIST += $(kernels_of_pixel)

PLUGIN_JOBS += pixel/clusters.ini pixel/hits.ini pixel/selftest/hits.ini
