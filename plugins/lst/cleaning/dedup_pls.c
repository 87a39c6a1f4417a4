/* The two passes of duplicate removal among pixel seeds. */
#include "../modules.h"
#include "dedup.h"

#define SKIP_FIELD \
    HR_PARAM(no_pls_dupclean, "false", .help = "flags nothing; set it in both passes")

static void pass_on(hr_batch *batch, struct dedup *m, const uint8_t *flags)
{
    m->in.flags.is_dup = flags;
    pls_keep_flags(batch, m->in.pls.rows.count, m);
}

#define HR_SELF struct dedup
static const hr_field pass1_fields[] = {
    MAX_DETA_FIELD,
    MIN_SHARED_HITS_FIELD("3", "1..4"),
    SKIP_FIELD,
    WORK_LIMIT_FIELDS,
    HR_INPUT(pls, lst_pls, "lst_pls"),
    HR_OUTPUT(flags, lst_dup_flags, "lst_pls_pass1", .rows_of = "in.pls"),
};

static void run_pass1(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    if (m->no_pls_dupclean) {
        pass_on(batch, m, m->in.pls.is_dup);
        return;
    }
    m->by_hit = index_by_hit(batch, m->in.pls.rows, NULL, m->in.pls.hits, LST_PLS_HITS);
    pls_flag_pass1(batch, m->in.pls.rows.count, m);
}

static void run_pass1_cpu(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    if (m->no_pls_dupclean || !dedup_by_sieve(batch, m, m->in.pls.rows, pls_sieve_pass1))
        run_pass1(batch, self);
}

const hr_module lst_dedup_pls_pass1_module = {
    .size = sizeof(hr_module),
    .name = "dedup_pls_pass1",
    .help = "Flags pixel seeds that share most hits with a better one",
    .fields = HR_FIELDS(pass1_fields),
    .run = run_pass1,
    .run_cpu = run_pass1_cpu,
};

static const hr_field pass2_fields[] = {
    MAX_DETA_FIELD,
    MAX_DR2_FIELD("1e-5"),
    MIN_SHARED_HITS_FIELD("1", "1..4"),
    SKIP_FIELD,
    WORK_LIMIT_FIELDS,
    HR_INPUT(pls, lst_pls, "lst_pls"),
    HR_INPUT(flags, lst_dup_flags, "lst_pls_pass1", .rows_of = "in.pls"),
    HR_OUTPUT(flags, lst_dup_flags, "lst_pls_pass2", .rows_of = "in.pls"),
};

static void run_pass2(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    const lst_pls *pls = &m->in.pls;
    if (m->no_pls_dupclean) {
        pass_on(batch, m, m->in.flags.is_dup);
        return;
    }
    m->takes_part = hr_scratch(batch, pls->rows.count, sizeof *m->takes_part);
    pls_choose_surviving_quads(batch, pls->rows.count, m);
    m->by_hit = index_by_hit(batch, pls->rows, m->takes_part, pls->hits, LST_PLS_HITS);
    m->by_position =
        index_by_position(batch, pls->rows, m->takes_part, pls->eta, pls->phi, m->max_dr2);
    pls_flag_pass2(batch, pls->rows.count, m);
}

static void run_pass2_cpu(hr_batch *batch, void *self)
{
    struct dedup *m = self;
    HR_SCRATCH(batch, m->takes_part, m->in.pls.rows.count);
    pls_choose_surviving_quads(batch, m->in.pls.rows.count, m);
    if (m->no_pls_dupclean || !dedup_by_sieve(batch, m, m->in.pls.rows, pls_sieve_pass2))
        run_pass2(batch, self);
}

const hr_module lst_dedup_pls_pass2_module = {
    .size = sizeof(hr_module),
    .name = "dedup_pls_pass2",
    .help = "Flags surviving four-hit seeds that are near, or share a hit with, a better one",
    .fields = HR_FIELDS(pass2_fields),
    .run = run_pass2,
    .run_cpu = run_pass2_cpu,
};
