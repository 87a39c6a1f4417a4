#include "dedup.h"

bool dedup_by_sieve(hr_batch *batch, const struct dedup *m, hr_rows rows, sieve_kernel *kernel)
{
    if (rows.count > 1 << SIEVE_ROW_BITS)
        return false;
    const size_t keys = (size_t)rows.count * SIEVE_MOST_KEYS;
    struct sieve sieve = {.dedup = *m};
    HR_SCRATCH(batch, sieve.weakness, rows.count);
    HR_SCRATCH(batch, sieve.players, rows.count);
    HR_SCRATCH(batch, sieve.doubtful, rows.count);
    HR_SCRATCH(batch, sieve.table, sieve_table_size(keys));
    HR_SCRATCH(batch, sieve.postings, keys);
    HR_SCRATCH(batch, sieve.callers, keys);
    HR_SCRATCH(batch, sieve.duels, keys);
    HR_ZEROS(batch, sieve.gave_up, 1);
    kernel(batch, rows.count, &sieve);
    uint32_t gave_up = 0;
    hr_fetch(batch, &gave_up, sieve.gave_up, sizeof gave_up);
    return !gave_up;
}
