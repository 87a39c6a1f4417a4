/* The core's kernel image. */
#include "scan.kernel.h"
#include "sort.kernel.h"
