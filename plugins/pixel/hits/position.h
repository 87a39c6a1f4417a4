/* From a cluster's outline to a hit: CMSSW's generic position estimator, for Phase-1 modules.
 *
 * It takes three steps, of which only the second depends on the module. Nothing here branches, so
 * that a CPU can take several clusters at once. */
#ifndef PLUGINS_PIXEL_POSITION_H
#define PLUGINS_PIXEL_POSITION_H

#include "../pixel.h"

#include <hetreco/math.h>

/* The cluster's shape ------------------------------------------------------------------------ */

enum { LARGEST_SIZE = 1023, MOST_END_CHARGE = 1 << 26 };

/* A cluster along one axis: its first and last row or column, and the charges in those. */
struct ends {
    int32_t low, high, low_charge, high_charge;
};

enum { BIG_ENDS = 3 /* how many */, IS_ONE_WIDE = 4, IS_TWO_WIDE = 8, IS_AT_EDGE = 16 };

struct shape {
    float middle; /* between its ends, in pitches from the module's centre */
    float lean;   /* from -1/2, with all of the ends' charge in the low one, to 1/2 */
    int32_t traits, size;
};

/* Where a row or column lies, in pitches from the module's centre. Those at the border between two
 * chips are big, of two pitches; and so are the first and last column. */
struct strip {
    int32_t lower_edge, is_big;
};

HR_FUNCTION struct strip row_strip(int32_t row)
{
    const int32_t past_middle = row - PIXEL_CHIP_ROWS;
    const struct strip strip = {
        past_middle - 1 + (past_middle >= 0) + (past_middle > 0),
        (past_middle == -1) | (past_middle == 0),
    };
    return strip;
}

HR_FUNCTION struct strip column_strip(int32_t column)
{
    const int32_t chip = column * 1261 >> 16; /* column / 52, in a way that vectors can afford */
    const int32_t in_chip = column - chip * PIXEL_CHIP_COLUMNS;
    const struct strip strip = {
        column + 2 * chip + (in_chip > 0) - (PIXEL_COLUMNS + PIXEL_CHIPS) / 2,
        (in_chip == 0) | (in_chip == PIXEL_CHIP_COLUMNS - 1),
    };
    return strip;
}

/* 8 * part / whole, rounded down. Vectors cannot divide integers, so this corrects a guess. */
HR_FUNCTION int32_t eighths(int32_t part, int32_t whole, float ratio)
{
    const int32_t guess = (int32_t)(8 * ratio + 0.5f);
    return guess - (guess * whole > 8 * part);
}

HR_FUNCTION struct shape shape_along(int axis, struct ends ends)
{
    const bool is_x = axis == PIXEL_X;
    const struct strip first = is_x ? row_strip(ends.low) : column_strip(ends.low);
    const struct strip last = is_x ? row_strip(ends.high) : column_strip(ends.high);
    const int32_t inner_begin = first.lower_edge + 1 + first.is_big, inner_end = last.lower_edge;
    const int32_t big_ends = first.is_big + last.is_big;
    const bool at_edge = (ends.low == 0) | (ends.high == (is_x ? PIXEL_ROWS : PIXEL_COLUMNS) - 1);

    const int32_t excess = ends.high_charge - ends.low_charge;
    const int32_t charge = hr_max(ends.high_charge + ends.low_charge, 1);
    const float ratio = (float)excess / (float)charge;
    const int32_t length = 8 * (inner_end - inner_begin + 2 + big_ends) -
                           eighths(hr_max(excess, -excess), charge, hr_abs(ratio));
    const int32_t size = hr_min(length, (int32_t)LARGEST_SIZE);
    const struct shape shape = {
        .middle = 0.5f * (float)(inner_begin + inner_end),
        .lean = 0.5f * ratio,
        .traits = big_ends | (ends.high == ends.low ? IS_ONE_WIDE : 0) |
                  (ends.high == ends.low + 1 ? IS_TWO_WIDE : 0) | (at_edge ? IS_AT_EDGE : 0),
        .size = at_edge ? -size : size,
    };
    return shape;
}

/* Its place on the sensor, and in the detector ----------------------------------------------- */

struct sensor_axis {
    float pitch, lorentz_shift, lorentz_width, origin;
    float error_long, error_single, error_big;
};

/* A module's conditions, in registers. */
struct sensor {
    struct sensor_axis x, y;
    float thickness, slope_per_cm; /* of a particle from the origin */
    float along_x[3], along_y[3], centre[3], beam_spot[3];
};

