#include "../modules.h"
#include "pixel_quintuplets.kernel.h"
#include "seeded.h"

#define HR_SELF struct seeded
static const hr_field fields[] = {
    SEARCH_FIELDS("2e7", "100000"),
    SEEDED_FIELDS,
    HR_INPUT(t5, lst_t5, "lst_t5_unmarked"),
    HR_INPUT(t5_extra, lst_t5_extra, "lst_t5_extra", .rows_of = "in.t5"),
    HR_INPUT(t5_flags, lst_dup_flags, "lst_t5_after_build", .rows_of = "in.t5"),
    HR_OUTPUT(pt5, lst_pt5, "lst_pt5"),
    HR_OUTPUT(pt5_extra, lst_pt5_extra, "lst_pt5_extra"),
    HR_OUTPUT(t5, lst_t5, "lst_t5", .rows_of = "in.t5",
              .shares = "module, eta, phi, score, hits, is_dup"),
};

static void run(hr_batch *batch, void *self)
{
    struct seeded *m = self;
    const hr_rows t5 = m->in.t5.rows;
    seeded_begin(batch, m, t5, m->in.t5_extra.md, 5);
    pt5_offer_quintuplets(batch, t5.count, m);
    seeded_index_pieces(batch, m);
    pt5_describe_quintuplets(batch, t5.count, m);
    pt5_test(batch, seeded_find_pairs(batch, m), m);

    const size_t found = search_list_found(batch, &m->search, &m->out.pt5.rows);
    search_size_like_found(batch, &m->search, &m->out.pt5_extra.rows);
    pt5_fill(batch, found, m);
    pt5_mark_quintuplets(batch, t5.count, m);
}

const hr_module lst_pixel_quintuplets_module = {
    .size = sizeof(hr_module),
    .name = "pixel_quintuplets",
    .help = "Joins pLS to quintuplets, and marks the quintuplets that it uses",
    .fields = HR_FIELDS(fields),
    .run = run,
};
