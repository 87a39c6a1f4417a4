/* For sources that make synthetic events. Each event has its own stream of random numbers, so it
 * is the same whatever the batch, the thread and the machine. */
#ifndef HETRECO_GENERATOR_H
#define HETRECO_GENERATOR_H

#include <hetreco/io.h>
#include <hetreco/math.h>

typedef struct hr_random {
    uint64_t state;
} hr_random;

/* SplitMix64. Draw one number a statement: C does not order the operands of an expression. */
static inline uint64_t hr_random_bits(hr_random *random)
{
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = random->state;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline hr_random hr_random_stream(uint64_t seed, uint64_t stream)
{
    hr_random random = {seed};
    random.state = hr_random_bits(&random) ^ stream;
    random.state = hr_random_bits(&random);
    return random;
}

/* From 0 to limit - 1. */
static inline uint32_t hr_random_below(hr_random *random, uint32_t limit)
{
    return (uint32_t)((hr_random_bits(random) >> 32) * limit >> 32);
}

static inline float hr_random_between(hr_random *random, float low, float high)
{
    return low + (high - low) * ((float)(hr_random_bits(random) >> 40) * 0x1p-24f);
}

static inline bool hr_random_chance(hr_random *random, float probability)
{
    return hr_random_between(random, 0, 1) < probability;
}

/* Bell-shaped, with mean 0: a sum of four uniform numbers, so the tails end at 3.5 sigma. */
static inline float hr_random_bell(hr_random *random, float sigma)
{
    const uint64_t bits = hr_random_bits(random);
    int32_t sum = -2 * 0xffff;
    for (int shift = 0; shift < 64; shift += 16)
        sum += (int32_t)(bits >> shift & 0xffff);
    return (float)sum * (1.7320508f * 0x1p-16f) * sigma;
}

static inline float hr_random_exponential(hr_random *random, float mean)
{
    return -mean * hr_log(1 - hr_random_between(random, 0, 1));
}

/* The first member of a generator's `self`, under the name `generator`. */
typedef struct hr_generator {
    uint64_t events, seed;
    uint32_t run;
} hr_generator;

/* clang-format off */
#define HR_GENERATOR_FIELD_(member, default_value, help_text)                            \
    {.kind = HR_KIND_(generator.member), .name = #member,                                \
     .offset = offsetof(HR_SELF, generator.member),                                      \
     .size = sizeof HR_OF_SELF_(generator.member), .fallback = (default_value),          \
     .help = (help_text)}
#define HR_GENERATOR_FIELDS                                            \
    HR_GENERATOR_FIELD_(events, "100", "how many events to make"),     \
    HR_GENERATOR_FIELD_(seed, "1", "of the random numbers"),           \
    HR_GENERATOR_FIELD_(run, "1", "the run number of every event")
/* clang-format on */

/* A generator's `next`. Events are numbered from 1, in luminosity block 1. */
static inline bool hr_generator_next(hr_batch *batch, void *self, hr_event *event)
{
    const hr_generator *generator = self;
    (void)batch;
    event->id = (hr_event_id){.run = generator->run, .lumi = 1, .event = event->index + 1};
    event->expected_events = generator->events;
    return event->index < generator->events;
}

/* The stream for event number `event` of the batch. */
static inline hr_random hr_generator_stream(const hr_generator *generator, const hr_batch *batch,
                                            uint32_t event)
{
    return hr_random_stream(generator->seed, hr_batch_events(batch).first_index + event);
}

#endif
