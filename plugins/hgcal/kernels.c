/* The kernel image of the hgcal plugin. */
#include "clustering/kernels.h"
#include "calibrate.kernel.h"
#include "rechits.kernel.h"
