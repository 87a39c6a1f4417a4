/* CMSSW's limits, by the layers that a piece crosses. A value must be below its limit. */
#ifndef PLUGINS_LST_LIMITS_KERNEL_H
#define PLUGINS_LST_LIMITS_KERNEL_H

#include "doublet.kernel.h"

#define ANY __FLT_MAX__
#define NONE 0.0f

/* Layers as digits of base 100, so that {2, 7, 13} is 20713. Three of them fit a float. */
HR_FUNCTION float t3_sequence(float first, float second, float third)
{
    return first * 10000 + second * 100 + third;
}

struct t3_limit {
    float layers[3];
    float residual; /* in z, of the middle hit from the line between the others */
};

HR_CONSTANT struct t3_limit T3_LIMITS[] = {
    {{1, 2, 3}, 0.53f},   {{2, 3, 4}, 1.21f},   {{3, 4, 5}, 2.7f}, {{4, 5, 6}, 3.06f},
    {{1, 2, 7}, 1},       {{1, 7, 8}, 1},       {{2, 3, 7}, 1},    {{2, 7, 8}, 1},
    {{7, 8, 9}, 1},       {{8, 9, 10}, 1},      {{9, 10, 11}, 1},  {{12, 13, 14}, NONE},
    {{13, 14, 15}, NONE}, {{14, 15, 16}, NONE},
};

HR_FUNCTION float t3_residual_limit(float sequence)
{
    float limit = 5;
    HR_UNROLLED (i, (int)HR_COUNT(T3_LIMITS)) {
        const struct t3_limit row = T3_LIMITS[i];
        const float listed = t3_sequence(row.layers[0], row.layers[1], row.layers[2]);
        limit = sequence == listed ? row.residual : limit;
    }
    return limit;
}

/* How well a piece must fit a seed: in r-z, in r-phi, and from its own circle inward. */
struct seed_limits {
    float rz, rphi, inward;
};

struct pt3_limits {
    uint8_t layers[3];
    struct seed_limits seed;
};

/* The last row of these tables is for all other sequences. */
HR_CONSTANT struct pt3_limits PT3_LIMITS[] = {
    {{1, 2, 3}, {9.4377f, 10.6211f, 1370.01f}},
    {{1, 2, 7}, {9.9975f, 5.304f, 5492.11f}},
    {{1, 7, 8}, {8.6369f, 4.617f, 29064.13f}},
    {{2, 3, 4}, {8.6923f, 18.509f, 4160.41f}},
    {{2, 3, 7}, {37.945f, 9.244f, 12634.22f}},
    {{2, 3, 12}, {43.0167f, 0.287f, 353821.7f}},
    {{2, 7, 8}, {11.9672f, 8.046f, 33393.26f}},
    {{2, 7, 13}, {16.2133f, 0.435f, 935179.6f}},
    {{7, 8, 9}, {3.9263f, 8.046f, 22016.81f}},
    {{7, 8, 14}, {ANY, 0.575f, 935179.6f}},
    {{8, 9, 10}, {13.6067f, 7.003f, 29064.13f}},
    {{8, 9, 15}, {5.5953f, 0.5f, 935179.6f}},
    {{0}, {ANY, ANY, ANY}},
};

struct t5_limits {
    uint8_t layers[5];
    float rz, tight_rz, rphi;
    struct seed_limits seed;
};

/* CMSSW lists limits in r-z for seeds and layers 2, 3, 7, but never reaches them. Nor does it reach
 * those in r-phi for layers 1, 2, 3, 4. */
