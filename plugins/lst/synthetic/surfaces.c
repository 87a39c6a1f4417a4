#include "surfaces.h"

#include <string.h>

enum { BARREL_SURFACES = LST_FIRST_DISC - 1, BANDS = 64 };
enum { TILES = LST_SURFACES * LST_SECTORS * BANDS };

static const float SECTORS_PER_RAD = (float)(LST_SECTORS / (2 * HR_PI));
static const float FAR = 1e6f, MARGIN = 0.3f; /* cm; the second, for the bend within a surface */
static const float STEEPEST = 10, GRAZING = 0.05f;

static float dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* The index --------------------------------------------------------------------------------- */

static struct plate plate_of(const lst_geometry *g, uint32_t module)
{
    const uint32_t lower = (g->det_id[module] & 3) - 1, upper = 1 - lower;
    struct plate p = {
        .across = {g->across[module][0], g->across[module][1], 0},
        .cells = {&lst_2s_strips, &lst_2s_strips},
    };
    memcpy(p.centre[lower], g->lower_centre[module], sizeof p.centre[lower]);
    memcpy(p.centre[upper], g->upper_centre[module], sizeof p.centre[upper]);
    for (int axis = 0; axis < 3; axis++)
        p.normal[axis] = (p.centre[1][axis] - p.centre[0][axis]) / g->gap[module];
    p.along[0] = -p.normal[2] * p.across[1];
    p.along[1] = p.normal[2] * p.across[0];
    p.along[2] = p.normal[0] * p.across[1] - p.normal[1] * p.across[0];
    if (lst_is_ps_layer(g->layer[module])) {
        p.cells[lower] = g->is_lower_strip[module] ? &lst_ps_strips : &lst_ps_pixels;
        p.cells[upper] = g->is_lower_strip[module] ? &lst_ps_pixels : &lst_ps_strips;
    }
    return p;
}

struct place {
    uint32_t surface, sector;
    float depth, extent;
};

/* It counts on from a turn before the first, so that a cast rounds down. */
static uint32_t sector_at(float phi)
{
    return (uint32_t)((phi + (float)(3 * HR_PI)) * SECTORS_PER_RAD);
}

static struct place place_of(const lst_geometry *g, uint32_t module)
{
    const float *centre = g->lower_centre[module];
    const float r = hr_sqrt(centre[0] * centre[0] + centre[1] * centre[1]), z = centre[2];
    const uint32_t layer = lst_layer_or_disc(g->layer[module]);
    const uint32_t sector = sector_at(hr_atan2(centre[1], centre[0])) % LST_SECTORS;
    if (layer < LST_FIRST_DISC)
        return (struct place){layer - 1, sector, r, z};
    return (struct place){BARREL_SURFACES + 2 * (layer - LST_FIRST_DISC) + (z > 0), sector, z, r};
}

static void widen(struct surface *s, struct place place, const struct plate *plate, float drdz)
{
    const float half_length = lst_half_length(plate->cells[0]);
    const float tilt = half_length * drdz / hr_sqrt(1 + drdz * drdz);
    s->least_depth = hr_min(s->least_depth, place.depth - tilt - MARGIN);
    s->most_depth = hr_max(s->most_depth, place.depth + tilt + MARGIN);
    s->least_extent = hr_min(s->least_extent, place.extent);
    s->most_extent = hr_max(s->most_extent, place.extent);
    s->half_length = hr_max(s->half_length, half_length);
}

static uint32_t band_at(const struct surface *s, float extent)
{
    const float share = (extent - s->least_extent) / (s->most_extent - s->least_extent + MARGIN);
    return (uint32_t)hr_clamp(share * BANDS, 0, BANDS - 1);
}

static uint32_t first_tile(uint32_t surface, uint32_t sector)
{
    return (surface * LST_SECTORS + sector % LST_SECTORS) * BANDS;
}

static uint32_t tile_of(const struct surfaces *s, struct place place)
{
    return first_tile(place.surface, place.sector) +
           band_at(&s->surface[place.surface], place.extent);
}

