/* A crystal's DetId, and its hashed index: ring by ring, from the negative end of the barrel. */
#ifndef PLUGINS_ECAL_CRYSTAL_H
#define PLUGINS_ECAL_CRYSTAL_H

#include "ecal.h"

#include <hetreco/kernel.h>

enum {
    BARREL_ID = 0x32000000,
    POSITIVE_SIDE = 1 << 16,
    ETA_SHIFT = 9,
    SIDE_RINGS = ECAL_RINGS / 2
};

HR_FUNCTION uint32_t crystal_id(uint32_t index)
{
    const uint32_t ring = index / ECAL_CRYSTALS_PER_RING, phi = index % ECAL_CRYSTALS_PER_RING + 1;
    const bool is_positive = ring >= SIDE_RINGS;
    const uint32_t eta = is_positive ? ring - SIDE_RINGS + 1 : SIDE_RINGS - ring;
    return BARREL_ID | (is_positive ? POSITIVE_SIDE : 0) | eta << ETA_SHIFT | phi;
}

/* ECAL_CRYSTALS if the barrel has no such crystal. */
HR_FUNCTION uint32_t crystal_index(uint32_t id)
{
    const uint32_t phi = id % (1 << ETA_SHIFT), eta = id % POSITIVE_SIDE >> ETA_SHIFT;
    const uint32_t ring = id & POSITIVE_SIDE ? SIDE_RINGS - 1 + eta : SIDE_RINGS - eta;
    const bool exists = (id - BARREL_ID < 2 * POSITIVE_SIDE) & (eta - 1 < SIDE_RINGS) &
                        (phi - 1 < ECAL_CRYSTALS_PER_RING);
    return exists ? ring * ECAL_CRYSTALS_PER_RING + phi - 1 : (uint32_t)ECAL_CRYSTALS;
}

#endif
