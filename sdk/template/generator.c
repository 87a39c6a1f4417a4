/* myplugin.generator: a source of synthetic digis, with noise everywhere and a few signals. */
#include "myplugin.h"

#include <hetreco/generator.h>

static const float PEDESTAL = 100, NOISE = 3, MEAN_SIGNAL = 400;

struct generator {
    hr_generator generator;
    uint32_t channels;
    float occupancy;
    struct {
        myplugin_digis_out digis;
    } out;
};

#define HR_SELF struct generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(channels, "1000", .range = "1..10000000", .help = "in each event"),
    HR_PARAM(occupancy, "0.05", .range = "0..1", .help = "the share of channels with a signal"),
    HR_OUTPUT(digis, myplugin_digis, "myplugin_digis"),
};

static uint16_t draw_adc(const struct generator *m, hr_random *random)
{
    float adc = PEDESTAL + hr_random_bell(random, NOISE);
    if (hr_random_chance(random, m->occupancy))
        adc += hr_random_exponential(random, MEAN_SIGNAL);
    return (uint16_t)hr_clamp(adc + 0.5f, 0, MYPLUGIN_MAX_ADC);
}

/* A source is ordinary C, on the host. */
static void run(hr_batch *batch, void *self)
{
    struct generator *m = self;
    for (uint32_t event = 0; event < hr_batch_events(batch).count; event++) {
        hr_random random = hr_generator_stream(&m->generator, batch, event);
        const uint32_t first = m->out.digis.rows.count;
        if (!hr_add_rows(batch, &m->out.digis.rows, event, m->channels))
            return;
        for (uint32_t channel = 0; channel < m->channels; channel++) {
            m->out.digis.channel[first + channel] = channel;
            m->out.digis.adc[first + channel] = draw_adc(m, &random);
        }
    }
}

const hr_module generator_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "generator",
    .help = "Synthetic digis",
    .fields = HR_FIELDS(fields),
    .next = hr_generator_next,
    .run = run,
    .concurrent = true,
};
