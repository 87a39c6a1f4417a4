/* The host's side of what the six steps of duplicate removal share. */
#ifndef PLUGINS_LST_DEDUP_H
#define PLUGINS_LST_DEDUP_H

#include "dedup_cpu.kernel.h"
#include "index.h"

#define MAX_DETA_FIELD \
    HR_PARAM(max_deta, "0.1", .range = "0..", .help = "rows further apart in eta are unrelated")
#define MAX_DPHI_FIELD                                       \
    HR_PARAM(max_dphi, "0.1", .unit = "rad", .range = "0..", \
             .help = "rows further apart in phi are unrelated")
#define MAX_DR2_FIELD(value)                  \
    HR_PARAM(max_dr2, value, .range = "0..1", \
             .help = "nearer rows are duplicates, whatever their hits")
#define MIN_SHARED_HITS_FIELD(value, allowed) \
    HR_PARAM(min_shared_hits, value, .range = (allowed), .help = "so many make rows duplicates")
#define WORK_LIMIT_FIELDS                                                                     \
    HR_PARAM(reject_above_pairs, "1e9", .range = "1..",                                       \
             .help = "the most pairs of rows that an event's index may hold"),                \
        HR_PROBLEM(too_crowded, "the event has more candidate pairs than reject_above_pairs", \
                   .rejects = true)

typedef void sieve_kernel(hr_batch *batch, size_t items, const struct sieve *sieve);

/* For `run_cpu`. If it returns false, the portable kernels must do the batch. */
bool dedup_by_sieve(hr_batch *batch, const struct dedup *m, hr_rows rows, sieve_kernel *kernel);

#endif
