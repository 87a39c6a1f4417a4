#include "particles.h"

/* A cell is one pitch square, so a big pixel has two or four. */
enum { CHIP_CELLS_Y = PIXEL_CHIP_COLUMNS + 2 };
static const int32_t cells_along[2] = {PIXEL_ROWS + 2, PIXEL_CHIPS / 2 * CHIP_CELLS_Y};

static const float VERTEX_SPREAD = 3.5f;      /* cm, along the beam */
static const float ELECTRONS_PER_CM = 740e3f; /* the likeliest, in silicon */
static const float STEEPEST_SLOPE = 20, FAINT_SHARE = 0.01f;

float pixel_exposure(const pixel_geometry *geometry, uint32_t module)
{
    const float *centre = geometry->centre[module];
    const float radius_squared =
        hr_max(centre[PIXEL_X] * centre[PIXEL_X] + centre[PIXEL_Y] * centre[PIXEL_Y], 1.0f);
    const float distance = hr_sqrt(radius_squared + centre[PIXEL_Z] * centre[PIXEL_Z]);
    return hr_abs(geometry->origin[module][PIXEL_Z]) / (distance * radius_squared);
}

/* The charge has a long tail. A few particles are faint, to give the charge cut some work. */
static float draw_electrons(hr_random *random, float path)
{
    const float electrons = ELECTRONS_PER_CM * path * (0.85f + hr_random_exponential(random, 0.2f));
    return hr_random_chance(random, FAINT_SHARE) ? 0.1f * electrons : electrons;
}

bool pixel_next_particle(struct shower *shower, struct particle *particle)
{
    const pixel_geometry *g = shower->geometry;
    const uint32_t module = shower->module;
    shower->expected -= hr_random_exponential(&shower->random, 1);
    if (!(shower->expected > 0))
        return false;

    const float vertex_z = hr_random_bell(&shower->random, VERTEX_SPREAD);
    float vertex[3];
    for (int axis = PIXEL_X; axis <= PIXEL_Z; axis++)
        vertex[axis] = g->origin[module][axis] + vertex_z * g->rotation[module][3 * axis + PIXEL_Z];

    float secant_squared = 1;
    for (int axis = PIXEL_X; axis <= PIXEL_Y; axis++) {
        const float half = 0.5f * (float)cells_along[axis] * g->pitch[module][axis];
        const float crossing = hr_random_between(&shower->random, -half, half);
        const float slope = (vertex[axis] - crossing) / vertex[PIXEL_Z];
        particle->crossing[axis] = crossing;
        particle->slope[axis] = hr_clamp(slope, -STEEPEST_SLOPE, STEEPEST_SLOPE);
        secant_squared += particle->slope[axis] * particle->slope[axis];
    }
    particle->electrons =
        draw_electrons(&shower->random, g->thickness[module] * hr_sqrt(secant_squared));
    return true;
}

/* A walk along the line on which a particle's charge arrives, as seen on one axis. Progress runs
 * from 0 to 1. */
struct walk {
    int32_t cell, step;
    float next_border, progress_per_cell;
};

static struct walk begin_walk(const struct shower *shower, const struct particle *particle,
                              int axis)
{
    const pixel_geometry *g = shower->geometry;
    const uint32_t module = shower->module;
    const float pitch = g->pitch[module][axis], cells = (float)cells_along[axis];
    const float middle = particle->crossing[axis] - g->lorentz_shift[module][axis];
    const float length =
        g->thickness[module] * particle->slope[axis] - g->lorentz_width[module][axis];
    const float cells_crossed = hr_clamp(hr_abs(length) / pitch, 1e-6f, cells);

    /* Counted from a module's length before the first cell, so that a cast rounds down. */
    const float start = hr_clamp((middle - 0.5f * length) / pitch + 1.5f * cells, 0, 3 * cells);
    const float within = start - (float)(int32_t)start;
    return (struct walk){
        .cell = (int32_t)start - cells_along[axis],
        .step = length < 0 ? -1 : 1,
        .next_border = (length < 0 ? within : 1 - within) / cells_crossed,
        .progress_per_cell = 1 / cells_crossed,
    };
}

static void deposit(struct charges *charges, int32_t x, int32_t y, float electrons)
{
    if (x < 0 || x >= cells_along[PIXEL_X] || y < 0 || y >= cells_along[PIXEL_Y] || electrons <= 0)
        return;
    const int32_t in_chip = hr_min(hr_max(y % CHIP_CELLS_Y - 1, 0), PIXEL_CHIP_COLUMNS - 1);
    const struct lit_pixel pixel = {
        .row = (uint16_t)(x - (x >= PIXEL_CHIP_ROWS) - (x >= PIXEL_CHIP_ROWS + 2)),
        .col = (uint16_t)(y / CHIP_CELLS_Y * PIXEL_CHIP_COLUMNS + in_chip),
    };
    struct lit_pixels *lit = &charges->lit[chip_of_pixel(pixel.row, pixel.col)];
    if (charges->electrons[pixel.col][pixel.row] == 0)
        lit->pixels[lit->count++] = pixel;
    charges->electrons[pixel.col][pixel.row] += electrons;
}

static void spread_charge(struct charges *charges, const struct shower *shower,
                          const struct particle *particle)
{
    struct walk x = begin_walk(shower, particle, PIXEL_X);
    struct walk y = begin_walk(shower, particle, PIXEL_Y);
    for (float progress = 0; progress < 1;) {
        struct walk *turning = x.next_border < y.next_border ? &x : &y;
        const float reached = hr_min(turning->next_border, 1.0f);
        deposit(charges, x.cell, y.cell, particle->electrons * (reached - progress));
        progress = reached;
        turning->cell += turning->step;
        turning->next_border += turning->progress_per_cell;
    }
}

void pixel_collect_charges(struct charges *charges, struct shower shower)
{
    for (struct lit_pixels *lit = charges->lit; lit < charges->lit + PIXEL_CHIPS; lit++) {
        for (uint32_t i = 0; i < lit->count; i++)
            charges->electrons[lit->pixels[i].col][lit->pixels[i].row] = 0;
        lit->count = 0;
    }
    struct particle particle;
    while (pixel_next_particle(&shower, &particle))
        spread_charge(charges, &shower, &particle);
}
