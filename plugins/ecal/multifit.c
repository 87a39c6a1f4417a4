/* ecal.multifit: the amplitudes of up to five bunch crossings, by a fit of their pulses. */
#include "modules.h"
#include "multifit.kernel.h"

#define HR_SELF struct multifit
static const hr_field fields[] = {
    HR_LIST(active_bx, active_bx_count, "-2, -1, 0, 1, 2", .range = "-2..2",
            .help = "the crossings to fit, with 0 among them"),
    HR_PARAM(pedestal_g10, "12", .range = "0..4095", .unit = "count", .help = "at gain 10"),
    HR_PARAM(pedestal_g1, "12", .range = "0..4095", .unit = "count", .help = "at gain 1"),
    HR_PARAM(noise_g10, "2.5", .range = "0.001..4095", .unit = "count",
             .help = "at gain 10; it is taken for both gains"),
    HR_PARAM(gain_ratio, "10", .range = "0.001..1000", .help = "the counts in one at gain 1"),
    HR_PARAM(max_iterations, "50", .range = "1..1000", .help = "passes of one fit"),
    HR_PARAM(chi2_tolerance, "1e-3", .range = "0..", .help = "a smaller change ends a fit"),
    HR_PARAM(compute_error, "true", .help = "takes two more fits"),
    HR_CONDITIONS(model, ecal_pulse_model),
    HR_INPUT(digis, ecal_digis, "ecal_digis"),
    HR_OUTPUT(hits, ecal_multifit_rechits, "ecal_multifit", .rows_of = "in.digis", .shares = "id"),
    HR_PROBLEM(fit_failed, "a covariance was singular, or a result not finite; the hit is 0"),
};

static void setup(hr_setup *setup, void *self)
{
    struct multifit *m = self;
    for (uint32_t i = 0; i < m->active_bx_count; i++) {
        bool *is_active = &m->is_active[ECAL_IN_TIME + m->active_bx[i]];
        if (*is_active)
            hr_refuse(setup, "active_bx", "has %d twice", m->active_bx[i]);
        *is_active = true;
    }
    if (!m->is_active[ECAL_IN_TIME])
        hr_refuse(setup, "active_bx", "must include 0");
}

static void run(hr_batch *batch, void *self)
{
    const struct multifit *m = self;
    multifit_channels(batch, m->in.digis.rows.count, m);
}

const hr_module ecal_multifit_module = {
    .size = sizeof(hr_module),
    .name = "multifit",
    .help = "Amplitudes by a fit of the pulses of five bunch crossings",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
};
