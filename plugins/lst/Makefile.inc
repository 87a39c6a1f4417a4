pluginexec_PROGRAMS += lib/hetreco/lst.so
lib_hetreco_lst_so_SOURCES = \
    plugins/lst/candidates.c \
    plugins/lst/candidates.kernel.h \
    plugins/lst/cross_clean.c \
    plugins/lst/cross_clean.kernel.h \
    plugins/lst/dedup.h \
    plugins/lst/dedup.kernel.h \
    plugins/lst/dedup_pls.c \
    plugins/lst/dedup_pls.kernel.h \
    plugins/lst/dedup_seeded.c \
    plugins/lst/dedup_seeded.kernel.h \
    plugins/lst/dedup_t5.c \
    plugins/lst/dedup_t5.kernel.h \
    plugins/lst/doublet.h \
    plugins/lst/doublet.kernel.h \
    plugins/lst/efficiency.c \
    plugins/lst/generated_conditions.c \
    plugins/lst/generated_hits.c \
    plugins/lst/generated_links.c \
    plugins/lst/generated_links.h \
    plugins/lst/generated_seeds.c \
    plugins/lst/generator.c \
    plugins/lst/geometry.c \
    plugins/lst/index.c \
    plugins/lst/index.h \
    plugins/lst/index.kernel.h \
    plugins/lst/limits.kernel.h \
    plugins/lst/matching.c \
    plugins/lst/matching.h \
    plugins/lst/mini_doublets.c \
    plugins/lst/mini_doublets.kernel.h \
    plugins/lst/modules.h \
    plugins/lst/pixel_quintuplets.c \
    plugins/lst/pixel_quintuplets.kernel.h \
    plugins/lst/pixel_segments.c \
    plugins/lst/pixel_segments.kernel.h \
    plugins/lst/pixel_triplets.c \
    plugins/lst/pixel_triplets.kernel.h \
    plugins/lst/plane.kernel.h \
    plugins/lst/plugin.c \
    plugins/lst/pointing.kernel.h \
    plugins/lst/quintuplet_fit.kernel.h \
    plugins/lst/quintuplets.c \
    plugins/lst/quintuplets.kernel.h \
    plugins/lst/rates.h \
    plugins/lst/references.h \
    plugins/lst/references.kernel.h \
    plugins/lst/report.c \
    plugins/lst/residuals.kernel.h \
    plugins/lst/search.c \
    plugins/lst/search.h \
    plugins/lst/search.kernel.h \
    plugins/lst/seed.kernel.h \
    plugins/lst/seeded.c \
    plugins/lst/seeded.h \
    plugins/lst/seeded.kernel.h \
    plugins/lst/segments.c \
    plugins/lst/segments.kernel.h \
    plugins/lst/sensors.h \
    plugins/lst/simulation.h \
    plugins/lst/surfaces.c \
    plugins/lst/surfaces.h \
    plugins/lst/tile.kernel.h \
    plugins/lst/track.kernel.h \
    plugins/lst/tracker.c \
    plugins/lst/tracker.h \
    plugins/lst/tracklet.kernel.h \
    plugins/lst/trajectory.h \
    plugins/lst/triplets.c \
    plugins/lst/triplets.kernel.h
plugininclude_HEADERS += plugins/lst/lst.h

KERNEL_FOLDERS += lst
kernels_of_lst = plugins/lst/kernels.c
# Half of the time goes to scalar kernels, and 512-bit instructions slow the whole core down.
vector_bits_of_lst = 256
# Their vector loops are long, so narrower copies for the last few rows would only slow the build.
NO_NARROW_LOOPS = --param=vect-epilogues-nomask=0
lib/hetreco/lst/%.so: CFLAGS += $(call if_cc_takes,$(NO_NARROW_LOOPS),$(NO_NARROW_LOOPS))
EXTRA_DIST += $(kernels_of_lst)

PLUGIN_JOBS += lst/efficiency.ini
PLUGIN_JOBS += lst/tracking.ini lst/selftest/tracking.ini
