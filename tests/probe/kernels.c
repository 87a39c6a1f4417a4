/* The kernel image of the probe plugin. */
#include "probe.kernel.h"
