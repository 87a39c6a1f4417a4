/* pixel.calibrate: ADC counts to electrons. */
#include "../modules.h"
#include "calibrate.kernel.h"

#define HR_SELF struct calibrate
static const hr_field fields[] = {
    TOPOLOGY_FIELD,
    HR_PARAM(vcal_gain, "47", .help = "Phase-1: electrons for each VCal unit; 1 in Run 3"),
    HR_PARAM(vcal_offset, "-60", .unit = "electrons", .help = "Phase-1; 0 in Run 3"),
    HR_PARAM(vcal_gain_layer1, "50", .help = "the same in barrel layer 1"),
    HR_PARAM(vcal_offset_layer1, "-670", .unit = "electrons", .help = "the same in barrel layer 1"),
    HR_PARAM(electrons_per_adc, "1500", .range = "0..1e6", .help = "Phase-2"),
    HR_PARAM(readout_mode, "3",
             .help = "Phase-2: negative is linear; from 3, steeper past the kink"),
    HR_PARAM(digi_baseline, "1000", .unit = "electrons", .range = "0..65535", .help = "Phase-2"),
    HR_PARAM(kink_adc, "8", .unit = "count", .range = "0..65535", .help = "Phase-2"),
    HR_CONDITIONS(gains, pixel_gains),
    HR_CONDITIONS(scale, pixel_gain_scale),
    HR_INPUT(digis, pixel_digis, "pixel_digis_unpacked"),
    HR_OUTPUT(digis, pixel_digis, "pixel_digis_calibrated", .rows_of = "in.digis",
              .shares = "row, col, raw_id, packed, cluster_id"),
    UNKNOWN_PIXEL_FIELD,
};

static void setup(hr_setup *setup, void *self)
{
    const struct calibrate *m = self;
    if (m->topology != TOPOLOGY_PHASE2)
        return;
    hr_disable(setup, "gains");
    hr_disable(setup, "scale");
    hr_share(setup, "out.digis", "module_id, row, col, raw_id, packed, cluster_id");
}

static void run(hr_batch *batch, void *self)
{
    const struct calibrate *m = self;
    if (m->topology == TOPOLOGY_PHASE2)
        calibrate_phase2(batch, m->in.digis.rows.count, m);
    else
        calibrate_phase1(batch, m->in.digis.rows.count, m);
}

const hr_module pixel_calibrate_module = {
    .size = sizeof(hr_module),
    .name = "calibrate",
    .help = "ADC counts to electrons; dead and noisy pixels become invalid",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
};
