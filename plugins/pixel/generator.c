/* pixel.generator: synthetic Phase-1 raw data, for whatever cabling and gains the job has. */
#include "modules.h"
#include "raw_format.h"
#include "topology.h"

#include <hetreco/generator.h>

#include <string.h>

enum { MAX_CHIP_HITS = 256, LONGEST_CLUSTER = 8, LAYER2_END = 320 };

/* pixel.calibrate's defaults outside layer 1; they are near enough inside it. */
static const float ELECTRONS_PER_VCAL = 47, MIP_ELECTRONS = 21000;

struct generator {
    hr_generator generator;
    float clusters;
    pixel_cabling cabling;
    pixel_fed_list listed;
    pixel_gains gains;
    pixel_gain_scale scale;
    struct {
        pixel_feds_out feds;
        pixel_fed_words_out words;
    } out;
};

#define HR_SELF struct generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(clusters, "12000", .range = "0..1e6", .help = "the mean of an event"),
    HR_CONDITIONS(cabling, pixel_cabling),
    HR_CONDITIONS(listed, pixel_fed_list),
    HR_CONDITIONS(gains, pixel_gains),
    HR_CONDITIONS(scale, pixel_gain_scale),
    HR_OUTPUT(feds, pixel_feds, "pixel_feds"),
    HR_OUTPUT(words, pixel_fed_words, "pixel_fed_words"),
};

/* The pixels of one chip, by column and then row. */
struct chip_hits {
    size_t count;
    struct hit {
        struct pixel_place place;
        float electrons;
    } hits[MAX_CHIP_HITS];
};

/* One event on its way. */
struct drawing {
    hr_random random;
    float clusters_per_weight;
    float until_next_cluster; /* in expected clusters: a Poisson process runs along the chips */
    uint32_t *payload;        /* of the FED in hand */
    size_t payload_words;
};

static float weight_of(uint32_t chip)
{
    const uint32_t module = chip & 0xffff;
    if (chip & PIXEL_CHIP_SKIPPED)
        return 0;
    if (module < PIXEL_LAYER1_MODULES)
        return 12;
    return module < LAYER2_END ? 3 : 1;
}

static void deposit(struct chip_hits *chip, struct pixel_place place, float electrons)
{
    if (place.row >= PIXEL_CHIP_ROWS || place.col >= PIXEL_CHIP_COLUMNS)
        return;
    const uint32_t order = place.col * PIXEL_CHIP_ROWS + place.row;
    struct hit *hit = chip->hits, *end = chip->hits + chip->count;
    while (hit < end && hit->place.col * PIXEL_CHIP_ROWS + hit->place.row < order)
        hit++;
    if (hit < end && hit->place.col == place.col && hit->place.row == place.row) {
        hit->electrons += electrons;
    } else if (chip->count < MAX_CHIP_HITS) {
        memmove(hit + 1, hit, (size_t)(end - hit) * sizeof *hit);
        *hit = (struct hit){place, electrons};
        chip->count++;
    }
}

/* A track crosses some columns and drifts over the rows; a few deposits are too small to keep. */
static void draw_cluster(hr_random *random, struct chip_hits *chip)
{
    const uint32_t length = hr_min(1 + (uint32_t)hr_random_exponential(random, 2), LONGEST_CLUSTER);
    const uint32_t first_column = hr_random_below(random, PIXEL_CHIP_COLUMNS);
    const float drift = hr_random_between(random, -0.5f, 0.5f);
    float row = hr_random_between(random, 4, PIXEL_CHIP_ROWS);
    float electrons = MIP_ELECTRONS * (0.8f + hr_random_exponential(random, 0.3f));
    electrons *= hr_random_chance(random, 0.01f) ? 0.1f : 0.5f + 0.5f / (float)length;
    for (uint32_t step = 0; step < length; step++) {
        const struct pixel_place near = {(uint32_t)row, first_column + step};
        const struct pixel_place far = {near.row + 1, near.col};
        const float shared = hr_clamp(row - (float)near.row - 0.4f, 0, 1);
        deposit(chip, near, electrons * (1 - shared));
        if (shared > 0.1f)
            deposit(chip, far, electrons * shared);
        row += drift;
    }
}

