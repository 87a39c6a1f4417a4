/* hgcal.calibrate: flags, energy and time for every channel. */
#include "../conditions/table_sizes.h"
#include "../modules.h"
#include "calibrate.kernel.h"

#define HR_SELF struct calibrate
static const hr_field fields[] = {
    HR_CONDITIONS(constants, hgcal_calibration),
    HR_CONDITIONS(timing, hgcal_time_calibration),
    HR_INPUT(digis, hgcal_digis, "hgcal_digis", .rows_of = "constants"),
    HR_OUTPUT(hits, hgcal_channel_hits, "hgcal_channel_hits", .rows_of = "in.digis"),
};

static void correct_times(hr_batch *batch, const struct calibrate *m)
{
    require_timing_rows(batch, m->timing.rows, m->constants.rows);
    if (m->timing.rows.count > 0)
        calibrate_times(batch, m->in.digis.rows.count, m);
}

static void run(hr_batch *batch, void *self)
{
    const struct calibrate *m = self;
    calibrate_hits(batch, m->in.digis.rows.count, m);
    correct_times(batch, m);
}

static void run_cpu(hr_batch *batch, void *self)
{
    const struct calibrate *m = self;
    calibrate_hits_adc_first(batch, m->in.digis.rows.count, m);
    correct_times(batch, m);
}

const hr_module hgcal_calibrate_module = {
    .size = sizeof(hr_module),
    .name = "calibrate",
    .help = "Digis to energy in MIP and time in ps, channel by channel",
    .fields = HR_FIELDS(fields),
    .run = run,
    .run_cpu = run_cpu,
};
