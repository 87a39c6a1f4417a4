#include "../modules.h"
#include "doublet.h"
#include "search.h"
#include "triplets.kernel.h"

#define HR_SELF struct triplets
static const hr_field fields[] = {
    SEARCH_FIELDS("4e7", "1000000"),
    HR_CONDITIONS(geometry, lst_geometry),
    HR_CONDITIONS(cut, lst_pt_cut),
    HR_INPUT(md, lst_md, "lst_md"),
    HR_INPUT(ls, lst_ls, "lst_ls"),
    HR_OUTPUT(t3, lst_t3, "lst_t3"),
    INCONSISTENT_FIELD,
};

static void run(hr_batch *batch, void *self)
{
    struct triplets *m = self;
    const hr_rows md = m->in.md.rows, ls = m->in.ls.rows;
    m->doublets = load_doublets(batch, m->in.md, m->geometry, m->inconsistent);
    m->md_of = resolve(batch, m->inconsistent, ls, m->in.ls.md, 2, md);
    m->search = SEARCH_OF(m);
    m->search.inconsistent = m->inconsistent;
    search_begin(batch, &m->search, ls, T3_CHUNK);

    HR_SCRATCH(batch, m->bin_of, ls.count);
    t3_bin_segments(batch, ls.count, m);
    m->search.index = hr_fill_bins(batch, ls.count, m->bin_of, (size_t)md.count + 1);
    m->last.r = search_column(batch, ls.count);
    m->last.z = search_column(batch, ls.count);
    m->last.layer = search_column(batch, ls.count);
    t3_describe_segments(batch, ls.count, m);

    t3_sieve(batch, search_list_chunks(batch, &m->search), m);
    t3_test(batch, search_list_pairs(batch, &m->search), m);
    t3_fill(batch, search_list_found(batch, &m->search, &m->out.t3.rows), m);
}

const hr_module lst_triplets_module = {
    .size = sizeof(hr_module),
    .name = "triplets",
    .help = "Joins segments that share a mini-doublet",
    .fields = HR_FIELDS(fields),
    .run = run,
};