static uint32_t adc_of(const struct generator *m, uint32_t chip, struct hit hit)
{
    const struct pixel_place place = place_in_module(chip, hit.place);
    const uint32_t codes = m->gains.codes[gain_block(chip & 0xffff, place.row, place.col)];
    const float gain = (float)(codes & 0xff) * *m->scale.gain_step + *m->scale.least_gain;
    const float pedestal = (float)(codes >> 8) * *m->scale.pedestal_step + *m->scale.least_pedestal;
    return (uint32_t)hr_clamp(hit.electrons / (ELECTRONS_PER_VCAL * gain) + pedestal, 1, 255);
}

static void draw_chip(const struct generator *m, struct drawing *drawing, uint32_t chip,
                      uint32_t slot)
{
    struct chip_hits drawn;
    drawn.count = 0;
    drawing->until_next_cluster -= weight_of(chip) * drawing->clusters_per_weight;
    while (drawing->until_next_cluster < 0) {
        draw_cluster(&drawing->random, &drawn);
        drawing->until_next_cluster += hr_random_exponential(&drawing->random, 1);
    }
    const uint32_t source =
        (slot / PIXEL_LINK_CHIPS + 1) << LINK_SHIFT | (slot % PIXEL_LINK_CHIPS + 1) << CHIP_SHIFT;
    for (size_t i = 0; i < drawn.count; i++)
        drawing->payload[drawing->payload_words++] =
            source | encode_address(drawn.hits[i].place, chip & PIXEL_CHIP_IN_LAYER1) |
            adc_of(m, chip, drawn.hits[i]);
}

static void add_fragment(hr_batch *batch, struct generator *m, uint32_t event, uint16_t fed_id,
                         const struct drawing *drawing)
{
    const uint32_t length = (uint32_t)(drawing->payload_words + 1) / 2 + 2;
    const uint32_t row = m->out.feds.rows.count, first = m->out.words.rows.count;
    if (!hr_add_rows(batch, &m->out.feds.rows, event, 1) ||
        !hr_add_rows(batch, &m->out.words.rows, event, length))
        return;
    m->out.feds.fed_id[row] = fed_id;
    m->out.feds.n_words[row] = length;
    uint64_t *words = &m->out.words.word[first];
    words[0] = (uint64_t)HEADER_MARKER << MARKER_SHIFT | (uint64_t)fed_id << HEADER_FED_SHIFT;
    memcpy(&words[1], drawing->payload, drawing->payload_words * sizeof *drawing->payload);
    words[length - 1] = (uint64_t)TRAILER_MARKER << MARKER_SHIFT | (uint64_t)length
                                                                       << TRAILER_LENGTH_SHIFT;
}

static uint32_t chip_at(const struct generator *m, size_t listed, uint32_t slot)
{
    const size_t fed = (size_t)m->listed.fed_id[listed] - PIXEL_FIRST_FED;
    return m->cabling.slot[fed * PIXEL_FED_SLOTS + slot][PIXEL_SLOT_CHIP];
}

static void run(hr_batch *batch, void *self)
{
    struct generator *m = self;
    float total_weight = 0;
    for (size_t fed = 0; fed < m->listed.rows.count; fed++)
        for (uint32_t slot = 0; slot < PIXEL_FED_SLOTS; slot++)
            total_weight += weight_of(chip_at(m, fed, slot));
    struct drawing drawing = {
        .clusters_per_weight = total_weight > 0 ? m->clusters / total_weight : 0,
        .payload = hr_scratch(batch, (size_t)PIXEL_FED_SLOTS * MAX_CHIP_HITS, sizeof(uint32_t)),
    };

    for (uint32_t event = 0; drawing.payload && event < hr_batch_events(batch).count; event++) {
        drawing.random = hr_generator_stream(&m->generator, batch, event);
        drawing.until_next_cluster = hr_random_exponential(&drawing.random, 1);
        for (size_t fed = 0; fed < m->listed.rows.count; fed++) {
            drawing.payload_words = 0;
            for (uint32_t slot = 0; slot < PIXEL_FED_SLOTS; slot++)
                draw_chip(m, &drawing, chip_at(m, fed, slot), slot);
            add_fragment(batch, m, event, m->listed.fed_id[fed], &drawing);
        }
    }
}

const hr_module pixel_generator_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "generator",
    .help = "Synthetic raw data with clusters",
    .fields = HR_FIELDS(fields),
    .next = hr_generator_next,
    .run = run,
    .concurrent = true,
};
