/* lst.generated_conditions: a synthetic outer tracker. Its layers lie about where CMS has them,
 * since the cuts are tuned to that, but are built from regular rings, over part of the circle. */
#include "../modules.h"
#include "generated_links.h"
#include "sensors.h"
#include "trajectory.h"

enum { TILTED_RINGS = 12, OUTER_RINGS = 5, MOST_SENSORS = 30000 };
enum { NEGATIVE_SIDE = 1, POSITIVE_SIDE = 2, FLAT_SIDE = 3 };

static const uint32_t IN_DISCS = 0x18000000, IN_BARREL = 0x1a000000;
static const float PT_CUT = 0.8f, VERTICAL = 123456789.0f;

struct generated_conditions {
    float coverage;
    struct lst_tracker out;
};

#define HR_SELF struct generated_conditions
static const hr_field fields[] = {
    HR_PARAM(coverage, "0.2", .range = "0.05..1",
             .help = "the share of the circle that has modules, around phi = pi"),
    LST_TRACKER_FIELDS,
};

/* Lengths are in cm. Neighbours lie at different depths, so that they can overlap. */
static const float ROD_STAGGER = 1.3f, FLAT_STAGGER = 0.3f, TILTED_STAGGER = 0.7f;
static const float RING_STAGGER = 1.6f, DISC_STAGGER = 0.8f;
static const float NARROW_GAP = 0.18f, TILTED_GAP = 0.26f, WIDE_GAP = 0.4f;
static const float LEAST_DRDZ = 0.85f, LARGEST_DRDZ = 3, LAST_RING_RADIUS = 102.3f;

static const struct barrel_layer {
    uint32_t rods, flat_rings;
    float radius, spacing, gap;
    struct {
        float radius, first_eta, last_eta;
        uint32_t narrow_rings;
    } tilted;
} barrel[] = {
    {18, 7, 23.3f, 4.3f, 0.26f, {25.5f, 0.64f, 2.25f, 3}},
    {26, 11, 36.2f, 4.4f, 0.16f, {37.7f, 0.66f, 1.87f, 7}},
    {36, 15, 51.4f, 4.5f, 0.16f, {52.8f, 0.645f, 1.55f, TILTED_RINGS}},
    {.rods = 48, .flat_rings = 24, .radius = 68.7f, .spacing = 9.8f, .gap = 0.18f},
    {.rods = 60, .flat_rings = 24, .radius = 86.0f, .spacing = 9.8f, .gap = 0.18f},
    {.rods = 76, .flat_rings = 24, .radius = 108.3f, .spacing = 9.8f, .gap = 0.18f},
};

static const struct disc {
    float z, first_radius;
    uint32_t ps_rings;
} discs[] = {
    {131.2f, 26, 10}, {155, 26, 10}, {185.3f, 35.5f, 7}, {221.6f, 35.5f, 7}, {265, 35.5f, 7}};
static const float PS_RING_SPACING = 4.1f, OUTER_RING_SPACING = 8.8f;

/* Modules round the beam. Each one's det_id is a step above that of the one before. */
struct ring {
    uint32_t first_det_id, det_id_step, count;
    bool is_ps;
    float r, z, gap;
    float normal_r, normal_z; /* from the lower sensor to the upper */
    float stagger;            /* along the normal */
};

struct building {
    float coverage;
    struct lst_sensor *sensors;
    size_t count;
};

static float alternating(uint32_t index, float size)
{
    return index % 2 == 0 ? size : -size;
}

/* Sensor 1 of a PS module has the pixels. */
static struct lst_sensor sensor_of(const struct ring *ring, uint32_t place, uint32_t number,
                                   float phi)
{
    const uint32_t det_id = ring->first_det_id + place * ring->det_id_step + number;
    const float depth = alternating(place, ring->stagger) +
                        (lst_is_lower_sensor(det_id) ? -0.5f : 0.5f) * ring->gap;
    const float r = ring->r + depth * ring->normal_r, cos = hr_cos(phi), sin = hr_sin(phi);
    const int32_t ps_kind = number == 1 ? LST_PS_PIXELS : LST_PS_STRIPS;
    return (struct lst_sensor){
        .det_id = det_id,
        .centre = {r * cos, r * sin, ring->z + depth * ring->normal_z},
        .kind = ring->is_ps ? ps_kind : LST_2S_STRIPS,
        .slope = sin != 0 ? -cos / sin : VERTICAL,
        .drdz = ring->normal_r != 0 ? hr_abs(ring->normal_z / ring->normal_r) : 0,
        .phi = phi,
    };
}

static void add_ring(struct building *b, struct ring ring)
{
    for (uint32_t place = 0; place < ring.count; place++) {
        const float turns = ((float)place + 0.5f) / (float)ring.count - 0.5f;
        if (1 - 2 * hr_abs(turns) > b->coverage + 1 / (float)ring.count)
            continue;
        for (uint32_t number = 1; number <= 2; number++)
            b->sensors[b->count++] = sensor_of(&ring, place, number, (float)(2 * HR_PI) * turns);
    }
}

