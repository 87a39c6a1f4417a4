/* The kernel image of the hgcal plugin. */
#include "clustering/kernels.h"
#include "calibrate.kernel.h"
#include "hits.kernel.h"
#include "rechits.kernel.h"

/* The others are half scalar, and on some cores 512-bit instructions nearby slow that by a fifth.
 */
#if defined(__AVX512F__) && !defined(__clang__)
#pragma GCC target("prefer-vector-width=256")
#endif

#include "place.kernel.h"
#include "raw/framing.kernel.h"
#include "raw/packets.kernel.h"
