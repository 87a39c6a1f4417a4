#include "../modules.h"
#include "doublet.h"
#include "search.h"
#include "segments.kernel.h"

#define HR_SELF struct segments
static const hr_field fields[] = {
    SEARCH_FIELDS("4e7", "2000000"),
    HR_CONDITIONS(geometry, lst_geometry),
    HR_CONDITIONS(lists, lst_module_lists),
    HR_CONDITIONS(cut, lst_pt_cut),
    HR_INPUT(md, lst_md, "lst_md"),
    HR_OUTPUT(ls, lst_ls, "lst_ls"),
    INCONSISTENT_FIELD,
};

static void run(hr_batch *batch, void *self)
{
    struct segments *m = self;
    const hr_rows md = m->in.md.rows;
    m->doublets = load_doublets(batch, m->in.md, m->geometry, m->inconsistent);
    m->search = SEARCH_OF(m);
    m->search.inconsistent = m->inconsistent;
    search_begin(batch, &m->search, md, LS_CHUNK);

    HR_SCRATCH(batch, m->bends, md.count);
    HR_SCRATCH(batch, m->bin_of, md.count);
    ls_describe_doublets(batch, md.count, m);
    search_index_by_module(batch, &m->search, md.count, m->bin_of, m->geometry, m->lists);
    m->outer.r = search_column(batch, md.count);
    m->outer.z = search_column(batch, md.count);
    m->outer.phi = search_column(batch, md.count);
    m->outer.steep = search_column(batch, md.count);
    m->outer.dphi_rate = search_column(batch, md.count);
    ls_describe_partners(batch, md.count, m);

    ls_sieve(batch, search_list_chunks(batch, &m->search), m);
    ls_test(batch, search_list_pairs(batch, &m->search), m);
    ls_fill(batch, search_list_found(batch, &m->search, &m->out.ls.rows), m);
}

const hr_module lst_segments_module = {
    .size = sizeof(hr_module),
    .name = "segments",
    .help = "Joins mini-doublets in neighbouring layers",
    .fields = HR_FIELDS(fields),
    .run = run,
};
