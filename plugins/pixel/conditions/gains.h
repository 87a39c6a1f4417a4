#ifndef PLUGINS_PIXEL_CONDITIONS_GAINS_H
#define PLUGINS_PIXEL_CONDITIONS_GAINS_H

#include "../pixel.h"

#include <hetreco/kernel.h>

/* The row of pixel_gains that a Phase-1 pixel has. */
HR_FUNCTION uint32_t gain_block(uint32_t module, uint32_t row, uint32_t column)
{
    return 2 * (module * PIXEL_COLUMNS + column) + (row >= PIXEL_CHIP_ROWS);
}

#endif
