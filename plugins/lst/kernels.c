/* The kernel image of the lst plugin. */
#include "dedup_pls.kernel.h"
#include "dedup_seeded.kernel.h"
#include "dedup_t5.kernel.h"
#include "index.kernel.h"
