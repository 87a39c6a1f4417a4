/* The kernel image of the pixel plugin. */
#include "calibrate.kernel.h"
#include "charge_cut.kernel.h"
#include "charge_cut_cpu.kernel.h"
#include "cluster.kernel.h"
#include "cluster_grid.kernel.h"
#include "cluster_sweep.kernel.h"
#include "unpack.kernel.h"
