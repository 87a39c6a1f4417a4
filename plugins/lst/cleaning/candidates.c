#include "../modules.h"
#include "../references.h"
#include "candidates.kernel.h"

#define HR_SELF struct candidates
static const hr_field fields[] = {
    HR_PARAM(tc_pls_triplets, "false", .help = "a pLS of three hits may be a candidate by itself"),
    HR_INPUT(pt5, lst_pt5, "lst_pt5"),
    HR_INPUT(pt5_extra, lst_pt5_extra, "lst_pt5_extra", .rows_of = "in.pt5"),
    HR_INPUT(pt5_flags, lst_dup_flags, "lst_pt5_dup", .rows_of = "in.pt5"),
    HR_INPUT(pt3, lst_pt3, "lst_pt3"),
    HR_INPUT(pt3_extra, lst_pt3_extra, "lst_pt3_extra", .rows_of = "in.pt3"),
    HR_INPUT(pt3_flags, lst_dup_flags, "lst_pt3_cleaned", .rows_of = "in.pt3"),
    HR_INPUT(t5, lst_t5, "lst_t5"),
    HR_INPUT(t5_extra, lst_t5_extra, "lst_t5_extra", .rows_of = "in.t5"),
    HR_INPUT(t5_flags, lst_dup_flags, "lst_t5_cleaned", .rows_of = "in.t5"),
    HR_INPUT(pls, lst_pls, "lst_pls"),
    HR_INPUT(pls_extra, lst_pls_extra, "lst_pls_extra", .rows_of = "in.pls"),
    HR_INPUT(pls_flags, lst_dup_flags, "lst_pls_cleaned", .rows_of = "in.pls"),
    HR_OUTPUT(tc, lst_tc, "lst_tc"),
    INCONSISTENT_FIELD,
};

static void run(hr_batch *batch, void *self)
{
    struct candidates *m = self;
    const hr_rows pt5 = m->pieces[TC_PT5] = m->in.pt5.rows;
    const hr_rows pt3 = m->pieces[TC_PT3] = m->in.pt3.rows;
    const hr_rows t5 = m->pieces[TC_T5] = m->in.t5.rows;
    const hr_rows pls = m->pieces[TC_PLS] = m->in.pls.rows;
    const size_t items = (size_t)pt5.count + pt3.count + t5.count + pls.count;
    m->pls_of_pt5 = resolve(batch, m->inconsistent, pt5, m->in.pt5_extra.pls, 1, pls);
    m->t5_of_pt5 = resolve(batch, m->inconsistent, pt5, m->in.pt5_extra.t5, 1, t5);
    m->pls_of_pt3 = resolve(batch, m->inconsistent, pt3, m->in.pt3_extra.pls, 1, pls);

    for (int kind = 0; kind < TC_KINDS; kind++)
        m->chosen[kind] = hr_scratch(batch, (size_t)m->pieces[kind].count + 1, sizeof(uint32_t));
    tc_choose(batch, items, m);
    for (int kind = 0; kind < TC_KINDS; kind++)
        hr_scan(batch, m->chosen[kind], m->pieces[kind].count);

    HR_SCRATCH(batch, m->counts, (size_t)pls.events + 1);
    tc_count_by_event(batch, pls.events, m);
    hr_size_output(batch, &m->out.tc.rows, hr_even_rows(pls.events, 1), m->counts);
    tc_fill(batch, items, m);
}

const hr_module lst_candidates_module = {
    .size = sizeof(hr_module),
    .name = "candidates",
    .help = "Collects the pT5, pT3, T5 and pLS that survive as track candidates",
    .fields = HR_FIELDS(fields),
    .run = run,
};
