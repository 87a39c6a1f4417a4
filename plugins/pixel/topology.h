/* The detectors that the `topology` key chooses between. */
#ifndef PLUGINS_PIXEL_TOPOLOGY_H
#define PLUGINS_PIXEL_TOPOLOGY_H

#include "pixel.h"

#include <hetreco/kernel.h>

enum topology { TOPOLOGY_PHASE1, TOPOLOGY_HION, TOPOLOGY_PHASE2 };

#define TOPOLOGY_FIELD \
    HR_PARAM(topology, "phase1", .choices = "phase1, hion, phase2", .help = "the detector")
#define UNKNOWN_PIXEL_FIELD                                                            \
    HR_PROBLEM(unknown_pixel, "a digi's module, row or column is not in the topology", \
               .rejects = true)

struct extent {
    uint32_t modules, layer1_modules, rows, columns;
};

/* Phase-2 modules differ in size; these are the most that `packed` and CMSSW allow. */
HR_FUNCTION struct extent extent_of(enum topology topology)
{
    const struct extent phase1 = {PIXEL_MODULES, PIXEL_LAYER1_MODULES, PIXEL_ROWS, PIXEL_COLUMNS};
    const struct extent phase2 = {4000, 216, 2048, 1024};
    return topology == TOPOLOGY_PHASE2 ? phase2 : phase1;
}

HR_FUNCTION bool is_within(const struct extent *extent, const pixel_digis *digis, size_t i)
{
    return (digis->module_id[i] < extent->modules) & (digis->row[i] < extent->rows) &
           (digis->col[i] < extent->columns);
}

#endif
