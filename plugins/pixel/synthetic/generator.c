/* pixel.generator: synthetic Phase-1 raw data and its truth, for whatever conditions the job has.
 */
#include "../conditions/gains.h"
#include "../modules.h"
#include "../raw_format.h"
#include "particles.h"

#include <stdlib.h>
#include <string.h>

/* In electrons. */
static const float NOISE = 300, THRESHOLD = 1500;

/* pixel.calibrate's defaults. */
static const struct vcal {
    float gain, offset;
} layer1_vcal = {50, -670}, outer_vcal = {47, -60};

struct generator {
    hr_generator generator;
    float hits;
    pixel_cabling cabling;
    pixel_fed_list listed;
    pixel_gains gains;
    pixel_gain_scale scale;
    pixel_geometry geometry;
    struct {
        pixel_feds_out feds;
        pixel_fed_words_out words;
        pixel_truth_out truth;
    } out;
};

#define HR_SELF struct generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(hits, "12000", .range = "0..1e6", .help = "the mean number of true hits an event"),
    HR_CONDITIONS(cabling, pixel_cabling),
    HR_CONDITIONS(listed, pixel_fed_list),
    HR_CONDITIONS(gains, pixel_gains),
    HR_CONDITIONS(scale, pixel_gain_scale),
    HR_CONDITIONS(geometry, pixel_geometry),
    HR_OUTPUT(feds, pixel_feds, "pixel_feds"),
    HR_OUTPUT(words, pixel_fed_words, "pixel_fed_words"),
    HR_OUTPUT(truth, pixel_truth, "pixel_truth"),
};

/* One event on its way. */
struct drawing {
    hr_batch *batch;
    uint32_t event;
    uint64_t seed; /* of its modules' showers */
    hr_random noise;
    float hits_per_exposure;

    struct charges *charges;
    uint32_t charged_module;
    uint32_t payload_words; /* of the fragment in hand */
};

/* Each module has its own random numbers, so its shower can be drawn again, and in any order. */
static struct shower shower_on(const struct generator *m, const struct drawing *d, uint32_t module)
{
    return (struct shower){
        .geometry = &m->geometry,
        .module = module,
        .random = hr_random_stream(d->seed, module),
        .expected = d->hits_per_exposure * pixel_exposure(&m->geometry, module),
    };
}

static void add_truth(struct generator *m, const struct drawing *d, uint32_t module)
{
    pixel_truth_out *truth = &m->out.truth;
    struct shower shower = shower_on(m, d, module);
    struct particle particle;
    while (pixel_next_particle(&shower, &particle) &&
           hr_add_rows(d->batch, &truth->rows, d->event, 1)) {
        const uint32_t row = truth->rows.count - 1;
        truth->module_id[row] = (uint16_t)module;
        truth->x_local[row] = particle.crossing[PIXEL_X];
        truth->y_local[row] = particle.crossing[PIXEL_Y];
        truth->charge[row] = particle.electrons;
    }
}

static uint32_t adc_of(const struct generator *m, uint32_t module, struct lit_pixel pixel,
                       float electrons)
{
    const struct vcal vcal = module < PIXEL_LAYER1_MODULES ? layer1_vcal : outer_vcal;
    const uint32_t codes = m->gains.codes[gain_block(module, pixel.row, pixel.col)];
    const float gain = (float)(codes & 0xff) * *m->scale.gain_step + *m->scale.least_gain;
    const float pedestal = (float)(codes >> 8) * *m->scale.pedestal_step + *m->scale.least_pedestal;
    const float counts = (electrons - vcal.offset) / (vcal.gain * gain) + pedestal;
    return (uint32_t)hr_clamp(counts + 0.5f, 1, 255);
}

static void add_word(struct generator *m, struct drawing *d, uint64_t word)
{
    if (hr_add_rows(d->batch, &m->out.words.rows, d->event, 1))
        m->out.words.word[m->out.words.rows.count - 1] = word;
}

/* The words go in pairs, so the first may fill the upper half of the last row. */
static void add_payload(struct generator *m, struct drawing *d, const uint32_t *words,
                        uint32_t count)
{
    const uint32_t spare = d->payload_words % 2, end = m->out.words.rows.count;
    if (hr_add_rows(d->batch, &m->out.words.rows, d->event, (count + 1 - spare) / 2))
        memcpy((char *)&m->out.words.word[end] - spare * sizeof *words, words,
               count * sizeof *words);
    d->payload_words += count;
}

