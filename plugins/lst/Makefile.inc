pluginexec_PROGRAMS += lib/hetreco/lst.so
lib_hetreco_lst_so_SOURCES = \
    plugins/common/directory.h \
    plugins/common/row_checks.h \
    plugins/common/text_output.h \
    plugins/lst/building/circle.kernel.h \
    plugins/lst/building/doublet.h \
    plugins/lst/building/doublet.kernel.h \
    plugins/lst/building/limits.kernel.h \
    plugins/lst/building/mini_doublets.c \
    plugins/lst/building/mini_doublets.kernel.h \
    plugins/lst/building/pointing.kernel.h \
    plugins/lst/building/quintuplet_fit.kernel.h \
    plugins/lst/building/quintuplets.c \
    plugins/lst/building/quintuplets.kernel.h \
    plugins/lst/building/residuals.kernel.h \
    plugins/lst/building/search.c \
    plugins/lst/building/search.h \
    plugins/lst/building/search.kernel.h \
    plugins/lst/building/segments.c \
    plugins/lst/building/segments.kernel.h \
    plugins/lst/building/tile.kernel.h \
    plugins/lst/building/track.kernel.h \
    plugins/lst/building/tracklet.kernel.h \
    plugins/lst/building/triplets.c \
    plugins/lst/building/triplets.kernel.h \
    plugins/lst/building/vector.kernel.h \
    plugins/lst/checks.c \
    plugins/lst/checks.h \
    plugins/lst/cleaning/candidates.c \
    plugins/lst/cleaning/candidates.kernel.h \
    plugins/lst/cleaning/cross_clean.c \
    plugins/lst/cleaning/cross_clean.kernel.h \
    plugins/lst/cleaning/dedup.c \
    plugins/lst/cleaning/dedup.h \
    plugins/lst/cleaning/dedup.kernel.h \
    plugins/lst/cleaning/dedup_cpu.kernel.h \
    plugins/lst/cleaning/dedup_pls.c \
    plugins/lst/cleaning/dedup_pls.kernel.h \
    plugins/lst/cleaning/dedup_seeded.c \
    plugins/lst/cleaning/dedup_seeded.kernel.h \
    plugins/lst/cleaning/dedup_t5.c \
    plugins/lst/cleaning/dedup_t5.kernel.h \
    plugins/lst/cleaning/index.c \
    plugins/lst/cleaning/index.h \
    plugins/lst/cleaning/index.kernel.h \
    plugins/lst/cleaning/sieve.kernel.h \
    plugins/lst/cleaning/sieve_hits.kernel.h \
    plugins/lst/cleaning/sieve_places.kernel.h \
    plugins/lst/conditions/geometry.c \
    plugins/lst/conditions/maps.h \
    plugins/lst/conditions/tracker.c \
    plugins/lst/conditions/tracker.h \
    plugins/lst/efficiency/efficiency.c \
    plugins/lst/efficiency/matching.c \
    plugins/lst/efficiency/matching.h \
    plugins/lst/efficiency/rates.h \
    plugins/lst/efficiency/report.c \
    plugins/lst/magnet.h \
    plugins/lst/modules.h \
    plugins/lst/plugin.c \
    plugins/lst/references.h \
    plugins/lst/references.kernel.h \
    plugins/lst/scalar.kernel.h \
    plugins/lst/seeded/pixel_quintuplets.c \
    plugins/lst/seeded/pixel_quintuplets.kernel.h \
    plugins/lst/seeded/pixel_segments.c \
    plugins/lst/seeded/pixel_segments.kernel.h \
    plugins/lst/seeded/pixel_triplets.c \
    plugins/lst/seeded/pixel_triplets.kernel.h \
    plugins/lst/seeded/seed.kernel.h \
    plugins/lst/seeded/seeded.c \
    plugins/lst/seeded/seeded.h \
    plugins/lst/seeded/seeded.kernel.h \
    plugins/lst/synthetic/generated_conditions.c \
    plugins/lst/synthetic/generated_hits.c \
    plugins/lst/synthetic/generated_links.c \
    plugins/lst/synthetic/generated_links.h \
    plugins/lst/synthetic/generated_seeds.c \
    plugins/lst/synthetic/generator.c \
    plugins/lst/synthetic/sensors.h \
    plugins/lst/synthetic/simulation.h \
    plugins/lst/synthetic/surfaces.c \
    plugins/lst/synthetic/surfaces.h \
    plugins/lst/synthetic/trajectory.h
plugininclude_HEADERS += plugins/lst/lst.h

KERNEL_FOLDERS += lst
kernels_of_lst = plugins/lst/kernels.c
# Their vector loops are long, so narrower copies for the last few rows would only slow the build.
NO_NARROW_LOOPS = --param=vect-epilogues-nomask=0
lib/hetreco/lst/%.so: CFLAGS += $(call if_cc_takes,$(NO_NARROW_LOOPS),$(NO_NARROW_LOOPS))
EXTRA_DIST += $(kernels_of_lst)

PLUGIN_JOBS += lst/efficiency.ini
PLUGIN_JOBS += lst/tracking.ini lst/selftest/tracking.ini
