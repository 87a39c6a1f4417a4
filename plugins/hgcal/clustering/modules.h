#ifndef PLUGINS_HGCAL_CLUSTERING_MODULES_H
#define PLUGINS_HGCAL_CLUSTERING_MODULES_H

#include <hetreco/module.h>

extern const hr_module hgcal_clue_module, hgcal_layer_clusters_module;

#define HGCAL_CLUE_HITS_RULE "each hit must have a det_id of its own"
bool hgcal_check_clue_hits(const void *view, uint32_t begin, uint32_t end);

#define HGCAL_CLUE_POINTS_RULE "indices must be in range, and each cluster must have one seed"
bool hgcal_check_clue_points(const void *view, uint32_t begin, uint32_t end);

#endif
