/* The two steps of duplicate removal among quintuplets. */
#include "../modules.h"
#include "dedup.h"

#define HR_SELF struct dedup
static const hr_field after_build_fields[] = {
    MAX_DETA_FIELD,
    MAX_DPHI_FIELD,
    MIN_SHARED_HITS_FIELD("7", "1..10"),
    WORK_LIMIT_FIELDS,
    HR_INPUT(t5, lst_t5, "lst_t5"),
    HR_OUTPUT(flags, lst_dup_flags, "lst_t5_after_build", .rows_of = "in.t5"),
};

static void run_after_build(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    m->by_hit = index_by_hit(batch, m->in.t5.rows, NULL, m->in.t5.hits, LST_T5_HITS);
    t5_flag_after_build(batch, m->in.t5.rows.count, m);
}

static void run_after_build_cpu(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    if (!dedup_by_sieve(batch, m, m->in.t5.rows, t5_sieve_after_build))
        run_after_build(batch, self);
}

const hr_module lst_dedup_t5_after_build_module = {
    .size = sizeof(hr_module),
    .name = "dedup_t5_after_build",
    .help = "Flags quintuplets that share most hits with a better one of their module",
    .fields = HR_FIELDS(after_build_fields),
    .run = run_after_build,
    .run_cpu = run_after_build_cpu,
};

static const hr_field before_tc_fields[] = {
    MAX_DETA_FIELD,
    MAX_DPHI_FIELD,
    MAX_DR2_FIELD("0.001"),
    MIN_SHARED_HITS_FIELD("5", "1..10"),
    WORK_LIMIT_FIELDS,
    HR_INPUT(t5, lst_t5, "lst_t5"),
    HR_INPUT(flags, lst_dup_flags, "lst_t5_after_build", .rows_of = "in.t5"),
    HR_OUTPUT(flags, lst_dup_flags, "lst_t5_before_tc", .rows_of = "in.t5"),
};

static void run_before_tc(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    const lst_t5 *t5 = &m->in.t5;
    m->takes_part = hr_scratch(batch, t5->rows.count, sizeof *m->takes_part);
    t5_choose_survivors(batch, t5->rows.count, m);
    m->by_hit = index_by_hit(batch, t5->rows, m->takes_part, t5->hits, LST_T5_HITS);
    m->by_position =
        index_by_position(batch, t5->rows, m->takes_part, t5->eta, t5->phi, m->max_dr2);
    t5_flag_before_tc(batch, t5->rows.count, m);
}

static void run_before_tc_cpu(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    HR_SCRATCH(batch, m->takes_part, m->in.t5.rows.count);
    t5_choose_survivors(batch, m->in.t5.rows.count, m);
    if (!dedup_by_sieve(batch, m, m->in.t5.rows, t5_sieve_before_tc))
        run_before_tc(batch, self);
}

const hr_module lst_dedup_t5_before_tc_module = {
    .size = sizeof(hr_module),
    .name = "dedup_t5_before_tc",
    .help = "Flags surviving quintuplets that are near, or share hits with, a better one",
    .fields = HR_FIELDS(before_tc_fields),
    .run = run_before_tc,
    .run_cpu = run_before_tc_cpu,
};
