/* The kernel image of the ecal plugin. */
#include "multifit.kernel.h"
#include "rechits.kernel.h"
#include "weights_cpu.kernel.h"
