/* HGCal's raw data. A FED sends an S-link fragment of 64-bit words: a header, capture blocks and a
 * trailer. A block has a header and up to twelve ECON-D packets, one a module. A packet has a
 * header, a sub-packet for each half chip (eRx) and a CRC, in 32-bit words: the high half first. */
#ifndef PLUGINS_HGCAL_RAW_FORMAT_H
#define PLUGINS_HGCAL_RAW_FORMAT_H

#include "../hgcal.h"
#include "readout.h"

#include <hetreco/math.h>

enum { SLINK_HEADER_WORDS = 2, SLINK_TRAILER_WORDS = 2 };
enum { SLINK_LEAST_WORDS = SLINK_HEADER_WORDS + SLINK_TRAILER_WORDS };
enum { SLINK_END_MARKER = 0xaa, BLOCK_SLOTS = 12, SLOT_STATUS_BITS = 3 };
enum { MAX_PAYLOAD_LENGTH = HGCAL_MAX_ERX * (2 + HGCAL_CHANNELS_PER_ERX) + 1 };

enum slot_status {
    SLOT_NORMAL,
    SLOT_TOO_LARGE,
    SLOT_CRC_ERROR,
    SLOT_WRONG_EVENT,
    SLOT_TIMED_OUT,
    SLOT_WRONG_BX,
    SLOT_OVERFLOW,
    SLOT_UNUSED,
    SLOT_PLUS_WRONG_CRC, /* added to any of them by the unpacker */
};

/* The highest and the lowest bit of each field. */
#define SLINK_SUBTYPE 55, 48 /* in the first word */
#define SLINK_TYPE 47, 32
#define SLINK_SOURCE 31, 0
#define SLINK_MARKER 63, 56 /* in the second; and the last has its own */
#define SLINK_L1A 43, 0
#define SLINK_ORBIT 63, 32 /* in the last but one */
#define SLINK_BX 11, 0     /* in the last */

#define BLOCK_MARKER 63, 57
#define BLOCK_BX 56, 45
#define BLOCK_L1A 44, 39
#define BLOCK_ORBIT 38, 36
#define BLOCK_STATUSES 35, 0 /* the first slot's is the lowest */

#define ECOND_MARKER 63, 55
#define ECOND_LENGTH 54, 46 /* in 32-bit words, without the header and with the CRC */
#define ECOND_PASSES_THROUGH 45, 45
#define ECOND_QUALITY 44, 38 /* the next five */
#define ECOND_EXPECTED 44, 44
#define ECOND_FRAMING_QUALITY 43, 42
#define ECOND_COUNTER_QUALITY 41, 40
#define ECOND_COUNTERS_MATCH 39, 39
#define ECOND_BX 31, 20
#define ECOND_L1A 19, 14
#define ECOND_ORBIT 13, 11
#define ECOND_STATUS_SUMMARY 10, 10

#define ERX_STATUS 63, 61 /* an empty sub-packet has only the high half */
#define ERX_IS_EMPTY 57, 57
#define ERX_COMMON_MODE_0 56, 47
#define ERX_COMMON_MODE_1 46, 37
#define ERX_CHANNELS 36, 0

#define ENTRY_TCTP 31, 30 /* of a full one */
#define ENTRY_FIRST 29, 20
#define ENTRY_SECOND 19, 10
#define ENTRY_TOA 9, 0

HR_FUNCTION uint64_t field_of(uint64_t word, int high, int low)
{
    return word >> low & (UINT64_MAX >> (63 - high + low));
}

/* What does not fit is cut off, as a counter would be. */
HR_FUNCTION uint64_t as_field(uint64_t value, int high, int low)
{
    return field_of(value, high - low, 0) << low;
}

/* In 64-bit words, with the header. */
HR_FUNCTION uint32_t packet_words(uint32_t payload_length)
{
    return 1 + (payload_length + 1) / 2;
}

/* The chip sends a time over threshold in ten bits: from 512 on, in steps of eight. */
HR_FUNCTION uint16_t expand_tot(uint16_t code)
{
    return code < 512 ? code : (uint16_t)(8 * (code - 512) + 4);
}

HR_FUNCTION uint16_t compress_tot(uint16_t tot)
{
    return tot < 512 ? tot : (uint16_t)(512 + tot / 8);
}

#endif
