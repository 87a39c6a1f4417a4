/* myplugin.calibrate: ADC counts to energies. */
#include "calibrate.kernel.h"

/* The keys of the job file, each with its default. */
#define HR_SELF struct calibrate
static const hr_field fields[] = {
    HR_PARAM(pedestal, "100", .range = "0..4095", .unit = "count", .help = "the ADC of no signal"),
    HR_PARAM(gain, "0.25", .range = "0..1000", .unit = "MeV", .help = "the energy of one count"),
    HR_INPUT(digis, myplugin_digis, "myplugin_digis"),
    HR_OUTPUT(hits, myplugin_hits, "myplugin_hits", .rows_of = "in.digis", .shares = "channel"),
};

static void run(hr_batch *batch, void *self)
{
    const struct calibrate *m = self;
    adc_to_energy(batch, m->in.digis.rows.count, m);
}

const hr_module calibrate_module = {
    .size = sizeof(hr_module),
    .name = "calibrate",
    .help = "Turns ADC counts into energies",
    .fields = HR_FIELDS(fields),
    .run = run,
};
