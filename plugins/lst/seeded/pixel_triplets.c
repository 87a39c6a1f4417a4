#include "../modules.h"
#include "pixel_triplets.kernel.h"
#include "seeded.h"

#define HR_SELF struct seeded
static const hr_field fields[] = {
    SEARCH_FIELDS("2e7", "100000"),
    SEEDED_FIELDS,
    HR_INPUT(t3, lst_t3, "lst_t3"),
    HR_INPUT(t5_extra, lst_t5_extra, "lst_t5_extra"),
    HR_INPUT(pt5_extra, lst_pt5_extra, "lst_pt5_extra"),
    HR_OUTPUT(pt3, lst_pt3, "lst_pt3"),
    HR_OUTPUT(pt3_extra, lst_pt3_extra, "lst_pt3_extra"),
};

static void mark_what_pt5_use(hr_batch *batch, struct seeded *m)
{
    const lst_pt5_extra *pt5 = &m->in.pt5_extra;
    const lst_t5_extra *t5 = &m->in.t5_extra;
    m->pls_of_pt5 = resolve(batch, m->inconsistent, pt5->rows, pt5->pls, 1, m->in.pls_extra.rows);
    m->t5_of_pt5 = resolve(batch, m->inconsistent, pt5->rows, pt5->t5, 1, t5->rows);
    m->t3_of_t5 = resolve(batch, m->inconsistent, t5->rows, t5->t3, 2, m->in.t3.rows);
    pt3_mark_used(batch, pt5->rows.count, m);
}

static void run(hr_batch *batch, void *self)
{
    struct seeded *m = self;
    const hr_rows t3 = m->in.t3.rows;
    seeded_begin(batch, m, t3, m->in.t3.md, 3);
    mark_what_pt5_use(batch, m);
    pt3_offer_triplets(batch, t3.count, m);
    seeded_index_pieces(batch, m);
    pt3_describe_triplets(batch, t3.count, m);
    pt3_test(batch, seeded_find_pairs(batch, m), m);

    const size_t found = search_list_found(batch, &m->search, &m->out.pt3.rows);
    search_size_like_found(batch, &m->search, &m->out.pt3_extra.rows);
    pt3_fill(batch, found, m);
}

const hr_module lst_pixel_triplets_module = {
    .size = sizeof(hr_module),
    .name = "pixel_triplets",
    .help = "Joins pLS to triplets, where no pT5 uses either",
    .fields = HR_FIELDS(fields),
    .run = run,
};
