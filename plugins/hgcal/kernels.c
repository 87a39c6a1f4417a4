/* The kernel image of the hgcal plugin. */
#include "calibrate.kernel.h"
#include "rechits.kernel.h"
