/* The Phase-1 raw format: fragments, their 32-bit words, and where a chip's pixels lie. */
#ifndef PLUGINS_PIXEL_RAW_FORMAT_H
#define PLUGINS_PIXEL_RAW_FORMAT_H

#include "conditions/cabling.h"

#include <hetreco/kernel.h>

/* The 64-bit headers and trailers of a fragment. */
enum {
    MARKER_SHIFT = 60,
    HEADER_MARKER = 0x5,
    TRAILER_MARKER = 0xa,
    HEADER_FED_SHIFT = 8,      /* 12 bits */
    TRAILER_LENGTH_SHIFT = 32, /* 24 bits */
    MORE_FOLLOW = 1 << 3,
    TRAILER_CRC_ERROR = 1 << 2,
};

/* A word is a link from 1 (6 bits), a chip from 1 (5 bits), an address (13 bits) and the ADC. */
enum { LINK_SHIFT = 26, CHIP_SHIFT = 21, ADDRESS_SHIFT = 8 };

struct pixel_place {
    uint32_t row, col;
};

/* In the chip. An impossible address gives a place outside it. */
HR_FUNCTION struct pixel_place decode_address(uint32_t word, bool in_layer1)
{
    const uint32_t zigzag = word >> ADDRESS_SHIFT & 0xff, double_column = word >> 16 & 31;
    const struct pixel_place place = {
        in_layer1 ? zigzag & 0x7f : PIXEL_CHIP_ROWS - zigzag / 2,
        in_layer1 ? word >> 15 & 63 : 2 * double_column + zigzag % 2,
    };
    return place;
}

HR_FUNCTION uint32_t encode_address(struct pixel_place place, bool in_layer1)
{
    const uint32_t zigzag = 2 * (PIXEL_CHIP_ROWS - place.row) + place.col % 2;
    return in_layer1 ? place.col << 15 | place.row << ADDRESS_SHIFT
                     : place.col / 2 << 16 | zigzag << ADDRESS_SHIFT;
}

HR_FUNCTION struct pixel_place place_in_module(uint32_t chip, struct pixel_place in_chip)
{
    const uint32_t first_column = chip >> CHIP_COLUMN_SHIFT & 0x1ff;
    const struct pixel_place place = {
        chip & CHIP_ROWS_FALL ? PIXEL_ROWS - 1 - in_chip.row : in_chip.row,
        chip & CHIP_COLUMNS_FALL ? first_column - in_chip.col : first_column + in_chip.col,
    };
    return place;
}

/* PIXEL_SLOT_CHIP for one of the 16 chips of a module. */
HR_FUNCTION uint32_t describe_chip(uint32_t raw_id, uint32_t module_id, uint32_t index)
{
    const bool in_barrel = (raw_id >> 25 & 7) == 1;
    const bool in_layer1 = in_barrel && (raw_id >> 20 & 15) == 1;
    const bool is_turned = in_layer1 || (in_barrel && (raw_id >> 2 & 0x3ff) >= 5);
    const uint32_t half = PIXEL_CHIPS / 2, along = PIXEL_CHIP_COLUMNS * (index % half);
    const uint32_t orientation = is_turned == (index < half)
                                     ? CHIP_ROWS_FALL | along << CHIP_COLUMN_SHIFT
                                     : CHIP_COLUMNS_FALL | (PIXEL_COLUMNS - 1 - along)
                                                               << CHIP_COLUMN_SHIFT;
    return module_id | orientation | (in_layer1 ? CHIP_IN_LAYER1 : 0);
}

#endif
