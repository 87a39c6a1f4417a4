/* The generator's physics: straight particles through a sensor, and the charge that they leave. */
#ifndef PLUGINS_PIXEL_PARTICLES_H
#define PLUGINS_PIXEL_PARTICLES_H

#include "../pixel.h"

#include <hetreco/generator.h>

/* By axis, in cm, in the module's frame. */
struct particle {
    float crossing[2]; /* of the sensor's middle plane */
    float slope[2];    /* along that plane, for each cm across it */
    float electrons;
};

/* The particles that cross one module in one event. */
struct shower {
    const pixel_geometry *geometry;
    uint32_t module;
    hr_random random;
    float expected; /* how many are still to come */
};

/* What the pixels of one module have collected. It starts zeroed. */
struct charges {
    float electrons[PIXEL_COLUMNS][PIXEL_ROWS];
    struct lit_pixels {
        uint32_t count;
        struct lit_pixel {
            uint16_t row, col; /* in the module */
        } pixels[PIXEL_CHIP_ROWS * PIXEL_CHIP_COLUMNS];
    } lit[PIXEL_CHIPS];
};

/* A module's share of particles that are even in azimuth and pseudorapidity, in any unit. */
float pixel_exposure(const pixel_geometry *geometry, uint32_t module);

/* Returns false after the last. */
bool pixel_next_particle(struct shower *shower, struct particle *particle);

/* Replaces the charges by those of the shower. */
void pixel_collect_charges(struct charges *charges, struct shower shower);

/* The index in `lit` of the chip that has this pixel. */
static inline uint32_t chip_of_pixel(uint32_t row, uint32_t column)
{
    return column / PIXEL_CHIP_COLUMNS * 2 + row / PIXEL_CHIP_ROWS;
}

#endif
