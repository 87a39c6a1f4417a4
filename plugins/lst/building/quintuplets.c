#include "../modules.h"
#include "doublet.h"
#include "quintuplets.kernel.h"
#include "search.h"

#define HR_SELF struct quintuplets
static const hr_field fields[] = {
    SEARCH_FIELDS("2e7", "150000"),
    HR_CONDITIONS(geometry, lst_geometry),
    HR_CONDITIONS(cut, lst_pt_cut),
    HR_INPUT(md, lst_md, "lst_md"),
    HR_INPUT(t3, lst_t3, "lst_t3"),
    HR_OUTPUT(t5, lst_t5, "lst_t5_unmarked"),
    HR_OUTPUT(t5_extra, lst_t5_extra, "lst_t5_extra"),
    INCONSISTENT_FIELD,
};

static void index_families(hr_batch *batch, struct quintuplets *m)
{
    const size_t triplets = m->in.t3.rows.count;
    HR_SCRATCH(batch, m->bin_of, triplets);
    t5_find_families(batch, triplets, m);
    m->search.index = hr_fill_bins(batch, triplets, m->bin_of, (size_t)m->in.md.rows.count + 1);
    HR_SCRATCH(batch, m->family_size, triplets);
    m->fourth.x = search_column(batch, triplets);
    m->fourth.y = search_column(batch, triplets);
    m->fourth.discs = search_column(batch, triplets);
    t5_describe_families(batch, triplets, m);
}

static void run(hr_batch *batch, void *self)
{
    struct quintuplets *m = self;
    const hr_rows md = m->in.md.rows, t3 = m->in.t3.rows;
    m->doublets = load_doublets(batch, m->in.md, m->geometry, m->inconsistent);
    m->md_of = resolve(batch, m->inconsistent, t3, m->in.t3.md, 3, md);
    m->search = SEARCH_OF(m);
    m->search.inconsistent = m->inconsistent;
    search_begin(batch, &m->search, t3, T5_CHUNK);

    index_families(batch, m);
    HR_SCRATCH(batch, m->inner_radius, t3.count);
    t5_describe_seekers(batch, t3.count, m);

    t5_sieve(batch, search_list_chunks(batch, &m->search), m);
    m->has_fifth = 0;
    t5_test_rz(batch, search_list_pairs(batch, &m->search), m);
    t5_test_tracklet(batch, search_list_survivors(batch, &m->search), m);
    m->has_fifth = 1;
    t5_test_tracklet(batch, search_list_survivors(batch, &m->search), m);
    t5_test_rz(batch, search_list_survivors(batch, &m->search), m);
    t5_test_rest(batch, search_list_survivors(batch, &m->search), m);

    const size_t found = search_list_found(batch, &m->search, &m->out.t5.rows);
    search_size_like_found(batch, &m->search, &m->out.t5_extra.rows);
    m->asks_if_tight = true;
    t5_test_rz(batch, found, m);
    t5_fill_fits(batch, found, m);
    t5_fill_parts(batch, found, m);
}

const hr_module lst_quintuplets_module = {
    .size = sizeof(hr_module),
    .name = "quintuplets",
    .help = "Joins triplets that share a mini-doublet",
    .fields = HR_FIELDS(fields),
    .run = run,
};