static int compare_words(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* A chip sends its pixels by rising address. */
static void read_out_chip(struct generator *m, struct drawing *d, uint32_t chip, uint32_t source)
{
    const uint32_t module = chip & 0xffff;
    if (module != d->charged_module)
        pixel_collect_charges(d->charges, shower_on(m, d, module));
    d->charged_module = module;

    const struct pixel_place corner = place_in_module(chip, (struct pixel_place){0, 0});
    const struct lit_pixels *lit = &d->charges->lit[chip_of_pixel(corner.row, corner.col)];
    uint32_t words[HR_COUNT(lit->pixels)], count = 0;
    for (const struct lit_pixel *pixel = lit->pixels; pixel < lit->pixels + lit->count; pixel++) {
        const float electrons =
            d->charges->electrons[pixel->col][pixel->row] + hr_random_bell(&d->noise, NOISE);
        const struct pixel_place in_chip = {
            (uint32_t)abs(pixel->row - (int)corner.row),
            (uint32_t)abs(pixel->col - (int)corner.col),
        };
        if (electrons > THRESHOLD)
            words[count++] = source | encode_address(in_chip, chip & CHIP_IN_LAYER1) |
                             adc_of(m, module, *pixel, electrons);
    }
    if (count == 0)
        return;
    qsort(words, count, sizeof *words, compare_words);
    add_payload(m, d, words, count);
}

static void add_fragment(struct generator *m, struct drawing *d, uint16_t fed_id)
{
    const size_t first_slot = (size_t)(fed_id - PIXEL_FIRST_FED) * PIXEL_FED_SLOTS;
    d->payload_words = 0;
    add_word(m, d, (uint64_t)HEADER_MARKER << MARKER_SHIFT | (uint64_t)fed_id << HEADER_FED_SHIFT);
    for (uint32_t slot = 0; slot < PIXEL_FED_SLOTS; slot++) {
        const uint32_t chip = m->cabling.slot[first_slot + slot][PIXEL_SLOT_CHIP];
        const uint32_t link = slot / PIXEL_LINK_CHIPS + 1, on_link = slot % PIXEL_LINK_CHIPS + 1;
        if (!(chip & CHIP_SKIPPED))
            read_out_chip(m, d, chip, link << LINK_SHIFT | on_link << CHIP_SHIFT);
    }
    const uint64_t length = (d->payload_words + 1) / 2 + 2;
    add_word(m, d, (uint64_t)TRAILER_MARKER << MARKER_SHIFT | length << TRAILER_LENGTH_SHIFT);

    pixel_feds_out *feds = &m->out.feds;
    if (hr_add_rows(d->batch, &feds->rows, d->event, 1)) {
        feds->fed_id[feds->rows.count - 1] = fed_id;
        feds->n_words[feds->rows.count - 1] = (uint32_t)length;
    }
}

static void add_event(struct generator *m, struct drawing *d)
{
    d->noise = hr_generator_stream(&m->generator, d->batch, d->event);
    d->seed = hr_random_bits(&d->noise);
    d->charged_module = PIXEL_INVALID;
    for (uint32_t module = 0; module < PIXEL_MODULES; module++)
        add_truth(m, d, module);
    for (size_t fed = 0; fed < m->listed.rows.count; fed++)
        add_fragment(m, d, m->listed.fed_id[fed]);
}

static void run(hr_batch *batch, void *self)
{
    struct generator *m = self;
    float exposure = 0;
    for (uint32_t module = 0; module < PIXEL_MODULES; module++)
        exposure += pixel_exposure(&m->geometry, module);
    struct drawing d = {
        .batch = batch,
        .hits_per_exposure = m->hits / exposure,
        .charges = hr_scratch_filled(batch, 1, sizeof *d.charges, 0),
    };
    for (; d.event < hr_batch_events(batch).count && !hr_failed(batch); d.event++)
        add_event(m, &d);
}

const hr_module pixel_generator_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "generator",
    .help = "Synthetic raw data, and the true hits that it comes from",
    .fields = HR_FIELDS(fields),
    .next = hr_generator_next,
    .run = run,
    .concurrent = true,
};
