#ifndef PLUGINS_LST_GENERATED_LINKS_H
#define PLUGINS_LST_GENERATED_LINKS_H

#include "../conditions/tracker.h"

/* Fills the links and the pixel map of a tracker, from the helices above its pT cut that start in
 * the luminous region. */
void lst_compute_links(hr_batch *batch, struct lst_tracker *tracker);

#endif
