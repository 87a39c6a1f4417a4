/* The product of the pixel cluster-charge monitor. */
#ifndef HETRECO_PLUGINS_MONITOR_H
#define HETRECO_PLUGINS_MONITOR_H

#include <hetreco/product.h>

/* In the order of pixel.module_clusters, and then of the cluster ids. */
#define MONITOR_CLUSTERS(X)                \
    X(uint16_t, module_id, , "", "")       \
    X(uint32_t, size, , "pixel", "")       \
    X(uint32_t, charge, , "electrons", "") \
    X(uint32_t, cut_off, , "", "1 if a masked column adjoins it, and may hide some of its charge")
HR_PRODUCT(monitor_clusters, "monitor.clusters", MONITOR_CLUSTERS);

#endif
