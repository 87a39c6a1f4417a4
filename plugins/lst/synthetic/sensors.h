/* The sizes of the outer tracker's sensors, which only its simulation needs. */
#ifndef PLUGINS_LST_SENSORS_H
#define PLUGINS_LST_SENSORS_H

#include "../lst.h"

/* A sensor is a grid of strips or macro-pixels. */
struct lst_cells {
    uint32_t columns, rows;
    float pitch, length; /* cm */
};

static const struct lst_cells lst_ps_pixels = {960, 32, 0.01f, 0.1467f};
static const struct lst_cells lst_ps_strips = {960, 2, 0.01f, 2.3472f};
static const struct lst_cells lst_2s_strips = {1016, 2, 0.009f, 5.025f};

static inline float lst_half_width(const struct lst_cells *cells)
{
    return 0.5f * (float)cells->columns * cells->pitch;
}

static inline float lst_half_length(const struct lst_cells *cells)
{
    return 0.5f * (float)cells->rows * cells->length;
}

static inline bool lst_is_ps_layer(uint32_t layer)
{
    return layer < LST_FIRST_BARREL_2S || (layer >= LST_FIRST_DISC && layer < LST_FIRST_DISC_2S);
}

/* Gives all modules of a disc the layer code of its PS ones. */
static inline uint32_t lst_layer_or_disc(uint32_t layer)
{
    return layer < LST_FIRST_DISC_2S ? layer : layer - (LST_FIRST_DISC_2S - LST_FIRST_DISC);
}

#endif
