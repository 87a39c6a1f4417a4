/* The conditions of hgcal.readout, as the unpacker wants them. Their layout is internal. */
#ifndef PLUGINS_HGCAL_RAW_READOUT_H
#define PLUGINS_HGCAL_RAW_READOUT_H

#include <hetreco/product.h>

/* One row for each FED, by id. */
#define HGCAL_FEDS_COLUMNS_(X)                            \
    X(uint32_t, fed_id, , "", "")                         \
    X(uint32_t, first_econd, , "", "row of hgcal.econds") \
    X(uint32_t, econds, , "", "how many it reads")        \
    X(uint32_t, blocks, , "", "its capture blocks")       \
    X(uint8_t, slink_marker, , "", "")                    \
    X(uint8_t, block_marker, , "", "")                    \
    X(uint8_t, passes_mismatches, , "", "1 if a packet with wrong counters is sent anyway")
HR_PRODUCT(hgcal_feds, "hgcal.feds", HGCAL_FEDS_COLUMNS_);

/* One row for each module, in the order of read-out. */
#define HGCAL_ECONDS_COLUMNS_(X)                                    \
    X(uint32_t, module, , "", "row of hgcal.modules")               \
    X(uint32_t, fed, , "", "row of hgcal.feds")                     \
    X(uint8_t, block, , "", "counted among those that the FED has") \
    X(uint8_t, slot, , "", "")                                      \
    X(uint16_t, marker, , "", "")                                   \
    X(uint16_t, characterised, , "", "a bit for each half chip in characterisation mode")
HR_PRODUCT(hgcal_econds, "hgcal.econds", HGCAL_ECONDS_COLUMNS_);

/* Rows i from 0 to 255, as polynomials modulo that of the ECON-D's CRC. */
#define HGCAL_CRC_TABLE_COLUMNS_(X)                                          \
    X(uint32_t, shifted_bytes, [4], "", "i times x^32, x^40, x^48 and x^56") \
    X(uint64_t, word_power, , "", "x^(64 i)")
HR_PRODUCT(hgcal_crc_table, "hgcal.crc_table", HGCAL_CRC_TABLE_COLUMNS_);

#endif
