/* Silicon cells: their DetIds, and their places on the ideal lattice of hexagons. */
#ifndef PLUGINS_HGCAL_LATTICE_H
#define PLUGINS_HGCAL_LATTICE_H

#include "../hgcal.h"

#include <hetreco/math.h>

#define USUAL_WAFER_SIZE 16.744f

enum wafer_type { WAFER_DENSE_120, WAFER_SPARSE_200, WAFER_SPARSE_300, WAFER_DENSE_200 };

/* Below the layer, a DetId has four coordinates of five bits. A wafer's are sign and magnitude. */
enum { CELL_U_SHIFT = 0, CELL_V_SHIFT = 5, WAFER_U_SHIFT = 10, WAFER_V_SHIFT = 15 };
enum { COORDINATE_MASK = 31, WAFER_SIGN = 16 };

struct wafer {
    uint32_t type, plane;
    int32_t side, u, v;
};

struct point {
    float x, y;
};

HR_FUNCTION int32_t cells_a_side(uint32_t wafer_type)
{
    return wafer_type == WAFER_DENSE_120 || wafer_type == WAFER_DENSE_200 ? 12 : 8;
}

HR_FUNCTION bool cell_exists(uint32_t wafer_type, int32_t u, int32_t v)
{
    const int32_t n = cells_a_side(wafer_type);
    return (u >= 0) & (v >= 0) & (u < 2 * n) & (v < 2 * n) & (v - u < n) & (u - v <= n);
}

HR_FUNCTION uint32_t encode_wafer_coordinate(int32_t value)
{
    return (uint32_t)(value < 0 ? WAFER_SIGN - value : value);
}

HR_FUNCTION int32_t decode_wafer_coordinate(uint32_t bits)
{
    const int32_t magnitude = (int32_t)(bits % WAFER_SIGN);
    return bits & WAFER_SIGN ? -magnitude : magnitude;
}

/* 0 if the coordinates do not fit. */
HR_FUNCTION uint32_t detid_of_cell(struct wafer wafer, int32_t u, int32_t v)
{
    const int32_t farthest = hr_max(hr_max(wafer.u, -wafer.u), hr_max(wafer.v, -wafer.v));
    if (farthest >= WAFER_SIGN || (uint32_t)(u | v) > COORDINATE_MASK)
        return 0;
    const bool is_ee = wafer.plane <= HGCAL_EE_PLANES;
    const uint32_t detector = is_ee ? HGCAL_DETECTOR_EE : HGCAL_DETECTOR_EE + 1;
    const uint32_t layer = is_ee ? wafer.plane : wafer.plane - HGCAL_EE_PLANES;
    return detector << HGCAL_DETECTOR_SHIFT | wafer.type << HGCAL_WAFER_TYPE_SHIFT |
           (uint32_t)(wafer.side < 0) << HGCAL_SIDE_SHIFT | layer << HGCAL_SILICON_LAYER_SHIFT |
           encode_wafer_coordinate(wafer.v) << WAFER_V_SHIFT |
           encode_wafer_coordinate(wafer.u) << WAFER_U_SHIFT | (uint32_t)v << CELL_V_SHIFT |
           (uint32_t)u << CELL_U_SHIFT;
}

/* Its plane is 0 unless it is silicon in one of the first HGCAL_MAX_PLANES. */
HR_FUNCTION struct wafer wafer_of(uint32_t detid, uint32_t ee_planes)
{
    const uint32_t section = (detid >> HGCAL_DETECTOR_SHIFT) - HGCAL_DETECTOR_EE;
    const uint32_t layer = (detid >> HGCAL_SILICON_LAYER_SHIFT) % HGCAL_LAYER_CODES;
    const uint32_t plane = layer + section * ee_planes;
    const uint32_t last_plane = section == 0 ? ee_planes : (uint32_t)HGCAL_MAX_PLANES;
    struct wafer wafer;
    wafer.type = (detid >> HGCAL_WAFER_TYPE_SHIFT) % HGCAL_WAFER_TYPES;
    wafer.plane = section < 2 && layer > 0 && plane <= last_plane ? plane : 0;
    wafer.side = detid >> HGCAL_SIDE_SHIFT & 1 ? -1 : 1;
    wafer.u = decode_wafer_coordinate(detid >> WAFER_U_SHIFT);
    wafer.v = decode_wafer_coordinate(detid >> WAFER_V_SHIFT);
    return wafer;
}

HR_FUNCTION int32_t cell_coordinate(uint32_t detid, int shift)
{
    return (int32_t)(detid >> shift & COORDINATE_MASK);
}

/* Clustering counts the layers of both sides from 0. */
HR_FUNCTION uint16_t clue_layer_of(struct wafer wafer)
{
    return (uint16_t)(wafer.plane - 1 + (wafer.side > 0 ? HGCAL_MAX_PLANES : 0));
}

/* Whole u and v are the centres of cells. One side is the other turned about the y axis. */
HR_FUNCTION struct point point_on_wafer(struct wafer wafer, float u, float v, float size,
                                        float pitch)
{
    const float root_3 = 1.7320508f, n = (float)cells_a_side(wafer.type);
    const float wafer_x = (float)(wafer.v - 2 * wafer.u) * pitch / 2;
    const float wafer_y = (float)wafer.v * pitch * (root_3 / 2);
    const float x = wafer_x + (1.5f * (v - n) + 1) * size / (3 * n);
    const struct point point = {(float)wafer.side * x,
                                wafer_y + (u - v / 2 - n / 2) * size / (root_3 * n)};
    return point;
}

#endif
