/* Checksums of the kept products. They do not depend on how the events were cut into batches. */
#include "run/run.h"

#include <zlib.h>

static size_t list_product(hr_checksum *checksums, size_t count, const hr_label *label)
{
    const hr_product_type *type = label->type;
    if (checksums) {
        checksums[count] = (hr_checksum){.label = label->name, .column = "offsets"};
        for (uint32_t c = 0; c < type->column_count; c++)
            checksums[count + 1 + c] =
                (hr_checksum){.label = label->name, .column = type->columns[c].name};
    }
    return count + 1 + type->column_count;
}

/* Returns their number. With NULL, it does only that. */
static size_t list_products(hr_checksum *checksums, const struct plan *plan)
{
    size_t count = 0;
    for (const hr_label *label = plan->labels; label; label = label->next)
        if (label->is_kept && !label->sums)
            count = list_product(checksums, count, label);
    return list_product(checksums, count, plan->problems_label);
}

static bool create(hr_job *job)
{
    job->checksum_count = list_products(NULL, &job->plan);
    size_t room = job->checksum_count;
    for (const hr_label *label = job->plan.labels; label; label = label->next)
        room += label->sums != NULL;
    job->checksums = region_alloc(&job->plan.region, room, sizeof *job->checksums);
    list_products(job->checksums, &job->plan);
    return job->checksums;
}

static void add_bytes(hr_checksum *checksum, const void *bytes, size_t count)
{
    checksum->crc32 = (uint32_t)crc32_z(checksum->crc32, bytes, count);
    checksum->bytes += count;
}

/* Returns the checksums of the next product. */
static hr_checksum *add_product(hr_checksum *checksums, const struct product *product)
{
    const hr_product_type *type = product->type;
    const uint32_t *offsets = product_offsets(product);
    for (uint32_t event = 0; event < product->events; event++) {
        const uint32_t rows = offsets[event + 1] - offsets[event];
        add_bytes(&checksums[0], &rows, sizeof rows);
    }
    for (uint32_t c = 0; c < type->column_count; c++)
        add_bytes(&checksums[1 + c], product->columns[c]->at[ON_HOST],
                  product->rows * hr_row_bytes(&type->columns[c]));
    return checksums + 1 + type->column_count;
}

void checksums_add(hr_job *job, const hr_batch *work)
{
    hr_checksum *next = job->checksums;
    for (const hr_label *label = job->plan.labels; label; label = label->next)
        if (label->is_kept && !label->sums)
            next = add_product(next, work->products[label->index]);
    add_product(next, work->products[job->plan.problems_label->index]);
}

static void add_sums(hr_job *job)
{
    for (const hr_label *label = job->plan.labels; label; label = label->next) {
        if (!label->is_kept || !label->sums)
            continue;
        hr_checksum *checksum = &job->checksums[job->checksum_count++];
        *checksum = (hr_checksum){.label = label->name, .column = label->type->columns[0].name};
        add_bytes(checksum, label->sums->values, label->sums->count * sizeof(int64_t));
    }
}

hr_status hr_job_checksum(hr_job *job, const hr_checksum **checksums, size_t *count)
{
    if (job_claim(job) && create(job) && job_run_events(job))
        add_sums(job);
    *checksums = job->checksums;
    *count = job->checksums ? job->checksum_count : 0;
    return job_final_status(job);
}
