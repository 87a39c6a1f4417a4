/* The cabling as the unpacker wants it. Its layout is internal. */
#ifndef PLUGINS_PIXEL_CONDITIONS_CABLING_H
#define PLUGINS_PIXEL_CONDITIONS_CABLING_H

#include "../pixel.h"

enum {
    PIXEL_LINKS = 48,
    PIXEL_LINK_CHIPS = 8,
    PIXEL_FED_SLOTS = PIXEL_LINKS * PIXEL_LINK_CHIPS,
    PIXEL_SLOTS = PIXEL_FEDS * PIXEL_FED_SLOTS,
};

enum {
    PIXEL_SLOT_CHIP,   /* where the chip is: see CHIP_* */
    PIXEL_SLOT_RAW_ID, /* its module's DetId, or PIXEL_NO_RAW_ID */
};

/* The bits of a slot's chip. The low 16 are the module id. */
enum {
    CHIP_COLUMN_SHIFT = 16, /* 9 bits: the module's column of the chip's column 0 */
    CHIP_COLUMNS_FALL = 1 << 25,
    CHIP_ROWS_FALL = 1 << 26, /* from the module's last row */
    CHIP_IN_LAYER1 = 1 << 27, /* which has its own word format */
    CHIP_BAD = 1 << 28,
    CHIP_SKIPPED = 1 << 29, /* or not connected */
};

/* PIXEL_SLOTS rows: by FED, then link, then chip, each counted from 0. */
#define PIXEL_CABLING_COLUMNS_(X) \
    X(uint32_t, slot, [2], "", "side by side, for one look-up: see PIXEL_SLOT_*")
HR_PRODUCT(pixel_cabling, "pixel.cabling", PIXEL_CABLING_COLUMNS_);

#endif
