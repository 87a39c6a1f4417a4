/* Layer clustering's part of the kernel image. */
#include "clue.kernel.h"
#include "clue_cpu.kernel.h"
#include "layer_clusters.kernel.h"
