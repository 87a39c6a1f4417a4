#include "../modules.h"
#include "mini_doublets.kernel.h"
#include "search.h"

#define HR_SELF struct mini_doublets
static const hr_field fields[] = {
    SEARCH_FIELDS("1e8", "500000"),
    HR_CONDITIONS(geometry, lst_geometry),
    HR_CONDITIONS(cut, lst_pt_cut),
    HR_INPUT(hits, lst_hits, "lst_hits"),
    HR_OUTPUT(md, lst_md, "lst_md"),
    HR_PROBLEM(unknown_sensor, "a hit's det_id is not in the geometry; it is not used"),
    HR_PROBLEM(misplaced_hit, "a hit is not within 8 cm of its module's centre; it is not used"),
};

static void run(hr_batch *batch, void *self)
{
    struct mini_doublets *m = self;
    const hr_rows hits = m->in.hits.rows;
    const size_t modules = m->geometry.rows.count;
    HR_SCRATCH(batch, m->modules, modules);
    md_describe_modules(batch, modules, m);

    HR_SCRATCH(batch, m->module_of_hit, hits.count);
    m->across = search_column(batch, hits.count);
    HR_ZEROS(batch, m->upper_hits, hits.events * modules);
    md_locate_hits(batch, hits.count, m);

    m->search = SEARCH_OF(m);
    search_begin(batch, &m->search, hits, MD_CHUNK);
    md_want_upper_hits(batch, hits.count, m);
    md_sieve(batch, search_list_chunks(batch, &m->search), m);
    md_test(batch, search_list_pairs(batch, &m->search), m);
    md_fill(batch, search_list_found(batch, &m->search, &m->out.md.rows), m);
}

const hr_module lst_mini_doublets_module = {
    .size = sizeof(hr_module),
    .name = "mini_doublets",
    .help = "Pairs hits on the two sensors of a module",
    .fields = HR_FIELDS(fields),
    .run = run,
};
