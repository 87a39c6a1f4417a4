pluginexec_PROGRAMS += lib/hetreco/pixel.so
lib_hetreco_pixel_so_SOURCES = \
    plugins/common/directory.h \
    plugins/common/row_checks.h \
    plugins/common/x86.kernel.h \
    plugins/pixel/check_counts.c \
    plugins/pixel/clustering/calibrate.c \
    plugins/pixel/clustering/calibrate.kernel.h \
    plugins/pixel/clustering/charge_cut.c \
    plugins/pixel/clustering/charge_cut.kernel.h \
    plugins/pixel/clustering/charge_cut_cpu.kernel.h \
    plugins/pixel/clustering/cluster.c \
    plugins/pixel/clustering/cluster.kernel.h \
    plugins/pixel/clustering/cluster_grid.kernel.h \
    plugins/pixel/clustering/cluster_runs.kernel.h \
    plugins/pixel/clustering/cluster_sweep.kernel.h \
    plugins/pixel/conditions/beam_spot.c \
    plugins/pixel/conditions/cabling.c \
    plugins/pixel/conditions/cabling.h \
    plugins/pixel/conditions/data_directory.c \
    plugins/pixel/conditions/detector.h \
    plugins/pixel/conditions/dump.h \
    plugins/pixel/conditions/gains.c \
    plugins/pixel/conditions/gains.h \
    plugins/pixel/conditions/geometry.c \
    plugins/pixel/conditions/readers.h \
    plugins/pixel/hits/position.h \
    plugins/pixel/hits/rec_hits.c \
    plugins/pixel/hits/rec_hits.kernel.h \
    plugins/pixel/hits/rec_hits_cpu.kernel.h \
    plugins/pixel/modules.h \
    plugins/pixel/plugin.c \
    plugins/pixel/raw/raw_file.c \
    plugins/pixel/raw/unpack.c \
    plugins/pixel/raw/unpack.kernel.h \
    plugins/pixel/raw_format.h \
    plugins/pixel/synthetic/generated_conditions.c \
    plugins/pixel/synthetic/generator.c \
    plugins/pixel/synthetic/particles.c \
    plugins/pixel/synthetic/particles.h \
    plugins/pixel/topology.h
plugininclude_HEADERS += plugins/pixel/pixel.h

KERNEL_FOLDERS += pixel
kernels_of_pixel = plugins/pixel/kernels.c
EXTRA_DIST += $(kernels_of_pixel)

PLUGIN_JOBS += pixel/clusters.ini pixel/hits.ini pixel/selftest/hits.ini
