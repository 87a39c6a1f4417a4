/* Totals over the job, as datasets under /sums. */
#ifndef PLUGINS_HDF5_SUMS_H
#define PLUGINS_HDF5_SUMS_H

#include "library.h"

void sums_write(struct fault *fault, hid_t group, const hr_kept_sums *sums);

#endif