static struct ring flat_ring(uint32_t layer, uint32_t index)
{
    const struct barrel_layer *l = &barrel[layer - 1];
    return (struct ring){
        .first_det_id = IN_BARREL | layer << 20 | FLAT_SIDE << 18 | 1 << 10 | (index + 1) << 2,
        .det_id_step = 1 << 10,
        .count = l->rods,
        .is_ps = layer < LST_FIRST_BARREL_2S,
        .r = l->radius + alternating(index, FLAT_STAGGER),
        .z = l->spacing * ((float)index - 0.5f * (float)(l->flat_rings - 1)),
        .gap = l->gap,
        .normal_r = 1,
        .stagger = ROD_STAGGER,
    };
}

/* These rings are evenly spaced in eta, and face the origin as far as they can. Their lower
 * sensor is the outer one. */
static struct ring tilted_ring(uint32_t layer, uint32_t side, uint32_t index)
{
    const struct barrel_layer *l = &barrel[layer - 1];
    const float step = (l->tilted.last_eta - l->tilted.first_eta) / (TILTED_RINGS - 1);
    const float cot = lst_cot_of_eta(l->tilted.first_eta + step * (float)index);
    const float drdz = hr_clamp(cot, LEAST_DRDZ, LARGEST_DRDZ), secant = hr_sqrt(1 + drdz * drdz);
    const float sign = side == POSITIVE_SIDE ? 1 : -1;
    const uint32_t number = side == POSITIVE_SIDE ? index + 1 : TILTED_RINGS - index;
    return (struct ring){
        .first_det_id = IN_BARREL | layer << 20 | side << 18 | number << 10 | 1 << 2,
        .det_id_step = 1 << 2,
        .count = l->rods,
        .is_ps = true,
        .r = l->tilted.radius,
        .z = sign * cot * l->tilted.radius,
        .gap = index < l->tilted.narrow_rings ? TILTED_GAP : WIDE_GAP,
        .normal_r = -1 / secant,
        .normal_z = -sign * drdz / secant,
        .stagger = TILTED_STAGGER,
    };
}

/* The least multiple of four that closes a ring's outer edge. */
static uint32_t modules_round(float r, const struct lst_cells *cells)
{
    const float edge = (float)(2 * HR_PI) * (r + lst_half_length(cells));
    return 4 * (1 + (uint32_t)(edge / (8 * lst_half_width(cells))));
}

static struct ring disc_ring(uint32_t layer, uint32_t side, uint32_t index)
{
    const struct disc *d = &discs[layer - 1];
    const bool is_ps = index < d->ps_rings;
    const uint32_t rings_beyond = d->ps_rings + OUTER_RINGS - 1 - index;
    const float r = is_ps ? d->first_radius + PS_RING_SPACING * (float)index
                          : LAST_RING_RADIUS - OUTER_RING_SPACING * (float)rings_beyond;
    const float sign = side == POSITIVE_SIDE ? 1 : -1;
    return (struct ring){
        .first_det_id = IN_DISCS | side << 23 | layer << 18 | (index + 1) << 12 | 1 << 2,
        .det_id_step = 1 << 2,
        .count = modules_round(r, is_ps ? &lst_ps_strips : &lst_2s_strips),
        .is_ps = is_ps,
        .r = r,
        .z = sign * (d->z - alternating(index, RING_STAGGER)),
        .gap = is_ps ? WIDE_GAP : NARROW_GAP,
        .normal_z = sign,
        .stagger = DISC_STAGGER,
    };
}

static void add_side(struct building *b, uint32_t side)
{
    for (uint32_t layer = 1; layer < LST_FIRST_BARREL_2S; layer++)
        for (uint32_t index = 0; index < TILTED_RINGS; index++)
            add_ring(b, tilted_ring(layer, side, index));
    for (uint32_t layer = 1; layer <= HR_COUNT(discs); layer++)
        for (uint32_t index = 0; index < discs[layer - 1].ps_rings + OUTER_RINGS; index++)
            add_ring(b, disc_ring(layer, side, index));
}

static void run(hr_batch *batch, void *self)
{
    struct generated_conditions *m = self;
    struct building b = {m->coverage, hr_scratch(batch, MOST_SENSORS, sizeof *b.sensors), 0};
    if (!b.sensors)
        return;
    for (uint32_t layer = 1; layer <= HR_COUNT(barrel); layer++)
        for (uint32_t index = 0; index < barrel[layer - 1].flat_rings; index++)
            add_ring(&b, flat_ring(layer, index));
    add_side(&b, NEGATIVE_SIDE);
    add_side(&b, POSITIVE_SIDE);
    lst_sort_sensors(b.sensors, b.count);
    if (lst_build_tracker(batch, &m->out, PT_CUT, b.sensors, b.count, "the built-in tracker"))
        lst_compute_links(batch, &m->out);
}

const hr_module lst_generated_conditions_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_CONDITIONS,
    .name = "generated_conditions",
    .help = "A synthetic outer tracker with its links and pixel maps, for a pT cut of 0.8 GeV",
    .fields = HR_FIELDS(fields),
    .run = run,
};