static void sort_into_tiles(struct surfaces *s, const struct place *places, uint32_t count)
{
    for (uint32_t module = 0; module < count; module++)
        s->first_in_tile[tile_of(s, places[module])]++;
    for (uint32_t tile = 0; tile < TILES; tile++)
        s->first_in_tile[tile + 1] += s->first_in_tile[tile];
    for (uint32_t module = 0; module < count; module++)
        s->modules[--s->first_in_tile[tile_of(s, places[module])]] = (uint16_t)module;
}

static void list_sectors(struct surfaces *s, const struct place *places, uint32_t count)
{
    bool has_module[LST_SECTORS] = {false};
    for (uint32_t module = 0; module < count; module++)
        has_module[places[module].sector] = true;
    s->sector_count = 0;
    for (uint32_t sector = 0; sector < LST_SECTORS; sector++)
        if (has_module[sector])
            s->sectors[s->sector_count++] = (uint8_t)sector;
}

bool lst_index_surfaces(hr_batch *batch, struct surfaces *s, const lst_geometry *geometry)
{
    const uint32_t count = geometry->rows.count;
    struct place *places = hr_scratch(batch, count, sizeof *places);
    HR_SCRATCH(batch, s->plates, count);
    HR_SCRATCH(batch, s->modules, count);
    HR_ZEROS(batch, s->first_in_tile, TILES + 1);
    if (hr_failed(batch))
        return false;
    for (uint32_t number = 0; number < LST_SURFACES; number++)
        s->surface[number] = (struct surface){FAR, -FAR, FAR, -FAR, 0};
    for (uint32_t module = 0; module < count; module++) {
        s->plates[module] = plate_of(geometry, module);
        places[module] = place_of(geometry, module);
        widen(&s->surface[places[module].surface], places[module], &s->plates[module],
              geometry->drdz[module]);
    }
    sort_into_tiles(s, places, count);
    list_sectors(s, places, count);
    return true;
}

/* Crossing ---------------------------------------------------------------------------------- */

/* Where a particle's tangent meets a sensor's plane. */
struct landing {
    float path, across, along;
};

static inline struct landing landing_on(const struct plate *plate, uint32_t sensor,
                                        const struct trajectory *t)
{
    const float *centre = plate->centre[sensor];
    const float direction[3] = {t->cos, t->sin, t->cot};
    const float offset[3] = {t->x - centre[0], t->y - centre[1], t->z - centre[2]};
    const float approach = dot(direction, plate->normal);
    if (hr_abs(approach) < GRAZING)
        return (struct landing){0, FAR, FAR};
    const float path = -dot(offset, plate->normal) / approach;
    return (struct landing){
        .path = path,
        .across = dot(offset, plate->across) + path * dot(direction, plate->across),
        .along = dot(offset, plate->along) + path * dot(direction, plate->along),
    };
}

static bool is_within(struct landing l, const struct lst_cells *cells, float margin)
{
    return hr_abs(l.across) < lst_half_width(cells) + margin &&
           hr_abs(l.along) < lst_half_length(cells) + margin;
}

static uint32_t cell_at(float position, float size, uint32_t count)
{
    return (uint32_t)hr_clamp(position / size + 0.5f * (float)count, 0, (float)(count - 1));
}

/* A particle's way through one surface. Paths count from the middle depth. */
struct passage {
    struct trajectory middle, last;
    float least_path, last_path;
    struct crossing *crossings;
    uint32_t count;
};

