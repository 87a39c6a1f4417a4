/* The kernel image of the hgcal plugin. */
#include "calibrate.kernel.h"
#include "hits.kernel.h"
#include "place.kernel.h"
#include "raw/framing.kernel.h"
#include "raw/packets.kernel.h"
#include "rechits.kernel.h"
