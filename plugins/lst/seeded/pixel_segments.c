#include "../modules.h"
#include "pixel_segments.kernel.h"

#define HR_SELF struct pixel_segments
static const hr_field fields[] = {
    HR_CONDITIONS(cut, lst_pt_cut),
    HR_INPUT(seeds, lst_seeds, "lst_seeds"),
    HR_OUTPUT(pls, lst_pls, "lst_pls"),
    HR_OUTPUT(pls_extra, lst_pls_extra, "lst_pls_extra"),
    HR_PROBLEM(unusable_seed, "a seed has no pT, a negative error, a last hit beyond r = 50 cm, or "
                              "another impossible value; it is not used"),
};

static void run(hr_batch *batch, void *self)
{
    struct pixel_segments *m = self;
    const hr_rows seeds = m->in.seeds.rows;
    HR_SCRATCH(batch, m->counts, (size_t)seeds.count + 1);
    HR_SCRATCH(batch, m->extra_counts, (size_t)seeds.count + 1);
    HR_SCRATCH(batch, m->eta, seeds.count);
    HR_SCRATCH(batch, m->phi, seeds.count);
    HR_SCRATCH(batch, m->score, seeds.count);
    HR_SCRATCH(batch, m->pt, seeds.count);
    pls_choose(batch, seeds.count, m);
    hr_size_output(batch, &m->out.pls.rows, seeds, m->counts);
    hr_size_output(batch, &m->out.pls_extra.rows, seeds, m->extra_counts);
    pls_fill(batch, seeds.count, m);
}

const hr_module lst_pixel_segments_module = {
    .size = sizeof(hr_module),
    .name = "pixel_segments",
    .help = "Turns the pixel seeds that may pass the cut on pT into pLS",
    .fields = HR_FIELDS(fields),
    .run = run,
};