HR_FUNCTION struct sensor_axis sensor_axis_of(const pixel_geometry *g, uint32_t module, int axis)
{
    const struct sensor_axis found = {
        .pitch = g->pitch[module][axis],
        .lorentz_shift = g->lorentz_shift[module][axis],
        .lorentz_width = g->lorentz_width[module][axis],
        .origin = g->origin[module][axis],
        .error_long = g->error_long[module][axis],
        .error_single = g->error_single[module][axis],
        .error_big = g->error_big[module][axis],
    };
    return found;
}

HR_FUNCTION struct sensor sensor_of(const pixel_geometry *g, const pixel_beam_spot *beam_spot,
                                    uint32_t module)
{
    struct sensor sensor;
    sensor.x = sensor_axis_of(g, module, PIXEL_X);
    sensor.y = sensor_axis_of(g, module, PIXEL_Y);
    sensor.thickness = g->thickness[module];
    sensor.slope_per_cm = -1 / g->origin[module][PIXEL_Z];
    HR_UNROLLED (axis, 3) {
        sensor.along_x[axis] = g->rotation[module][axis];
        sensor.along_y[axis] = g->rotation[module][3 + axis];
        sensor.centre[axis] = g->centre[module][axis];
        sensor.beam_spot[axis] = beam_spot->position[0][axis];
    }
    return sensor;
}

/* The charge in the two ends stands for a width: with nothing between them, that which a particle
 * from the origin would give; or else their mean length. */
HR_FUNCTION float position_along(const struct sensor *sensor, struct sensor_axis axis,
                                 struct shape shape)
{
    const float middle = axis.lorentz_shift + axis.pitch * shape.middle;
    const float slope = (middle - axis.origin) * sensor->slope_per_cm;
    const float predicted = hr_abs(sensor->thickness * slope - axis.lorentz_width);
    const float mean_length = axis.pitch * 0.5f * (float)(2 + (shape.traits & BIG_ENDS));
    const bool is_predictable = ((shape.traits & IS_TWO_WIDE) != 0) & (predicted <= axis.pitch);
    return middle + shape.lean * (is_predictable ? predicted : mean_length);
}

HR_FUNCTION float variance_along(struct sensor_axis axis, float error_at_edge, struct shape shape)
{
    const float of_one = shape.traits & BIG_ENDS ? axis.error_big : axis.error_single;
    const float inside = shape.traits & IS_ONE_WIDE ? of_one : axis.error_long;
    const float error = shape.traits & IS_AT_EDGE ? error_at_edge : inside;
    return error * error;
}

HR_FUNCTION float to_global(const struct sensor *sensor, int axis, float x, float y)
{
    return sensor->along_x[axis] * x + sensor->along_y[axis] * y + sensor->centre[axis] -
           sensor->beam_spot[axis];
}

HR_FUNCTION void store_position(const pixel_rec_hits_out *hits, size_t hit,
                                const struct sensor *sensor, struct shape in_x, struct shape in_y)
{
    const float x = position_along(sensor, sensor->x, in_x);
    const float y = position_along(sensor, sensor->y, in_y);
    hits->x_local[hit] = x;
    hits->y_local[hit] = y;
    hits->x_local_var[hit] = variance_along(sensor->x, 0.0050f, in_x);
    hits->y_local_var[hit] = variance_along(sensor->y, 0.0085f, in_y);
    hits->x_global[hit] = to_global(sensor, PIXEL_X, x, y);
    hits->y_global[hit] = to_global(sensor, PIXEL_Y, x, y);
    hits->z_global[hit] = to_global(sensor, PIXEL_Z, x, y);
}

/* Its radius and azimuth --------------------------------------------------------------------- */

/* CMSSW's polynomial for atan2, in which 32768 is pi. The origin counts as on the x axis. */
HR_FUNCTION int16_t azimuth(float x, float y)
{
    const float sum = hr_abs(x) + hr_abs(y);
    const float ratio = (sum > 0 ? hr_abs(x) - hr_abs(y) : 1) / (sum > 0 ? sum : 1);
    const float v = x < 0 ? -ratio : ratio, w = v * v;
    const float tail = 3349.97412109375f + w * (-1525.589599609375f + w * 406.64190673828125f);
    const int32_t angle = (x < 0 ? 24576 : 8192) + (int32_t)(v * (-10422.177734375f + w * tail));
    return (int16_t)(y < 0 ? -angle : angle);
}

HR_FUNCTION void store_polar_position(const pixel_rec_hits_out *hits, size_t hit)
{
    const float x = hits->x_global[hit], y = hits->y_global[hit];
    hits->r_global[hit] = hr_hypot(x, y);
    hits->iphi[hit] = azimuth(x, y);
}

#endif
