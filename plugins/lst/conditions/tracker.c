#include "tracker.h"

#include <hetreco/math.h>

#include <stdlib.h>
#include <string.h>

enum { IN_DISCS = 0x0c, IN_BARREL = 0x0d, FLAT_SIDE = 3, DISCS = 5, MOST_MODULES = UINT16_MAX };

static const float LEAST_RADIUS = 15, LEAST_DISC_Z = 30, LARGEST_DISTANCE = 1000;
static const float LEAST_GAP = 0.05f, LARGEST_GAP = 0.9f, HALF_2S_STRIP = 2.5f;

/* What a det_id says. Side 1 is -z, and 2 is +z. */
struct address {
    uint32_t part, side, layer, module, sensor;
};

static struct address address_of(uint32_t det_id)
{
    const bool is_barrel = det_id >> 25 == IN_BARREL;
    return (struct address){
        .part = det_id >> 25,
        .side = det_id >> (is_barrel ? 18 : 23) & 3,
        .layer = det_id >> (is_barrel ? 20 : 18) & 7,
        .module = det_id >> 2 & 127,
        .sensor = det_id & 3,
    };
}

static bool is_tilted(struct address a)
{
    return a.part == IN_BARREL && a.side != FLAT_SIDE;
}

/* Every other module is mounted upside down. */
bool lst_is_lower_sensor(uint32_t det_id)
{
    const struct address a = address_of(det_id);
    const uint32_t last_odd_layer = is_tilted(a) ? 2 : 3;
    const bool odd_ones_are = a.part == IN_BARREL ? a.layer <= last_odd_layer : a.side == 1;
    const bool is_inverted = (a.module % 2 == 1) == odd_ones_are;
    return a.sensor == (is_inverted ? 2 : 1);
}

static int by_det_id(const void *a, const void *b)
{
    const struct lst_sensor *first = a, *second = b;
    return (first->det_id > second->det_id) - (first->det_id < second->det_id);
}

void lst_sort_sensors(struct lst_sensor *sensors, size_t count)
{
    qsort(sensors, count, sizeof *sensors, by_det_id);
}

struct lst_sensor *lst_find_sensor(struct lst_sensor *sensors, size_t count, uint32_t det_id)
{
    const struct lst_sensor wanted = {.det_id = det_id};
    return bsearch(&wanted, sensors, count, sizeof *sensors, by_det_id);
}

static bool is_valid(struct address a)
{
    if (a.sensor != 1 && a.sensor != 2)
        return false;
    if (a.part == IN_DISCS)
        return (a.side == 1 || a.side == 2) && a.layer >= 1 && a.layer <= DISCS;
    const uint32_t end_layer = is_tilted(a) ? LST_FIRST_BARREL_2S : LST_FIRST_DISC;
    return a.part == IN_BARREL && a.side >= 1 && a.layer >= 1 && a.layer < end_layer;
}

static float radius_of(const struct lst_sensor *sensor)
{
    const float *centre = sensor->centre;
    return hr_sqrt(centre[0] * centre[0] + centre[1] * centre[1]);
}

/* Returns what is wrong, or NULL. */
static const char *fault_of_sensor(const struct lst_sensor *sensor)
{
    const struct address a = address_of(sensor->det_id);
    const float r = radius_of(sensor), z = hr_abs(sensor->centre[2]);
    if (!is_valid(a))
        return "is not a DetId of the outer tracker";
    if (sensor->kind < LST_PS_PIXELS || sensor->kind > LST_2S_STRIPS)
        return "has a kind other than 23, 24 and 25";
    if (a.part == IN_BARREL && (sensor->kind == LST_2S_STRIPS) != (a.layer >= LST_FIRST_BARREL_2S))
        return "has the wrong kind for its layer of the barrel";
    if (!(r >= LEAST_RADIUS && r <= LARGEST_DISTANCE && z <= LARGEST_DISTANCE) ||
        (a.part == IN_DISCS && z < LEAST_DISC_Z))
        return "is not where the outer tracker can be, in cm";
    return NULL;
}

/* To the nearest 10 um, since the centres are rounded. */
static float gap_of(const struct lst_sensor pair[2])
{
    float square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const float difference = pair[0].centre[axis] - pair[1].centre[axis];
        square += difference * difference;
    }
    return hr_round(1000 * hr_sqrt(square)) / 1000;
}

static float either(float first, float second)
{
    return first != 0 ? first : second;
}

static const char *fault_of_module(const struct lst_sensor pair[2])
{
    const bool is_2s = pair[0].kind == LST_2S_STRIPS && pair[1].kind == LST_2S_STRIPS;
    const bool is_ps = pair[0].kind + pair[1].kind == LST_PS_PIXELS + LST_PS_STRIPS;
    if (!is_2s && !is_ps)
        return "and its partner make neither a PS nor a 2S module";
    if (gap_of(pair) < LEAST_GAP || gap_of(pair) > LARGEST_GAP)
        return "is not from 0.05 to 0.9 cm away from its partner";
    if (is_tilted(address_of(pair[0].det_id)) && either(pair[0].drdz, pair[1].drdz) == 0)
        return "is tilted, but neither it nor its partner has an orientation";
    return NULL;
}

