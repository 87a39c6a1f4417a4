/* ecal.weights: amplitude and jitter as weighted sums of a channel's samples. */
#include "modules.h"
#include "weights_cpu.kernel.h"

#define AMPLITUDE_WEIGHTS                                                                   \
    "-0.121016, -0.119899, -0.120923, -0.0848959, 0.261041, 0.509881, 0.373591, 0.134899, " \
    "-0.0233605, -0.0913195, -0.112452, -0.118596, -0.121737, -0.121737, -0.121737, -0.121737"
#define TIME_WEIGHTS                                                                 \
    "0.429452, 0.442762, 0.413327, 0.858327, 4.42324, 2.04369, -3.42426, -4.16258, " \
    "-2.36061, -0.725371, 0.0727267, 0.326005, 0.402035, 0.404287, 0.434207, 0.422775"

/* Within these ranges no sum can overflow. */
#define HR_SELF struct weights
static const hr_field fields[] = {
    HR_PARAM(weights, AMPLITUDE_WEIGHTS, .range = "-1e9..1e9", .help = "for the amplitude"),
    HR_PARAM(time_weights, TIME_WEIGHTS, .range = "-1e9..1e9", .help = "for the jitter"),
    HR_PARAM(gain_factors, "10, 1", .range = "0..1e9", .help = "for samples at gain 10 and at 1"),
    HR_PARAM(accumulate, "f64", .choices = "f64, f32",
             .help = "precision of the amplitude's terms"),
    HR_PARAM(gain_flag, "last_sample", .choices = "last_sample, any_sample",
             .help = "which samples can flag a hit as read at gain 1"),
    HR_INPUT(digis, ecal_digis, "ecal_digis"),
    HR_OUTPUT(hits, ecal_uncalib_rechits, "ecal_uncalib", .rows_of = "in.digis", .shares = "id"),
};

static void setup(hr_setup *setup, void *self)
{
    struct weights *m = self;
    (void)setup;
    for (int sample = 0; sample < ECAL_SAMPLES; sample++) {
        /* Each partial sum is a multiple of the last bit of the smallest term. */
        const double weight = m->weights[sample], least_term = weight * m->gain_factors[0];
        m->may_underflow |= weight != 0 && least_term > -0x1p-70 && least_term < 0x1p-70;
        m->rounded_weights[sample] = (float)weight;
    }
}

static void run(hr_batch *batch, void *self)
{
    const struct weights *m = self;
    weights_sum(batch, m->in.digis.rows.count, m);
}

static void run_cpu(hr_batch *batch, void *self)
{
    const struct weights *m = self;
    if (m->may_underflow)
        run(batch, self);
    else
        weights_sum_cpu(batch, m->in.digis.rows.count, m);
}

const hr_module ecal_weights_module = {
    .size = sizeof(hr_module),
    .name = "weights",
    .help = "Amplitudes by the weights method",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
    .run_cpu = run_cpu,
};
