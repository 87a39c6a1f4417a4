/* Finds where a simulated particle crosses the sensors of any outer tracker. A surface is a layer
 * of the barrel or one disc, and a particle meets them in the order of their numbers. */
#ifndef PLUGINS_LST_SURFACES_H
#define PLUGINS_LST_SURFACES_H

#include "sensors.h"
#include "trajectory.h"

#include <hetreco/io.h>

enum { LST_SURFACES = 16, LST_SECTORS = 64, LST_MOST_CROSSINGS = 16 };

/* A module. Its sensors are in the order of their det_id. */
struct plate {
    float centre[2][3];
    float normal[3], across[3], along[3];
    const struct lst_cells *cells[2];
};

/* Depth is r and extent is z in the barrel, and the other way round in a disc. */
struct surface {
    float least_depth, most_depth;   /* of its modules' ends */
    float least_extent, most_extent; /* of their centres */
    float half_length;               /* of the longest */
};

struct surfaces {
    struct plate *plates; /* by row of lst.geometry */
    struct surface surface[LST_SURFACES];
    uint32_t *first_in_tile; /* by surface, sector and band of extent; and the end */
    uint16_t *modules;       /* by the tile of their centre */
    uint32_t sector_count;
    uint8_t sectors[LST_SECTORS]; /* those of phi that have any module, counted from -pi */
};

struct crossing {
    uint32_t sensor; /* twice the module, plus 0 or 1 */
    uint32_t column, row;
};

/* In scratch memory. */
bool lst_index_surfaces(hr_batch *batch, struct surfaces *surfaces, const lst_geometry *geometry);

/* Returns the number of crossings. If there are any, the particle moves on to the last. */
uint32_t lst_cross_surface(const struct surfaces *surfaces, uint32_t number,
                           struct trajectory *particle,
                           struct crossing crossings[LST_MOST_CROSSINGS]);

void lst_centre_of_cell(const struct surfaces *surfaces, struct crossing cell, float point[3]);

#endif
