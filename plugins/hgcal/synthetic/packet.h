/* Packs one module's digis, as its ECON-D would. */
#ifndef PLUGINS_HGCAL_SYNTHETIC_PACKET_H
#define PLUGINS_HGCAL_SYNTHETIC_PACKET_H

#include "../raw/format.h"

enum { MAX_PACKET_WORDS = 1 + (MAX_PAYLOAD_LENGTH + 1) / 2 };

struct packing {
    const hgcal_digis_out *digis; /* of one event */
    const hgcal_calibration *constants;
    const hgcal_crc_table *crc;
    float threshold; /* of zero suppression, in units of the noise; 0 passes all through */
};

/* Fills zeroed words, and returns their number. `header` has the marker and the counters. */
uint32_t packet_fill(const struct packing *packing, hr_span channels, uint64_t header,
                     uint64_t *words);

#endif
