/* Each indexes the rows for which `takes_part` is set, or all if it is NULL. */
#ifndef PLUGINS_LST_INDEX_H
#define PLUGINS_LST_INDEX_H

#include "index.kernel.h"

struct lst_index index_by_hit(hr_batch *batch, hr_rows rows, const uint8_t *takes_part,
                              const void *hits, uint32_t hits_per_row);

/* For searches within `max_dr2`. */
struct lst_index index_by_position(hr_batch *batch, hr_rows rows, const uint8_t *takes_part,
                                   const float *eta, const float *phi, float max_dr2);

#endif
