/* hgcal.place_hits: the detector's hits to those that clustering takes. */
#include "../modules.h"
#include "place_hits.kernel.h"

#define HR_SELF struct place_hits
static const hr_field fields[] = {
    HR_PARAM(ecut, "3", .range = "0..1e6", .help = "least energy, in units of the noise"),
    TIME_ERROR_FIELDS,
    HR_CONDITIONS(planes, hgcal_planes),
    HR_INPUT(hits, hgcal_hits, "hgcal_hits"),
    HR_OUTPUT(hits, hgcal_clue_hits, "clue_hits"),
    HR_PROBLEM(no_position, "a hit was left out: it is in no silicon cell of the planes given"),
    HR_PROBLEM(not_finite, "a hit was left out: it has a NaN or an infinity"),
};

static void setup(hr_setup *setup, void *self)
{
    const struct place_hits *m = self;
    if (m->time_min_son > m->time_max_son)
        hr_refuse(setup, "time_min_son", "is above time_max_son");
}

static void run(hr_batch *batch, void *self)
{
    struct place_hits *m = self;
    const hr_rows rows = m->in.hits.rows;
    HR_SCRATCH(batch, m->starts, rows.count + 1);
    place_hits_count(batch, rows.count, m);
    hr_size_output(batch, &m->out.hits.rows, rows, m->starts);
    place_hits_fill(batch, rows.count, m);
}

const hr_module hgcal_place_hits_module = {
    .size = sizeof(hr_module),
    .name = "place_hits",
    .help = "Gives the detector's hits their positions, and applies CLUE's energy cut",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
};
