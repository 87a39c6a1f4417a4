/* ecal.generator: synthetic digis, with pedestal, correlated noise, pile-up and showers. */
#include "ecal.h"
#include "modules.h"

#include <hetreco/generator.h>

enum { ETA_RINGS = 170, PHI_STEPS = 360, SAMPLES_PER_CROSSING = 4, SHOWER_REACH = 2 };

static const float PEDESTAL = 12, NOISE = 2.5f, COUNTS_PER_GEV = 20.475f;

/* The pulse that the default weights imply. */
static const float PULSE[ECAL_SAMPLES] = {
    0, 0, 0, 0.05833f, 0.60603f, 1, 0.78422f, 0.40632f, 0.15575f, 0.04816f, 0.0147f, 0.00497f,
};

struct generator {
    hr_generator generator;
    uint32_t crystals, showers;
    float occupancy;
    struct {
        ecal_digis_out digis;
    } out;
};

#define HR_SELF struct generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(crystals, "61200", .range = "1..61200", .help = "from one end of the barrel"),
    HR_PARAM(showers, "64", .range = "0..100000", .help = "in each event"),
    HR_PARAM(occupancy, "0.15", .range = "0..1", .help = "of pile-up, for each crossing"),
    HR_OUTPUT(digis, ecal_digis, "ecal_digis"),
};

static uint32_t crystal_id(uint32_t index)
{
    const uint32_t barrel = 0x32000000, positive_side = 1 << 16;
    const uint32_t ring = index / PHI_STEPS, phi = index % PHI_STEPS + 1, half = ETA_RINGS / 2;
    return barrel | phi |
           (ring < half ? (half - ring) << 9 : positive_side | (ring - half + 1) << 9);
}

static void add_shower(const struct generator *m, hr_random *random, float *gev)
{
    static const float share[SHOWER_REACH + 1] = {0.87f, 0.055f, 0.01f}; /* by distance */
    const int centre = (int)hr_random_below(random, m->crystals);
    const float energy = hr_random_exponential(random, 60);
    for (int eta = -SHOWER_REACH; eta <= SHOWER_REACH; eta++) {
        for (int phi = -SHOWER_REACH; phi <= SHOWER_REACH; phi++) {
            const int crystal =
                (centre / PHI_STEPS + eta) * PHI_STEPS + (centre + phi + PHI_STEPS) % PHI_STEPS;
            if (crystal >= 0 && crystal < (int)m->crystals)
                gev[crystal] += energy * share[eta < 0 ? -eta : eta] * share[phi < 0 ? -phi : phi];
        }
    }
}

static void add_pulse(float *counts, float gev, int crossing)
{
    for (int sample = 0; sample < ECAL_SAMPLES; sample++) {
        const int place = sample - SAMPLES_PER_CROSSING * crossing;
        if (place >= 0 && place < ECAL_SAMPLES)
            counts[sample] += gev * COUNTS_PER_GEV * PULSE[place];
    }
}

static void digitise(const struct generator *m, hr_random *random, float gev, uint16_t *samples)
{
    float counts[ECAL_SAMPLES] = {0};
    add_pulse(counts, gev, 0);
    for (int crossing = -2; crossing <= 2; crossing++)
        if (hr_random_chance(random, m->occupancy))
            add_pulse(counts, hr_random_exponential(random, 0.25f), crossing);

    bool overflows = false;
    for (int sample = 0; sample < ECAL_SAMPLES; sample++)
        overflows |= PEDESTAL + counts[sample] > (float)ECAL_ADC_MASK;
    float noise = hr_random_bell(random, NOISE);
    for (int sample = 0; sample < ECAL_SAMPLES; sample++) {
        noise = 0.7f * noise + hr_random_bell(random, 0.7f * NOISE);
        const float adc = PEDESTAL + noise + counts[sample] * (overflows ? 0.1f : 1);
        samples[sample] =
            (uint16_t)hr_clamp(adc + 0.5f, 0, ECAL_ADC_MASK) | (overflows ? ECAL_GAIN_BIT : 0);
    }
}

static void run(hr_batch *batch, void *self)
{
    struct generator *m = self;
    for (uint32_t event = 0; event < hr_batch_events(batch).count; event++) {
        hr_random random = hr_generator_stream(&m->generator, batch, event);
        const uint32_t first = m->out.digis.rows.count;
        float *gev = hr_scratch_filled(batch, m->crystals, sizeof *gev, 0);
        if (!gev || !hr_add_rows(batch, &m->out.digis.rows, event, m->crystals))
            return;
        for (uint32_t shower = 0; shower < m->showers; shower++)
            add_shower(m, &random, gev);
        for (uint32_t crystal = 0; crystal < m->crystals; crystal++) {
            m->out.digis.id[first + crystal] = crystal_id(crystal);
            digitise(m, &random, gev[crystal], m->out.digis.samples[first + crystal]);
        }
    }
}

const hr_module ecal_generator_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "generator",
    .help = "Synthetic digis with pile-up and showers",
    .fields = HR_FIELDS(fields),
    .next = hr_generator_next,
    .run = run,
    .concurrent = true,
};