static const char *fault_at(const struct lst_sensor *sensors, size_t count, size_t i)
{
    const size_t partner = i ^ 1;
    const char *fault = fault_of_sensor(&sensors[i]);
    if (fault)
        return fault;
    if (i + 1 < count && sensors[i + 1].det_id == sensors[i].det_id)
        return "is listed twice";
    if (partner >= count || sensors[partner].det_id != (sensors[i].det_id ^ 3))
        return "has no partner";
    return partner < i ? fault_of_module(&sensors[partner]) : NULL;
}

static bool are_sound(hr_batch *batch, const struct lst_sensor *sensors, size_t count,
                      const char *origin)
{
    if (count == 0 || count / 2 > MOST_MODULES)
        hr_fail(batch, "%s: it has %zu sensors, but needs from 2 to %d", origin, count,
                2 * MOST_MODULES);
    for (size_t i = 0; i < count && !hr_failed(batch); i++) {
        const char *fault = fault_at(sensors, count, i);
        if (fault)
            hr_fail(batch, "%s: sensor %u %s", origin, sensors[i].det_id, fault);
    }
    return !hr_failed(batch);
}

static void set_direction(float unit[2], double x, double y)
{
    const double length = hr_sqrt64(x * x + y * y);
    unit[0] = (float)(x / length);
    unit[1] = (float)(y / length);
}

static void describe_module(const lst_geometry_out *g, size_t module,
                            const struct lst_sensor pair[2])
{
    const size_t first_is_upper = !lst_is_lower_sensor(pair[0].det_id);
    const struct lst_sensor *lower = &pair[first_is_upper], *upper = &pair[1 - first_is_upper];
    const struct address a = address_of(lower->det_id);
    const bool is_disc = a.part == IN_DISCS, is_2s = lower->kind == LST_2S_STRIPS;
    const uint32_t first_disc = is_2s ? LST_FIRST_DISC_2S : LST_FIRST_DISC;

    g->det_id[module] = lower->det_id;
    g->layer[module] = (uint8_t)(is_disc ? first_disc + a.layer - 1 : a.layer);
    g->is_lower_strip[module] = lower->kind == LST_PS_STRIPS;
    memcpy(g->lower_centre[module], lower->centre, sizeof lower->centre);
    memcpy(g->upper_centre[module], upper->centre, sizeof upper->centre);
    g->gap[module] = gap_of(pair);
    g->drdz[module] = is_tilted(a) ? either(lower->drdz, upper->drdz) : 0;
    if (is_disc || is_tilted(a))
        set_direction(g->across[module], 1, either(lower->slope, upper->slope));
    else
        set_direction(g->across[module], -lower->centre[1], lower->centre[0]);
    if (is_disc && is_2s) {
        const float phi = either(lower->phi, upper->phi);
        g->strip_end[module][0] = HALF_2S_STRIP * hr_cos(phi);
        g->strip_end[module][1] = HALF_2S_STRIP * hr_sin(phi);
    }
}

bool lst_build_tracker(hr_batch *batch, struct lst_tracker *tracker, float pt_cut,
                       const struct lst_sensor *sensors, size_t count, const char *origin)
{
    if (!are_sound(batch, sensors, count, origin) ||
        !hr_add_rows(batch, &tracker->geometry.rows, 0, count / 2) ||
        !hr_add_rows(batch, &tracker->pixel_map.rows, 0, (size_t)LST_SEED_KINDS * LST_SUPERBINS) ||
        !hr_add_rows(batch, &tracker->pt_cut.rows, 0, 1))
        return false;
    tracker->pt_cut.pt[0] = pt_cut;
    for (size_t module = 0; module < count / 2; module++)
        describe_module(&tracker->geometry, module, &sensors[2 * module]);
    return true;
}

static int by_value(const void *a, const void *b)
{
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

bool lst_add_list(hr_batch *batch, struct lst_tracker *tracker, uint16_t *modules, size_t count,
                  uint32_t range[2])
{
    lst_module_lists_out *lists = &tracker->lists;
    qsort(modules, count, sizeof *modules, by_value);
    range[0] = lists->rows.count;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || modules[i] > modules[i - 1] + 1) {
            if (!hr_add_rows(batch, &lists->rows, 0, 1))
                return false;
            lists->run[lists->rows.count - 1][0] = modules[i];
        }
        lists->run[lists->rows.count - 1][1] = (uint16_t)(modules[i] + 1);
    }
    range[1] = lists->rows.count;
    return true;
}
