/* pixel.generated_conditions: a synthetic Phase-1 detector, simpler than the real one. */
#include "../conditions/detector.h"
#include "../modules.h"
#include "../raw_format.h"

#include <hetreco/generator.h>

#include <string.h>

enum { RINGS = 8, DISKS = 3, DISK_MODULES = 112, INNER_RING_MODULES = 44 };
enum { DEAD_CODE = 255, NOISY_CODE = 254 };

struct generated_conditions {
    uint64_t seed;
    struct pixel_detector out;
};

#define HR_SELF struct generated_conditions
static const hr_field fields[] = {
    HR_PARAM(seed, "1", .help = "of the random numbers"),
    PIXEL_DETECTOR_FIELDS,
};

/* Inner layers see more hits, so their chips spread over more links. Layer 0 is the disks. */
static const struct layer {
    uint32_t number, end_module, chips_per_link;
    float radius, lorentz_width; /* cm */
} layers[] = {
    {1, 96, 2, 2.9f, -0.007f}, {2, 320, 4, 6.8f, -0.0085f},      {3, 672, 8, 10.9f, -0.01f},
    {4, 1184, 8, 16, -0.011f}, {0, PIXEL_MODULES, 8, 0, 0.008f},
};

/* In cm. */
static const float RING_SPACING = 6.7f, disk_z[DISKS] = {32, 39.5f, 49};
static const float INNER_RING_RADIUS = 7.8f, OUTER_RING_RADIUS = 12.8f;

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
        slots->slot[slot][PIXEL_SLOT_CHIP] = CHIP_SKIPPED;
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

/* Local x runs round the beam. Local y runs along it in the barrel, and away from it on a disk. */
static void place_module(const pixel_geometry_out *g, uint32_t module, bool in_barrel, float turns,
                         float radius, float z)
{
    const float angle = (float)(2 * HR_PI) * turns, cos = hr_cos(angle), sin = hr_sin(angle);
    const float centre[3] = {radius * cos, radius * sin, z};
    const float on_ladder[9] = {sin, -cos, 0, 0, 0, -1, cos, sin, 0};
    const float on_disk[9] = {sin, -cos, 0, cos, sin, 0, 0, 0, 1};
    const float origin[3] = {0, in_barrel ? z : -radius, in_barrel ? -radius : -z};
    memcpy(g->centre[module], centre, sizeof centre);
    memcpy(g->rotation[module], in_barrel ? on_ladder : on_disk, sizeof on_disk);
    memcpy(g->origin[module], origin, sizeof origin);
}

static void place_on_ladder(const pixel_geometry_out *g, uint32_t module, const struct layer *layer,
                            uint32_t first)
{
    const uint32_t ladder = (module - first) / RINGS, ring = (module - first) % RINGS;
    const uint32_t ladders = (layer->end_module - first) / RINGS;
    const float z = ((float)ring - 0.5f * (RINGS - 1)) * RING_SPACING;
    place_module(g, module, true, (float)ladder / (float)ladders, layer->radius, z);
}

static void place_on_disk(const pixel_geometry_out *g, uint32_t module, uint32_t first)
{
    const uint32_t disk = (module - first) / DISK_MODULES, place = (module - first) % DISK_MODULES;
    const bool is_inner = place < INNER_RING_MODULES;
    const uint32_t in_ring = is_inner ? INNER_RING_MODULES : DISK_MODULES - INNER_RING_MODULES;
    place_module(g, module, false, (float)(place % in_ring) / (float)in_ring,
                 is_inner ? INNER_RING_RADIUS : OUTER_RING_RADIUS,
                 disk < DISKS ? disk_z[disk] : -disk_z[disk - DISKS]);
}

static void describe_sensor(const pixel_geometry_out *g, uint32_t module, const struct layer *layer)
{
    const float pitch[2] = {0.01f, 0.015f}, lorentz_width[2] = {layer->lorentz_width, 0};
    g->thickness[module] = 0.0285f;
    for (int axis = PIXEL_X; axis <= PIXEL_Y; axis++) {
        g->pitch[module][axis] = pitch[axis];
        g->lorentz_width[module][axis] = lorentz_width[axis];
        g->lorentz_shift[module][axis] = lorentz_width[axis] / 2;
        g->error_long[module][axis] = 0.07f * pitch[axis];
        g->error_single[module][axis] = 0.15f * pitch[axis];
        g->error_big[module][axis] = 0.45f * pitch[axis];
    }
}

static void make_geometry(const pixel_geometry_out *g)
{
    uint32_t module = 0;
    for (const struct layer *layer = layers; layer < layers + HR_COUNT(layers); layer++) {
        for (const uint32_t first = module; module < layer->end_module; module++) {
            if (layer->number > 0)
                place_on_ladder(g, module, layer, first);
            else
                place_on_disk(g, module, first);
            describe_sensor(g, module, layer);
        }
    }
}

/* The beam spot stays at the origin. */
static void run(hr_batch *batch, void *self)
{
    struct generated_conditions *m = self;
    if (!hr_add_rows(batch, &m->out.slots.rows, 0, PIXEL_SLOTS) ||
        !hr_add_rows(batch, &m->out.listed.rows, 0, make_cabling(&m->out.slots)) ||
        !hr_add_rows(batch, &m->out.gains.rows, 0, PIXEL_GAIN_BLOCKS) ||
        !hr_add_rows(batch, &m->out.scale.rows, 0, 1) ||
        !hr_add_rows(batch, &m->out.geometry.rows, 0, PIXEL_MODULES) ||
        !hr_add_rows(batch, &m->out.beam_spot.rows, 0, 1))
        return;
    for (uint32_t fed = 0; fed < m->out.listed.rows.count; fed++)
        m->out.listed.fed_id[fed] = (uint16_t)(PIXEL_FIRST_FED + fed);
    make_gains(m);
    make_geometry(&m->out.geometry);
}

const hr_module pixel_generated_conditions_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "generated_conditions",
    .help = "Synthetic cabling, gains, geometry and beam spot",
    .fields = HR_FIELDS(fields),
    .run = run,
};
