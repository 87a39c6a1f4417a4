/* hgcal.hits: digis to the hits in GeV that stand above the noise. */
#include "../conditions/table_sizes.h"
#include "../modules.h"
#include "hits.kernel.h"

#define HR_SELF struct hits
static const hr_field fields[] = {
    HR_PARAM(k_noise, "-100", .help = "a hit's energy must exceed so many times its noise"),
    HR_PARAM(require_time, "true", .help = "drop the digis whose flags say that they have no toa"),
    HR_CONDITIONS(modules, hgcal_modules),
    HR_CONDITIONS(cells, hgcal_cells),
    HR_CONDITIONS(constants, hgcal_calibration),
    HR_CONDITIONS(timing, hgcal_time_calibration),
    HR_CONDITIONS(scales, hgcal_energy_scales),
    HR_INPUT(digis, hgcal_digis, "hgcal_digis", .rows_of = "cells"),
    HR_OUTPUT(hits, hgcal_hits, "hgcal_hits"),
    HR_PROBLEM(no_detid, "a hit has the DetId 0, since the layout gives its cell none"),
};

static void check_conditions(hr_batch *batch, const struct hits *m)
{
    require_rows(batch, &hgcal_calibration_type, m->constants.rows, &hgcal_cells_type,
                 m->cells.rows);
    require_rows(batch, &hgcal_energy_scales_type, m->scales.rows, &hgcal_modules_type,
                 m->modules.rows);
    require_timing_rows(batch, m->timing.rows, m->constants.rows);
}

static void make_room(hr_batch *batch, struct hits *m)
{
    m->parts = m->in.digis.rows.events * m->modules.rows.count;
    HR_SCRATCH(batch, m->kept, m->in.digis.rows.count);
    HR_SCRATCH(batch, m->starts, m->parts + 1);
}

static void fill_hits(hr_batch *batch, struct hits *m)
{
    const hr_rows parts = hr_even_rows(m->in.digis.rows.events, m->modules.rows.count);
    hr_size_output(batch, &m->out.hits.rows, parts, m->starts);
    hits_fill(batch, HR_GROUPS(m->parts), m);
}

static void run(hr_batch *batch, void *self)
{
    struct hits *m = self;
    check_conditions(batch, m);
    make_room(batch, m);
    hits_select(batch, HR_GROUPS(m->parts), m);
    fill_hits(batch, m);
}

static void run_cpu(hr_batch *batch, void *self)
{
    struct hits *m = self;
    check_conditions(batch, m);
    make_room(batch, m);
    hits_select_by_vectors(batch, HR_GROUPS(m->parts), m);
    fill_hits(batch, m);
}

const hr_module hgcal_hits_module = {
    .size = sizeof(hr_module),
    .name = "hits",
    .help = "Digis to selected hits in GeV, with calibration cells merged",
    .fields = HR_FIELDS(fields),
    .run = run,
    .run_cpu = run_cpu,
};
