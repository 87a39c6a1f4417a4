/* What the kernels of hgcal.unpack share.
 *
 * Only a walk through a fragment finds its packets, but that takes one word of each. All packets
 * are then decoded side by side. One whose length proves wrong ends its FED, so the last step
 * takes back whatever came after it. */
#ifndef PLUGINS_HGCAL_RAW_UNPACK_H
#define PLUGINS_HGCAL_RAW_UNPACK_H

#include "format.h"

#define NO_ECOND UINT32_MAX

enum packet_state {
    PACKET_NOT_REACHED,
    PACKET_NOT_SENT,
    PACKET_MISSING, /* the trailer stands in its place */
    PACKET_WRONG_MARKER,
    PACKET_CUT_OFF,
    PACKET_TOO_LONG, /* from here on, it lies within the fragment */
    PACKET_UNTRUSTED,
    PACKET_WRONG_LENGTH,
    PACKET_GOOD,
};

/* For each event and ECON-D. Words count from the start of the fragment. */
struct packet {
    uint32_t word, block_word;
    uint8_t state, slot_status;
    bool has_wrong_crc, is_misplaced;
};

/* For each event and FED. */
struct fragment {
    uint32_t first_word, words;
    uint32_t flags;
    uint32_t exception, exception_word; /* that no packet is to blame for */
    uint32_t last_slot_econd;           /* that had the last slot seen; or NO_ECOND */
    uint32_t last_econd;                /* the first of wrong length; or NO_ECOND */
};

struct unpack {
    bool headers_only, zs_flags;
    hgcal_modules modules;
    hgcal_cells cells;
    hgcal_feds feds;
    hgcal_econds econds;
    hgcal_crc_table crc;
    struct {
        hgcal_raw_fragments fragments;
        hgcal_raw_words words;
    } in;
    struct {
        hgcal_digis_out digis;
        hgcal_econd_info_out modules;
        hgcal_fed_info_out feds;
    } out;
    hr_problem wrong_length, unknown_fed, repeated_fed, missing_fed, bad_framing;
    hr_problem unread_module, unsent_packet, untrusted_packet, flagged_packet, crc_error,
        wrong_slot;

    uint32_t *first_words; /* by row of the input */
    uint32_t *input_rows;  /* by event and FED: 1 + its row, or 0 */
    struct fragment *fragments;
    struct packet *packets;
};

#endif
