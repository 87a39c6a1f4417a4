/* hgcal.generator: synthetic digis for any layout, by undoing the job's calibration. */
#include "hgcal.h"
#include "modules.h"

#include <hetreco/generator.h>

static const float LARGEST_ADC = 1023, LARGEST_TOT = 4095, TOA_THRESHOLD_COUNTS = 150;

struct generator {
    hr_generator generator;
    float shower_fraction;
    hgcal_modules modules;
    hgcal_cells cells;
    hgcal_calibration constants;
    struct {
        hgcal_digis_out digis;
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
};

/* Where a shower crosses a module. */
struct spot {
    float u, v, peak_counts;
};

static uint16_t digitise(float value, float largest)
{
    return (uint16_t)hr_clamp(value + 0.5f, 0, largest);
}

static float signal_counts(const struct generator *m, size_t channel, struct spot spot)
{
    const float du = (float)m->cells.u[channel] - spot.u, dv = (float)m->cells.v[channel] - spot.v;
    const float spread = 1 + (du * du + dv * dv - du * dv); /* the axes are 120 degrees apart */
    return m->cells.kind[channel] < 0 ? 0 : spot.peak_counts / (spread * spread);
}

static void make_digi(const struct generator *m, hr_random *random, size_t row, size_t c,
                      float signal, float common_mode)
{
    const hgcal_calibration *k = &m->constants;
    const hgcal_digis_out *digis = &m->out.digis;
    const float baseline = k->adc_pedestal[c] + k->cm_slope[c] * common_mode;
    const float adc = baseline + signal + hr_random_bell(random, k->noise[c]);
    const float previous = baseline + hr_random_bell(random, k->noise[c]);
    const bool saturates = adc > LARGEST_ADC && k->tot_slope[c] > 0;

    digis->flags[row] = HGCAL_DIGI_PASS_THROUGH;
    digis->tctp[row] = saturates ? HGCAL_TCTP_TOT : 0;
    digis->adc[row] = saturates ? 0 : digitise(adc, LARGEST_ADC);
    digis->adcm1[row] = digitise(previous, LARGEST_ADC);
    digis->cm[row] = digitise(2 * (k->cm_pedestal[c] + common_mode), 2 * LARGEST_ADC);
    digis->tot[row] =
        saturates ? digitise(signal / k->tot_slope[c] + k->tot_pedestal[c], LARGEST_TOT) : 0;
    digis->toa[row] =
        signal > TOA_THRESHOLD_COUNTS ? digitise(400 + hr_random_bell(random, 4), LARGEST_ADC) : 0;
}

static void make_module(const struct generator *m, hr_random *random, size_t first_row,
                        size_t module)
{
    struct spot spot = {0};
    if (hr_random_chance(random, m->shower_fraction)) {
        spot.u = hr_random_between(random, 3, 12);
        spot.v = hr_random_between(random, 3, 12);
        spot.peak_counts = hr_random_exponential(random, 6000);
    }
    float common_mode = 0;
    for (size_t i = 0; i < m->modules.channels[module]; i++) {
        const size_t channel = m->modules.first_channel[module] + i;
        if (i % HGCAL_CHANNELS_PER_ERX == 0)
            common_mode = hr_random_bell(random, 2);
        make_digi(m, random, first_row + channel, channel, signal_counts(m, channel, spot),
                  common_mode);
    }
}

static void run(hr_batch *batch, void *self)
{
    const struct generator *m = self;
    for (uint32_t event = 0; event < m->out.digis.rows.events; event++) {
        hr_random random = hr_generator_stream(&m->generator, batch, event);
        for (size_t module = 0; module < m->modules.rows.count; module++)
            make_module(m, &random, m->out.digis.rows.offsets[event], module);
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