static void cross_module(struct passage *p, const struct plate *plate, uint32_t module)
{
    const struct landing guess = landing_on(plate, 0, &p->middle);
    if (!is_within(guess, plate->cells[0], MARGIN) || guess.path < p->least_path)
        return;
    const struct trajectory there = trajectory_after(p->middle, guess.path);
    for (uint32_t sensor = 0; sensor < 2 && p->count < LST_MOST_CROSSINGS; sensor++) {
        const struct lst_cells *cells = plate->cells[sensor];
        const struct landing landing = landing_on(plate, sensor, &there);
        if (!is_within(landing, cells, 0))
            continue;
        p->crossings[p->count++] = (struct crossing){
            .sensor = 2 * module + sensor,
            .column = cell_at(landing.across, cells->pitch, cells->columns),
            .row = cell_at(landing.along, cells->length, cells->rows),
        };
        if (guess.path >= p->last_path) {
            p->last_path = guess.path;
            p->last = there;
        }
    }
}

/* In which the centre of a module must lie for the particle to cross it. */
struct window {
    float phi, phi_reach, extent, extent_reach;
};

static struct window window_at(const struct surface *s, bool is_disc, const struct trajectory *t)
{
    const float r = hr_max(trajectory_radius(t), MARGIN);
    const float outwards = hr_abs(trajectory_ahead(t)) / r,
                sideways = hr_abs(trajectory_left(t)) / r;
    const float inwards = hr_max(is_disc ? hr_abs(t->cot) : outwards, 1 / STEEPEST);
    const float path = 0.5f * (s->most_depth - s->least_depth) / inwards;
    const float half_width = lst_half_width(&lst_ps_strips) + 2 * MARGIN;
    return (struct window){
        .phi = hr_atan2(t->y, t->x),
        .phi_reach = hr_min((half_width + path * sideways) / r, 1.0f),
        .extent = is_disc ? r : t->z,
        .extent_reach = s->half_length + 2 * MARGIN + path * (is_disc ? outwards : hr_abs(t->cot)),
    };
}

static void cross_window(struct passage *p, const struct surfaces *s, uint32_t number,
                         struct window w)
{
    const struct surface *surface = &s->surface[number];
    const float low = w.extent - w.extent_reach, high = w.extent + w.extent_reach;
    if (!(low < surface->most_extent && high > surface->least_extent))
        return;
    const uint32_t first_band = band_at(surface, low), end_band = band_at(surface, high) + 1;
    const uint32_t last_sector = sector_at(w.phi + w.phi_reach);
    for (uint32_t sector = sector_at(w.phi - w.phi_reach); sector <= last_sector; sector++) {
        const uint32_t *first = &s->first_in_tile[first_tile(number, sector)];
        for (uint32_t i = first[first_band]; i < first[end_band]; i++)
            cross_module(p, &s->plates[s->modules[i]], s->modules[i]);
    }
}

uint32_t lst_cross_surface(const struct surfaces *s, uint32_t number, struct trajectory *particle,
                           struct crossing crossings[LST_MOST_CROSSINGS])
{
    const struct surface *surface = &s->surface[number];
    const bool is_disc = number >= BARREL_SURFACES, is_empty = surface->half_length == 0;
    const float depth = 0.5f * (surface->least_depth + surface->most_depth);
    const float path = is_disc ? trajectory_path_to_z(particle, depth)
                               : trajectory_path_to_radius(particle, depth);
    if (is_empty || path <= 0)
        return 0;
    struct passage passage = {
        .middle = trajectory_after(*particle, path),
        .last = *particle,
        .least_path = -path,
        .last_path = -path,
        .crossings = crossings,
    };
    cross_window(&passage, s, number, window_at(surface, is_disc, &passage.middle));
    *particle = passage.last;
    return passage.count;
}

void lst_centre_of_cell(const struct surfaces *s, struct crossing cell, float point[3])
{
    const struct plate *plate = &s->plates[cell.sensor / 2];
    const struct lst_cells *cells = plate->cells[cell.sensor % 2];
    const float across = ((float)cell.column + 0.5f) * cells->pitch - lst_half_width(cells);
    const float along = ((float)cell.row + 0.5f) * cells->length - lst_half_length(cells);
    for (int axis = 0; axis < 3; axis++)
        point[axis] = plate->centre[cell.sensor % 2][axis] + across * plate->across[axis] +
                      along * plate->along[axis];
}
