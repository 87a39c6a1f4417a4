/* ecal.generator: synthetic digis, with pedestal, correlated noise, pile-up and showers,
 * and the truth about them. */
#include "crystal.h"
#include "modules.h"
#include "synthetic.h"

#include <hetreco/generator.h>

enum { PHI_STEPS = ECAL_CRYSTALS_PER_RING, SHOWER_REACH = 2 };

static const float PEDESTAL = 12, NOISE = 2.5f, COUNTS_PER_GEV = 20.475f;

struct generator {
    hr_generator generator;
    uint32_t crystals, showers;
    float pileup_occupancy, pileup_energy, time_spread;
    struct {
        ecal_digis_out digis;
        ecal_truth_out truth;
    } out;
};

#define HR_SELF struct generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(crystals, "61200", .range = "1..61200", .help = "from one end of the barrel"),
    HR_PARAM(showers, "64", .range = "0..100000", .help = "in each event"),
    HR_PARAM(pileup_occupancy, "0.15", .range = "0..1",
             .help = "of pile-up, for each crossing; 0 for none"),
    HR_PARAM(pileup_energy, "0.25", .range = "0..1000", .unit = "GeV",
             .help = "the mean of its pulses"),
    HR_PARAM(time_spread, "0.2", .range = "0..5", .unit = "ns", .help = "of the in-time pulses"),
    HR_OUTPUT(digis, ecal_digis, "ecal_digis"),
    HR_OUTPUT(truth, ecal_truth, "ecal_truth"),
};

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

static float draw_pileup(const struct generator *m, hr_random *random)
{
    const bool is_hit = hr_random_chance(random, m->pileup_occupancy);
    return is_hit ? hr_random_exponential(random, m->pileup_energy) : 0;
}

static void add_out_of_time(const struct generator *m, hr_random *random, float *counts)
{
    for (int crossing = -2; crossing <= 2; crossing++) {
        const float amplitude = crossing != 0 ? COUNTS_PER_GEV * draw_pileup(m, random) : 0;
        const int start = ECAL_SAMPLES_PER_CROSSING * crossing;
        for (int sample = 0; amplitude > 0 && sample < ECAL_SAMPLES; sample++)
            counts[sample] += amplitude * synthetic_pulse(sample - start);
    }
}

static void add_in_time(float *counts, float amplitude, float time)
{
    const float delay = time / NS_PER_SAMPLE, whole = hr_round(delay + 0.5f);
    HR_UNROLLED (sample, ECAL_SAMPLES)
        counts[sample] += amplitude * synthetic_pulse_between(sample - (int)whole, whole - delay);
}

static void digitise(hr_random *random, const float *counts, uint16_t *samples)
{
    bool overflows = false;
    for (int sample = 0; sample < ECAL_SAMPLES; sample++)
        overflows |= PEDESTAL + counts[sample] > (float)ECAL_ADC_MASK;
    float noise = hr_random_bell(random, NOISE);
    for (int sample = 0; sample < ECAL_SAMPLES; sample++) {
        noise = NOISE_MEMORY * noise + hr_random_bell(random, 0.7f * NOISE);
        const float adc = PEDESTAL + noise + counts[sample] * (overflows ? 0.1f : 1);
        samples[sample] =
            (uint16_t)hr_clamp(adc + 0.5f, 0, ECAL_ADC_MASK) | (overflows ? ECAL_GAIN_BIT : 0);
    }
}

static void make_channel(const struct generator *m, hr_random *random, uint32_t row, float gev)
{
    float counts[ECAL_SAMPLES] = {0};
    const float amplitude = COUNTS_PER_GEV * (gev + draw_pileup(m, random));
    m->out.truth.amplitude[row] = amplitude;
    if (amplitude > 0) {
        m->out.truth.time[row] = hr_random_bell(random, m->time_spread);
        add_in_time(counts, amplitude, m->out.truth.time[row]);
    }
    add_out_of_time(m, random, counts);
    digitise(random, counts, m->out.digis.samples[row]);
}

static void run(hr_batch *batch, void *self)
{
    struct generator *m = self;
    for (uint32_t event = 0; event < hr_batch_events(batch).count; event++) {
        hr_random random = hr_generator_stream(&m->generator, batch, event);
        const uint32_t first = m->out.digis.rows.count;
        float *gev = hr_scratch_filled(batch, m->crystals, sizeof *gev, 0);
        if (!gev || !hr_add_rows(batch, &m->out.digis.rows, event, m->crystals) ||
            !hr_add_rows(batch, &m->out.truth.rows, event, m->crystals))
            return;
        for (uint32_t shower = 0; shower < m->showers; shower++)
            add_shower(m, &random, gev);
        for (uint32_t crystal = 0; crystal < m->crystals; crystal++) {
            const uint32_t row = first + crystal;
            m->out.digis.id[row] = m->out.truth.id[row] = crystal_id(crystal);
            make_channel(m, &random, row, gev[crystal]);
        }
    }
}

const hr_module ecal_generator_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "generator",
    .help = "Synthetic digis with pile-up and showers, and their truth",
    .fields = HR_FIELDS(fields),
    .next = hr_generator_next,
    .run = run,
    .concurrent = true,
};
