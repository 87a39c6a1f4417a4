/* hgcal.generator: synthetic digis. */
#include "../conditions/table_sizes.h"
#include "../modules.h"
#include "showers.h"

struct generator {
    hr_generator generator;
    float shower_fraction;
    hgcal_modules modules;
    hgcal_cells cells;
    hgcal_calibration constants;
    struct {
        hgcal_digis_out digis;
        hgcal_truth_out truth;
    } out;
};

#define HR_SELF struct generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(shower_fraction, "0.3", .range = "0..1", .help = "of modules that a shower crosses"),
    HR_CONDITIONS(modules, hgcal_modules),
    HR_CONDITIONS(cells, hgcal_cells),
    HR_CONDITIONS(constants, hgcal_calibration),
    HR_OUTPUT(digis, hgcal_digis, "hgcal_digis", .rows_of = "constants"),
    HR_OUTPUT(truth, hgcal_truth, "hgcal_truth"),
};

static void run(hr_batch *batch, void *self)
{
    struct generator *m = self;
    require_rows(batch, &hgcal_calibration_type, m->constants.rows, &hgcal_cells_type,
                 m->cells.rows);
    for (uint32_t event = 0; event < m->out.digis.rows.events && !hr_failed(batch); event++) {
        showers_make(&(struct showers){
            .batch = batch,
            .event = event,
            .random = hr_generator_stream(&m->generator, batch, event),
            .fraction = m->shower_fraction,
            .modules = &m->modules,
            .cells = &m->cells,
            .constants = &m->constants,
            .digis = &m->out.digis,
            .truth = &m->out.truth,
        });
    }
}

const hr_module hgcal_generator_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "generator",
    .help = "Synthetic digis with noise, common mode and showers",
    .fields = HR_FIELDS(fields),
    .next = hr_generator_next,
    .run = run,
    .concurrent = true,
};
