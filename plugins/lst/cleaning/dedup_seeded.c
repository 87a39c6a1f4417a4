/* Duplicate removal among the tracks that have a pixel seed: pT3 and pT5. */
#include "../modules.h"
#include "dedup.h"

#define HR_SELF struct dedup
static const hr_field pt3_fields[] = {
    MIN_SHARED_HITS_FIELD("5", "1..10"),
    WORK_LIMIT_FIELDS,
    HR_INPUT(pt3, lst_pt3, "lst_pt3"),
    HR_OUTPUT(flags, lst_dup_flags, "lst_pt3_dup", .rows_of = "in.pt3"),
};

static void run_pt3(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    m->by_hit = index_by_hit(batch, m->in.pt3.rows, NULL, m->in.pt3.hits, LST_PT3_HITS);
    pt3_flag(batch, m->in.pt3.rows.count, m);
}

static void run_pt3_cpu(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    if (!dedup_by_sieve(batch, m, m->in.pt3.rows, pt3_sieve))
        run_pt3(batch, self);
}

const hr_module lst_dedup_pt3_module = {
    .size = sizeof(hr_module),
    .name = "dedup_pt3",
    .help = "Flags pixel triplets that share hits with a better one",
    .fields = HR_FIELDS(pt3_fields),
    .run = run_pt3,
    .run_cpu = run_pt3_cpu,
};

static const hr_field pt5_fields[] = {
    MIN_SHARED_HITS_FIELD("7", "1..14"),
    WORK_LIMIT_FIELDS,
    HR_INPUT(pt5, lst_pt5, "lst_pt5"),
    HR_OUTPUT(flags, lst_dup_flags, "lst_pt5_dup", .rows_of = "in.pt5"),
};

static void run_pt5(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    m->by_hit = index_by_hit(batch, m->in.pt5.rows, NULL, m->in.pt5.hits, LST_PT5_HITS);
    pt5_flag(batch, m->in.pt5.rows.count, m);
}

static void run_pt5_cpu(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    if (!dedup_by_sieve(batch, m, m->in.pt5.rows, pt5_sieve))
        run_pt5(batch, self);
}

const hr_module lst_dedup_pt5_module = {
    .size = sizeof(hr_module),
    .name = "dedup_pt5",
    .help = "Flags pixel quintuplets that share hits with a better one",
    .fields = HR_FIELDS(pt5_fields),
    .run = run_pt5,
    .run_cpu = run_pt5_cpu,
};
