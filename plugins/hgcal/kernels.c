/* The kernel image of the hgcal plugin. */
#include "clustering/kernels.h"
#include "hits/calibrate.kernel.h"
#include "hits/rechits_cpu.kernel.h"

/* The others are half scalar, which 512-bit instructions nearby slow by a fifth on some cores. */
#if defined(__AVX512F__) && !defined(__clang__)
#pragma GCC target("prefer-vector-width=256")
#endif

#include "hits/hits.kernel.h"
#include "hits/place_hits.kernel.h"
#include "hits/place_rechits.kernel.h"
#include "raw/framing.kernel.h"
#include "raw/packets.kernel.h"
