#include "../modules.h"
#include "../references.h"
#include "cross_clean.kernel.h"
#include "index.h"

#define HR_SELF struct cross_clean
static const hr_field fields[] = {
    HR_PARAM(pt3_max_dr2, "1e-5", .range = "0..1", .help = "a pT3's pLS from that of any pT5"),
    HR_PARAM(t5_max_dr2, "1e-3", .range = "0..1", .help = "a free T5 from any pT5 or pT3"),
    HR_PARAM(pls_t5_max_dr2, "1e-3", .range = "0..1", .help = "a quad from a T5 candidate"),
    HR_PARAM(pls_max_dr2, "1e-6", .range = "0..1",
             .help = "a quad from the pLS of a pT5 or pT3 candidate"),
    HR_PARAM(max_pairs, "1e9", .range = "1..",
             .help = "the most pairs to try in one comparison of an event"),
    HR_INPUT(pls, lst_pls, "lst_pls"),
    HR_INPUT(pls_flags, lst_dup_flags, "lst_pls_pass2", .rows_of = "in.pls"),
    HR_INPUT(t5, lst_t5, "lst_t5"),
    HR_INPUT(t5_extra, lst_t5_extra, "lst_t5_extra", .rows_of = "in.t5"),
    HR_INPUT(t5_flags, lst_dup_flags, "lst_t5_before_tc", .rows_of = "in.t5"),
    HR_INPUT(pt3_extra, lst_pt3_extra, "lst_pt3_extra"),
    HR_INPUT(pt3_flags, lst_dup_flags, "lst_pt3_dup", .rows_of = "in.pt3_extra"),
    HR_INPUT(pt5_extra, lst_pt5_extra, "lst_pt5_extra"),
    HR_INPUT(pt5_flags, lst_dup_flags, "lst_pt5_dup", .rows_of = "in.pt5_extra"),
    HR_OUTPUT(pt3_flags, lst_dup_flags, "lst_pt3_cleaned", .rows_of = "in.pt3_extra"),
    HR_OUTPUT(t5_flags, lst_dup_flags, "lst_t5_cleaned", .rows_of = "in.t5"),
    HR_OUTPUT(pls_flags, lst_dup_flags, "lst_pls_cleaned", .rows_of = "in.pls"),
    HR_PROBLEM(cut_down, "pieces in the most crowded places were taken for duplicates, to keep "
                         "within max_pairs"),
    INCONSISTENT_FIELD,
};

static void meet(hr_batch *batch, const struct cross_clean *m, struct meeting meeting,
                 struct lst_index rivals)
{
    meeting.rivals = rivals;
    meeting.max_pairs = m->max_pairs;
    meeting.cut_down = m->cut_down;
    HR_ZEROS(batch, meeting.alive, meeting.rows.events);
    meeting_count_rows(batch, meeting.rows.count, &meeting);
    meeting_hold(batch, meeting.rows.count, &meeting);
}

static struct lst_index index_pls(hr_batch *batch, struct cross_clean *m, uint32_t use,
                                  float max_dr2)
{
    const lst_pls *pls = &m->in.pls;
    m->rival_use = use;
    cross_choose_rival_pls(batch, pls->rows.count, m);
    return index_by_position(batch, pls->rows, m->is_pls_rival, pls->eta, pls->phi, max_dr2);
}

static void clean_pt3(hr_batch *batch, struct cross_clean *m)
{
    const struct meeting pt3 = {.rows = m->in.pt3_extra.rows,
                                .eta = m->pt3_seed_eta,
                                .phi = m->pt3_seed_phi,
                                .is_alive = m->is_pt3_alive};
    meet(batch, m, pt3, index_pls(batch, m, IN_ANY_PT5, m->pt3_max_dr2));
    cross_flag_pt3(batch, pt3.rows.count, m);
}

/* A pT5 is where its T5 is. */
static void clean_t5(hr_batch *batch, struct cross_clean *m)
{
    const lst_t5 *t5 = &m->in.t5;
    const lst_pt3_extra *pt3 = &m->in.pt3_extra;
    const struct meeting unused = {
        .rows = t5->rows, .eta = t5->eta, .phi = t5->phi, .is_alive = m->is_t5_alive};
    meet(batch, m, unused,
         index_by_position(batch, t5->rows, t5->part_of_pt5, t5->eta, t5->phi, m->t5_max_dr2));
    meet(batch, m, unused,
         index_by_position(batch, pt3->rows, NULL, pt3->eta, pt3->phi, m->t5_max_dr2));
    cross_flag_t5(batch, t5->rows.count, m);
}

static void clean_pls(hr_batch *batch, struct cross_clean *m)
{
    const lst_pls *pls = &m->in.pls;
    const lst_t5 *t5 = &m->in.t5;
    const struct meeting quads = {.rows = pls->rows,
                                  .eta = pls->eta,
                                  .phi = pls->phi,
                                  .hits = pls->hits,
                                  .is_alive = m->is_pls_alive};
    meet(batch, m, quads, index_pls(batch, m, IN_CANDIDATE, m->pls_max_dr2));
    meet(batch, m, quads, index_by_hit(batch, pls->rows, m->is_pls_rival, pls->hits, LST_PLS_HITS));
    meet(batch, m, quads,
         index_by_position(batch, t5->rows, m->is_t5_alive, t5->eta, t5->phi, m->pls_t5_max_dr2));
    cross_flag_pls(batch, pls->rows.count, m);
}

static void run(hr_batch *batch, void *self)
{
    struct cross_clean *m = self;
    const hr_rows pls = m->in.pls.rows, t5 = m->in.t5.rows;
    const hr_rows pt3 = m->in.pt3_extra.rows, pt5 = m->in.pt5_extra.rows;
    m->pls_of_pt3 = resolve(batch, m->inconsistent, pt3, m->in.pt3_extra.pls, 1, pls);
    m->pls_of_pt5 = resolve(batch, m->inconsistent, pt5, m->in.pt5_extra.pls, 1, pls);
    HR_ZEROS(batch, m->pls_uses, (size_t)pls.count + 1);
    HR_SCRATCH(batch, m->is_pls_rival, pls.count);
    HR_SCRATCH(batch, m->pt3_seed_eta, pt3.count);
    HR_SCRATCH(batch, m->pt3_seed_phi, pt3.count);
    HR_SCRATCH(batch, m->is_pt3_alive, pt3.count);
    HR_SCRATCH(batch, m->is_t5_alive, t5.count);
    HR_SCRATCH(batch, m->is_pls_alive, pls.count);
    cross_begin(batch, (size_t)pls.count + t5.count + pt3.count + pt5.count, m);

    clean_pt3(batch, m);
    clean_t5(batch, m);
    clean_pls(batch, m);
}

const hr_module lst_cross_clean_module = {
    .size = sizeof(hr_module),
    .name = "cross_clean",
    .help = "Flags each pT3, T5 and pLS that repeats a track of a better kind",
    .fields = HR_FIELDS(fields),
    .run = run,
};