HR_CONSTANT struct t5_limits T5_LIMITS[] = {
    {{1, 2, 3, 4, 5}, 29.035f, 15.627f, ANY, {225.322f, 129.3f, 595.545f}},
    {{1, 2, 3, 4, 12}, 23.037f, 14.64f, ANY, {392.654f, 97.948f, 786.173f}},
    {{1, 2, 3, 7, 8}, 44.247f, 27.824f, 0.01026f, {196.111f, 74.198f, 112.537f}},
    {{1, 2, 3, 7, 13}, 33.752f, 18.145f, 0.06238f, {595.546f, 56.21f, 581.339f}},
    {{1, 2, 3, 12, 13}, 21.213f, 13.308f, 0.06238f, {451.141f, 48.921f, 451.141f}},
    {{1, 2, 7, 8, 9}, ANY, 116.148f, 0.0236f, {518.339f, 42.578f, 786.173f}},
    {{1, 2, 7, 8, 14}, 52.561f, 19.352f, 0.07167f, {451.141f, 37.058f, 1192.402f}},
    {{1, 2, 7, 13, 14}, 13.76f, 10.392f, 0.08234f, {297.446f, 21.265f, 225.322f}},
    {{1, 7, 8, 9, 10}, ANY, 111.39f, 0.01788f, {341.75f, 32.253f, 1037.817f}},
    {{1, 7, 8, 9, 15}, 37.941f, 18.351f, 0.08234f, {341.75f, 37.058f, 1808.536f}},
    {{2, 3, 4, 5, 6}, 8.803f, 6.065f, 0.08234f, {112.537f, 170.68f, 684.253f}},
    {{2, 3, 4, 5, 12}, 7.93f, 5.693f, 0.1087f, {341.75f, 129.3f, 684.253f}},
    {{2, 3, 4, 12, 13}, 7.626f, 5.473f, 0.1087f, {392.655f, 97.947f, 684.253f}},
    {{2, 3, 7, 8, 14}, 23.748f, 23.73f, 0.07167f, {ANY, 74.2f, 518.34f}},
    {{2, 3, 7, 13, 14}, 17.945f, 10.772f, 0.06238f, {ANY, 48.92f, 451.141f}},
    {{2, 7, 8, 9, 10}, ANY, NONE, 0.00512f, {8.046f, 37.06f, 74.2f}},
    {{2, 7, 8, 9, 15}, 41.036f, 24.662f, 0.04112f, {451.141f, 48.92f, 1808.536f}},
    {{2, 7, 8, 14, 15}, 14.092f, 8.866f, 0.06238f, {518.339f, 42.58f, 2077.92f}},
    {{7, 8, 9, 10, 11}, ANY, 94.47f, 0.01788f, {64.578f, 42.58f, 1574.076f}},
    {{7, 8, 9, 10, 16}, 37.956f, 22.099f, 0.04725f, {85.25f, 37.06f, 5492.11f}},
    {{7, 8, 9, 15, 16}, 11.622f, 7.992f, 0.04725f, {85.25f, 37.06f, 2743.037f}},
    {{0}, ANY, NONE, ANY, {ANY, ANY, ANY}},
};

HR_FUNCTION bool has_layers(const struct doublet *doublets, const uint8_t *layers, int count)
{
    uint32_t differences = 0;
    HR_UNROLLED (i, count)
        differences |= layer_of(doublets[i]) ^ layers[i];
    return differences == 0;
}

HR_FUNCTION struct seed_limits pt3_limits_of(const struct doublet doublets[3])
{
    size_t row = 0;
    while (row + 1 < HR_COUNT(PT3_LIMITS) && !has_layers(doublets, PT3_LIMITS[row].layers, 3))
        row++;
    return PT3_LIMITS[row].seed;
}

HR_FUNCTION struct t5_limits t5_limits_of(const struct doublet doublets[5])
{
    size_t row = 0;
    while (row + 1 < HR_COUNT(T5_LIMITS) && !has_layers(doublets, T5_LIMITS[row].layers, 5))
        row++;
    return T5_LIMITS[row];
}

/* By what fraction the curvature of an inner and of an outer circle may be wrong. */
struct curvature_errors {
    float inner, outer;
};

/* Of a quintuplet's first and middle three hits. By its number of discs, then below or above
 * HIGH_PT. The last row is for two discs after a start in layer 2. */
HR_CONSTANT struct curvature_errors T5_CURVATURE_ERRORS[7][2] = {
    {{0.1512f, 0.1781f}, {0.4449f, 0.4033f}}, {{0.1781f, 0.2167f}, {0.4750f, 0.3903f}},
    {{0.178f, 0.507f}, {0.178f, 0.507f}},     {{0.6376f, 2.1381f}, {12.9173f, 5.17f}},
    {{1.9382f, 3.728f}, {23.2713f, 21.798f}}, {{1.9382f, 2.2091f}, {22.5226f, 21.0966f}},
    {{0.2097f, 0.8557f}, {0.2097f, 0.8557f}},
};

/* Of a seed and a triplet, likewise. */
HR_CONSTANT struct curvature_errors SEED_CURVATURE_ERRORS[4][2] = {
    {{0.17235f, 0.15624f}, {0.6375f, 0.6588f}},
    {{0.19644f, 0.45972f}, {0.6805f, 0.8557f}},
    {{0.255181f, 1.59294f}, {2.2091f, 2.3548f}},
    {{0.26367f, 1.7006f}, {2.286f, 2.436f}},
};

HR_FUNCTION uint32_t discs_among(const struct doublet *doublets, int count)
{
    uint32_t discs = 0;
    HR_UNROLLED (i, count)
        discs += is_in_disc(doublets[i]);
    return discs;
}

#endif
