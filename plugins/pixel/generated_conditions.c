/* pixel.generated_conditions: synthetic cabling and gains for the whole Phase-1 detector. */
#include "modules.h"
#include "raw_format.h"

#include <hetreco/generator.h>

enum { RINGS = 8, DEAD_CODE = 255, NOISY_CODE = 254 };

struct generated_conditions {
    uint64_t seed;
    struct {
        pixel_cabling_out slots;
        pixel_fed_list_out listed;
        pixel_gains_out gains;
        pixel_gain_scale_out scale;
    } out;
};

#define HR_SELF struct generated_conditions
static const hr_field fields[] = {
    HR_PARAM(seed, "1", .help = "of the random numbers"),
    HR_OUTPUT(slots, pixel_cabling, ""),
    HR_OUTPUT(listed, pixel_fed_list, ""),
    HR_OUTPUT(gains, pixel_gains, ""),
    HR_OUTPUT(scale, pixel_gain_scale, ""),
};

/* Inner layers see more hits, so their chips spread over more links. Layer 0 is the disks. */
static const struct layer {
    uint32_t number, end_module, chips_per_link;
} layers[] = {{1, 96, 2}, {2, 320, 4}, {3, 672, 8}, {4, 1184, 8}, {0, PIXEL_MODULES, 8}};

static uint32_t raw_id_of(const struct layer *layer, uint32_t index)
{
    const uint32_t barrel = 0x12000000, endcap = 0x14000000;
    if (layer->number == 0)
        return endcap | (index + 1) << 2;
    return barrel | layer->number << 20 | (index / RINGS + 1) << 12 | (index % RINGS + 1) << 2;
}

/* Returns the number of FEDs that it takes. */
static uint32_t make_cabling(const pixel_cabling_out *slots)
{
    for (uint32_t slot = 0; slot < PIXEL_SLOTS; slot++) {
        slots->slot[slot][PIXEL_SLOT_RAW_ID] = PIXEL_NO_RAW_ID;
        slots->slot[slot][PIXEL_SLOT_CHIP] = PIXEL_CHIP_SKIPPED;
    }
    uint32_t module = 0, link = 0;
    for (const struct layer *layer = layers; layer < layers + HR_COUNT(layers); layer++) {
        for (const uint32_t first = module; module < layer->end_module; module++) {
            for (uint32_t chip = 0; chip < PIXEL_CHIPS; chip++) {
                const uint32_t slot = (link + chip / layer->chips_per_link) * PIXEL_LINK_CHIPS +
                                      chip % layer->chips_per_link;
                slots->slot[slot][PIXEL_SLOT_RAW_ID] = raw_id_of(layer, module - first);
                slots->slot[slot][PIXEL_SLOT_CHIP] =
                    describe_chip(slots->slot[slot][PIXEL_SLOT_RAW_ID], module, chip);
            }
            link += PIXEL_CHIPS / layer->chips_per_link;
        }
    }
    return (link + PIXEL_LINKS - 1) / PIXEL_LINKS;
}

static uint32_t draw_codes(hr_random *random)
{
    const uint32_t gain = 70 + hr_random_below(random, 20);
    const uint32_t pedestal = 40 + hr_random_below(random, 40);
    return gain | (hr_random_below(random, 2000) == 0 ? DEAD_CODE : pedestal) << 8;
}

static void make_gains(const struct generated_conditions *m)
{
    const pixel_gain_scale_out *scale = &m->out.scale;
    *scale->gain_step = 0.04f;
    *scale->pedestal_step = 0.4f;
    *scale->dead_code = DEAD_CODE;
    *scale->noisy_code = NOISY_CODE;
    hr_random random = hr_random_stream(m->seed, UINT64_MAX);
    for (uint32_t block = 0; block < PIXEL_GAIN_BLOCKS; block++)
        m->out.gains.codes[block] = (uint16_t)draw_codes(&random);
}

static void run(hr_batch *batch, void *self)
{
    struct generated_conditions *m = self;
    if (!hr_add_rows(batch, &m->out.slots.rows, 0, PIXEL_SLOTS) ||
        !hr_add_rows(batch, &m->out.listed.rows, 0, make_cabling(&m->out.slots)) ||
        !hr_add_rows(batch, &m->out.gains.rows, 0, PIXEL_GAIN_BLOCKS) ||
        !hr_add_rows(batch, &m->out.scale.rows, 0, 1))
        return;
    for (uint32_t fed = 0; fed < m->out.listed.rows.count; fed++)
        m->out.listed.fed_id[fed] = (uint16_t)(PIXEL_FIRST_FED + fed);
    make_gains(m);
}

const hr_module pixel_generated_conditions_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "generated_conditions",
    .help = "Synthetic cabling and gains",
    .fields = HR_FIELDS(fields),
    .run = run,
};
