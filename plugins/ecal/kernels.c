/* The kernel image of the ecal plugin. */
#include "weights.kernel.h"
