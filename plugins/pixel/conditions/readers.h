/* The readers of a pixeltrack-standalone data folder's conditions. Each fills outputs of the
 * caller, or fails the batch. */
#ifndef PLUGINS_PIXEL_READERS_H
#define PLUGINS_PIXEL_READERS_H

#include "cabling.h"

#include <hetreco/module.h>

/* In cm. A length beyond it is a mistake, and within it no product of a few can overflow. */
#define LONGEST_LENGTH 1e4f

void pixel_read_cabling(hr_batch *batch, const char *path, pixel_cabling_out *slots);
void pixel_read_fed_list(hr_batch *batch, const char *path, pixel_fed_list_out *listed);
void pixel_read_gains(hr_batch *batch, const char *path, pixel_gains_out *gains,
                      pixel_gain_scale_out *scale);
void pixel_read_geometry(hr_batch *batch, const char *path, pixel_geometry_out *geometry);
void pixel_read_beam_spot(hr_batch *batch, const char *path, pixel_beam_spot_out *beam_spot);

#endif
