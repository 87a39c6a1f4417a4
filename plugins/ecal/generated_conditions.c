/* ecal.generated_conditions: a synthetic calibration, and the pulse model of ecal.generator. */
#include "modules.h"
#include "pulse_model.h"
#include "synthetic.h"

#include <hetreco/generator.h>

enum { STATUS_ISOLATED_DEAD = 11 };

static const float SHAPE_UNCERTAINTY = 0.002f; /* of each sample, beside that from the time */

struct generated_conditions {
    uint64_t seed;
    float spread, dead_fraction, time_spread;
    struct {
        ecal_calibration_out constants;
        ecal_pulse_model_out model;
    } out;
};

#define HR_SELF struct generated_conditions
static const hr_field fields[] = {
    HR_PARAM(seed, "1", .help = "of the random numbers"),
    HR_PARAM(spread, "0.02", .range = "0..0.25", .help = "of each energy factor around 1"),
    HR_PARAM(dead_fraction, "0.005", .range = "0..1", .help = "of the crystals"),
    HR_PARAM(time_spread, "0.2", .range = "0..5", .unit = "ns", .help = "as in the generator"),
    HR_OUTPUT(constants, ecal_calibration, ""),
    HR_OUTPUT(model, ecal_pulse_model, ""),
};

/* The generator's crystals are all in time, so time_calib stays 0. */
static void draw_constants(const struct generated_conditions *m)
{
    const ecal_calibration_out *k = &m->out.constants;
    hr_random random = hr_random_stream(m->seed, UINT64_MAX);
    for (uint32_t crystal = 0; crystal < ECAL_CRYSTALS; crystal++) {
        k->intercalib[crystal] = 1 + hr_random_bell(&random, m->spread);
        k->laser_correction[crystal] = 1 + hr_random_bell(&random, m->spread);
        if (hr_random_chance(&random, m->dead_fraction))
            k->channel_status[crystal] = STATUS_ISOLATED_DEAD;
    }
}

static void describe_pulse(struct pulse_template *pulse, float time_spread)
{
    const float shift = time_spread / NS_PER_SAMPLE;
    for (int s = 0; s < ECAL_SAMPLES; s++) {
        const float uncertainty = SHAPE_UNCERTAINTY * synthetic_pulse(s);
        pulse->shape[s] = synthetic_pulse(s);
        for (int t = 0; t < ECAL_SAMPLES; t++)
            pulse->covariance[s][t] = (shift * synthetic_slope(s)) * (shift * synthetic_slope(t));
        pulse->covariance[s][s] += uncertainty * uncertainty;
        pulse->noise_correlation[s] = s > 0 ? NOISE_MEMORY * pulse->noise_correlation[s - 1] : 1;
    }
}

static void run(hr_batch *batch, void *self)
{
    struct generated_conditions *m = self;
    if (!hr_add_rows(batch, &m->out.constants.rows, 0, ECAL_CRYSTALS))
        return;
    draw_constants(m);
    struct pulse_template pulse = {.first_sample = 0};
    describe_pulse(&pulse, m->time_spread);
    pulse_model_fill(batch, &m->out.model, &pulse);
}

const hr_module ecal_generated_conditions_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "generated_conditions",
    .help = "A synthetic calibration, and the generator's pulse model",
    .fields = HR_FIELDS(fields),
    .run = run,
};
