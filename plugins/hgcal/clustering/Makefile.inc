lib_hetreco_hgcal_so_SOURCES += \
    plugins/hgcal/clustering/checks.c \
    plugins/hgcal/clustering/clue.c \
    plugins/hgcal/clustering/clue.kernel.h \
    plugins/hgcal/clustering/clue_cpu.kernel.h \
    plugins/hgcal/clustering/clue_lanes.kernel.h \
    plugins/hgcal/clustering/clue_rules.kernel.h \
    plugins/hgcal/clustering/cluster_time.kernel.h \
    plugins/hgcal/clustering/heapsort.kernel.h \
    plugins/hgcal/clustering/kernels.h \
    plugins/hgcal/clustering/layer_clusters.c \
    plugins/hgcal/clustering/layer_clusters.kernel.h \
    plugins/hgcal/clustering/modules.h
